//! Drift beside the test of the usable samples.

use super::cause::{Cause, Histograms};
use super::level::Level;
use crate::stats::shares::Share;
use crate::words::percents;

/// Findings get this share of α on top of the test's. On sound data they hardly ever have one to make.
pub const SHARE_OF_ALPHA: f64 = 0.1;
/// Where `moderate` and `high` begin, as the rise of a share.
const BANDS: [f64; 2] = [0.1, 0.3];

/// A change that the test of the usable samples cannot see.
#[derive(Debug, Clone)]
pub struct Finding {
    pub cause: Cause,
    /// To be compared with the same threshold as the test's.
    pub p_value: f64,
    pub level: Level,
}

impl Finding {
    /// `p_value` is already corrected for the number of its kind.
    pub fn new(property: &str, summary: String, p_value: f64, level: Level) -> Self {
        let p_value = p_value.min(1.0);
        let cause = Cause {
            p_value: Some(p_value),
            ..Cause::plain(property, summary)
        };
        Self {
            cause,
            p_value: (p_value / SHARE_OF_ALPHA).min(1.0),
            level,
        }
    }

    /// Of a share that has risen. `words` gets the target's and the reference's.
    pub fn of_shares(
        property: &str,
        [before, after]: [Share; 2],
        looked_at: usize,
        words: impl FnOnce(&str, &str) -> String,
    ) -> Self {
        let [old, new] = [before, after].map(Share::value);
        let [old_percent, new_percent] = percents([old, new]);
        let p_value = after.rise_from(before) * looked_at as f64;
        let (summary, level) = (
            words(&new_percent, &old_percent),
            Level::of(new - old, BANDS),
        );
        let mut finding = Self::new(property, summary, p_value, level);
        finding.cause.histograms = Some(Histograms {
            axis: "Share of the samples".into(),
            edges: Vec::new(),
            categories: vec![property.into()],
            reference: vec![old],
            target: vec![new],
        });
        finding
    }
}
