//! Signs of harm in the model's outputs. The index misses shifts that keep the layers' statistics.

use ndarray::Array2;

use super::accuracy::Calibration;
use super::answers::{Classified, predicted};
use crate::evidence::Level;
use crate::observation::{Observation, Pooled};
use crate::stats::ranks::fractions;
use crate::stats::splits::{Splits, spread};
use crate::task::figures::Harm;
use crate::task::interface::{Drifted, Estimator};
use crate::task::signs::{
    BY_BROKEN, BY_CONFIDENCE, BY_EMBEDDING, BY_VANISHING, SURE, Sign, any_vanished, distances,
    level, moderate_if,
};

/// Where `moderate` and `high` begin, as the chance that a reference sample is the more confident.
const CONFIDENCE_BANDS: [f64; 2] = [0.6, 0.75];
/// A model that is unsure of many samples loses accuracy under that band. So a fall of this much in
/// its mean confidence is `moderate` too.
const CONFIDENCE_LOSS: [f64; 2] = [0.05, f64::INFINITY];
/// Where the bands begin, as the loss of accuracy less one standard error. They lie below the 10 and
/// 30 points that they stand for, since an estimate of the loss tends to fall short.
const ACCURACY_BANDS: [f64; 2] = [0.04, 0.25];
/// The same by the target's own labels.
const MEASURED_BANDS: [f64; 2] = [0.05, 0.25];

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
    let embedding = Sign::of_embeddings(pooled.matrix(|sample| &sample.embedding), splits);
    let mean = Sign::new(confidence_fall, CONFIDENCE_LOSS, less_sure);
    let vanished = any_vanished(predicted(pooled).view(), splits);
    Harm {
        confidence_drop: Some(confidence.size),
        class_shift: Some(classes.size),
        embedding_shift: Some(embedding.map_or(0.0, |sign| sign.size)),
        accuracy_loss: Some(0.0),
        ..Harm::by(&[
            (confidence.level.max(mean.level), BY_CONFIDENCE),
            (classes.level, "the change in the predicted classes"),
            (moderate_if(vanished), BY_VANISHING),
            (level(embedding), BY_EMBEDDING),
        ])
    }
}

/// All signs. Those of the accuracy are looked for only in a target that has drifted.
pub(super) fn with_loss(pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
    let harm = harm(pooled, splits);
    let Some(drifted) = drifted else {
        return harm;
    };
    let accuracy = accuracy_loss(pooled, &drifted);
    let broken = moderate_if(drifted.broken && drifted.measured.is_none());
    let loss = match drifted.measured {
        Some(_) => "the loss of accuracy",
        None => "the likely loss of accuracy",
    };
    let Harm { level, sign, .. } = Harm::by(&[
        (accuracy.level, loss),
        (harm.level, &harm.sign),
        (broken, BY_BROKEN),
    ]);
    Harm {
        level,
        sign,
        accuracy_loss: Some(accuracy.size),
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
    let probabilities = pooled.matrix(|sample| &sample.summary);
    let moved = probabilities.map(|rows| distances(rows.view(), splits));
    Sign::of_shift(&moved.unwrap_or_else(|| vec![0.0; splits.count()]))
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
