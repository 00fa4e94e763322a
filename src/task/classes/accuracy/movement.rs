//! How far a target's embeddings have moved, beyond what a new mix of classes explains.

use ndarray::{Array1, Array2, Axis};

use super::balance::normalise;
use crate::kernels::matmul;
use crate::observation::Observation;
use crate::stats::columns::{means, stack};

const MIXING_ROUNDS: usize = 15;
/// Gives a sample whose classes no other one has all the others for neighbours.
const LEAST_OVERLAP: f32 = 1e-3;
/// Added to each feature's variance, as a share of the mean one, so that none near 0 dominates.
const VARIANCE_FLOOR: f32 = 0.1;

/// An embedding that is this many times as long as any of the reference's lies far outside it.
const OUTSIDE: f32 = 2.0;

/// The reference, class by class. Each matrix has a row for each true class.
#[derive(Debug, Clone)]
pub(super) struct Centres {
    counts: Array1<f32>,
    probabilities: Array2<f32>,
    /// The mean probability of the model's answer.
    confidence: Array1<f32>,
    embeddings: Array2<f32>,
    /// Of each feature of the embedding, among samples that the model takes for the same classes.
    variance: Array1<f32>,
    /// The length of the longest embedding.
    longest: f32,
}

fn lengths(embeddings: &Array2<f32>) -> Array1<f32> {
    embeddings.pow2().sum_axis(Axis(1)).sqrt()
}

fn embeddings(samples: &[&Observation]) -> Array2<f32> {
    stack(
        samples
            .iter()
            .map(|sample| match sample.embedding.is_empty() {
                true => &sample.output[..],
                false => &sample.embedding[..],
            }),
    )
}

impl Centres {
    pub fn new(samples: &[&Observation], classes: &[usize], probabilities: &Array2<f32>) -> Self {
        let (embeddings, count) = (embeddings(samples), probabilities.ncols());
        let mut present = classes.to_vec();
        present.sort_unstable();
        present.dedup();
        let is_member = |(row, sample)| f32::from(classes[sample] == present[row]);
        let members = Array2::from_shape_fn((present.len(), classes.len()), is_member);
        let counts = members.sum_axis(Axis(1));
        let members = normalise(members);
        // By the model's classes, since a true class may have a single sample.
        let mut overlaps =
            matmul(probabilities.view(), probabilities.t()) + LEAST_OVERLAP / count as f32;
        overlaps.diag_mut().fill(0.0);
        let residuals = &embeddings - matmul(normalise(overlaps).view(), embeddings.view());
        let variance = residuals.var_axis(Axis(0), 0.0);
        let floor = VARIANCE_FLOOR * variance.mean().unwrap_or_default();
        Self {
            longest: lengths(&embeddings).fold(0.0, |most, &length| length.max(most)),
            counts,
            confidence: members
                .dot(&probabilities.fold_axis(Axis(1), 0.0f32, |most, &it| most.max(it))),
            probabilities: matmul(members.view(), probabilities.view()),
            embeddings: matmul(members.view(), embeddings.view()),
            variance: variance + floor.max(f32::MIN_POSITIVE),
        }
    }

    /// The mix of true classes that best explains these mean probabilities, by expectation
    /// maximisation.
    fn mix(&self, probabilities: &Array1<f32>) -> Array1<f32> {
        let mut mix = &self.counts / self.counts.sum();
        for _ in 0..MIXING_ROUNDS {
            let ratios = probabilities / (mix.dot(&self.probabilities) + 1e-12);
            mix *= &self.probabilities.dot(&ratios);
            mix /= mix.sum().max(f32::MIN_POSITIVE);
        }
        mix
    }

    /// The mean confidence that the reference has at the target's mix of classes.
    pub fn confidence(&self, probabilities: &Array2<f32>) -> f64 {
        let mix = self.mix(&means(probabilities.view()));
        mix.dot(&self.confidence).into()
    }

    /// The share of the samples that lie far outside the reference.
    pub fn outside(&self, target: &[&Observation]) -> f64 {
        let lengths = lengths(&embeddings(target));
        let outside = lengths
            .iter()
            .filter(|&&length| self.longest > 0.0 && length > OUTSIDE * self.longest);
        outside.count() as f64 / target.len() as f64
    }

    /// In standard deviations, and net of sampling error.
    pub fn movement(&self, target: &[&Observation], probabilities: &Array2<f32>) -> f64 {
        let (mix, own) = (
            self.mix(&means(probabilities.view())),
            means(embeddings(target).view()),
        );
        if own.is_empty() || own.len() != self.variance.len() {
            return 0.0;
        }
        let moved = own - mix.dot(&self.embeddings);
        let square = (moved.pow2() / &self.variance).mean().unwrap_or_default();
        let noise = 1.0 / target.len() as f32 + (mix.pow2() / &self.counts).sum();
        f64::from(square - noise).max(0.0).sqrt()
    }
}
