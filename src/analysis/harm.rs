//! Signs of harm in the model's outputs. The index misses shifts that keep the layers' statistics.

use super::Pooled;
use crate::profile::Observation;
use crate::report::{Harm, Interval, Level};
use crate::stats::columns::standardise;
use crate::stats::ranks::{dominance, quantile};
use crate::stats::splits::{Splits, spread};

/// Where `moderate` and `high` begin, as the chance that a reference sample is the more confident.
const CONFIDENCE_BANDS: [f64; 2] = [0.6, 0.75];
/// A model that is unsure of many samples loses accuracy under that band. So a fall of this much in
/// its mean confidence is `moderate` too.
const CONFIDENCE_LOSS: [f64; 2] = [0.05, f64::INFINITY];
/// Where the bands begin, as the share of the predictions that moved.
const CLASS_BANDS: [f64; 2] = [0.1, 0.3];
/// A model can be as sure as before of samples that it sees differently, and wrong more often. So a
/// move of its embedding by this many standard deviations is `moderate`.
const EMBEDDING_SHIFT: [f64; 2] = [0.125, f64::INFINITY];
/// A sign counts only this many standard errors away from no change.
const SURE: f64 = 2.5;

pub fn harm(pooled: &Pooled, splits: &Splits) -> Harm {
    let confidences: Vec<_> = pooled.all.iter().map(|it| certainty(it)).collect();
    let confidence = dominance(&confidences, pooled.reference);
    let confidence_drop = 1.0 - confidence.chance;
    let [old, new] = pooled.sides().map(|side| {
        side.iter()
            .map(|it| f64::from(it.confidence()))
            .sum::<f64>()
            / side.len() as f64
    });
    let moved = class_distances(pooled, splits);
    let usual = quantile(moved[1..].iter().copied(), 0.5);
    let class_shift = (moved[0] - usual).max(0.0);
    let embedding_shift = embedding_shift(pooled, splits);
    let level = |value: f64, bands: [f64; 2], sure: bool| {
        let reached = bands.iter().filter(|&&band| sure && value >= band).count();
        [Level::Low, Level::Moderate, Level::High][reached]
    };
    let less_sure = -confidence.z > SURE;
    let sure_shift = class_shift > SURE * spread(&moved[1..]).1;
    let level = level(confidence_drop, CONFIDENCE_BANDS, less_sure)
        .max(level(old - new, CONFIDENCE_LOSS, less_sure))
        .max(level(class_shift, CLASS_BANDS, sure_shift))
        .max(level(embedding_shift, EMBEDDING_SHIFT, true));
    Harm {
        level,
        confidence_drop,
        class_shift,
        embedding_shift,
    }
}

/// Orders samples by confidence. The entropy adds what the other classes say, and the margin decides
/// where the top probability has rounded to 1.
fn certainty(observation: &Observation) -> (f32, f32) {
    let possible = observation.probabilities.iter().filter(|&&p| p > 0.0);
    let entropy: f32 = possible.map(|p| -p * p.ln()).sum();
    (
        observation.confidence().ln() - entropy,
        observation.margin(),
    )
}

/// How large a drift is that the test has found.
pub fn level(interval: Option<Interval>, harm: &Harm) -> Level {
    interval.map_or(harm.level, |it| it.level.max(harm.level))
}

/// The root mean square of how far the embedding's means have moved, in standard deviations: the least
/// that sampling error leaves room for.
fn embedding_shift(pooled: &Pooled, splits: &Splits) -> f64 {
    let Some(embeddings) = pooled.matrix(|it| &it.embedding) else {
        return 0.0;
    };
    let differences = splits.differences(standardise(embeddings.view()).0.view());
    let squares = differences.rows().into_iter();
    let squares: Vec<f64> = squares
        .map(|row| row.pow2().mean().unwrap_or(0.0).into())
        .collect();
    let (usual, error) = spread(&squares[1..]);
    (squares[0] - usual - SURE * error).max(0.0).sqrt()
}

/// For each split, the total variation distance between the sides' mean probabilities.
fn class_distances(pooled: &Pooled, splits: &Splits) -> Vec<f64> {
    let Some(probabilities) = pooled.matrix(|it| &it.probabilities) else {
        return vec![0.0; splits.count()];
    };
    let differences = splits.differences(probabilities.view());
    let distances = differences.rows().into_iter();
    distances
        .map(|row| row.fold(0.0, |sum, it| sum + f64::from(it.abs()) / 2.0))
        .collect()
}
