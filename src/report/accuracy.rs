//! The accuracy of a target that has no labels.

use serde::{Deserialize, Serialize};

use crate::data::Shift;

/// The target's likely accuracy, from 0 to 1, with a 95% interval.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Accuracy {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
    /// The accuracy on the reference's labelled samples.
    pub reference: f64,
    /// The accuracy on the target's own labels, where it has some. The estimate does not use them.
    pub measured: Option<f64>,
    pub summary: String,
    /// For comparison only: one score does not rank harm across kinds of shift.
    pub line: Option<AccuracyLine>,
}

/// Lee et al.'s line from the cosine score to the loss of accuracy, fitted on perturbed copies of
/// the reference's images.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AccuracyLine {
    pub intercept: f64,
    pub slope: f64,
    pub points: Vec<AccuracyPoint>,
    /// The target's score.
    pub score: f64,
    /// The accuracy that the line gives for it.
    pub estimate: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AccuracyPoint {
    pub shift: Shift,
    pub strength: f64,
    pub samples: usize,
    pub score: f64,
    /// The accuracy before the perturbation, less that after.
    pub loss: f64,
}
