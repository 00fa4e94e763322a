//! What a classifier's answers under new BatchNorm statistics tell of the target's mix of classes.
//!
//! The statistics of deep layers hold that mix. New ones from a few classes spread those over all,
//! and the model is the less sure for it. Where only the look of the samples has changed, it is surer.

use ndarray::{Array2, ArrayView1, Axis};

use crate::model::{Pass, Trial};
use crate::stats::columns::{mean, means, stack};

/// The shares of the layers that are tried with new statistics, and their places in a [`Trial`].
pub const DEPTHS: [f64; 3] = [0.5, 0.75, 1.0];
const HALF: usize = 0;
pub const SHALLOW: usize = 1;
const ALL: usize = 2;

/// Keeps the doubt of a model that is nearly always sure from being a ratio of rounding errors.
const LEAST_DOUBT: f64 = 0.02;
/// A clear change of the doubt, as a logarithm.
const CLEAR: f64 = 0.1;
/// Between these rises of it, the mix goes from full to narrow.
const NARROWING: [f64; 2] = [0.03, 0.13];
/// Changes of the confidence: one that counts, the rise that a narrow mix needs, and a fall that rules a repair out.
const SURER: f64 = 0.02;
const RESCUED: f64 = 0.1;
const LOST: f64 = -0.2;
/// As shares of the classes at full depth: at half depth a narrow mix has fewer than the first, and a
/// full one more than the second. At three quarters a full one has the third.
const SPREAD: [f64; 3] = [0.74, 0.8, 0.95];
/// Where fewer answers are the same at half depth and at full, they hang on the mix.
const AGREED: f64 = 0.7;
/// New statistics fix a channel's whole variance, and less of it lies between samples of a few
/// classes. A full mix has this share of the reference's variety.
const VARIED: f64 = 0.96;
/// A single class has less than these shares of the reference's variety and confidence.
const LONE: [f64; 2] = [0.4, 0.7];

/// From the passes at each depth.
pub fn trial(passes: [&[Pass]; 3]) -> Trial {
    let rows = passes.map(|passes| stack(passes.iter().map(|pass| &pass.summary[..])));
    let tops = rows
        .each_ref()
        .map(|rows| Vec::from_iter(rows.rows().into_iter().map(top)));
    let same = tops[HALF]
        .iter()
        .zip(&tops[ALL])
        .map(|(half, all)| f64::from(half.0 == all.0));
    Trial {
        agreement: mean(same),
        variety: variety(stack(passes[ALL].iter().map(|pass| &pass.embedding[..]))),
        confidence: tops
            .each_ref()
            .map(|tops| mean(tops.iter().map(|top| top.1.into()))),
        classes: rows.each_ref().map(|rows| {
            let mix = means(rows.view()).mapv(|share| f64::from(share).max(1e-9));
            (-(mix.ln() * &mix).sum()).exp()
        }),
    }
}

/// The variance of embeddings between their samples.
pub(super) fn variety(embeddings: Array2<f32>) -> f64 {
    match embeddings.nrows() {
        0 | 1 => 0.0,
        _ => embeddings.var_axis(Axis(0), 1.0).sum().into(),
    }
}

/// Whether the samples may be of one class. `usual` has the reference's variety and confidence.
pub(super) fn is_lone(trial: &Trial, usual: [f64; 2]) -> bool {
    trial.variety < LONE[0] * usual[0] && trial.confidence[ALL] < LONE[1] * usual[1]
}

/// The likeliest class, and its probability.
fn top(row: ArrayView1<f32>) -> (usize, f32) {
    row.iter()
        .copied()
        .enumerate()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap_or_default()
}

/// How much the deep layers' new statistics raise the model's doubt, as a logarithm.
fn doubt(trial: &Trial) -> f64 {
    let [_, shallow, deep] = trial.confidence.map(|sure| (1.0 - sure + LEAST_DOUBT).ln());
    deep - shallow
}

/// The greatest of the [`DEPTHS`] that the target's mix of classes allows.
pub fn safe_depth(trial: &Trial) -> usize {
    let (spread, fall) = (
        trial.classes[HALF] / trial.classes[ALL],
        trial.confidence[HALF] - trial.confidence[SHALLOW],
    );
    match doubt(trial) {
        doubt if doubt > CLEAR || fall > SURER || spread < SPREAD[0] => HALF,
        doubt if doubt < -CLEAR && spread > SPREAD[1] => ALL,
        _ => SHALLOW,
    }
}

/// From 0 for all of the classes to 1 for a few.
pub(super) fn narrowness(trial: &Trial) -> f64 {
    ramp(doubt(trial), NARROWING)
}

/// Rises from 0 to 1 between two values.
pub(super) fn ramp(value: f64, [from, to]: [f64; 2]) -> f64 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    /// The mix may be narrow, and then a repair would do harm.
    Narrow,
    /// New statistics in half of the layers make the model no surer, as with a single class.
    Doubtful,
    /// They make it hardly any surer.
    Idle,
    Good,
}

/// `before` is the confidence under the stored statistics, and `reference` the same trial on the reference.
pub fn outlook(trial: &Trial, before: f64, reference: Option<&Trial>) -> Outlook {
    let varied =
        reference.is_some_and(|it| narrowness(it) < 1.0 && trial.variety > VARIED * it.variety);
    let [half, rise, _] = trial.confidence.map(|it| it - before);
    let few = trial.classes[SHALLOW] < SPREAD[2] * trial.classes[ALL] && doubt(trial) >= -CLEAR;
    match safe_depth(trial) {
        _ if varied && rise < SURER => Outlook::Idle,
        _ if varied => Outlook::Good,
        HALF if half < RESCUED => Outlook::Narrow,
        HALF => Outlook::Good,
        _ if rise < LOST || rise < SURER && (narrowness(trial) > 0.0 || few) => Outlook::Narrow,
        _ if half <= 0.0 => Outlook::Doubtful,
        _ if trial.agreement < AGREED && half < RESCUED => Outlook::Narrow,
        _ if rise < SURER => Outlook::Idle,
        _ => Outlook::Good,
    }
}
