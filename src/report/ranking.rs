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
    /// Best first.
    pub models: Vec<RankedModel>,
    /// Samples that some model could not use, and models that could not be run.
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

/// What decided an order of models. Labels never do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Rule {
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
    /// Where the target's labels are classes of the model.
    pub accuracy: Option<f64>,
    /// Its recipe, in words.
    pub recipe: String,
}
