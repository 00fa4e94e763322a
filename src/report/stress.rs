//! How a model fares as a set is perturbed at rising strength.

use serde::{Deserialize, Serialize};

use super::gaps::NotRun;
use super::scores::{Interval, Scores};
use super::shown::Shown;
use crate::error::Skipped;
use crate::evidence::Level;
use crate::modality::image::{Perturbation, Shift};
use crate::stats::columns::mean;
use crate::task::{Measure, Quality};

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
    /// The mean probability of the top class, of each pixel's, or of the objects found.
    pub confidence: Option<f64>,
    /// What shows the effect on a model that picks no class.
    pub followed: Option<Followed>,
    /// Where the samples have labels.
    pub quality: Option<Quality>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Followed {
    /// Such as `objects per image`.
    pub name: String,
    pub measure: Measure,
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

impl StressPoint {
    /// The one figure that shows best how the model fares, and its name.
    pub fn gist(&self) -> Option<(&str, Measure)> {
        let accuracy = self
            .quality
            .map(|it| ("accuracy", Measure::share(it.accuracy)));
        let followed = self.followed.as_ref().map(|it| (&*it.name, it.measure));
        let confidence = self
            .confidence
            .map(|it| ("mean confidence", Measure::share(it)));
        accuracy.or(followed).or(confidence)
    }
}

impl StressCurve {
    /// The mean of its points' gists.
    pub fn mean(&self) -> Option<Measure> {
        let gists: Vec<Measure> = self
            .points
            .iter()
            .filter_map(|point| Some(point.gist()?.1))
            .collect();
        Some(Measure {
            value: mean(gists.iter().map(|gist| gist.value)),
            ..*gists.first()?
        })
    }

    /// How far that lies below the clean samples', or away from it where higher is no better.
    pub fn cost(&self, clean: &StressPoint) -> f64 {
        let fall = clean
            .gist()
            .zip(self.mean())
            .map_or(0.0, |((_, before), after)| before.value - after.value);
        if clean.followed.is_some() {
            fall.abs()
        } else {
            fall
        }
    }
}
