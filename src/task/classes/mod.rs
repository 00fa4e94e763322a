//! One class out of several, by softmax or by the sigmoid of a lone score.

mod accuracy;
mod answers;
mod effect;
mod harm;
mod labels;
mod leep;
mod mix;
mod readout;
mod related;
mod restated;

pub use accuracy::Calibration;
pub use answers::Classified;
pub(super) use answers::top_class;
pub use labels::{Classes, accuracy, quality};
pub use leep::leep;
pub use readout::reading;
pub(super) use readout::{are_probabilities, peak, softmax};
pub use restated::{DEPTHS, Outlook, SHALLOW, outlook, safe_depth, trial};

use std::collections::BTreeSet;

use ndarray::Array2;

use super::figures::{Harm, Prediction};
use super::gauged::{by_class, with_outputs};
use super::interface::{Answer, Drifted, Effects, Estimator, NO_LABELS, Task, Truth};
use super::signs::{any_vanished, moderate_if};
use super::votes::Votes;
use crate::evidence::{Level, Mix};

use crate::observation::{Identity, LabelledSet, Observation, Pooled};
use crate::stats::columns::standardise;
use crate::stats::families::{discrepancy, tails};
use crate::stats::fusion::Family;
use crate::stats::mmd;
use crate::stats::products::Products;
use crate::stats::splits::Splits;
use crate::stats::units::numbered;
use answers::predicted;

// Weights in the verdict, beside those of the other views in `analysis/combined.rs`. They were chosen
// with the same benchmark, and with the class mix of ImageNet photos in view.
const MIX_WEIGHT: f64 = 3.0;
const KINDS_WEIGHT: f64 = 1.0;
const PROBABILITIES_WEIGHT: f64 = 0.5;

pub struct Classification;

impl Task for Classification {
    fn answer(&self, probabilities: &[f32]) -> Answer {
        let choice = top_class(probabilities);
        let confidence = probabilities.get(choice).copied();
        Answer { choice, confidence }
    }

    /// The other classes share the rest evenly.
    fn summary(&self, answer: Answer, classes: usize) -> Option<Vec<f32>> {
        let top = answer.confidence?.max(1.001 / classes as f32).min(1.0);
        let rest = (1.0 - top) / (classes - 1).max(1) as f32;
        let probability = |class| if class == answer.choice { top } else { rest };
        Some((0..classes).map(probability).collect())
    }

    fn describe(&self, identity: &Identity, probabilities: &[f32]) -> String {
        identity.name("class", top_class(probabilities))
    }

    /// Whether each class that occurs is the answer, and then the confidence.
    fn columns(&self, pooled: &Pooled) -> Option<Array2<f32>> {
        let choices = numbered(pooled.all.iter().map(|row| row.prediction()));
        let count = choices.iter().max()? + 1;
        Some(Array2::from_shape_fn(
            (choices.len(), count + 1),
            |(row, column)| match column < count {
                true => f32::from(choices[row] == column),
                false => pooled.all[row].confidence(),
            },
        ))
    }

    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)> {
        let family = |kernel: Option<Products>| {
            let mut family = Family::new(1.0);
            if let Some(kernel) = kernel {
                let [distances, _] = splits.centred_distances(&kernel);
                family.add(&distances, &mmd::witness(kernel.matrix(), splits.units()));
            }
            family
        };
        let kinds = related::places(pooled).map(Products::of);
        let mut probabilities = discrepancy(pooled.matrix(|sample| &sample.summary), splits);
        let margins = Array2::from_shape_fn((pooled.all.len(), 1), |(i, _)| pooled.all[i].margin());
        tails(
            standardise(margins.view()).0.view(),
            splits,
            &mut probabilities,
        );
        vec![
            (MIX_WEIGHT, family(related::shared(pooled))),
            (KINDS_WEIGHT, family(kinds)),
            (PROBABILITIES_WEIGHT, probabilities),
        ]
    }

    fn mix(&self, pooled: &Pooled, splits: &Splits) -> Option<Mix> {
        mix::class_mix(pooled, splits)
    }

    fn mix_level(&self, pooled: &Pooled, splits: &Splits) -> Level {
        let vanished = moderate_if(any_vanished(predicted(pooled).view(), splits));
        harm::class_shift(pooled, splits).level.max(vanished)
    }

    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
        harm::with_loss(pooled, splits, drifted)
    }

    fn effect(&self, found: Effects) -> Option<String> {
        effect::effect(found.level, found.harm, found.accuracy)
    }

    fn predictions(&self, pooled: &Pooled) -> Vec<Prediction> {
        let pooled = with_outputs(pooled);
        let name = |class| pooled.identity.name("class", class);
        vec![by_class(
            "Share of the predictions",
            predicted(&pooled).view(),
            pooled.reference,
            &name,
        )]
    }

    fn knows(&self, identity: &Identity, labels: &BTreeSet<String>) -> bool {
        labels::are_class_names(labels, identity)
    }

    fn truth(&self, set: &LabelledSet) -> Result<Box<dyn Truth>, String> {
        Ok(Box::new(Classes::new(set)?))
    }

    fn estimator(&self, reference: Option<&LabelledSet>) -> Result<Box<dyn Estimator>, String> {
        Ok(Box::new(Calibration::new(reference.ok_or(NO_LABELS)?)?))
    }

    fn votes(&self, identity: &Identity, samples: &[&Observation]) -> Votes {
        Votes::new(&identity.classes, samples)
    }

    fn transferability(&self, samples: &[&Observation]) -> Option<f64> {
        leep::leep(samples)
    }
}
