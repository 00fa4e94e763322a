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

pub use accuracy::Calibration;
pub use answers::Classified;
pub use labels::{Classes, accuracy, quality};
pub use leep::leep;

use std::collections::BTreeSet;

use ndarray::{Array2, ArrayView3, ArrayViewMut3};

use super::figures::{Accuracy, Harm};
use super::interface::{Answer, Drifted, Estimator, Task, Truth};
use super::votes::Votes;
use crate::evidence::{Level, Mix};
use crate::kernels::gram;
use crate::model::{Of, Readout, Summarised};
use crate::observation::{Identity, LabelledSet, Observation, Pooled};
use crate::stats::columns::standardise;
use crate::stats::families::{discrepancy, tails};
use crate::stats::fusion::Family;
use crate::stats::mmd;
use crate::stats::splits::Splits;
use answers::{class_name, top_class};

// Weights in the verdict, beside those of the other views in `analysis/combined.rs`. They were chosen
// with the same benchmark, and with the class mix of ImageNet photos in view.
const MIX_WEIGHT: f64 = 3.0;
const KINDS_WEIGHT: f64 = 1.0;
const PROBABILITIES_WEIGHT: f64 = 0.5;

pub struct Classification;

impl Readout for Classification {
    fn read(&self, output: ArrayView3<f32>) -> Summarised {
        readout::read(output)
    }

    fn seed(&self, output: ArrayView3<f32>, of: Of, gradient: ArrayViewMut3<f32>) -> f64 {
        readout::seed(output, of, gradient)
    }
}

impl Task for Classification {
    fn answer(&self, probabilities: &[f32]) -> Answer {
        let choice = top_class(probabilities);
        let confidence = probabilities.get(choice).copied().unwrap_or_default();
        Answer { choice, confidence }
    }

    /// The other classes share the rest evenly.
    fn summary(&self, answer: Answer, classes: usize) -> Vec<f32> {
        let top = answer.confidence.max(1.001 / classes as f32).min(1.0);
        let rest = (1.0 - top) / (classes - 1).max(1) as f32;
        let probability = |class| if class == answer.choice { top } else { rest };
        (0..classes).map(probability).collect()
    }

    fn name(&self, identity: &Identity, class: usize) -> String {
        class_name(identity, class)
    }

    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)> {
        let family = |kernel: Option<Array2<f32>>| {
            let mut family = Family::new(1.0);
            if let Some(kernel) = kernel {
                let [distances, _] = splits.centred_distances(kernel.view());
                family.add(&distances, &mmd::witness(kernel.view(), splits.units()));
            }
            family
        };
        let kinds = related::places(pooled).map(|places| gram(places.view()));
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
        harm::class_shift(pooled, splits).level
    }

    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
        harm::with_loss(pooled, splits, drifted)
    }

    fn effect(&self, level: Level, harm: &Harm, accuracy: Option<&Accuracy>) -> Option<String> {
        effect::effect(level, harm, accuracy)
    }

    fn knows(&self, identity: &Identity, labels: &BTreeSet<String>) -> bool {
        labels::are_class_names(labels, identity)
    }

    fn truth(&self, set: &LabelledSet) -> Result<Box<dyn Truth>, String> {
        Ok(Box::new(Classes::new(set)?))
    }

    fn estimator(&self, reference: &LabelledSet) -> Result<Box<dyn Estimator>, String> {
        Ok(Box::new(Calibration::new(reference)?))
    }

    fn votes(&self, identity: &Identity, samples: &[&Observation]) -> Votes {
        Votes::new(&identity.classes, samples)
    }

    fn transferability(&self, samples: &[&Observation]) -> Option<f64> {
        leep::leep(samples)
    }
}
