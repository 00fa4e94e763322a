//! How a model fares as a set is perturbed at rising strength.

use serde::{Deserialize, Serialize};

use super::gaps::NotRun;
use super::scores::{Interval, Scores};
use super::shown::Shown;
use crate::error::Skipped;
use crate::evidence::Level;
use crate::modality::image::{Perturbation, Shift};
use crate::task::Quality;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "driftloupe", rename = "stress")]
pub struct Stress {
    pub version: u32,
    pub summary: String,
    pub model: String,
    pub alpha: f64,
    /// The samples as they are: where every curve starts.
    pub clean: StressPoint,
    /// The most harmful first.
    pub curves: Vec<StressCurve>,
    /// The shifts that this model can be put through.
    #[serde(default)]
    pub possible: Vec<Shift>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct StressCurve {
    pub shift: Shift,
    /// What follows a strength in a label. Empty for a share.
    pub unit: String,
    /// By rising strength.
    pub points: Vec<StressPoint>,
    /// The least strength from which on the test finds drift.
    pub found_at: Option<f64>,
    /// The least strength at which accuracy is over 10 points below that of the clean samples.
    pub harmful_at: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct StressPoint {
    /// `None` for the clean samples.
    pub perturbation: Option<Perturbation>,
    pub summary: String,
    pub drift: Drift,
    /// The papers' scores: against the stored statistics where the model has them, and refined
    /// where the options ask for it.
    pub scores: Option<Scores>,
    /// The mean probability of the top class.
    pub confidence: f64,
    /// Where the samples have labels.
    pub quality: Option<Quality>,
}

/// Whether and how far some samples have drifted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Drift {
    pub samples: usize,
    /// `None` for a single sample.
    pub index: Option<f64>,
    pub interval: Option<Interval>,
    /// Of the combined test. `None` without a reference, or with too few samples.
    pub p_value: Option<f64>,
    pub level: Option<Level>,
}

impl StressCurve {
    /// The mean accuracy of its points. Without labels, confidence stands for it.
    pub fn mean_quality(&self) -> f64 {
        let points = self.points.iter();
        crate::stats::columns::mean(points.map(|point| {
            point
                .quality
                .map_or(point.confidence, |quality| quality.accuracy)
        }))
    }
}
