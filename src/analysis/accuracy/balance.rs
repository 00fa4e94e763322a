//! Calibrated probabilities, and their correction for a push towards some classes.

use ndarray::{Array1, Array2, Axis, Zip};

use crate::analysis::labels::{LEAST_PROBABILITY, mean};
use crate::kernels::matmul;
use crate::profile::Observation;
use crate::stats::columns::{means, stack};

/// The logarithm of the temperature is sought within this distance of 0, by this many halvings.
const TEMPERATURE_RANGE: f64 = 3.0;
const HALVINGS: usize = 14;
const BALANCING_ROUNDS: usize = 20;
/// Gives a sample whose classes the reference lacks all of the reference for neighbours.
const LEAST_OVERLAP: f32 = 1e-3;
/// Added to each feature's variance, as a share of the mean one, so that none near 0 dominates.
const VARIANCE_FLOOR: f32 = 0.1;

fn logarithms(samples: &[&Observation]) -> Array2<f32> {
    let probabilities = stack(samples.iter().map(|it| &it.probabilities[..]));
    probabilities.mapv(|it| it.max(LEAST_PROBABILITY as f32).ln())
}

fn normalise(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.rows_mut() {
        row /= row.sum().max(f32::MIN_POSITIVE);
    }
    rows
}

fn softmax(logarithms: &Array2<f32>, temperature: f64) -> Array2<f32> {
    let mut rows = logarithms.clone();
    for mut row in rows.rows_mut() {
        let top = row.fold(f32::MIN, |top, &it| top.max(it));
        row.mapv_inplace(|it| ((it - top) / temperature as f32).exp());
    }
    normalise(rows)
}

pub(super) fn calibrated(samples: &[&Observation], temperature: f64) -> Array2<f32> {
    softmax(&logarithms(samples), temperature)
}

/// The temperature at which the samples' mean confidence is `accuracy`.
pub(super) fn temperature(samples: &[&Observation], accuracy: f64) -> f64 {
    let logarithms = logarithms(samples);
    let mut range = [-TEMPERATURE_RANGE, TEMPERATURE_RANGE];
    for _ in 0..HALVINGS {
        let middle = (range[0] + range[1]) / 2.0;
        let probabilities = softmax(&logarithms, middle.exp());
        let tops = probabilities.fold_axis(Axis(1), 0.0f32, |top, &it| top.max(it));
        range[usize::from(mean(tops.iter().map(|&it| it.into())) < accuracy)] = middle;
    }
    ((range[0] + range[1]) / 2.0).exp()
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
        weights.mapv_inplace(|it| it.clamp(most.recip(), most));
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

/// The reference's embeddings. A sample's neighbours among them are those with its classes.
#[derive(Debug, Clone)]
pub(super) struct Neighbours {
    pub probabilities: Array2<f32>,
    embeddings: Array2<f32>,
    /// The mean and variance of each reference sample's distance from its neighbours, by feature.
    usual: Array1<f32>,
    variance: Array1<f32>,
}

fn embeddings(samples: &[&Observation]) -> Array2<f32> {
    stack(samples.iter().map(|it| match it.embedding.is_empty() {
        true => &it.logits[..],
        false => &it.embedding[..],
    }))
}

fn overlaps(ours: &Array2<f32>, theirs: &Array2<f32>) -> Array2<f32> {
    matmul(ours.view(), theirs.t()) + LEAST_OVERLAP / ours.ncols() as f32
}

impl Neighbours {
    pub fn new(reference: &[&Observation], probabilities: Array2<f32>) -> Self {
        let embeddings = embeddings(reference);
        let mut weights = overlaps(&probabilities, &probabilities);
        weights.diag_mut().fill(0.0);
        let residuals = &embeddings - matmul(normalise(weights).view(), embeddings.view());
        let variance = residuals.var_axis(Axis(0), 0.0);
        let floor = VARIANCE_FLOOR * variance.mean().unwrap_or_default();
        Self {
            usual: means(residuals.view()),
            variance: variance + floor.max(f32::MIN_POSITIVE),
            probabilities,
            embeddings,
        }
    }

    /// How far the target's embeddings have moved from their neighbours, in standard deviations and
    /// net of sampling error.
    pub fn displacement(&self, target: &[&Observation], probabilities: &Array2<f32>) -> f64 {
        let weights = means(normalise(overlaps(probabilities, &self.probabilities)).view());
        let own = means(embeddings(target).view());
        if own.len() != self.usual.len() {
            return 0.0;
        }
        let moved = own - weights.dot(&self.embeddings) - &self.usual;
        let square = (moved.pow2() / &self.variance).mean().unwrap_or_default();
        let noise = 1.0 / target.len() as f32 + weights.dot(&weights);
        f64::from(square - noise).max(0.0).sqrt()
    }
}
