//! How well the model does, as a report states it.

use serde::{Deserialize, Serialize};

use crate::evidence::{Histograms, Level};
use crate::modality::image::Shift;
use crate::words::{figure, percent};

/// Signs in the model's outputs that the drift costs accuracy. Those that its task cannot have are `None`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Harm {
    pub level: Level,
    /// The chance that a reference sample is more confident than a target sample.
    pub confidence_drop: Option<f64>,
    /// The share of the predictions, labels, objects or pixels that moved to other classes, net of sampling error.
    pub class_shift: Option<f64>,
    /// The same for predicted numbers, or the share of the objects or labels that was lost or gained.
    pub output_shift: Option<f64>,
    /// The least that the last embedding has surely moved, in standard deviations.
    pub embedding_shift: Option<f64>,
    /// The share of the answers that drift has cost: by the target's labels, or else estimated.
    pub accuracy_loss: Option<f64>,
    /// The one that gives the level, in words. Empty at `low`.
    #[serde(default)]
    pub sign: String,
}

/// One side of what the model predicts, such as how many objects it finds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Prediction {
    pub name: String,
    /// The mean on either side. A chart by class has none.
    pub reference: Option<Measure>,
    pub target: Option<Measure>,
    /// Without a reference, that side has no shares.
    pub histograms: Histograms,
}

/// A figure of a set's predictions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Measure {
    pub value: f64,
    /// It lies between 0 and 1, and reads as a percentage.
    pub share: bool,
}

impl Measure {
    pub fn share(value: f64) -> Self {
        Self { value, share: true }
    }
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&if self.share { percent } else { figure }(self.value))
    }
}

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

impl Accuracy {
    /// Whether the interval rules out enough for the estimate to mean something.
    pub fn is_informative(&self) -> bool {
        self.high - self.low < 0.8
    }

    /// The estimate with its interval.
    pub fn range(&self) -> String {
        if !self.is_informative() {
            return "unknown".into();
        }
        let [estimate, low, high] = [self.estimate, self.low, self.high].map(percent);
        format!("{estimate} ({low} to {high})")
    }
}

/// A model's outputs against the true labels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Quality {
    /// How many samples have a label that the model knows.
    pub labelled: usize,
    pub accuracy: f64,
    /// The mean negative log-likelihood, in nats.
    pub nll: f64,
    /// The mean squared distance of the probabilities from the truth, from 0 to 2.
    pub brier: f64,
    /// The expected calibration error, over 15 equal bins of confidence.
    pub ece: f64,
}
