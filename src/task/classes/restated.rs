//! What a classifier's answers under new BatchNorm statistics tell of the target's mix of classes.
//!
//! The statistics of deep layers hold that mix. New ones from a few classes spread those over all,
//! and the model is the less sure for it. Where only the look of the samples has changed, it is surer.

use crate::model::{Pass, Trial};
use crate::stats::columns::{mean, means, stack};

/// Keeps the doubt of a model that is nearly always sure from being a ratio of rounding errors.
const LEAST_DOUBT: f64 = 0.02;
/// By how much the deep layers must lower the doubt, as a logarithm, to get new statistics.
const CLEARER: f64 = -0.1;
/// Between these rises of it, the mix goes from full to narrow.
const NARROWING: [f64; 2] = [0.03, 0.13];
/// A rise in confidence that shows a repair of the shallow layers to help, and a fall that rules it out.
pub const SURER: f64 = 0.02;
const LOST: f64 = -0.2;
/// The shallow repair's answers should be spread over this share of the classes of the deep one's.
const SPREAD: f64 = 0.95;

/// From the passes with new statistics in the shallow layers, and in all.
pub fn trial(passes: [&[Pass]; 2]) -> Trial {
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
    let [shallow, deep] = trial.confidence.map(|sure| (1.0 - sure + LEAST_DOUBT).ln());
    deep - shallow
}

pub fn favours_all_layers(trial: &Trial) -> bool {
    doubt(trial) < CLEARER
}

/// From 0 for all of the classes to 1 for a few.
pub(super) fn narrowness(trial: &Trial) -> f64 {
    ((doubt(trial) - NARROWING[0]) / (NARROWING[1] - NARROWING[0])).clamp(0.0, 1.0)
}

/// Whether even the shallow repair would do harm. `before` is the confidence under the stored statistics.
pub fn is_too_narrow(trial: &Trial, before: f64) -> bool {
    let (rise, few) = (
        trial.confidence[0] - before,
        trial.classes[0] < SPREAD * trial.classes[1],
    );
    rise < LOST || rise < SURER && (narrowness(trial) > 0.0 || few && !favours_all_layers(trial))
}
