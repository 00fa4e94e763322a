//! Signs of harm in the model's outputs. The index misses shifts that keep the layers' statistics.

use ndarray::Array2;

use super::accuracy::Calibration;
use super::answers::Classified;
use crate::evidence::Level;
use crate::observation::{Observation, Pooled};
use crate::stats::columns::standardise;
use crate::stats::ranks::{fractions, quantile};
use crate::stats::splits::{Splits, spread};
use crate::task::figures::Harm;
use crate::task::interface::{Drifted, Estimator};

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
/// Where the bands begin, as the loss of accuracy less one standard error. They lie below the 10 and
/// 30 points that they stand for, since an estimate of the loss tends to fall short.
const ACCURACY_BANDS: [f64; 2] = [0.04, 0.25];
/// The same by the target's own labels.
const MEASURED_BANDS: [f64; 2] = [0.05, 0.25];

/// A sign's size, and the level that it is sure of.
pub(super) struct Sign {
    pub size: f64,
    pub level: Level,
}

impl Sign {
    fn new(size: f64, bands: [f64; 2], sure: bool) -> Self {
        let level = if sure {
            Level::of(size, bands)
        } else {
            Level::Low
        };
        Self { size, level }
    }
}

/// The first of the signs with the highest level, unless that is `low`.
fn strongest(signs: [(Level, &str); 3]) -> (Level, String) {
    let mut strongest = (Level::Low, "");
    for sign in signs {
        if sign.0 > strongest.0 {
            strongest = sign;
        }
    }
    (strongest.0, strongest.1.into())
}

/// The signs that need no estimate of accuracy.
pub fn harm(pooled: &Pooled, splits: &Splits) -> Harm {
    let ranks = fractions(
        &pooled
            .all
            .iter()
            .map(|sample| certainty(sample))
            .collect::<Vec<_>>(),
    );
    let columns = Array2::from_shape_fn((pooled.all.len(), 2), |(i, column)| match column {
        0 => ranks[i] as f32,
        _ => pooled.all[i].confidence(),
    });
    let differences = splits.differences(columns.view());
    let [rank_fall, confidence_fall] = [0, 1].map(|column| -f64::from(differences[(0, column)]));
    let rises = splits.rises(&ranks);
    let (usual, error) = spread(&rises[1..]);
    let less_sure = usual - rises[0] > SURE * error;
    let confidence = Sign::new(
        (0.5 + rank_fall).clamp(0.0, 1.0),
        CONFIDENCE_BANDS,
        less_sure,
    );
    let classes = class_shift(pooled, splits);
    let embedding = Sign::new(embedding_shift(pooled, splits), EMBEDDING_SHIFT, true);
    let mean = Sign::new(confidence_fall, CONFIDENCE_LOSS, less_sure);
    let (level, sign) = strongest([
        (confidence.level.max(mean.level), "the fall in confidence"),
        (classes.level, "the change in the predicted classes"),
        (embedding.level, "the move of the model's embedding"),
    ]);
    Harm {
        level,
        sign,
        confidence_drop: confidence.size,
        class_shift: classes.size,
        embedding_shift: embedding.size,
        accuracy_loss: 0.0,
    }
}

/// All signs. Those of the accuracy are looked for only in a target that has drifted.
pub(super) fn with_loss(pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
    let harm = harm(pooled, splits);
    let Some(drifted) = drifted else {
        return harm;
    };
    let accuracy = accuracy_loss(pooled, &drifted);
    let broken = if drifted.broken && drifted.measured.is_none() {
        Level::Moderate
    } else {
        Level::Low
    };
    let loss = match drifted.measured {
        Some(_) => "the loss of accuracy",
        None => "the likely loss of accuracy",
    };
    let (level, sign) = strongest([
        (accuracy.level, loss),
        (harm.level, &harm.sign),
        (broken, "a column that is stuck or in another unit"),
    ]);
    Harm {
        level,
        sign,
        accuracy_loss: accuracy.size,
        ..harm
    }
}

/// Without labels, the reference's own answers and confidence stand for its truth and accuracy.
fn accuracy_loss(pooled: &Pooled, drifted: &Drifted) -> Sign {
    let [reference, target] = pooled.sides();
    let own = drifted
        .estimator
        .is_none()
        .then(|| Calibration::unlabelled(reference))
        .flatten();
    let own = own
        .as_ref()
        .map(|calibration| calibration as &dyn Estimator);
    let Some(estimator) = drifted.estimator.or(own) else {
        return Sign::new(0.0, ACCURACY_BANDS, false);
    };
    let [m, n] = pooled.units.counts().map(|count| count as f64);
    let (after, variance, bands) = match drifted.measured {
        Some(measured) => {
            let both = (measured + estimator.accuracy()) / 2.0;
            (measured, both * (1.0 - both), MEASURED_BANDS)
        }
        None => {
            let mut answers = estimator.chances(target);
            // Damage to a part is lost in the mean of all, so that part is judged by itself.
            if let Some(parts) = parts(pooled, drifted) {
                let apart: Vec<f64> = parts
                    .iter()
                    .flat_map(|part| estimator.chances(part))
                    .collect();
                if spread(&apart).0 < spread(&answers).0 {
                    answers = apart;
                }
            }
            let (mean, deviation) = spread(&answers);
            (mean, deviation * deviation, ACCURACY_BANDS)
        }
    };
    let size = (estimator.accuracy() - after).max(0.0);
    let error = (variance * (1.0 / m + 1.0 / n)).sqrt();
    Sign {
        size,
        level: Level::of(size - error, bands),
    }
}

/// The target's samples that stand out, and the rest, if there surely are both.
fn parts<'a>(pooled: &Pooled<'a>, drifted: &Drifted) -> Option<[Vec<&'a Observation>; 2]> {
    let affected = drifted.affected.filter(|affected| affected.is_partial())?;
    let mut order: Vec<usize> = pooled.spans()[1].clone().collect();
    order.sort_by(|&a, &b| drifted.scores[b].total_cmp(&drifted.scores[a]));
    let mut part: Vec<&Observation> = order.into_iter().map(|i| pooled.all[i]).collect();
    let rest = part.split_off((affected.share * part.len() as f64).round() as usize);
    (!part.is_empty() && !rest.is_empty()).then_some([part, rest])
}

pub(super) fn class_shift(pooled: &Pooled, splits: &Splits) -> Sign {
    let moved = class_distances(pooled, splits);
    let size = (moved[0] - quantile(moved[1..].iter().copied(), 0.5)).max(0.0);
    Sign::new(size, CLASS_BANDS, size > SURE * spread(&moved[1..]).1)
}

/// Orders samples by confidence. The entropy adds what the other classes say, and the margin decides
/// where the top probability has rounded to 1.
fn certainty(observation: &Observation) -> (f32, f32) {
    let possible = observation.summary.iter().filter(|&&p| p > 0.0);
    let entropy: f32 = possible.map(|p| -p * p.ln()).sum();
    (
        observation.confidence().ln() - entropy,
        observation.margin(),
    )
}

/// The root mean square of how far the embedding's means have moved, in standard deviations: the least
/// that sampling error leaves room for.
fn embedding_shift(pooled: &Pooled, splits: &Splits) -> f64 {
    let Some(embeddings) = pooled.matrix(|sample| &sample.embedding) else {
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
    let Some(probabilities) = pooled.matrix(|sample| &sample.summary) else {
        return vec![0.0; splits.count()];
    };
    let differences = splits.differences(probabilities.view());
    let distances = differences.rows().into_iter();
    distances
        .map(|row| {
            row.fold(0.0, |sum, difference| {
                sum + f64::from(difference.abs()) / 2.0
            })
        })
        .collect()
}
