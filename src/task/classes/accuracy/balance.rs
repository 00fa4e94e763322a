//! Calibrated probabilities, and their correction for a push towards some classes.

use ndarray::{Array1, Array2, Axis, Zip};

use crate::observation::Observation;
use crate::stats::columns::{mean, means, stack};
use crate::task::classes::labels::LEAST_PROBABILITY;

/// The logarithm of the temperature is sought within this distance of 0, by this many halvings.
const TEMPERATURE_RANGE: f64 = 3.0;
const HALVINGS: usize = 14;
const BALANCING_ROUNDS: usize = 20;

fn logarithms(samples: &[&Observation]) -> Array2<f32> {
    let probabilities = stack(samples.iter().map(|sample| &sample.summary[..]));
    probabilities.mapv(|probability| probability.max(LEAST_PROBABILITY as f32).ln())
}

pub(super) fn normalise(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.rows_mut() {
        row /= row.sum().max(f32::MIN_POSITIVE);
    }
    rows
}

fn softmax(logarithms: &Array2<f32>, temperature: f64) -> Array2<f32> {
    let mut rows = logarithms.clone();
    for mut row in rows.rows_mut() {
        let top = row.fold(f32::MIN, |top, &value| top.max(value));
        row.mapv_inplace(|value| ((value - top) / temperature as f32).exp());
    }
    normalise(rows)
}

pub(super) fn calibrated(samples: &[&Observation], temperature: f64) -> Array2<f32> {
    softmax(&logarithms(samples), temperature)
}

/// The temperature at which the samples' mean confidence is `accuracy`.
pub(super) fn temperature(samples: &[&Observation], accuracy: f64) -> f64 {
    let logarithms = logarithms(samples);
    let (mut low, mut high) = (-TEMPERATURE_RANGE, TEMPERATURE_RANGE);
    for _ in 0..HALVINGS {
        let middle = (low + high) / 2.0;
        let probabilities = softmax(&logarithms, middle.exp());
        let tops = probabilities.fold_axis(Axis(1), 0.0f32, |top, &value| top.max(value));
        if mean(tops.iter().map(|&top| top.into())) < accuracy {
            high = middle;
        } else {
            low = middle;
        }
    }
    ((low + high) / 2.0).exp()
}

/// Reweights the classes, each by at most `limit` in its logit, until the target's mix of them
/// differs from the reference's by no more than sampling error.
pub(super) fn balance(target: &Array2<f32>, reference: &Array2<f32>, limit: f64) -> Array2<f32> {
    let count = target.nrows() as f32;
    let goal = plausible_mix(target, reference) * count;
    let most = limit.min(30.0).exp() as f32;
    let mut weights = Array1::ones(target.ncols());
    for _ in 0..BALANCING_ROUNDS {
        let reached = normalise(target * &weights).sum_axis(Axis(0));
        // One sample more on each side steadies the classes that hardly occur.
        weights *= &((&goal + 1.0) / (reached + 1.0));
        weights.mapv_inplace(|weight| weight.clamp(most.recip(), most));
    }
    normalise(target * &weights)
}

/// The target's mix of classes, moved towards the reference's by the part of their difference that
/// is not noise: judged over all classes, or for a class that stands out, on its own.
fn plausible_mix(target: &Array2<f32>, reference: &Array2<f32>) -> Array1<f32> {
    let (n, m) = (target.nrows() as f32, reference.nrows() as f32);
    let [mut mix, usual] = [target, reference].map(|side| means(side.view()));
    let difference = &usual - &mix;
    let within = target.var_axis(Axis(0), 0.0) * n + reference.var_axis(Axis(0), 0.0) * m;
    let variance = within / (n + m) + difference.pow2() * (n * m / (n + m).powi(2));
    let z2 = difference.pow2() / (variance * (1.0 / n + 1.0 / m) + 1e-12);
    let overall = (1.0 - z2.mean().unwrap_or_default().recip()).max(0.0);
    Zip::from(&mut mix)
        .and(&difference)
        .and(&z2)
        .for_each(|mix, difference, z2| *mix += overall.max(1.0 - 4.0 / z2) * difference);
    &mix / mix.sum()
}
