//! Any number of labels, each by a sigmoid of its own. A summary is their probabilities.

use ndarray::{ArrayD, ArrayView2, ArrayView3, ArrayViewMut3, Axis};

use super::classes::{peak, top_class};
use super::gauged::{Gauge, Gauged, Kinds, Measured, Role, first_few};
use super::interface::Answer;
use super::numbers::channel_means;
use crate::model::{Of, Readout, Summarised};
use crate::observation::Identity;
use crate::words::percent;

/// A label is given above this probability.
const GIVEN: f32 = 0.5;

pub struct Labels;

pub(super) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

impl Readout for Labels {
    fn read(&self, logits: ArrayView3<f32>, _: &[ArrayD<f32>]) -> Summarised {
        Summarised {
            output: channel_means(logits),
            summary: channel_means(logits.mapv(sigmoid).view()),
            ..Summarised::default()
        }
    }

    /// Of the top label.
    fn seed(&self, logits: ArrayView3<f32>, of: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        let top = peak(logits);
        gradient[top] = 1.0;
        match of {
            Of::Logit => 1.0,
            Of::Probability => (sigmoid(logits[top]) * sigmoid(-logits[top])).into(),
        }
    }
}

impl Gauged for Labels {
    const PROPERTIES: &[&str] = &["labels"];
    const SUBJECT: &str = "the labels that the model gives";

    fn measured(identity: &Identity, summaries: ArrayView2<f32>) -> Measured {
        let present = summaries.mapv(|probability| f32::from(probability > GIVEN));
        let noun = identity.recipe.steps.noun();
        let count = Gauge {
            role: Role::Count,
            property: "labels",
            name: format!("labels per {noun}"),
            leads: [
                "The model gives fewer labels",
                "The model gives more labels",
            ],
            share: false,
            values: present
                .sum_axis(Axis(1))
                .iter()
                .map(|&count| Some(count.into()))
                .collect(),
        };
        Measured {
            gauges: vec![count],
            kinds: Some(Kinds {
                property: "labels",
                lead: "The rates of the labels have changed",
                names: (0..present.ncols())
                    .map(|label| identity.name("label", label))
                    .collect(),
                amounts: present.clone(),
                present,
                areas: false,
                noun,
            }),
        }
    }

    fn coarse(probability: f32) -> f32 {
        f32::from(probability > GIVEN)
    }

    fn answer(summary: &[f32]) -> Answer {
        Answer {
            choice: top_class(summary),
            confidence: None,
        }
    }

    fn describe(identity: &Identity, summary: &[f32]) -> String {
        let given = summary.iter().enumerate().filter(|(_, p)| **p > GIVEN);
        let given = given.map(|(label, &p)| {
            (
                p,
                format!("{} {}", identity.name("label", label), percent(p.into())),
            )
        });
        first_few(given.collect(), "no label")
    }
}
