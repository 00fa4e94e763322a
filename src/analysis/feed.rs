//! A broken feed: samples that cannot be used, cells that are empty, one sample over and over.

use std::collections::BTreeMap;

use super::units::Scenes;
use crate::evidence::{Cause, Finding};
use crate::observation::Pooled;
use crate::profile::Profile;
use crate::stats::ranks::quantile;
use crate::stats::shares::Share;
use crate::stats::units::{members, numbered};

/// How many columns with gaps are named.
const NAMED_COLUMNS: usize = 5;
/// A sample is stuck if it is this share of the target, and this many times as frequent as the
/// reference leads one to expect.
const STUCK_SHARE: f64 = 0.1;
const STUCK_TIMES: f64 = 5.0;
/// Fewer near-copies than this are a burst.
const FEWEST_NEAR_COPIES: usize = 10;

const HOLED: &str = "missing pixels";
const MISSING: &str = "missing values";
pub(super) const REPEATED: &str = "repeated sample";
const UNUSABLE: &str = "unusable samples";

/// Whether a cause is about what could not be used.
pub(super) fn is_loss(cause: &Cause) -> bool {
    [MISSING, UNUSABLE].contains(&cause.property.as_str())
}

fn share(profile: &Profile, count: usize) -> Share {
    let of = profile.used().saturating_add(profile.losses().samples);
    Share {
        count: count.min(of),
        of,
    }
}

/// Each column's gaps, and the samples that were lost in any way, each against the reference's.
pub(super) fn losses(reference: &Profile, target: &Profile) -> Vec<Finding> {
    let (old, new) = (reference.losses(), target.losses());
    let looked_at = new.cells.len() + 1;
    let columns = new.cells.iter().map(|(column, &count)| {
        let known = old.cells.get(column).copied().unwrap_or_default();
        let shares = [share(reference, known.saturating_add(old.unexplained)), share(target, count)];
        Finding::of_shares(MISSING, shares, looked_at, |new, old| {
            format!("Column “{column}” has no number in {new} of the rows, against {old} in the reference.")
        })
    });
    let mut findings: Vec<Finding> = columns.collect();
    findings.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    findings.truncate(NAMED_COLUMNS);
    // Where one column is all that is missing, it says everything.
    if new.cells.values().all(|&count| count < new.samples) && new.samples > 0 {
        let shares = [share(reference, old.samples), share(target, new.samples)];
        findings.push(Finding::of_shares(UNUSABLE, shares, looked_at, |new, old| {
            format!("{new} of the target's samples could not be used, against {old} of the reference's.")
        }));
    }
    if new.holed > 0 {
        let shares = [share(reference, old.holed), share(target, new.holed)];
        findings.push(Finding::of_shares(HOLED, shares, looked_at, |new, old| {
            format!("{new} of the images have pixels that are NaN or infinite, against {old} in the reference.")
        }));
    }
    findings
}

/// The target's most repeated sample, if it is stuck. `thinning` is how many times more of its samples
/// the reference left out of its subset than the target did.
pub(super) fn repeats(pooled: &Pooled, scenes: &Scenes, thinning: f64) -> Option<Finding> {
    if pooled.bins.is_some() {
        return None;
    }
    let copies = pooled.spans().map(|side| {
        let mut sets = members(&numbered(side.clone().map(|i| pooled.all[i].hash)));
        sets.iter_mut()
            .flatten()
            .for_each(|sample| *sample += side.start);
        sets
    });
    if let Some((shares, stuck)) = stuck(pooled, &copies, thinning) {
        return Some(Finding::of_shares(REPEATED, shares, 2, |new, old| {
            let (what, how) = describe(pooled, stuck);
            format!(
                "One {what} makes up {new} of the samples{how}. In the reference, none makes up more than {old}."
            )
        }));
    }
    let (shares, stuck) = stuck(pooled, &scenes.stills, thinning)?;
    // A set of bursts is no broken feed, though the reference has none.
    let others = scenes.stills[1].iter().filter(|&still| still != stuck);
    let usual = quantile(others.map(|still| still.len() as f64), 0.5);
    let long = stuck.len() >= FEWEST_NEAR_COPIES && stuck.len() as f64 >= STUCK_TIMES * usual;
    long.then(|| {
        Finding::of_shares(REPEATED, shares, 2, |new, old| {
            format!("{new} of the images are nearly the same picture, against at most {old} in the reference.")
        })
    })
}

/// The shares of each side's largest set, and the target's set, if that is far larger than expected:
/// as the length of a burst, and as the frequency of a value.
fn stuck<'a>(
    pooled: &Pooled,
    sets: &'a [Vec<Vec<usize>>; 2],
    thinning: f64,
) -> Option<([Share; 2], &'a [usize])> {
    let [old, new] = sets
        .each_ref()
        .map(|sets| sets.iter().max_by_key(|set| set.len()));
    let (old, new) = (old?, new?);
    let before = Share {
        count: old.len(),
        of: pooled.reference,
    };
    let after = Share {
        count: new.len(),
        of: pooled.target(),
    };
    let as_burst = 1.0 + (old.len() - 1) as f64 * thinning.max(1.0);
    let expected = as_burst.max(before.value() * after.of as f64);
    // Against a small reference, even a target of one sample is less than so many times its share.
    let least = (STUCK_TIMES * as_burst)
        .max((STUCK_TIMES * expected).min(expected + 0.5 * after.of as f64));
    (after.value() >= STUCK_SHARE && new.len() as f64 >= least).then_some(([before, after], new))
}

/// What the repeated sample is, and a clause on what could have done it.
fn describe(pooled: &Pooled, copies: &[usize]) -> (&'static str, &'static str) {
    let steps = &pooled.identity.recipe.steps;
    let property = |name: &str| Some(pooled.property(name)?[copies[0]]);
    let places = pooled.spans()[1]
        .clone()
        .filter_map(|i| Some((pooled.all[i].place.position?, i)));
    let order: Vec<usize> = BTreeMap::from_iter(places).into_values().collect();
    let is_copy = |sample: &usize| copies.binary_search(sample).is_ok();
    let in_a_row = order
        .windows(2)
        .filter(|pair| pair.iter().all(is_copy))
        .count();
    (
        steps.noun(),
        steps.why_repeated(&property, 4 * in_a_row >= 3 * copies.len()),
    )
}
