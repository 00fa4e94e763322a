//! The one error type: what is at fault, why, and what to do about it.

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

    pub fn losing(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }
}
