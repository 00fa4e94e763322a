//! The monitor, which takes samples one at a time.

use std::sync::{Mutex, PoisonError};

use driftloupe::data::{Columns, Raw};
use driftloupe::job::{self, BaselineJob};
use driftloupe::{Error, Options, guard};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::error::{json, raised, request};
use crate::inputs::{Input, Inputs, files};
use crate::jobs::Runner;
use crate::watch::Controls;

/// Shaped like the request for a job.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Monitor {
        options: Options,
        window: Option<usize>,
    },
}

#[pyclass(frozen, module = "driftloupe._core")]
pub struct Monitor {
    monitor: Mutex<job::Monitor>,
    columns: Columns,
}

#[pymethods]
impl Monitor {
    /// Any reference is given as the target.
    #[new]
    fn new(job: &str, inputs: Inputs, controls: Controls) -> PyResult<Self> {
        let Request::Monitor { options, window } = request(job).map_err(raised)?;
        controls.run(move |watch| {
            let runner = Runner::new(&inputs, watch);
            let reference = match inputs.target.is_empty() {
                true => None,
                false => Some(runner.run(BaselineJob::new(options.clone()))?.output),
            };
            let model = inputs.model(&runner.paths, 0)?;
            Ok(Self {
                monitor: job::Monitor::new(model.as_ref(), reference, window, &options)?.into(),
                columns: options.columns,
            })
        })
    }

    fn push(&self, py: Python<'_>, name: &str, sample: Input) -> PyResult<Option<String>> {
        let push = || {
            let mut monitor = self.monitor.lock().unwrap_or_else(PoisonError::into_inner);
            let body = monitor.read(files(&[sample])?, &self.columns)?;
            let finding = monitor.push(Raw::new(name, body))?;
            finding.as_ref().map(json).transpose()
        };
        py.detach(|| guard(name, push))
            .map_err(|error: Error| raised(error.about(name)))
    }
}
