//! What every task provides.

use std::collections::BTreeSet;

use ndarray::Array2;

use super::figures::{Accuracy, AccuracyLine, Harm, Measure, Prediction, Quality};
use super::votes::Votes;
use crate::evidence::{Affected, Cause, Finding, Level, Mix};
use crate::model::Trial;
use crate::observation::{Identity, LabelledSet, Observation, Pooled};
use crate::stats::columns::mean;
use crate::stats::fusion::Family;
use crate::stats::splits::Splits;

/// Summaries may be empty, where a saved profile's could not be used. What only a task with right
/// answers can do is left out by default.
pub trait Task {
    fn answer(&self, _summary: &[f32]) -> Answer {
        Answer::default()
    }

    /// A sample's prediction in words.
    fn describe(&self, identity: &Identity, summary: &[f32]) -> String;

    /// Of a box or a mask on a sample with this summary.
    fn class_name(&self, identity: &Identity, class: usize, _summary: &[f32]) -> String {
        identity.name("class", class)
    }

    /// A summary of this width that says no more than the answer, where an answer says enough.
    fn summary(&self, _answer: Answer, _width: usize) -> Option<Vec<f32>> {
        None
    }

    /// Otherwise a tally has a histogram of each number of a summary, made of this.
    fn coarse(&self, value: f32) -> f32 {
        value
    }

    /// What to compare one at a time, where a side is a tally.
    fn columns(&self, pooled: &Pooled) -> Option<Array2<f32>> {
        pooled.matrix(|sample| &sample.summary)
    }

    /// The verdict's statistics on the outputs, each with its weight.
    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)>;

    /// How the answers have changed, if they surely have.
    fn mix(&self, _pooled: &Pooled, _splits: &Splits) -> Option<Mix> {
        None
    }

    /// How much that change matters.
    fn mix_level(&self, _pooled: &Pooled, _splits: &Splits) -> Level {
        Level::Low
    }

    /// A loss of accuracy is looked for only in a target that has drifted.
    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm;

    /// A sentence on what a drift costs. It may be that of one of its causes.
    fn effect(&self, found: Effects) -> Option<String>;

    /// Charts of what the model predicts on either side.
    fn predictions(&self, _pooled: &Pooled) -> Vec<Prediction> {
        Vec::new()
    }

    /// What a stress test follows, and its name, where that is not the confidence. `clean` are the
    /// same samples, unchanged.
    fn measure(
        &self,
        _identity: &Identity,
        _samples: &[&Observation],
        _clean: &[&Observation],
    ) -> Option<(String, Measure)> {
        None
    }

    /// Whether most of these labels are the names of the model's answers.
    fn knows(&self, _identity: &Identity, _labels: &BTreeSet<String>) -> bool {
        false
    }

    /// The error is a sentence that says why the labels are no right answers.
    fn truth(&self, _set: &LabelledSet) -> Result<Box<dyn Truth>, String> {
        Err(ONLY_CLASSES.into())
    }

    /// The error is a sentence that says what the reference lacks.
    fn estimator(&self, _reference: Option<&LabelledSet>) -> Result<Box<dyn Estimator>, String> {
        Err(ONLY_CLASSES.into())
    }

    /// What a ranking needs of one model's answers.
    fn votes(&self, _identity: &Identity, _samples: &[&Observation]) -> Votes {
        Votes::new(&[], &[])
    }

    /// How well the outputs would serve to learn the samples' own labels. Higher is better.
    fn transferability(&self, _samples: &[&Observation]) -> Option<f64> {
        None
    }
}

impl dyn Task {
    /// The mean over the samples that have one.
    pub fn confidence(&self, samples: &[&Observation]) -> Option<f64> {
        let all = samples
            .iter()
            .filter_map(|it| self.answer(&it.summary).confidence);
        let all: Vec<f64> = all.map(f64::from).collect();
        (!all.is_empty()).then(|| mean(all.into_iter()))
    }
}

/// A summary at its shortest. Samples with one choice are of one kind.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Answer {
    pub choice: usize,
    /// From 0 to 1.
    pub confidence: Option<f32>,
}

/// What a comparison found of a drift.
#[derive(Clone, Copy)]
pub struct Effects<'a> {
    pub level: Level,
    pub harm: &'a Harm,
    pub accuracy: Option<&'a Accuracy>,
    pub causes: &'a [Cause],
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

    /// Whether these samples have moved so far that the model's own confidence is a poor judge.
    fn wants_opinion(&self, target: &[&Observation]) -> bool;

    /// Takes a second opinion on the target: some of its samples, observed under their own statistics.
    fn hear(&mut self, target: &[&Observation], restated: &[&Observation], trial: &Trial);

    /// The accuracy of a model that has got new statistics from these samples.
    fn repaired(&self, target: &[&Observation]) -> Option<Accuracy>;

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
    /// How far the layers have moved, where the samples have drifted.
    pub index: Option<f64>,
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

const ONLY_CLASSES: &str = "It is only measured for a model that picks one class.";
pub const NO_LABELS: &str = "It needs a reference with labels, such as a folder for each class.";
pub const UNKNOWABLE: &str =
    "The target is too unlike the reference for its accuracy to be estimated.";
