//! One sample, as it is stored.

use std::sync::Arc;

use bytes::Bytes;
use ndarray::{Array3, ArrayD};
use serde::{Deserialize, Serialize};

use super::time::When;

/// An 8-bit image: height × width × channels in standard layout, grey (1) or RGB (3).
pub type Pixels = Array3<u8>;

/// Where a sample stands among the others of its set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    /// Equal for the samples of one folder, array or table, whose order may be that of a camera.
    pub series: u64,
    /// Its groups, the outermost first.
    pub groups: Vec<String>,
    /// The groups are folders.
    pub foldered: bool,
    /// The label is the name of the folder, which need not be a class at all.
    pub folder_label: bool,
    /// What a table says. A photo's own date is read only when it is needed.
    pub time: Option<When>,
}

/// A sample before the recipe.
#[derive(Debug, Clone, PartialEq)]
pub struct Raw {
    /// A file's path, then `/entry` within a zip and `[row]`, from 0, within an array or a table.
    pub name: String,
    /// The class as the data names it: a folder, a cell or a number.
    pub label: Option<String>,
    pub origin: Origin,
    pub body: Body,
}

impl Raw {
    /// A sample that belongs to no set.
    pub fn new(name: impl Into<String>, body: Body) -> Self {
        Self {
            name: name.into(),
            label: None,
            origin: Origin::default(),
            body,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    /// The bytes of an image file.
    Encoded(Bytes),
    Pixels(Pixels),
    Text(String),
    /// Such as a query and a passage.
    Pair([String; 2]),
    /// As the model takes it, without the batch axis.
    Tensor(ArrayD<f32>),
    /// A table's numbers, with their columns' names where it has a header.
    Row(Arc<[String]>, Vec<f32>),
    /// A row that no model reads: every column's name and cell, and the nature of those to compare.
    Cells(Arc<[(String, Option<Nature>)]>, Vec<Cell>),
    /// Token ids. Padding may follow them.
    Tokens(Vec<u32>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub text: String,
    pub number: Option<f32>,
}

/// What a column's cells are compared as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Nature {
    Number,
    Flag,
    Category,
}
