//! What a model is asked to measure, and what one run of it yields.

use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use super::outputs::{Marks, Of};

/// The optional work of a run. Each costs time and memory, so it is fixed when the model is built.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub attribution: Option<Of>,
    /// The share of the rank that SVD refinement keeps.
    pub keep: Option<f64>,
    /// Layers multiply in 16 bits where that is faster and exact enough.
    pub narrow: bool,
}

/// A tapped layer. Its values are measured as z = (x − stored mean)/√(stored variance + ε), or as
/// they are where nothing is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    pub channels: usize,
    /// The layer has BatchNorm statistics, from the graph or from a checkpoint.
    pub stored: bool,
    /// Channels that no score may use, in rising order.
    pub dead: Vec<usize>,
}

impl Layer {
    /// One with no stored statistics.
    pub fn plain(name: impl Into<String>, channels: usize) -> Self {
        Self {
            name: name.into(),
            channels,
            stored: false,
            dead: Vec::new(),
        }
    }

    /// The channels that a score may use, counted from `first`.
    pub fn live(&self, first: usize) -> impl Iterator<Item = usize> {
        let live = (0..self.channels).filter(|channel| self.dead.binary_search(channel).is_err());
        live.map(move |channel| first + channel)
    }
}

/// One sample's moments of z in one layer, by channel, over all positions.
#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    pub positions: usize,
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    /// Present for layers with stored statistics when [`Settings::keep`] is set.
    pub refined: Option<Refined>,
}

impl Moments {
    /// Of a layer with one position.
    pub fn single(values: Vec<f32>) -> Self {
        Self {
            positions: 1,
            variance: vec![0.0; values.len()],
            mean: values,
            refined: None,
        }
    }
}

/// Moments of ẑ, which is z after the layer's input was cut to low rank. A channel's refined cosine
/// similarity is cov(ẑ, z)/√(var(ẑ)·E[z²]).
#[derive(Debug, Clone, PartialEq)]
pub struct Refined {
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    /// Of ẑ with z.
    pub covariance: Vec<f32>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attribution {
    /// Gradient × input, shaped like the input tensor, or tokens × width for a text.
    pub values: ArrayD<f32>,
    /// The gradient up to a positive factor. It keeps its signs where the probability saturates.
    pub direction: ArrayD<f32>,
}

/// All that one run learns of one sample. Every number is finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pass {
    /// In the order of the model's layers.
    pub layers: Vec<Moments>,
    /// As the task's readout gives them.
    pub output: Vec<f32>,
    pub summary: Vec<f32>,
    pub marks: Marks,
    /// The input of the last linear layer, averaged over positions.
    pub embedding: Vec<f32>,
    /// The share of values in the last feature map that are not positive.
    pub sparsity: f32,
    pub attribution: Option<Attribution>,
}
