//! Columns that go together differently, where a side is a tally and the verdict takes one at a time.

use statrs::function::erf::erfc;

use super::units::Basis;
use crate::evidence::{Finding, Level};
use crate::observation::{Pooled, can_reach};
use crate::profile::{LINKED_ROWS, Profile};
use crate::stats::links::pairs;

/// A smaller change of a correlation is not reported, however sure. Saved ones are rounded.
const NOTABLE: f32 = 0.2;
const MARKED: f64 = 0.5;

/// The pair whose rank correlation has changed most surely, if that reaches the threshold.
pub(super) fn changed(
    pooled: &Pooled,
    basis: Basis,
    profiles: Option<[&Profile; 2]>,
    threshold: f64,
) -> Option<Finding> {
    // A new mix of segments changes correlations, and is no drift by itself.
    let profiles = profiles.filter(|_| pooled.bins.is_some() && basis != Basis::Segments)?;
    // The rows of one unit may be all alike, and then tell no more than one.
    let repeats = [0, 1].map(|side| {
        let rows = profiles[side].used().min(LINKED_ROWS);
        (rows as f32 / pooled.units.counts()[side] as f32).max(1.0)
    });
    let [old, new] = profiles.map(Profile::correlations);
    let known = (old.into_iter().zip(new).zip(pairs()))
        .filter_map(|((old, new), pair)| Some((old?, new?, pair)));
    let known = Vec::from_iter(known);
    let looked_at = known.len();
    let changes = known
        .into_iter()
        .filter(|(old, new, _)| (new.value - old.value).abs() >= NOTABLE)
        .map(|(old, new, pair)| {
            let error = (repeats[0] / old.weight + repeats[1] / new.weight).sqrt();
            let z = f64::from((new.value - old.value).abs() / error);
            (z, old, new, pair)
        });
    let (z, old, new, pair) = changes.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let names = pooled.identity.recipe.steps.columns();
    let [first, second] = pair.map(|at| match names.get(at) {
        Some(name) => format!("“{name}”"),
        None => (at + 1).to_string(),
    });
    // Adding zero keeps the sign off a zero.
    let [before, after] = [old, new].map(|link| link.rounded().value + 0.0);
    let summary = format!(
        "Columns {first} and {second} go together differently: their rank correlation is about \
         {after:.2}, against {before:.2} in the reference."
    );
    let p_value = erfc(z / std::f64::consts::SQRT_2) * looked_at as f64;
    let level = Level::of(
        (new.value - old.value).abs().into(),
        [MARKED, f64::INFINITY],
    );
    Some(Finding::new("correlation", summary, p_value, level))
        .filter(|it| can_reach(it.p_value, threshold))
}
