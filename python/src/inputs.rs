//! Python's paths and files in memory as the core's files.

use std::io;
use std::path::PathBuf;

use bytes::Bytes;
use driftloupe::Result;
use driftloupe::files::{File, ModelFiles, Source};
use driftloupe::job::{Given, JobFiles};
use driftloupe::native::Paths;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

pub enum Input {
    Path(PathBuf),
    Held(File),
}

/// A function from an offset and a length to bytes, so that a large array is never copied whole.
struct Lent(Py<PyAny>);

impl Source for Lent {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let read = |py: Python<'_>| {
            let part = self.0.bind(py).call1((offset, length))?;
            Ok(Bytes::copy_from_slice(part.extract::<&[u8]>()?))
        };
        let read: Option<PyResult<Bytes>> = Python::try_attach(read);
        Ok(read.ok_or(io::ErrorKind::NotConnected)??)
    }
}

impl FromPyObject<'_, '_> for Input {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok((name, bytes)) = given.extract::<(String, PyBackedBytes)>() {
            return Ok(Self::Held(File::from_bytes(name, Bytes::from_owner(bytes))));
        }
        match given.extract::<(String, u64, Py<PyAny>)>() {
            Ok((name, size, read)) => Ok(Self::Held(File::new(name, size, Lent(read)))),
            Err(_) => given.extract().map(Self::Path),
        }
    }
}

#[derive(FromPyObject)]
pub struct Inputs {
    models: Vec<Input>,
    companions: Vec<PathBuf>,
    encoder: Option<Input>,
    pub target: Vec<Input>,
    reference: Option<Vec<Input>>,
}

impl Inputs {
    /// It keeps track of the companions that are read.
    pub fn paths(&self) -> Paths {
        let mut paths = Paths::new(Vec::new(), Vec::new());
        paths.companions.clone_from(&self.companions);
        paths
    }

    pub fn model(&self, paths: &Paths, number: usize) -> Result<Option<ModelFiles>> {
        let given = self.models.get(number);
        (given.map(|given| model(paths, given, &self.companions))).transpose()
    }

    pub fn files(&self, paths: &Paths, number: usize) -> Result<JobFiles> {
        let (encoder, reference) = (self.encoder.as_ref(), self.reference.as_ref());
        Ok(JobFiles {
            model: self.model(paths, number)?,
            encoder: encoder.map(|it| model(paths, it, &[])).transpose()?,
            target: side(paths, &self.target, "the target", 0)?,
            reference: reference
                .map(|it| side(paths, it, "the reference", 1))
                .transpose()?,
        })
    }
}

fn model(paths: &Paths, given: &Input, companions: &[PathBuf]) -> Result<ModelFiles> {
    match given {
        Input::Path(path) => paths.model(path, companions),
        Input::Held(file) => paths.accompanied(file.clone(), companions, None),
    }
}

fn side(paths: &Paths, inputs: &[Input], name: &str, id: u32) -> Result<Given> {
    let (mut on_disk, mut held) = (Vec::new(), Vec::new());
    for input in inputs {
        match input {
            Input::Path(path) => on_disk.push(path.clone()),
            Input::Held(file) => held.push(file.clone()),
        }
    }
    let mut given = paths.given(&on_disk, id)?;
    if on_disk.is_empty() {
        given.name = name.into();
    }
    given.named.extend(held.iter().map(|it| it.name().into()));
    given.files.extend(held);
    Ok(given)
}

pub fn files(inputs: &[Input]) -> Result<Vec<File>> {
    Ok(side(&Paths::new(Vec::new(), Vec::new()), inputs, "", 0)?.files)
}
