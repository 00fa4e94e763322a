//! One sample, as it is stored and as the model sees it.

use std::sync::Arc;

use bytes::Bytes;
use ndarray::{Array3, ArrayD};

use super::{Input, Origin, exif, picture};

/// An 8-bit image: height × width × channels in standard layout, grey (1) or RGB (3).
pub type Pixels = Array3<u8>;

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

    /// When a photo was taken, by the camera's clock, as `2024-05-17T09:30:00`.
    pub fn captured(&self) -> Option<String> {
        match &self.body {
            Body::Encoded(bytes) => picture::exif(bytes, exif::captured),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    /// The bytes of an image file.
    Encoded(Bytes),
    Pixels(Pixels),
    Text(String),
    /// As the model takes it, without the batch axis.
    Tensor(ArrayD<f32>),
    /// A table's numbers, with their columns' names where it has a header.
    Row(Arc<[String]>, Vec<f32>),
    /// Token ids. Padding may follow them.
    Tokens(Vec<u32>),
}

/// A sample after the recipe.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    pub name: String,
    pub label: Option<String>,
    pub origin: Origin,
    /// Of the decoded content, so that neither the name nor the container changes it.
    pub hash: u128,
    pub input: Input,
    pub content: Content,
}

/// What a person would see of a sample.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Image(Picture),
    Text(Text),
    /// Feature rows and signals: the input is all that there is.
    Numbers,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    /// Resized and cropped for the model, with its number of channels. Never BGR.
    pub pixels: Pixels,
    /// Width and height of the upright original. A ready tensor has its own.
    pub original: (u32, u32),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Text {
    /// One for each token id of the input.
    pub tokens: Vec<String>,
    /// In lower case, and no more of them than the model takes tokens.
    pub words: Vec<String>,
    /// The number of tokens before truncation, special ones included.
    pub length: usize,
    /// How many tokens of the input are not in the vocabulary.
    pub unknown: usize,
    pub truncated: bool,
}
