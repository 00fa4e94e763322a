//! Files that hold many samples, and what a set needs to know to open them.

use super::columns::Columns;
use super::raw::Body;
use crate::files::{File, Kind, foreign};
use crate::{Error, Result};

/// A sample as its container holds it.
pub struct Row {
    pub body: Body,
    pub label: Option<String>,
    pub group: Option<String>,
}

impl From<Body> for Row {
    fn from(body: Body) -> Self {
        Self {
            body,
            label: None,
            group: None,
        }
    }
}

/// A file that holds many samples.
pub trait Container: Send + Sync {
    fn count(&self) -> usize;

    fn rows(&self) -> Box<dyn Rows>;

    /// A choice that was made for the user.
    fn note(&self) -> Option<String> {
        None
    }
}

/// One reader's place in a container.
pub trait Rows: Send {
    fn row(&mut self, row: usize) -> Result<Row>;
}

/// How the files of one set are read.
pub struct Reading<'a> {
    pub columns: &'a Columns,
    /// The column, field or array that holds the groups.
    pub group: Option<&'a str>,
    /// A plain text file is one sample, and not a list of them.
    pub text_per_file: bool,
}

/// What a file of a set turned out to be.
pub enum Opening {
    /// One sample.
    Single,
    Many(Box<dyn Container>),
}

impl<T: Container + 'static> From<T> for Opening {
    fn from(container: T) -> Self {
        Self::Many(Box::new(container))
    }
}

/// The files that one kind of sample comes in.
pub trait Formats: Send + Sync {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening>;

    /// Reads a file that is one sample.
    fn single(&self, file: &File) -> Result<Body> {
        Err(unwanted(file, "one sample", "Give a table or an array"))
    }

    /// Whether samples were lost with a text file or a table that cannot be opened.
    fn could_hold(&self, kind: Kind) -> bool;
}

/// The refusal of a file that holds no samples of the `wanted` kind.
pub fn unwanted(file: &File, wanted: &str, remedy: &str) -> Error {
    let cause = format!("is not {wanted}, which the model takes");
    foreign(file).unwrap_or_else(|| Error::new(file.name(), cause, remedy))
}
