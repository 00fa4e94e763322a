//! Whether one window alarms.
//!
//! Each window has its own share of α, and the shares add up to α at most. That bounds the chance
//! of any false alarm however the windows depend on each other, as they do through their one
//! reference. The shares are small, so a p-value may need more digits than a check gives it.

use statrs::function::gamma::gamma_ur;

use crate::Options;
use crate::analysis::{Pooled, combined};
use crate::stats::splits::{Splits, smallest_p};

/// The bound holds on average over references, and a user has only one. The rest of α is a reserve
/// for a reference that happens to lack the stream's rarer samples.
const SPENT: f64 = 0.5;
/// An endless stream spends half of what it may on this many windows.
const HALF_LIFE: f64 = 50.0;
const MOST_PERMUTATIONS: usize = 9_999;
/// A threshold should leave room for this many splits, so that one lucky permutation hides nothing.
const RANKS: f64 = 4.0;
/// The least threshold that one test is used for.
const RESOLUTION: f64 = 2.0 / (MOST_PERMUTATIONS + 1) as f64;

/// The share of α for the test with this number, from 0, among `windows` or among endlessly many.
pub fn share(alpha: f64, number: usize, windows: Option<usize>) -> f64 {
    let age = HALF_LIFE + number as f64;
    let endless = HALF_LIFE / (age * (age + 1.0));
    SPENT * alpha * windows.map_or(endless, |it| 1.0 / it.max(1) as f64)
}

/// Fisher's p-value of `count` independent ones, from the sum of their logarithms.
fn fisher(count: usize, logarithms: f64) -> f64 {
    if logarithms < 0.0 {
        gamma_ur(count as f64, -logarithms)
    } else {
        1.0
    }
}

/// Into how many pieces both sides must be cut for their tests together to reach the threshold.
fn pieces(pooled: &Pooled, threshold: f64) -> Option<usize> {
    (1..=pooled.reference.min(pooled.target())).find(|&count| {
        let least = smallest_p(pooled.reference / count, pooled.target() / count).max(RESOLUTION);
        fisher(count, count as f64 * least.ln()) <= threshold * (1.0 + 1e-9)
    })
}

/// A p-value that is exact enough to compare with the threshold, and the splits of the whole window.
/// `None` where so few samples could never reach the threshold.
pub fn test(pooled: &Pooled, threshold: f64, options: &Options) -> Option<(f64, Splits)> {
    let count = pieces(pooled, threshold)?;
    let splits = |pooled: &Pooled, permutations: usize| {
        Splits::new(
            pooled.reference,
            pooled.target(),
            permutations,
            options.seed,
        )
    };
    let whole = splits(pooled, options.permutations);
    let p = combined(pooled, &whole).p_value;
    // Most windows end here. Leaving out the closer look can only make alarms rarer.
    let step = 1.0 / whole.count() as f64;
    if threshold >= RANKS * step || p > threshold + RANKS * step {
        return Some((p, whole));
    }
    let permutations = ((RANKS / threshold) as usize).min(MOST_PERMUTATIONS);
    let logarithms = (0..count).map(|piece| {
        let [old, new] = (pooled.sides()).map(|side| {
            side.iter()
                .copied()
                .skip(piece)
                .step_by(count)
                .collect::<Vec<_>>()
        });
        let piece = Pooled::new(pooled.identity, &old, &new);
        combined(&piece, &splits(&piece, permutations)).p_value.ln()
    });
    Some((fisher(count, logarithms.sum()), whole))
}
