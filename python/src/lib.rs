//! The boundary with Python: convert and call. `driftloupe/_core.pyi` describes it for that side.

mod error;
mod inputs;
mod jobs;
mod monitor;
mod watch;

use pyo3::prelude::*;

/// For the same reason as in the binary. It serves this module alone, and not Python.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _core {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use driftloupe::job::parse;
    use driftloupe::{cli, export};
    use pyo3::prelude::*;

    use crate::error::raised;
    #[pymodule_export]
    use crate::jobs::{merge, run};
    #[pymodule_export]
    use crate::monitor::Monitor;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cli::main(&arguments))
    }

    #[pyfunction]
    fn save(py: Python<'_>, path: PathBuf, content: &[u8]) -> PyResult<()> {
        py.detach(|| cli::save(&path, content)).map_err(raised)
    }

    #[pyfunction]
    fn csv(result: &str) -> PyResult<String> {
        let result: serde_json::Value = parse(result).map_err(raised)?;
        Ok(export::csv(&result))
    }

    #[pyfunction]
    fn samples_csv(samples: &str) -> PyResult<String> {
        let samples: Vec<_> = parse(samples).map_err(raised)?;
        Ok(export::samples_csv(&samples))
    }
}
