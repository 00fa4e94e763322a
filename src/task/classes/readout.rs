//! Logits to probabilities, and the gradient of the top class.

use ndarray::{ArrayD, ArrayView1, ArrayView3, ArrayViewMut3, Axis, s};

use crate::model::{Ending, Estimator, Of, Outputs, Reading, Readout, Summarised};

/// A forest's probabilities can be 0, and their logarithms must be finite.
const LEAST_PROBABILITY: f32 = 1e-4;

struct Scores {
    /// They may be probabilities already, although no softmax ends the graph.
    maybe_probabilities: bool,
}

/// Of the usual output, as a classifier's.
pub fn reading(outputs: &Outputs) -> Reading {
    let main = outputs.usual();
    let marked =
        outputs.estimator == Some(Estimator::Classifier) || outputs.all[main].is_called(&["prob"]);
    let maybe_probabilities = marked && outputs.all[main].ending == Ending::Plain;
    Reading::bare(
        outputs,
        main,
        Scores {
            maybe_probabilities,
        },
    )
}

pub fn are_probabilities(values: &[f32]) -> bool {
    let total: f32 = values.iter().sum();
    values.len() > 1 && (total - 1.0).abs() < 1e-4 && values.iter().all(|&value| value > -1e-4)
}

/// The place of the first of the largest values.
pub fn peak(values: ArrayView3<f32>) -> (usize, usize, usize) {
    let largest = values
        .indexed_iter()
        .reduce(|best, next| if next.1 > best.1 { next } else { best });
    largest.map(|(place, _)| place).unwrap_or_default()
}

impl Scores {
    fn holds_probabilities(&self, scores: ArrayView3<f32>) -> bool {
        self.maybe_probabilities
            && scores
                .lanes(Axis(1))
                .into_iter()
                .all(|it| are_probabilities(&it.to_vec()))
    }
}

impl Readout for Scores {
    fn read(&self, scores: ArrayView3<f32>, _: &[ArrayD<f32>]) -> Summarised {
        match self.holds_probabilities(scores) {
            true => read(scores.mapv(|p| p.max(LEAST_PROBABILITY).ln()).view()),
            false => read(scores),
        }
    }

    fn seed(&self, scores: ArrayView3<f32>, of: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        if !self.holds_probabilities(scores) {
            return seed(scores, of, gradient);
        }
        gradient[peak(scores)] = 1.0;
        match of {
            Of::Probability => 1.0,
            Of::Logit => scores[peak(scores)].recip().into(),
        }
    }
}

/// A single score is the log-odds of two classes.
pub fn softmax(logits: ArrayView1<f32>) -> Vec<f64> {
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
fn read(output: ArrayView3<f32>) -> Summarised {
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
        ..Summarised::default()
    }
}

/// Of the largest logit at any position.
fn seed(logits: ArrayView3<f32>, of: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
    let (before, top, after) = peak(logits);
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
