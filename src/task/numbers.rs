//! Predicted quantities. A summary is the numbers themselves, each averaged over any positions.

use ndarray::{ArrayD, ArrayView2, ArrayView3, ArrayViewMut3, Axis};

use super::gauged::{Gauge, Gauged, Measured, Role, first_few};
use crate::model::{Of, Readout, Summarised};
use crate::observation::Identity;
use crate::words::figure;

/// So many of a model's numbers are followed one by one.
const MOST_NUMBERS: usize = 64;

pub struct Numbers;

pub(super) fn channel_means(values: ArrayView3<f32>) -> Vec<f32> {
    let channels = values.axis_iter(Axis(1));
    channels
        .map(|it| (it.fold(0.0, |sum, &value| sum + f64::from(value)) / it.len() as f64) as f32)
        .collect()
}

/// transformers numbers the outputs that nobody named.
fn stated(identity: &Identity, number: usize, count: usize) -> Option<&String> {
    let name = identity
        .classes
        .get(number)
        .filter(|name| !name.starts_with("LABEL_"));
    name.filter(|_| identity.classes.len() == count)
}

fn name(identity: &Identity, number: usize, count: usize) -> String {
    match (stated(identity, number, count), count) {
        (Some(name), _) => name.clone(),
        (_, 1) => "prediction".into(),
        _ => format!("output {number}"),
    }
}

impl Readout for Numbers {
    fn read(&self, values: ArrayView3<f32>, _: &[ArrayD<f32>]) -> Summarised {
        let output = channel_means(values);
        Summarised {
            summary: output.clone(),
            output,
            ..Summarised::default()
        }
    }

    /// Of the first number.
    fn seed(&self, values: ArrayView3<f32>, _: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        gradient.index_axis_mut(Axis(1), 0).fill(1.0);
        values.len_of(Axis(1)) as f64 / values.len() as f64
    }
}

impl Gauged for Numbers {
    const PROPERTIES: &[&str] = &["predictions"];
    const SUBJECT: &str = "the numbers that the model predicts";

    fn measured(identity: &Identity, summaries: ArrayView2<f32>) -> Measured {
        let count = summaries.ncols();
        let gauge = |number: usize| Gauge {
            role: Role::Value,
            property: "predictions",
            name: stated(identity, number, count)
                .map_or_else(|| name(identity, number, count), |name| format!("“{name}”")),
            leads: [
                "The model predicts lower numbers",
                "The model predicts higher numbers",
            ],
            share: false,
            values: summaries
                .column(number)
                .iter()
                .map(|&value| Some(value.into()))
                .collect(),
        };
        Measured {
            gauges: (0..count.min(MOST_NUMBERS)).map(gauge).collect(),
            kinds: None,
        }
    }

    fn describe(identity: &Identity, summary: &[f32]) -> String {
        let numbers = summary.iter().enumerate().map(|(number, &value)| {
            (
                0.0,
                format!(
                    "{} {}",
                    name(identity, number, summary.len()),
                    figure(value.into())
                ),
            )
        });
        first_few(numbers.collect(), "")
    }
}
