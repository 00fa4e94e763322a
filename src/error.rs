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
        }
    }
}
