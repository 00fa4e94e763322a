//! A broken feed: samples that cannot be used, cells that are empty, one sample over and over.

use std::collections::BTreeMap;

use super::Pooled;
use super::units::Scenes;
use crate::data::Steps;
use crate::profile::Profile;
use crate::report::{Cause, Histograms, Level, percents};
use crate::stats::ranks::quantile;
use crate::stats::shares::Share;
use crate::stats::units::{members, numbered};

/// Findings get this share of α on top of the test's. On sound data they hardly ever have one to make.
const SHARE_OF_ALPHA: f64 = 0.1;
/// Where `moderate` and `high` begin, as the rise of a share.
const BANDS: [f64; 2] = [0.1, 0.3];
/// How many columns with gaps are named.
const NAMED_COLUMNS: usize = 5;
/// A sample is stuck if it is this share of the target, and this many times as frequent as the
/// reference leads one to expect.
const STUCK_SHARE: f64 = 0.1;
const STUCK_TIMES: f64 = 5.0;
/// Fewer near-copies than this are a burst.
const FEWEST_NEAR_COPIES: usize = 10;
/// An image whose levels have no more than this range is blank.
const BLANK: f64 = 1.0;

const MISSING: &str = "missing values";
pub(super) const REPEATED: &str = "repeated sample";
const UNUSABLE: &str = "unusable samples";

/// Whether a cause is about what could not be used.
pub(super) fn is_loss(cause: &Cause) -> bool {
    [MISSING, UNUSABLE].contains(&cause.property.as_str())
}

/// A change that the test of the usable samples cannot see.
#[derive(Debug, Clone)]
pub(super) struct Finding {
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
            property: property.into(),
            summary,
            size: None,
            p_value: Some(p_value),
            histograms: None,
        };
        Self {
            cause,
            p_value: (p_value / SHARE_OF_ALPHA).min(1.0),
            level,
        }
    }

    /// Of a share that has risen. `words` gets the target's and the reference's.
    fn of_shares(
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
    match pooled.identity.recipe.steps {
        Steps::Text { .. } => return ("text", ""),
        Steps::Tensor { .. } if pooled.identity.recipe.is_row() => return ("row", ""),
        Steps::Tensor { .. } => return ("sample", ""),
        Steps::Image(_) => {}
    }
    let blank = pooled
        .property("range")
        .is_some_and(|ranges| ranges[copies[0]] <= BLANK);
    let places = pooled.spans()[1]
        .clone()
        .filter_map(|i| Some((pooled.all[i].place.position?, i)));
    let order: Vec<usize> = BTreeMap::from_iter(places).into_values().collect();
    let is_copy = |sample: &usize| copies.binary_search(sample).is_ok();
    let in_a_row = order
        .windows(2)
        .filter(|pair| pair.iter().all(is_copy))
        .count();
    match (blank, 4 * in_a_row >= 3 * copies.len()) {
        (true, _) => ("image", ", and it is blank, as from a dead camera"),
        (false, true) => ("image", ", frame after frame, as from a frozen camera"),
        (false, false) => ("image", ""),
    }
}
