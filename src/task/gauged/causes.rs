//! The measurements of the outputs that have surely changed, in words.

use std::cmp::Reverse;

use super::charts;
use super::measured::{Gauge, Kinds, Measured, Role};
use crate::evidence::{Cause, Found, Mix};
use crate::observation::Pooled;
use crate::stats::ranks::{dominance, fractions};
use crate::stats::splits::{Splits, spread};
use crate::task::signs::{Move, column, frequent, is_vanished, side_means};
use crate::words::percents;

const MOST_CAUSES: usize = 4;
const CLASSES_NAMED: usize = 2;
/// A smaller change of a confidence, a size or a place may be sure, and is not worth naming.
const NOTABLE: f64 = 0.02;

/// All are tested together, so that any is named wrongly in at most one check of twenty.
pub(super) fn mix(
    Measured { gauges, kinds }: &Measured,
    pooled: &Pooled,
    splits: &Splits,
) -> Option<Mix> {
    let reference = pooled.reference;
    let mut columns = Vec::new();
    for gauge in gauges {
        let ranks = fractions(&gauge.filled());
        let remote = ranks
            .iter()
            .map(|rank| (rank - 0.5).abs() * f64::from(gauge.role == Role::Value));
        columns.extend([remote.collect(), ranks]);
    }
    let classes = kinds
        .as_ref()
        .map_or_else(Vec::new, |kinds| frequent(kinds.present.view()));
    for kinds in kinds.iter() {
        columns.extend(
            classes
                .iter()
                .map(|&class| column(kinds.present.view(), class)),
        );
        let areas = classes.iter().filter(|_| kinds.areas);
        columns.extend(areas.map(|&class| fractions(&column(kinds.amounts.view(), class))));
    }
    let moves = Move::each(&columns, splits);
    let (of_gauges, of_classes) = moves.split_at(2 * gauges.len());

    let changed = gauges.iter().zip(of_gauges.as_chunks().0);
    let changed = changed
        .filter_map(|(gauge, &moves)| Some((gauge.role, of_gauge(gauge, moves, reference)?)));
    let mut changed: Vec<(Role, Found)> = changed.collect();
    changed.sort_by(|a, b| b.1.z.total_cmp(&a.1.z));
    let leading = changed.extract_if(.., |(role, _)| matches!(role, Role::Count | Role::Value));
    let mut all: Vec<Found> = leading.map(|(_, found)| found).collect();
    for (kinds, (moves, area)) in kinds
        .iter()
        .cycle()
        .zip(of_classes.chunks(classes.len().max(1)).zip([false, true]))
    {
        all.extend(of_kinds(kinds, area, &classes, moves, reference));
    }
    all.extend(changed.into_iter().map(|(_, found)| found));
    all.truncate(MOST_CAUSES);
    // A count leads, unless the classes have changed far more plainly.
    if let [first, second, ..] = &mut all[..]
        && second.z > 2.0 * first.z
    {
        std::mem::swap(first, second);
    }

    // The first stands for all, beside the changes in the samples themselves.
    let strongest = |of: fn(&Found) -> f64| all.iter().map(of).fold(0.0, f64::max);
    let (z, separation) = (
        strongest(|found| found.z),
        strongest(|found| found.separation),
    );
    let mut all = all.into_iter();
    Some(Mix {
        found: Found {
            z,
            separation,
            ..all.next()?
        },
        more: all.collect(),
        strata: None,
    })
}

/// By the moves of its spread and of its middle.
fn of_gauge(gauge: &Gauge, [wider, higher]: [Move; 2], reference: usize) -> Option<Found> {
    let sides = gauge.sides(reference);
    if sides.iter().any(Vec::is_empty) {
        return None;
    }
    let [old, new] = sides.each_ref().map(|side| spread(side));
    let agrees = |moved: Move, rise: f64| moved.is_sure() && moved.z * rise > 0.0;
    let (moved, summary) = if gauge.share && (new.0 - old.0).abs() < NOTABLE {
        return None;
    } else if agrees(higher, new.0 - old.0) {
        let (lead, change) = (
            gauge.leads[usize::from(higher.z > 0.0)],
            gauge.change([old.0, new.0]),
        );
        (higher, format!("{lead}: {} {change}.", gauge.mean_name()))
    } else if agrees(wider, new.1 - old.1) {
        let (how, change) = (
            if wider.z > 0.0 { "more" } else { "less" },
            gauge.change([old.1, new.1]),
        );
        (
            wider,
            format!(
                "The predictions vary {how}: the standard deviation of {} {change}.",
                gauge.name
            ),
        )
    } else {
        return None;
    };
    Some(Found {
        cause: Cause {
            size: (old.1 > 1e-6).then(|| (new.0 - old.0) / old.1),
            p_value: Some(moved.p_value),
            histograms: Some(charts::of_gauge(gauge, reference).histograms),
            ..Cause::plain(gauge.property, summary)
        },
        z: moved.z.abs(),
        separation: (2.0 * dominance(&sides.concat(), sides[0].len()).chance - 1.0).abs(),
    })
}

/// A class that has vanished comes first.
fn of_kinds(
    kinds: &Kinds,
    area: bool,
    classes: &[usize],
    moves: &[Move],
    reference: usize,
) -> Option<Found> {
    let (values, whole) = match area {
        true => (&kinds.amounts, "pixel"),
        false => (&kinds.present, kinds.noun),
    };
    let all = classes.iter().zip(moves);
    let all = all.map(|(&class, &moved)| {
        (
            class,
            moved,
            side_means(&column(values.view(), class), reference),
        )
    });
    let mut changed: Vec<_> = all
        .filter(|(_, moved, [old, new])| moved.is_sure() && moved.z * (new - old) > 0.0)
        .collect();
    changed.sort_by(|a, b| b.1.z.abs().total_cmp(&a.1.z.abs()));
    let &(_, moved, _) = changed.first()?;
    changed.sort_by_key(|&(_, _, shares)| Reverse(is_vanished(shares)));
    let changes = changed
        .iter()
        .take(CLASSES_NAMED)
        .map(|&(class, _, shares)| {
            let [old, new] = percents(shares);
            format!("“{}” from {old} to {new}", kinds.names[class])
        });
    let changes = changes.collect::<Vec<_>>().join(", ");
    let (property, lead) = match area {
        true => ("areas", "The classes cover other areas"),
        false => (kinds.property, kinds.lead),
    };
    Some(Found {
        cause: Cause {
            p_value: Some(moved.p_value),
            histograms: Some(charts::of_kinds(kinds, area, reference).histograms),
            ..Cause::plain(property, format!("{lead}: {changes} of the {whole}s."))
        },
        z: moved.z.abs(),
        separation: changed
            .iter()
            .map(|(_, _, [old, new])| (new - old).abs())
            .fold(0.0, f64::max),
    })
}
