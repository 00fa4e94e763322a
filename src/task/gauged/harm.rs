//! How far the measurements of the outputs have moved.

use ndarray::{Array2, Axis};

use super::measured::{Gauge, Kinds, Measured, Role};
use crate::observation::Pooled;
use crate::stats::ranks::{dominance, fractions};
use crate::stats::splits::{Splits, spread};
use crate::task::figures::Harm;
use crate::task::signs::{
    BY_BROKEN, BY_CONFIDENCE, BY_EMBEDDING, BY_VANISHING, SURE, Sign, any_vanished, distances,
    level, moderate_if, side_means,
};

/// Where `moderate` and `high` begin, as the change in a count over the larger of the two.
const COUNT_BANDS: [f64; 2] = [0.15, 0.4];
/// The same as the fall in the mean confidence.
const CONFIDENCE_BANDS: [f64; 2] = [0.05, 0.2];
/// Predicted numbers are compared in this many bins of equal size.
const BINS: usize = 6;

pub(super) fn harm(
    measured: Option<&Measured>,
    pooled: &Pooled,
    splits: &Splits,
    broken: bool,
) -> Harm {
    let outputs = measured.map_or_else(|| Harm::by(&[]), |it| of_outputs(it, pooled, splits));
    let embedding = Sign::of_embeddings(pooled.matrix(|sample| &sample.embedding), splits);
    let Harm { level, sign, .. } = Harm::by(&[
        (outputs.level, &outputs.sign),
        (level(embedding), BY_EMBEDDING),
        (moderate_if(broken), BY_BROKEN),
    ]);
    Harm {
        level,
        sign,
        embedding_shift: embedding.map(|sign| sign.size),
        ..outputs
    }
}

pub(super) fn of_outputs(
    Measured { gauges, kinds }: &Measured,
    pooled: &Pooled,
    splits: &Splits,
) -> Harm {
    let reference = pooled.reference;
    let with = |role: Role| gauges.iter().filter(move |gauge| gauge.role == role);
    let rise = |gauge: &Gauge| {
        let [old, new] = gauge
            .means(reference)
            .map(|mean| mean.map(|mean| mean.value));
        let rises = splits.rises(&gauge.filled());
        let (usual, error) = spread(&rises[1..]);
        Some(([old?, new?], (rises[0] - usual).abs() > SURE * error))
    };
    let count = with(Role::Count).find_map(rise).map(|([old, new], sure)| {
        Sign::new(
            (new - old).abs() / old.max(new).max(f64::MIN_POSITIVE),
            COUNT_BANDS,
            sure,
        )
    });
    let confidence = with(Role::Confidence).find_map(|gauge| {
        let (([old, new], sure), sides) = (rise(gauge)?, gauge.sides(reference));
        let drop = 1.0 - dominance(&sides.concat(), sides[0].len()).chance;
        Some((Sign::new(old - new, CONFIDENCE_BANDS, sure), drop))
    });
    // The number that moved most counts, under every split.
    let values = with(Role::Value).map(|gauge| binned_distances(gauge, splits));
    let values = values.reduce(|most, next| most.iter().zip(next).map(|(a, b)| a.max(b)).collect());
    let values = values.map(|moved| Sign::of_shift(&moved));
    let classes = kinds
        .as_ref()
        .map(|kinds| class_shift(kinds, reference, splits));
    let vanished = kinds
        .as_ref()
        .is_some_and(|kinds| any_vanished(kinds.present.view(), splits));
    let counted = with(Role::Count)
        .map(|gauge| format!("the change in {}", gauge.name))
        .next();
    Harm {
        confidence_drop: confidence.map(|(_, drop)| drop),
        class_shift: classes.map(|sign| sign.size),
        output_shift: count.or(values).map(|sign| sign.size),
        ..Harm::by(&[
            (level(count), &counted.unwrap_or_default()),
            (level(values), "the change in the predicted numbers"),
            (moderate_if(vanished), BY_VANISHING),
            (level(classes), "the change in the predicted classes"),
            (level(confidence.map(|(sign, _)| sign)), BY_CONFIDENCE),
        ])
    }
}

fn binned_distances(gauge: &Gauge, splits: &Splits) -> Vec<f64> {
    let ranks = fractions(&gauge.filled());
    let bin = |sample: usize| ((ranks[sample] * BINS as f64) as usize).min(BINS - 1);
    let bins = Array2::from_shape_fn((ranks.len(), BINS), |(sample, at)| {
        f32::from(bin(sample) == at)
    });
    distances(bins.view(), splits)
}

/// The differences between the classes' amounts, as a share of the amounts of both sides.
fn class_shift(kinds: &Kinds, reference: usize, splits: &Splits) -> Sign {
    let totals = kinds.amounts.sum_axis(Axis(1)).mapv(f64::from).to_vec();
    let total = (side_means(&totals, reference).iter().sum::<f64>() / 2.0).max(f64::MIN_POSITIVE);
    let moved = distances(kinds.amounts.view(), splits).into_iter();
    Sign::of_shift(&moved.map(|distance| distance / total).collect::<Vec<_>>())
}
