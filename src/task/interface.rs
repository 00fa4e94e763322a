//! What every task provides.

use std::collections::BTreeSet;

use super::figures::{Accuracy, AccuracyLine, Harm, Quality};
use super::votes::Votes;
use crate::evidence::{Affected, Finding, Level, Mix};
use crate::model::Readout;
use crate::observation::{Identity, LabelledSet, Observation, Pooled};
use crate::stats::fusion::Family;
use crate::stats::splits::Splits;

pub trait Task: Readout {
    fn answer(&self, summary: &[f32]) -> Answer;

    /// A summary of this width that says no more than the answer.
    fn summary(&self, answer: Answer, width: usize) -> Vec<f32>;

    /// An answer in words.
    fn name(&self, identity: &Identity, choice: usize) -> String;

    /// The verdict's statistics on the outputs, each with its weight.
    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)>;

    /// How the answers have changed, if they surely have.
    fn mix(&self, pooled: &Pooled, splits: &Splits) -> Option<Mix>;

    /// How much that change matters.
    fn mix_level(&self, pooled: &Pooled, splits: &Splits) -> Level;

    /// A loss of accuracy is looked for only in a target that has drifted.
    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm;

    /// A sentence on what a drift of this level costs.
    fn effect(&self, level: Level, harm: &Harm, accuracy: Option<&Accuracy>) -> Option<String>;

    /// Whether most of these labels are the names of the model's answers.
    fn knows(&self, identity: &Identity, labels: &BTreeSet<String>) -> bool;

    /// The error is a sentence that says why the labels are no right answers.
    fn truth(&self, set: &LabelledSet) -> Result<Box<dyn Truth>, String>;

    /// The error is a sentence that says what the reference lacks.
    fn estimator(&self, reference: &LabelledSet) -> Result<Box<dyn Estimator>, String>;

    /// What a ranking needs of one model's answers.
    fn votes(&self, identity: &Identity, samples: &[&Observation]) -> Votes;

    /// How well the outputs would serve to learn the samples' own labels. Higher is better.
    fn transferability(&self, samples: &[&Observation]) -> Option<f64>;
}

/// A summary at its shortest. Samples with one choice are of one kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer {
    pub choice: usize,
    /// From 0 to 1.
    pub confidence: f32,
}

/// Labels as the right answers.
pub trait Truth {
    /// `None` where no sample has such a label.
    fn quality(&self, samples: &[&Observation]) -> Option<Quality>;
}

/// What a labelled reference tells of the model.
pub trait Estimator: Send + Sync {
    /// `None` for a single sample. The target's own labels serve [`Accuracy::measured`] alone.
    fn estimate(&self, target: &[&Observation], doubts: Doubts) -> Option<Accuracy>;

    /// `score` is the target's plain cosine score against the reference.
    fn line(&self, reference: &[&Observation], score: f64) -> Option<AccuracyLine>;

    /// The accuracy on the reference.
    fn accuracy(&self) -> f64;

    /// The chance that each answer is right.
    fn chances(&self, target: &[&Observation]) -> Vec<f64>;

    /// Where the target's own labels show a loss that its samples do not.
    fn lost_answers(&self, pooled: &Pooled, splits: &Splits) -> Option<Finding>;
}

/// What a comparison found that bears on the estimate.
#[derive(Debug, Clone, Copy, Default)]
pub struct Doubts {
    /// The samples have drifted, so the model may well fail on them.
    pub drifted: bool,
    /// A column is stuck or in another unit. The model's confidence then says nothing.
    pub broken: bool,
}

/// What tells the cost of a drift that was found.
pub struct Drifted<'a> {
    pub estimator: Option<&'a dyn Estimator>,
    /// The accuracy by the target's own labels.
    pub measured: Option<f64>,
    /// Each pooled sample's drift score, and the share of the target that they set apart.
    pub scores: &'a [f64],
    pub affected: Option<&'a Affected>,
    /// A column is stuck or in another unit, which a model can be wrong about and stay sure.
    pub broken: bool,
}

pub const NO_LABELS: &str = "It needs a reference with labels, such as a folder for each class.";
pub const UNKNOWABLE: &str =
    "The target is too unlike the reference for its accuracy to be estimated.";
