//! Signs of harm in the model's outputs. The index misses shifts that keep the layers' statistics.

use ndarray::Array2;

use super::feed::Finding;
use super::{Calibration, Doubts, Pooled};
use crate::profile::Observation;
use crate::report::{Affected, Harm, Level, percents};
use crate::stats::columns::standardise;
use crate::stats::ranks::{fractions, quantile};
use crate::stats::splits::{Splits, p_value, spread};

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
/// Wrong answers to samples that look as before are drift from this loss on.
const NOTABLE_LOSS: f64 = 0.1;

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

/// What tells the cost of a drift that was found.
pub(super) struct Loss<'a> {
    pub calibration: Option<&'a Calibration>,
    /// The accuracy by the target's own labels.
    pub measured: Option<f64>,
    /// Each pooled sample's drift score, and the share of the target that they set apart.
    pub scores: &'a [f64],
    pub affected: Option<&'a Affected>,
    /// A column is stuck or in another unit, which a model can be wrong about and stay sure.
    pub broken: bool,
}

/// The signs that need no estimate of accuracy.
pub fn harm(pooled: &Pooled, splits: &Splits) -> Harm {
    let ranks = fractions(
        &pooled
            .all
            .iter()
            .map(|it| certainty(it))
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
    Harm {
        level: confidence
            .level
            .max(mean.level)
            .max(classes.level)
            .max(embedding.level),
        confidence_drop: confidence.size,
        class_shift: classes.size,
        embedding_shift: embedding.size,
        accuracy_loss: 0.0,
    }
}

/// All signs. Those of the accuracy are looked for only in a target that has drifted.
pub(super) fn with_loss(pooled: &Pooled, splits: &Splits, loss: Option<Loss>) -> Harm {
    let harm = harm(pooled, splits);
    let Some(loss) = loss else {
        return harm;
    };
    let accuracy = accuracy_loss(pooled, &loss);
    let broken = if loss.broken && loss.measured.is_none() {
        Level::Moderate
    } else {
        Level::Low
    };
    Harm {
        level: harm.level.max(accuracy.level).max(broken),
        accuracy_loss: accuracy.size,
        ..harm
    }
}

/// Without labels, the reference's own answers and confidence stand for its truth and accuracy.
fn accuracy_loss(pooled: &Pooled, loss: &Loss) -> Sign {
    let [reference, target] = pooled.sides();
    let own = loss
        .calibration
        .is_none()
        .then(|| Calibration::unlabelled(reference));
    let Some(calibration) = loss.calibration.or(own.as_ref().and_then(Option::as_ref)) else {
        return Sign::new(0.0, ACCURACY_BANDS, false);
    };
    let [m, n] = pooled.units.counts().map(|count| count as f64);
    let (after, variance, bands) = match loss.measured {
        Some(measured) => {
            let both = (measured + calibration.accuracy()) / 2.0;
            (measured, both * (1.0 - both), MEASURED_BANDS)
        }
        None => {
            let mut answers = calibration.answers(target);
            // Damage to a part is lost in the mean of all, so that part is judged by itself.
            if let Some(parts) = parts(pooled, loss) {
                let apart: Vec<f64> = parts
                    .iter()
                    .flat_map(|part| calibration.answers(part))
                    .collect();
                if spread(&apart).0 < spread(&answers).0 {
                    answers = apart;
                }
            }
            let (mean, deviation) = spread(&answers);
            (mean, deviation * deviation, ACCURACY_BANDS)
        }
    };
    let size = (calibration.accuracy() - after).max(0.0);
    let error = (variance * (1.0 / m + 1.0 / n)).sqrt();
    Sign {
        size,
        level: Level::of(size - error, bands),
    }
}

/// The target's samples that stand out, and the rest, if there surely are both.
fn parts<'a>(pooled: &Pooled<'a>, loss: &Loss) -> Option<[Vec<&'a Observation>; 2]> {
    let affected = loss.affected.filter(|affected| affected.is_partial())?;
    let mut order: Vec<usize> = pooled.spans()[1].clone().collect();
    order.sort_by(|&a, &b| loss.scores[b].total_cmp(&loss.scores[a]));
    let mut part: Vec<&Observation> = order.into_iter().map(|i| pooled.all[i]).collect();
    let rest = part.split_off((affected.share * part.len() as f64).round() as usize);
    (!part.is_empty() && !rest.is_empty()).then_some([part, rest])
}

/// The target's own labels show a loss that its samples do not.
pub(super) fn lost_answers(
    pooled: &Pooled,
    splits: &Splits,
    calibration: Option<&Calibration>,
) -> Option<Finding> {
    let calibration = calibration?;
    let measured = calibration
        .measure(pooled.sides()[1], Doubts::default())?
        .ok()?;
    let loss = calibration.accuracy() - measured;
    let wrong = (pooled.all.iter()).map(|sample| {
        1.0 - calibration
            .is_right(sample)
            .map_or(calibration.accuracy(), f64::from)
    });
    (loss > NOTABLE_LOSS).then(|| {
        let [before, after] = percents([calibration.accuracy(), measured]);
        let summary = format!(
            "By the target's own labels, accuracy is {after}, against {before} on the reference."
        );
        let p_value = p_value(&splits.rises(&wrong.collect::<Vec<_>>()));
        Finding::new(
            "accuracy",
            summary,
            p_value,
            Level::of(loss, [NOTABLE_LOSS, 0.3]),
        )
    })
}

pub(super) fn class_shift(pooled: &Pooled, splits: &Splits) -> Sign {
    let moved = class_distances(pooled, splits);
    let size = (moved[0] - quantile(moved[1..].iter().copied(), 0.5)).max(0.0);
    Sign::new(size, CLASS_BANDS, size > SURE * spread(&moved[1..]).1)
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
