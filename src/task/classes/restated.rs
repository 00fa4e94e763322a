//! What a classifier's answers under new BatchNorm statistics tell of the target's mix of classes.
//!
//! The statistics of deep layers hold that mix. New ones from a few classes spread those over all,
//! and the model is the less sure for it. Where only the look of the samples has changed, it is surer.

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
const RESCUED: f64 = 0.05;
const LOST: f64 = -0.2;
/// As shares of the classes at full depth: at half depth a narrow mix has fewer than the first, and a
/// full one more than the second. At three quarters a full one has the third.
const SPREAD: [f64; 3] = [0.74, 0.8, 0.95];

/// From the passes at each depth.
pub fn trial(passes: [&[Pass]; 3]) -> Trial {
    let rows = passes.map(|passes| stack(passes.iter().map(|pass| &pass.summary[..])));
    Trial {
        confidence: rows.each_ref().map(|rows| {
            let tops = Vec::from_iter(
                rows.rows()
                    .into_iter()
                    .map(|row| row.fold(0.0f32, |top, &it| top.max(it))),
            );
            mean(tops.into_iter().map(f64::from))
        }),
        classes: rows.each_ref().map(|rows| {
            let mix = means(rows.view()).mapv(|share| f64::from(share).max(1e-9));
            (-(mix.ln() * &mix).sum()).exp()
        }),
    }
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
    /// A repair would do harm.
    Narrow,
    /// New statistics in half of the layers make the model no surer, as with a single class.
    Doubtful,
    /// They make it hardly any surer.
    Idle,
    Good,
}

/// `before` is the confidence under the stored statistics.
pub fn outlook(trial: &Trial, before: f64) -> Outlook {
    let [half, rise, _] = trial.confidence.map(|it| it - before);
    let few = trial.classes[SHALLOW] < SPREAD[2] * trial.classes[ALL] && doubt(trial) >= -CLEAR;
    match safe_depth(trial) {
        HALF if half < RESCUED => Outlook::Narrow,
        HALF => Outlook::Good,
        _ if rise < LOST || rise < SURER && (narrowness(trial) > 0.0 || few) => Outlook::Narrow,
        _ if half <= 0.0 => Outlook::Doubtful,
        _ if rise < SURER => Outlook::Idle,
        _ => Outlook::Good,
    }
}
