//! Logits to probabilities, and the gradient of the top class.

use ndarray::{ArrayView1, ArrayView3, ArrayViewMut3, Axis, s};

use crate::model::{Of, Summarised};

/// A single score is the log-odds of two classes.
fn softmax(logits: ArrayView1<f32>) -> Vec<f64> {
    let other = (logits.len() == 1).then_some(0.0);
    let mut values: Vec<f64> = other
        .into_iter()
        .chain(logits.iter().copied().map(f64::from))
        .collect();
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    values
        .iter_mut()
        .for_each(|value| *value = (*value - top).exp());
    let total: f64 = values.iter().sum();
    values.iter().map(|value| value / total).collect()
}

/// The logits and the probabilities, each averaged over positions.
pub(super) fn read(output: ArrayView3<f32>) -> Summarised {
    let classes = output.len_of(Axis(1));
    let (mut logits, mut probabilities) = (vec![0.0; classes], vec![0.0; classes.max(2)]);
    for position in output.lanes(Axis(1)) {
        for (sum, &logit) in logits.iter_mut().zip(position) {
            *sum += f64::from(logit);
        }
        for (sum, probability) in probabilities.iter_mut().zip(softmax(position)) {
            *sum += probability;
        }
    }
    let positions = (output.len() / classes) as f64;
    let mean = |sums: Vec<f64>| sums.iter().map(|sum| (sum / positions) as f32).collect();
    Summarised {
        output: mean(logits),
        summary: mean(probabilities),
    }
}

/// Of the largest logit at any position.
pub(super) fn seed(logits: ArrayView3<f32>, of: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
    let largest = logits
        .indexed_iter()
        .reduce(|best, next| if next.1 > best.1 { next } else { best });
    let Some(((before, top, after), _)) = largest else {
        return 0.0;
    };
    let mut slopes = gradient.slice_mut(s![before, .., after]);
    let p = softmax(logits.slice(s![before, .., after]));
    match of {
        Of::Logit => {
            slopes[top] = 1.0;
            1.0
        }
        Of::Probability if slopes.len() == 1 => {
            slopes[0] = if p[1] >= p[0] { 1.0 } else { -1.0 };
            p[0] * p[1]
        }
        Of::Probability => {
            let others = (0..p.len())
                .filter(|&class| class != top)
                .map(|class| p[class]);
            let others = others.sum::<f64>().max(f64::MIN_POSITIVE);
            for (slope, probability) in slopes.iter_mut().zip(&p) {
                let value = (-probability / others) as f32;
                *slope = if value.abs() < 1e-12 { 0.0 } else { value };
            }
            slopes[top] = 1.0;
            p[top] * others
        }
    }
}
