//! The result of a check.

use serde::{Deserialize, Serialize};

use super::evidence::{Contrast, DriftedSample, GroupDrift, Map, Test, View};
use super::gaps::NotRun;
use super::scores::{LayerDrift, ModelScores};
use super::shown::Shown;
use crate::error::Skipped;
use crate::evidence::{Affected, Cause, Level};
use crate::modality::Recipe;
use crate::options::TaskName;
use crate::task::{Accuracy, Harm, Prediction};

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
    pub target: SideCounts,
    pub reference: Option<SideCounts>,
    pub scores: Option<ModelScores>,
    /// In order of depth.
    pub layers: Vec<LayerDrift>,
    /// The combined test first, then the attribution test and those that were asked for.
    pub tests: Vec<Test>,
    /// The parts of the combined test, strongest first.
    pub views: Vec<View>,
    /// Strongest first.
    pub causes: Vec<Cause>,
    /// What the model predicts on either side, by the tested samples. An embedding has none.
    #[serde(default)]
    pub predictions: Vec<Prediction>,
    /// The target's groups, worst first. Empty where none was tested by itself.
    #[serde(default)]
    pub groups: Vec<GroupDrift>,
    /// The most drifted samples of the target, most drifted first.
    pub samples: Vec<DriftedSample>,
    /// Where they were asked for: all of the target's samples, or as many as were, most drifted first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scored: Vec<DriftedSample>,
    /// Typical samples of both sides, where the samples have drifted and have names.
    #[serde(default)]
    pub contrast: Option<Contrast>,
    pub affected: Option<Affected>,
    pub map: Option<Map>,
    pub accuracy: Option<Accuracy>,
    /// One-line remarks: duplicates, truncation, how to get what is missing.
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

/// What a pipeline should make of a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    Pass,
    Drift,
    NoAnswer,
}

impl Report {
    /// Drift below `fail_on` passes, unless a side is incomplete.
    pub fn gate(&self, fail_on: Option<Level>) -> Gate {
        match self.verdict.drift {
            _ if !self.verdict.answered => Gate::NoAnswer,
            Some(true) if self.verdict.level >= fail_on => Gate::Drift,
            _ if self.sides().any(|(_, side)| side.incomplete) => Gate::NoAnswer,
            _ => Gate::Pass,
        }
    }

    /// The target and the reference, by those words.
    pub fn sides(&self) -> impl Iterator<Item = (&'static str, &SideCounts)> {
        let reference = self.reference.iter().map(|side| ("reference", side));
        [("target", &self.target)].into_iter().chain(reference)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Verdict {
    /// `None` where nothing rules drift in or out: no reference, or too few samples.
    pub drift: Option<bool>,
    pub p_value: Option<f64>,
    pub alpha: f64,
    pub level: Option<Level>,
    /// What raised the level above `low`, in words.
    #[serde(default)]
    pub sign: Option<String>,
    pub harm: Option<Harm>,
    /// False where no answer could be given. The summary then says why.
    pub answered: bool,
    /// Whether, how much and why, for a reader who is no statistician.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct ModelInfo {
    /// Empty where there is no model. The task is then `none`.
    pub name: String,
    /// What its output was read as.
    #[serde(default)]
    pub task: TaskName,
    /// A clause that says why.
    pub task_reason: Option<String>,
    /// Tapped layers.
    pub layers: usize,
    /// Those with stored BatchNorm statistics.
    pub stored_layers: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct SideCounts {
    /// Its file or folder.
    #[serde(default)]
    pub name: Option<String>,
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

/// Drift that shows before all samples are observed. There is none that says "no drift".
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct EarlyVerdict {
    /// Always true, as is `drift`.
    pub early: bool,
    pub drift: bool,
    /// Of the samples so far.
    pub p_value: f64,
    /// How many of the target's it rests on.
    pub samples: usize,
    /// The strongest that these samples show.
    pub cause: Option<String>,
    pub summary: String,
}
