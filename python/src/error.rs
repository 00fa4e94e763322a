//! The core's errors as the package's one exception.

use driftloupe::{Error, Result};
use pyo3::PyErr;
use serde::Serialize;
use serde::de::DeserializeOwned;

pyo3::import_exception!(driftloupe._error, DriftloupeError);

pub fn raised(error: Error) -> PyErr {
    DriftloupeError::new_err((error.subject, error.cause, error.remedy))
}

/// A request whose faults name the options as Python spells them.
pub fn request<T: DeserializeOwned>(json: &str) -> Result<T> {
    driftloupe::job::parse(json).map_err(|error| Error {
        subject: snake_case(&error.subject),
        cause: match error.cause.starts_with("unknown field") {
            true => snake_case(&error.cause),
            false => error.cause,
        },
        ..error
    })
}

fn snake_case(text: &str) -> String {
    let letter = |letter: char| match letter.is_ascii_uppercase() {
        true => format!("_{}", letter.to_ascii_lowercase()),
        false => letter.into(),
    };
    text.chars().map(letter).collect()
}

pub fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| {
        let cause = format!("cannot be handed to Python ({error})");
        Error::new("the result", cause, "Please report it")
    })
}
