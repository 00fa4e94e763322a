//! Several models in order of how well they suit one target.

use serde::{Deserialize, Serialize};

use super::gaps::NotRun;
use super::scores::{Interval, Scores};
use super::shown::Shown;
use crate::error::Skipped;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "driftloupe", rename = "rank")]
pub struct Ranking {
    pub version: u32,
    pub summary: String,
    pub rule: Rule,
    #[serde(default, rename = "for")]
    pub purpose: Purpose,
    /// How many of the models after the first are too near to it to tell.
    #[serde(default)]
    pub tied: usize,
    /// Best first.
    pub models: Vec<RankedModel>,
    /// Samples that some model could not use, and models that could not be run.
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// To use a model as it is
    #[default]
    Answers,
    /// To train it further on the target
    FineTuning,
}

/// What decided an order of models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// By the target's labels.
    Accuracy,
    /// The same for fine-tuning: by how well each model's features tell them apart.
    Logme,
    /// All have the same classes, and vote on each sample's label.
    Agreement,
    /// No two have the same classes. The lowest index comes first.
    Index,
    /// By index, and among those with the same classes by agreement.
    Mixed,
    /// No two have the same classes, and none has an index.
    Confidence,
    /// Nor do all have a confidence, so nothing tells.
    Unranked,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct RankedModel {
    /// As it was given.
    pub name: String,
    pub samples: usize,
    /// The mean share of the vote that its answers get, among the models with its classes.
    pub agreement: Option<f64>,
    /// What orders those models: that, plus the confidence up to as much, less the index.
    #[serde(default)]
    pub merit: Option<f64>,
    /// Against the stored statistics, where it has some.
    pub index: Option<f64>,
    pub interval: Option<Interval>,
    pub scores: Option<Scores>,
    /// The mean probability of the top class.
    pub confidence: Option<f64>,
    /// FSA: the share of values in the last feature map that are not positive.
    pub sparsity: f64,
    /// The log expected empirical prediction, where the target has labels. At most 0; higher is better.
    pub leep: Option<f64>,
    /// For fine-tuning, where it has labels: the evidence for a linear layer on the embedding. Higher is better.
    #[serde(default)]
    pub logme: Option<f64>,
    /// Where the target's labels are classes of the model.
    pub accuracy: Option<f64>,
    /// Its recipe, in words.
    pub recipe: String,
}
