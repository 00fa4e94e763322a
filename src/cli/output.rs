//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// This run's outputs, and whether each would replace a file that could be an input.
static PLANNED: Mutex<Vec<(Output, bool)>> = Mutex::new(Vec::new());

fn planned() -> MutexGuard<'static, Vec<(Output, bool)>> {
    PLANNED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses an input that an output would replace: one that was named, lies in a folder of data, or
/// was found beside the model.
pub fn protect(input: &Path) -> Result<()> {
    let planned = planned();
    let mut replacing = planned.iter().filter(|(_, replaces)| *replaces);
    match replacing.find(|(output, _)| output.path == real(input)) {
        Some((output, _)) => Err(output.refused(TAKEN)),
        None => Ok(()),
    }
}

const TAKEN: &str = "is also an input or another output, and would be lost";

/// What an output holds.
#[derive(Clone, Copy)]
pub enum Kind {
    Profile,
    Html,
    Other,
}

impl Kind {
    /// An earlier profile or report may be made anew where it lies, even among the data.
    fn is_earlier(self, path: &Path) -> bool {
        let mut head = Vec::new();
        let read = File::open(path).and_then(|file| file.take(1_024).read_to_end(&mut head));
        let has = |text: &[u8]| head.windows(text.len()).any(|window| window == text);
        read.is_ok()
            && match self {
                Self::Profile => has(b"{\"__metadata__\":{\"driftloupe\""),
                Self::Html => has(b" driftloupe</title>"),
                Self::Other => false,
            }
    }
}

/// A place to write that has been tried, so that a long run does not end on a wrong path.
#[derive(Clone)]
pub struct Output {
    name: String,
    path: PathBuf,
}

/// With links followed, even if the file itself does not exist yet.
fn real(path: &Path) -> PathBuf {
    let planned = || {
        Some(
            path.with_file_name(".")
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    (path.canonicalize().ok().or_else(planned)).unwrap_or_else(|| path.into())
}

/// Writes a file that no run has planned.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Output::at(path)?.write(bytes)
}

impl Output {
    fn at(path: &Path) -> Result<Self> {
        // Writing through a link keeps the link.
        let output = Self {
            name: path.to_string_lossy().into(),
            path: real(path),
        };
        let folder = output.name.ends_with(std::path::is_separator);
        if folder || output.path.exists() && !output.path.is_file() {
            return Err(output.refused("is a folder or a device"));
        }
        Ok(output)
    }

    /// Outputs are planned before any input is opened.
    pub fn new(path: &Path, kind: Kind) -> Result<Self> {
        let output = Self::at(path)?;
        if planned().iter().any(|(other, _)| other.path == output.path) {
            return Err(output.refused(TAKEN));
        }
        output.unnamed()?;
        let replaces = output.path.exists() && !kind.is_earlier(&output.path);
        planned().push((output.clone(), replaces));
        Ok(output)
    }

    fn refused(&self, cause: &str) -> Error {
        Error::new(&self.name, cause, "Give the name of another file")
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn failed(&self, error: &io::Error) -> Error {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "cannot be written (its folder does not exist)".into(),
            kind => format!("cannot be written ({kind})"),
        };
        let remedy = "Check the folder and its free space. Any earlier file is unchanged";
        Error::new(&self.name, cause, remedy)
    }

    /// The system removes it however the run ends.
    fn unnamed(&self) -> Result<File> {
        tempfile::tempfile_in(self.path.with_file_name(".")).map_err(|error| self.failed(&error))
    }

    /// The file gets its name only once `fill` has succeeded and the bytes are on the disk.
    pub fn write_with<T>(&self, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
        let mut writer = BufWriter::new(self.unnamed()?);
        let filled = fill(&mut writer)?;
        let finish = || {
            // A hidden name is never taken for data, should the run be killed during the copy.
            let mut builder = tempfile::Builder::new();
            builder.prefix(".driftloupe-");
            let mut copy =
                builder.make_in(self.path.with_file_name("."), |path| File::create_new(path))?;
            if let Ok(earlier) = fs::metadata(&self.path) {
                copy.as_file().set_permissions(earlier.permissions())?;
            }
            let mut file = writer.into_inner()?;
            file.rewind()?;
            io::copy(&mut file, copy.as_file_mut())?;
            copy.as_file().sync_all()?;
            copy.persist(&self.path)?;
            Ok(filled)
        };
        finish().map_err(|error| self.failed(&error))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| file.write_all(bytes).map_err(|error| self.failed(&error)))
    }
}
