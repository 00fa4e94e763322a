//! Files that hold many samples, and what a set needs to know to open them.

use super::columns::{Columns, TextPer};
use super::raw::Body;
use super::time::When;
use crate::files::{File, Kind, foreign};
use crate::{Error, Result};

/// A sample as its container holds it.
pub struct Row {
    pub body: Body,
    pub label: Option<String>,
    pub group: Option<String>,
    pub time: Option<When>,
}

impl From<Body> for Row {
    fn from(body: Body) -> Self {
        Self {
            body,
            label: None,
            group: None,
            time: None,
        }
    }
}

/// A file that holds many samples.
pub trait Container: Send + Sync {
    fn count(&self) -> usize;

    fn rows(&self) -> Box<dyn Rows>;

    /// Whether its samples say when they were made.
    fn is_timed(&self) -> bool {
        false
    }

    /// Choices that were made for the user.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// One reader's place in a container.
pub trait Rows: Send {
    fn row(&mut self, row: usize) -> Result<Row>;
}

impl<F: FnMut(usize) -> Result<Row> + Send> Rows for F {
    fn row(&mut self, row: usize) -> Result<Row> {
        self(row)
    }
}

/// How the files of one set are read.
pub struct Reading<'a> {
    pub columns: &'a Columns,
    /// The column, field or array that holds the groups.
    pub group: Option<&'a str>,
    /// A plain text file is one sample, and not a list of them.
    pub text_per_file: bool,
}

impl<'a> Reading<'a> {
    pub fn new(files: &[File], columns: &'a Columns, group: Option<&'a str>) -> Self {
        // Many small files are documents. A few, or large ones, are lists.
        let plain = files.iter().filter(|file| Kind::of(file) == Kind::Text);
        let (small, large): (Vec<&File>, Vec<&File>) = plain.partition(|file| file.size() < 20_000);
        let documents = small.len() >= 10 && small.len() > large.len();
        let text_per_file = columns
            .text_per
            .map_or(documents, |per| per == TextPer::File);
        Self {
            columns,
            group,
            text_per_file,
        }
    }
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

    /// Whether the samples are images, beside which lie annotations.
    fn is_annotated(&self) -> bool {
        false
    }
}

/// The refusal of a file that holds no samples of the `wanted` kind.
pub fn unwanted(file: &File, wanted: &str, remedy: &str) -> Error {
    let cause = format!("is not {wanted}, which the samples must be");
    foreign(file).unwrap_or_else(|| Error::new(file.name(), cause, remedy))
}
