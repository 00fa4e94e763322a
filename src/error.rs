//! The one error type: what is at fault, why, and what to do about it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{subject}: {cause}. {remedy}.")]
pub struct Error {
    /// The file or option at fault.
    pub subject: String,
    /// A clause in lower case, without a full stop.
    pub cause: String,
    /// A sentence, without its full stop.
    pub remedy: String,
    /// What the fault costs, where it concerns data.
    #[serde(skip)]
    pub loss: Loss,
}

/// What is lost with a sample or a file that cannot be used.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Loss {
    #[default]
    Sample,
    /// A row that has no number in these columns.
    Cells(Vec<String>),
    /// A table, an array or an archive, with an unknown number of samples.
    File,
    /// The file only lies among the data, as a README or an annotation does.
    Nothing,
}

impl Error {
    pub fn new(
        subject: impl Into<String>,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            subject: subject.into(),
            cause: cause.into(),
            remedy: remedy.into(),
            loss: Loss::default(),
        }
    }

    /// The same fault, as that of another subject.
    pub fn about(self, subject: impl Into<String>) -> Self {
        let subject = subject.into();
        Self { subject, ..self }
    }

    pub fn losing(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }
}

/// A sample, a file or a model that was left out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

impl From<&Error> for Skipped {
    fn from(error: &Error) -> Self {
        Self {
            name: error.subject.clone(),
            reason: format!("{}. {}.", error.cause, error.remedy),
        }
    }
}

/// Turns a panic, which a library may have on a damaged file, into an error about `subject`.
/// WebAssembly cannot catch one.
pub fn guard<T>(subject: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let message = owned
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        let cause = format!("met an internal error ({message})");
        Err(Error::new(
            subject,
            cause,
            "Please report it, with the file if you can",
        ))
    })
}
