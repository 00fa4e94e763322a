//! The one serialisable type behind the page, the JavaScript API and `--json`.
//!
//! It holds every number that is drawn. A part that did not run is `None` and has an entry in
//! [`Report::not_run`]. Every number is finite.

mod accuracy;
mod charts;
mod csv;
mod evidence;
mod html;
mod look;
mod ranking;
mod saved;
mod scores;
mod stress;
mod timeline;
mod words;

use serde::{Deserialize, Serialize};

pub use accuracy::{Accuracy, AccuracyLine, AccuracyPoint};
pub use csv::csv;
pub use evidence::{
    Affected, Cause, DriftedSample, GroupDrift, Histogram, Histograms, Map, MapPoint, SampleId,
    Test, View,
};
pub use html::html;
pub use look::{Heatmap, Look, Token};
pub use ranking::{RankedModel, Ranking, Rule};
pub use saved::Saved;
pub use scores::{Baseline, ChannelDrift, Interval, LayerDrift, ModelScores, Normal, Scores};
pub use stress::{Drift, Quality, Stress, StressCurve, StressPoint};
pub use timeline::{Timeline, TimelineWindow, WindowModel, WindowState};
pub use words::{figure, figures, p_value, percent, percents, wholes};

use crate::Error;
use crate::data::Recipe;

/// Raised only by a change that an older reader would misread.
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    target_arch = "wasm32",
    derive(tsify::Tsify),
    tsify(missing_as_null, hashmap_as_object)
)]
#[serde(tag = "driftloupe", rename = "check")]
pub struct Report {
    pub version: u32,
    pub verdict: Verdict,
    pub model: ModelInfo,
    pub recipe: Recipe,
    pub target: Side,
    pub reference: Option<Side>,
    pub scores: Option<ModelScores>,
    /// In order of depth.
    pub layers: Vec<LayerDrift>,
    /// The combined test first, then the attribution test and those that were asked for.
    pub tests: Vec<Test>,
    /// The parts of the combined test, strongest first.
    pub views: Vec<View>,
    /// Strongest first.
    pub causes: Vec<Cause>,
    /// The target's groups, worst first. Empty where none was tested by itself.
    #[serde(default)]
    pub groups: Vec<GroupDrift>,
    /// The most drifted samples of the target, most drifted first.
    pub samples: Vec<DriftedSample>,
    pub affected: Option<Affected>,
    pub map: Option<Map>,
    pub accuracy: Option<Accuracy>,
    /// One-line remarks: duplicates, truncation, how to get what is missing.
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Verdict {
    /// `None` where nothing rules drift in or out: no reference, or too few samples.
    pub drift: Option<bool>,
    pub p_value: Option<f64>,
    pub alpha: f64,
    pub level: Option<Level>,
    pub harm: Option<Harm>,
    /// False where no answer could be given. The summary then says why.
    pub answered: bool,
    /// Whether, how much and why, for a reader who is no statistician.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Moderate,
    High,
}

impl Level {
    /// `bands` are where `moderate` and `high` begin.
    pub fn of(value: f64, [moderate, high]: [f64; 2]) -> Self {
        match value {
            _ if value >= high => Self::High,
            _ if value >= moderate => Self::Moderate,
            _ => Self::Low,
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Signs in the model's outputs that the drift costs accuracy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Harm {
    pub level: Level,
    /// The chance that a reference sample is more confident than a target sample.
    pub confidence_drop: f64,
    /// The share of predictions that moved to other classes, net of sampling error.
    pub class_shift: f64,
    /// The least that the last embedding has surely moved, in standard deviations.
    pub embedding_shift: f64,
    /// The share of the answers that drift has cost: by the target's labels, or else estimated.
    #[serde(default)]
    pub accuracy_loss: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelInfo {
    pub name: String,
    /// Tapped layers.
    pub layers: usize,
    /// Those with stored BatchNorm statistics.
    pub stored_layers: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Side {
    /// Samples that the scores cover.
    pub used: usize,
    /// Samples that the tests cover: a random subset.
    pub tested: usize,
    /// What the tests shuffle: a group, a scene or a single sample is one each.
    #[serde(default)]
    pub units: Option<usize>,
    /// Samples of that subset that are exact copies of another one. They all count.
    pub duplicates: usize,
    /// Texts that were cut to the model's length.
    pub truncated: usize,
    /// Most of its samples could not be used, or a whole table, array or archive.
    #[serde(default)]
    pub incomplete: bool,
    pub skipped_count: usize,
    /// The first 1,000 by name. A saved profile keeps only their count.
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

impl From<&Error> for Skipped {
    fn from(error: &Error) -> Self {
        Self {
            name: error.subject.clone(),
            reason: format!("{}. {}.", error.cause, error.remedy),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NotRun {
    /// A field of the report or the name of a test.
    pub what: String,
    pub why: String,
}

impl NotRun {
    pub fn new(what: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            why: why.into(),
        }
    }
}
