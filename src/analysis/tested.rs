//! The combined test, with a p-value that is exact enough for its threshold.

use statrs::function::gamma::gamma_ur;

use super::combined::{Combined, combined};
use crate::Options;
use crate::observation::{Pooled, can_reach};
use crate::stats::splits::Splits;
use crate::stats::units::Units;

const MOST_PERMUTATIONS: usize = 9_999;
/// A threshold should leave room for this many splits, so that one lucky permutation hides nothing.
const RANKS: f64 = 4.0;
/// The least threshold that one test is used for.
const RESOLUTION: f64 = 2.0 / (MOST_PERMUTATIONS + 1) as f64;
/// So many pieces reach any threshold that a stream will ever have.
const MOST_PIECES: usize = 16;

#[derive(Debug, Clone)]
pub struct Tested {
    pub splits: Splits,
    pub combined: Combined,
    pub p_value: f64,
}

/// Fisher's p-value of `count` independent ones, from the sum of their logarithms.
fn fisher(count: usize, logarithms: f64) -> f64 {
    if logarithms < 0.0 {
        gamma_ur(count as f64, -logarithms)
    } else {
        1.0
    }
}

/// The samples of every `count`th unit.
fn piece(units: &Units, number: usize, count: usize) -> Vec<usize> {
    let samples = 0..units.of().len();
    samples
        .filter(|&i| units.of()[i] % count == number)
        .collect()
}

/// Into how many pieces both sides must be cut for their tests together to reach the threshold.
fn pieces(units: &Units, threshold: f64) -> Option<usize> {
    let [reference, target] = units.counts();
    (1..=reference.min(target).min(MOST_PIECES)).find(|&count| {
        let least = |number| units.among(&piece(units, number, count)).smallest_p();
        let logarithms = (0..count).map(|number| least(number).max(RESOLUTION).ln());
        can_reach(fisher(count, logarithms.sum()), threshold)
    })
}

/// Whether a test of these units could find drift. A threshold under α is one share of it.
pub(super) fn enough(units: &Units, threshold: f64, options: &Options) -> bool {
    match threshold < options.alpha {
        true => pieces(units, threshold).is_some(),
        false => can_reach(units.smallest_p(), threshold),
    }
}

impl Tested {
    /// `None` where so few units could never reach the threshold. At a share of α, a p-value that
    /// comes near it is worked out with more permutations than the options ask for.
    pub fn new(pooled: &Pooled, threshold: f64, options: &Options) -> Option<Self> {
        if !enough(&pooled.units, threshold, options) {
            return None;
        }
        let splits = Splits::of(pooled.units.clone(), options.permutations(), options.seed);
        let combined = combined(pooled, &splits);
        let (mut p_value, step) = (combined.p_value, 1.0 / splits.count() as f64);
        // Most tests end here. Leaving out the closer look can only make alarms rarer.
        let coarse = threshold < options.alpha && threshold < RANKS * step;
        if coarse && p_value <= threshold + RANKS * step {
            p_value = closer_look(pooled, threshold, options.seed)?;
        }
        Some(Self {
            splits,
            combined,
            p_value,
        })
    }
}

fn closer_look(pooled: &Pooled, threshold: f64, seed: u32) -> Option<f64> {
    let count = pieces(&pooled.units, threshold)?;
    let permutations = ((RANKS / threshold) as usize).min(MOST_PERMUTATIONS);
    let logarithms = (0..count).map(|number| {
        let piece = pooled.among(&piece(&pooled.units, number, count));
        let splits = Splits::of(piece.units.clone(), permutations, seed);
        combined(&piece, &splits).p_value.ln()
    });
    Some(fisher(count, logarithms.sum()))
}
