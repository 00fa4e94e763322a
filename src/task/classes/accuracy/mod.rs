//! The accuracy of a target without labels, from a labelled reference.
//!
//! Confidence alone overrates a damaged target, since damage pushes the model towards a few classes
//! and it is sure of them. So the answers are judged by probabilities from which that push is taken
//! out. `docs/methods.md` has the method.

mod balance;
mod line;
mod movement;
mod opinion;

use std::collections::BTreeSet;

use ndarray::Array2;

use super::answers::Classified;
use super::labels::{Classes, accuracy, is_right, misfit};
use super::restated::variety;
use crate::evidence::{Finding, Level};
use crate::files::is_number;
use crate::model::Trial;
use crate::observation::{Identity, LabelledSet, Observation, Pooled, borrowed};
use crate::stats::columns::{mean, stack};
use crate::stats::splits::{Splits, p_value};
use crate::task::figures::{Accuracy, AccuracyLine};
use crate::task::interface::{Doubts, Estimator, NO_LABELS, UNKNOWABLE};
use crate::words::{percent, percents};
use balance::{balance, calibrated, temperature};
use movement::Centres;
use opinion::Opinion;

const FEWEST_LABELLED: usize = 10;
const FEWEST_IN_TARGET: usize = 2;
/// The most that a class's logit is corrected, for each standard deviation by which the embeddings
/// moved within their classes. A new mix of classes moves none, and so is left as it is.
const REACH: f64 = 12.0;
/// A movement this small is within the error of the estimated mix.
const SLACK: f64 = 0.1;
/// How far the estimated loss may fall short, and overshoot, as shares of itself.
const SHORTFALL: f64 = 0.65;
const OVERSHOOT: f64 = 0.2;
/// The share of the correction that may be wrong, as where damage and a new mix come together.
const DOUBT: f64 = 0.9;
/// How far the estimated loss may be off either way with a second opinion, as a share of itself.
const JUDGED: f64 = 0.2;
/// A repaired model loses this many times the accuracy that its confidence admits, give or take a share.
const UNADMITTED: [f64; 2] = [1.5, 0.5];
/// Confidence has fallen without damage if it has lost this share, and the index is under this part of that.
const NOTABLE_FALL: f64 = 0.05;
const UNMOVED: f64 = 0.5;
/// Accuracy may then have lost so many times as large a share.
const FOOLED: f64 = 4.0;
const Z_95: f64 = 1.96;
/// More numbered folders than a month has days are classes.
const MOST_DAYS: usize = 31;
/// Wrong answers to samples that look as before are drift from this loss on.
const NOTABLE_LOSS: f64 = 0.1;

/// What a labelled reference tells of the model.
#[derive(Debug, Clone)]
pub struct Calibration {
    /// `None` where the reference's own answers stand for labels.
    truth: Option<Known>,
    labelled: usize,
    accuracy: f64,
    /// Makes the reference's mean confidence equal its accuracy.
    temperature: f64,
    /// The reference's, at that temperature.
    probabilities: Array2<f32>,
    centres: Centres,
    /// The reference's variety and confidence.
    usual: [f64; 2],
    opinion: Option<Opinion>,
}

#[derive(Debug, Clone)]
struct Known {
    classes: Classes,
    identity: Identity,
    /// How many different labels the reference has.
    labels: usize,
}

fn usual(samples: &[&Observation]) -> [f64; 2] {
    [
        variety(stack(samples.iter().map(|it| &it.embedding[..]))),
        mean(samples.iter().map(|it| it.confidence().into())),
    ]
}

impl Calibration {
    /// The error is a sentence that says what the reference lacks.
    pub fn new(reference: &LabelledSet) -> Result<Self, String> {
        if reference.labels.is_empty() {
            return Err(NO_LABELS.into());
        }
        let classes = Classes::new(reference)?;
        let labelled = classes.label(borrowed(&reference.subset));
        if labelled.len() < FEWEST_LABELLED {
            return Err(format!(
                "It needs at least {FEWEST_LABELLED} labelled samples in the reference, and there are {}.",
                labelled.len()
            ));
        }
        let (samples, truths): (Vec<_>, Vec<_>) = labelled.iter().copied().unzip();
        let (accuracy, count) = (accuracy(&labelled), labelled.len() as f64);
        // A reference without a mistake would otherwise make every answer certain.
        let temperature = temperature(&samples, (accuracy * count + 0.5) / (count + 1.0));
        let probabilities = calibrated(&samples, temperature);
        Ok(Self {
            labelled: labelled.len(),
            accuracy,
            temperature,
            usual: usual(&samples),
            centres: Centres::new(&samples, &truths, &probabilities),
            probabilities,
            opinion: None,
            truth: Some(Known {
                classes,
                identity: reference.identity.clone(),
                labels: reference.labels.len(),
            }),
        })
    }

    /// Takes the model at its word on the reference. That tells a loss, though not an accuracy.
    pub(super) fn unlabelled(reference: &[&Observation]) -> Option<Self> {
        let answers: Vec<usize> = reference.iter().map(|sample| sample.prediction()).collect();
        let probabilities = calibrated(reference, 1.0);
        (reference.len() >= FEWEST_LABELLED && probabilities.ncols() > 1).then(|| Self {
            truth: None,
            labelled: reference.len(),
            accuracy: mean(reference.iter().map(|sample| sample.confidence().into())),
            temperature: 1.0,
            usual: usual(reference),
            centres: Centres::new(reference, &answers, &probabilities),
            probabilities,
            opinion: None,
        })
    }

    /// For each sample 1 if its answer is wrong and 0 if it is right. One without a class has the usual rate.
    fn errors(&self, samples: &[&Observation]) -> Vec<f64> {
        let labelled = (self.truth.iter()).flat_map(|truth| truth.classes.label_other(samples));
        let mut labelled = labelled.peekable();
        let error = |&sample: &&Observation| {
            let own = labelled.next_if(|it| std::ptr::eq(it.0, sample));
            1.0 - own.map_or(self.accuracy, |it| is_right(&it).into())
        };
        samples.iter().map(error).collect()
    }

    /// In standard deviations within a class, beyond what a new mix explains.
    fn movement(&self, target: &[&Observation], plain: &Array2<f32>) -> f64 {
        (self.centres.movement(target, plain) - SLACK).max(0.0)
    }

    /// The chance that each of these answers is right: by calibrated confidence alone, and without the push.
    fn chances_of(&self, answers: &[usize], target: &[&Observation]) -> [Vec<f64>; 2] {
        let plain = calibrated(target, self.temperature);
        let balanced = balance(
            &plain,
            &self.probabilities,
            REACH * self.movement(target, &plain),
        );
        [plain, balanced].map(|probabilities| {
            let answers = answers.iter().enumerate();
            answers
                .map(|(row, &answer)| probabilities[(row, answer)].into())
                .collect()
        })
    }

    fn both_chances(&self, target: &[&Observation]) -> [Vec<f64>; 2] {
        self.chances_of(
            &Vec::from_iter(target.iter().map(|it| it.prediction())),
            target,
        )
    }

    /// The sampling error of both sets.
    fn chance(&self, estimate: f64, samples: usize) -> f64 {
        let variance = |count: usize| {
            let padded = count as f64 + 4.0;
            let share = (estimate * count as f64 + 2.0) / padded;
            share * (1.0 - share) / padded
        };
        Z_95 * (variance(self.labelled) + variance(samples)).sqrt()
    }

    /// How low the accuracy may be where confidence has fallen although the layers have hardly moved.
    /// That is no damage but an attack, a turn or a flip, under which a model is sure of many wrong answers.
    fn if_fooled(&self, target: &[&Observation], confidence: f64, doubts: Doubts) -> Option<f64> {
        let index = doubts.index?;
        let usual = self
            .centres
            .confidence(&calibrated(target, self.temperature));
        let fall = 1.0 - confidence / usual;
        (fall > NOTABLE_FALL.max(index / UNMOVED)).then_some(self.accuracy * (1.0 - FOOLED * fall))
    }

    /// `margins` are those below and above the estimate.
    fn stated(
        &self,
        target: &[&Observation],
        doubts: Doubts,
        estimate: f64,
        margins: [f64; 2],
    ) -> Accuracy {
        let (low, high) = (
            (estimate - margins[0]).max(0.0),
            (estimate + margins[1]).min(1.0),
        );
        // Far outside the reference, a model is as sure of wrong answers as of right ones.
        let unknown = if doubts.broken {
            1.0
        } else {
            self.centres.outside(target)
        };
        let measured = self.measure(target, doubts);
        let mut accuracy = Accuracy {
            estimate: (1.0 - unknown) * estimate + unknown * 0.5,
            low: (1.0 - unknown) * low,
            high: (1.0 - unknown) * high + unknown,
            reference: self.accuracy,
            measured: measured.clone().and_then(Result::ok),
            summary: String::new(),
            line: None,
        };
        let reference = percent(self.accuracy);
        accuracy.summary = match accuracy.is_informative() {
            true => format!(
                "Accuracy is likely {}, against {reference} on the reference.",
                accuracy.range()
            ),
            false => UNKNOWABLE.into(),
        };
        accuracy.summary += &match measured {
            Some(Ok(measured)) => format!(" The target's own labels give {}.", percent(measured)),
            Some(Err(fault)) => {
                format!(" The target's labels were not taken for classes: as such, {fault}.")
            }
            None => String::new(),
        };
        accuracy
    }

    /// The accuracy by the target's own labels, if it has any. The error is a clause that says why
    /// they are no classes.
    fn measure(&self, target: &[&Observation], doubts: Doubts) -> Option<Result<f64, String>> {
        let truth = self.truth.as_ref()?;
        let labelled = truth.classes.label_other(target);
        if labelled.is_empty() || 2 * labelled.len() < target.len() {
            return None;
        }
        // Folders may be days or cameras. A model that fails on them has collapsed only if the
        // samples have drifted, and the folders are named or numbered like the reference's.
        let labels = BTreeSet::from_iter(
            labelled
                .iter()
                .filter_map(|labelled| labelled.0.label.as_deref()),
        );
        let alike = !labels.iter().all(|label| is_number(label))
            || labels.len() >= truth.labels.min(MOST_DAYS + 1);
        let trusted = (doubts.drifted && alike || !labelled[0].0.place.folder_label)
            && labels.iter().all(|label| truth.classes.has(label));
        let fault = misfit(&labelled, &truth.identity).filter(|_| !trusted);
        Some(fault.map_or(Ok(accuracy(&labelled)), Err))
    }
}

impl Estimator for Calibration {
    fn estimate(&self, target: &[&Observation], doubts: Doubts) -> Option<Accuracy> {
        if target.len() < FEWEST_IN_TARGET {
            return None;
        }
        let [hopeful, estimate] = self
            .both_chances(target)
            .map(|chances| mean(chances.into_iter()));
        let heard = self.opinion.as_ref().and_then(|it| it.on(target));
        let estimate = (estimate + heard.map_or(0.0, |it| it.correction)).clamp(0.0, 1.0);
        let (loss, push) = (
            (self.accuracy - estimate).max(0.0),
            DOUBT * (hopeful - estimate).max(0.0),
        );
        let mut margins = [SHORTFALL * loss, (OVERSHOOT * loss).hypot(push)];
        if let Some(heard) = heard {
            let judged = [
                JUDGED * loss,
                (JUDGED * loss).hypot(heard.narrowness * push),
            ];
            margins =
                [0, 1].map(|side| margins[side] + heard.weight * (judged[side] - margins[side]));
            if heard.lone {
                margins[1] = 1.0;
            }
        }
        let chance = self.chance(estimate, heard.map_or(target.len(), |it| it.samples));
        let [below, above] = margins.map(|it| chance.hypot(it));
        let fooled = self.if_fooled(target, hopeful, doubts);
        let below = fooled.map_or(below, |least| below.max(estimate - least));
        Some(self.stated(target, doubts, estimate, [below, above]))
    }

    fn wants_opinion(&self, target: &[&Observation]) -> bool {
        target.len() >= opinion::FEWEST
            && self.movement(target, &calibrated(target, self.temperature)) > 0.0
    }

    fn hear(&mut self, target: &[&Observation], restated: &[&Observation], trial: &Trial) {
        self.opinion = Some(Opinion::new(self, target, restated, trial));
    }

    fn repaired(&self, target: &[&Observation]) -> Option<Accuracy> {
        target.get(FEWEST_IN_TARGET - 1)?;
        let admitted = self.accuracy - mean(self.chances(target).into_iter());
        let loss = (UNADMITTED[0] * admitted).max(admitted).min(self.accuracy);
        let margin = self
            .chance(self.accuracy - loss, target.len())
            .hypot(UNADMITTED[1] * loss.max(0.0));
        let doubts = Doubts {
            drifted: true,
            ..Doubts::default()
        };
        Some(self.stated(target, doubts, self.accuracy - loss, [margin; 2]))
    }

    fn line(&self, reference: &[&Observation], score: f64) -> Option<AccuracyLine> {
        let truth = self.truth.as_ref()?;
        line::line(
            &truth.identity,
            &truth.classes.label(reference.iter().copied()),
            score,
        )
    }

    fn accuracy(&self) -> f64 {
        self.accuracy
    }

    fn chances(&self, target: &[&Observation]) -> Vec<f64> {
        let [_, balanced] = self.both_chances(target);
        balanced
    }

    fn lost_answers(&self, pooled: &Pooled, splits: &Splits) -> Option<Finding> {
        let measured = self.measure(pooled.sides()[1], Doubts::default())?.ok()?;
        let loss = self.accuracy - measured;
        if loss <= NOTABLE_LOSS {
            return None;
        }
        let [before, after] = percents([self.accuracy, measured]);
        let summary = format!(
            "By the target's own labels, accuracy is {after}, against {before} on the reference."
        );
        let p_value = p_value(&splits.rises(&self.errors(&pooled.all)));
        let level = Level::of(loss, [NOTABLE_LOSS, 0.3]);
        Some(Finding::new("accuracy", summary, p_value, level))
    }
}
