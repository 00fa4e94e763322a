//! An observation as a classifier's answer.

use ndarray::Array2;

use crate::observation::{Observation, Pooled};

/// The first, where several tie.
pub fn top_class(probabilities: &[f32]) -> usize {
    let classes = probabilities.iter().enumerate().rev();
    classes
        .max_by(|a, b| a.1.total_cmp(b.1))
        .map_or(0, |best| best.0)
}

/// Samples × classes, with 1 at each sample's prediction.
pub fn predicted(pooled: &Pooled) -> Array2<f32> {
    let classes = pooled.all.iter().map(|sample| sample.summary.len()).max();
    let mut predicted = Array2::zeros((pooled.all.len(), classes.unwrap_or(0).max(1)));
    for (row, sample) in pooled.all.iter().enumerate() {
        predicted[(row, sample.prediction())] = 1.0;
    }
    predicted
}

pub trait Classified {
    fn prediction(&self) -> usize;

    /// The probability of the top class.
    fn confidence(&self) -> f32;

    /// The lead of the top logit over the next. It still orders samples where the probability has
    /// rounded to 1. A lone logit leads by its distance from 0.
    fn margin(&self) -> f32;
}

/// Its output is the logits, and its summary the probabilities.
impl Classified for Observation {
    fn prediction(&self) -> usize {
        top_class(&self.summary)
    }

    fn confidence(&self) -> f32 {
        self.summary.iter().copied().fold(0.0, f32::max)
    }

    fn margin(&self) -> f32 {
        let (mut top, mut next) = (f32::MIN, f32::MIN);
        for &logit in &self.output {
            next = next.max(logit.min(top));
            top = top.max(logit);
        }
        match self.output.len() {
            0 => 0.0,
            1 => top.abs(),
            _ => top - next,
        }
    }
}
