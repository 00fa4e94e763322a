//! The columns of a table that changed, and how.

use ndarray::ArrayView1;

use super::categories::Column;
use super::cells::is_gap;
use super::steps::NumberSteps;
use crate::data::Nature;
use crate::evidence::{Cause, Clue, Evidence, Features, Found, Scale, with_gaps};
use crate::modality::interface::Causes;
use crate::stats::ranks::{fractions, quantile};
use crate::stats::shares::Share;
use crate::stats::splits::{p_value, spread};
use crate::words::{figure, figures, percents};

/// The rate at which an unchanged column may be named, over all columns.
const ALPHA: f64 = 0.01;
/// How many get a sentence and a chart, and how many more are listed by name.
const SHOWN: usize = 5;
const LISTED: usize = 20;
/// A value that takes this much more of the target than of the reference is worth naming.
const FREQUENT: f64 = 0.15;
/// A column is stuck where one value is this share of the target, and under half of the reference.
const STUCK: f64 = 0.9;
/// A spread that changed by this factor is worth naming beside a move.
const WIDER: f64 = 1.4;
/// A column whose spread changed by this factor is broken.
const BROKEN: f64 = 2.5;
/// A share that moved this much has changed markedly, and so have numbers this far apart in rank.
const MARKED: f64 = 0.25;

/// One side's values of a column, without its gaps.
struct Values(Vec<f64>);

impl Values {
    /// The reference's and the target's.
    fn sides(values: &[f64], reference: usize) -> [Self; 2] {
        <[_; 2]>::from(values.split_at(reference)).map(|side| {
            Self(
                side.iter()
                    .copied()
                    .filter(|value| !value.is_nan())
                    .collect(),
            )
        })
    }

    fn quantile(&self, share: f64) -> f64 {
        quantile(self.0.iter().copied(), share)
    }

    /// The standard deviation without the outer twentieths, so that one wild cell does not count.
    fn width(&self) -> f64 {
        let [least, most] = [0.05, 0.95].map(|share| self.quantile(share));
        spread(
            &self
                .0
                .iter()
                .map(|value| value.clamp(least, most))
                .collect::<Vec<_>>(),
        )
        .1
    }

    fn share(&self, value: f64) -> Share {
        Share {
            count: self.0.iter().filter(|&&cell| cell == value).count(),
            of: self.0.len(),
        }
    }

    /// Each different value with its count, in rising order.
    fn counted(&self) -> Vec<(f64, usize)> {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len()))
            .collect()
    }
}

/// The ways in which a column has surely changed.
struct Change {
    clue: Clue,
    moved: bool,
    widened: bool,
    /// A row of the target with the value that became more frequent, and that value's shares.
    frequent: Option<(usize, [f64; 2])>,
}

pub(super) fn causes(steps: &NumberSteps, evidence: &Evidence, features: &Features) -> Causes {
    let Features { shared, exact } = features;
    let (among, table) = (shared.ncols(), !steps.natures.is_empty());
    let name = |place: usize| {
        let column = steps.column(place);
        if column == (place + 1).to_string() {
            column
        } else {
            format!("“{column}”")
        }
    };
    let values = |cells: ArrayView1<f32>| {
        Vec::from_iter(cells.iter().map(|&cell| {
            if table && is_gap(cell) {
                f64::NAN
            } else {
                cell.into()
            }
        }))
    };
    let (mut changes, mut broken) = (Vec::<(usize, Found)>::new(), false);
    for place in 0..among {
        let title = format!(
            "{} {}",
            if table { "Column" } else { "Feature" },
            name(place)
        );
        let column = Column {
            evidence,
            place,
            name: title.clone(),
            values: shared.column(place),
            among,
        };
        let nature = steps.natures.get(place).copied().unwrap_or(Nature::Number);
        let gaps = table.then(|| {
            column.gaps(if nature == Nature::Number {
                "number"
            } else {
                "value"
            })
        });
        let cells = match nature {
            // A tally is tested in its bins, and the other side's numbers are given as they are.
            Nature::Number => {
                change(evidence, values(shared.column(place)), 3 * among).map(|change| {
                    let (how, is_broken) =
                        describe(&change, &values(exact.column(place)), evidence.reference);
                    (
                        change.clue.cause(
                            "input",
                            format!("{title} {how}."),
                            (&title, Scale::Linear),
                            3 * among,
                        ),
                        is_broken,
                    )
                })
            }
            _ => column.categories().map(|found| (found, false)),
        };
        for (found, is_broken) in gaps
            .flatten()
            .map(|found| (found, false))
            .into_iter()
            .chain(cells)
        {
            // With no model to ask, one such column must not be lost in the mean over many.
            broken |= is_broken || table && found.separation >= MARKED;
            changes.push((place, found));
        }
    }
    changes.sort_by(|a, b| b.1.z.total_cmp(&a.1.z));
    let mut rest = Vec::new();
    for (place, _) in changes.split_off(SHOWN.min(changes.len())) {
        if !rest.contains(&place) && changes.iter().all(|(shown, _)| *shown != place) {
            rest.push(place);
        }
    }
    let mut found: Vec<Found> = changes.into_iter().map(|(_, found)| found).collect();
    if !rest.is_empty() {
        let names: Vec<String> = rest.iter().copied().take(LISTED).map(name).collect();
        let end = if rest.len() > LISTED {
            " and others"
        } else {
            ""
        };
        let (count, plural) = (rest.len(), if rest.len() == 1 { "" } else { "s" });
        let summary = format!(
            "{count} more {}{plural} changed: {}{end}.",
            if table { "column" } else { "feature" },
            names.join(", ")
        );
        let cause = Cause::plain("input", summary);
        found.push(Found {
            cause,
            z: 0.0,
            separation: 0.0,
        });
    }
    Causes { found, broken }
}

/// A gap is NaN among the `values`.
fn change(evidence: &Evidence, values: Vec<f64>, looked_at: usize) -> Option<Change> {
    let Evidence {
        reference, splits, ..
    } = *evidence;
    let [old, new] = Values::sides(&values, reference);
    if old.0.is_empty() || new.0.is_empty() {
        return None;
    }
    let mut clue = evidence.measured(String::new(), values.clone(), &[]);
    // The normal curve flatters a rare value, so the permutations must agree.
    let sure = |scores: &[f64]| {
        let scores = &with_gaps(scores, &values);
        let z = evidence.rise(scores);
        let rare = Clue::p_value_of(z, looked_at) <= ALPHA && {
            let rises: Vec<f64> = splits
                .rises(scores)
                .iter()
                .map(|rise| rise * z.signum())
                .collect();
            p_value(&rises) <= (ALPHA / 2.0).max(1.0 / splits.count() as f64)
        };
        rare.then_some(z.abs())
    };
    let ranks = fractions(&clue.values);
    let moved = sure(&ranks);
    let widened = sure(
        &ranks
            .iter()
            .map(|rank| (rank - 0.5).powi(2))
            .collect::<Vec<_>>(),
    );
    let before = old.counted();
    let gain = |&(value, count): &(f64, usize)| {
        let found = before.binary_search_by(|known| known.0.total_cmp(&value));
        count as f64 / new.0.len() as f64
            - found.map_or(0.0, |at| before[at].1 as f64) / old.0.len() as f64
    };
    let (value, _) = new
        .counted()
        .into_iter()
        .max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
    let shares = [old.share(value), new.share(value)];
    // The value was chosen among all that the target has.
    let chosen = shares[1].rise_from(shares[0]) * (new.0.len() * looked_at) as f64 <= ALPHA;
    let is_value: Vec<f64> = clue
        .values
        .iter()
        .map(|&cell| f64::from(cell == value))
        .collect();
    let two_valued =
        clue.values.iter().all(|&cell| {
            cell == value || cell == before[0].0 || cell == before[before.len() - 1].0
        }) && before.len() <= 2;
    let piled = (chosen || two_valued).then(|| sure(&is_value)).flatten();
    let row = reference + values[reference..].iter().position(|&cell| cell == value)?;
    let shares = shares.map(Share::value);
    let notable = two_valued || shares[1] - shares[0] >= FREQUENT || moved.or(widened).is_none();
    clue.z = [moved, widened, piled]
        .into_iter()
        .flatten()
        .reduce(f64::max)?;
    Some(Change {
        clue,
        moved: moved.is_some(),
        widened: widened.is_some(),
        frequent: piled.filter(|_| notable).map(|_| (row, shares)),
    })
}

/// What follows the column's name, and whether that is a broken column.
fn describe(change: &Change, values: &[f64], reference: usize) -> (String, bool) {
    let [old, new] = Values::sides(values, reference);
    // Bins can make one value of many, so it must be frequent as it is.
    if let Some((row, shares)) = change.frequent
        && new.share(values[row]).value() >= 0.9 * shares[1]
    {
        let (value, [before, after]) = (values[row] as f32, percents(shares));
        let stuck = shares[1] >= STUCK && shares[0] < 0.5;
        let verb = if stuck { "is stuck at" } else { "is" };
        let rows = if values.iter().any(|value| value.is_nan()) {
            "rows that have a number"
        } else {
            "rows"
        };
        let how =
            format!("{verb} {value} in {after} of the {rows}, against {before} in the reference");
        return (how, stuck && old.counted().len() > 2);
    }
    let (medians, widths) = (
        [&old, &new].map(|side| side.quantile(0.5)),
        [old.width(), new.width()],
    );
    let factor = widths[1] / widths[0];
    let beyond = |limit: f64| factor.is_normal() && factor.ln().abs() >= limit.ln();
    let times = |factor: f64| match factor >= 1.0 {
        true => format!("{factor:.0$} times as", usize::from(factor < 10.0)),
        false if factor > 0.1 => format!("{factor:.2} times as"),
        false => format!("1/{:.0} as", 1.0 / factor),
    };
    // In another unit, the middle and the spread change by one factor.
    let scaled = medians[1] / medians[0];
    let away = medians[0].abs() > widths[0];
    if beyond(WIDER) && away && scaled > 0.0 && (scaled / factor).ln().abs() < WIDER.ln() {
        let [before, after] = figures(medians);
        let how = format!(
            "is about {} large, as after a change of unit: typically {after} against {before}",
            times(scaled)
        );
        return (how, true);
    }
    let [low, high] =
        [0.05, 0.95].map(|share| [&old, &new].map(|side| figure(side.quantile(share))));
    let spread_words = match beyond(1.05) {
        true => format!(
            "varies about {} much: mostly from {} to {}, against {} to {}",
            times(factor),
            low[1],
            high[1],
            low[0],
            high[0]
        ),
        false => "has changed the shape of its distribution".into(),
    };
    let means = [&old, &new].map(|side| spread(&side.0).0);
    let (by_mean, by_median) = (means[1] - means[0], medians[1] - medians[0]);
    // A wild cell moves the mean alone, and a column of few values may keep its median.
    let (pair, manner) = match by_median == 0.0 || (0.33..3.0).contains(&(by_mean / by_median)) {
        true => (means, "on average"),
        false => (medians, "at the median"),
    };
    let [before, after] = figures(pair);
    let word = if pair[1] < pair[0] { "lower" } else { "higher" };
    let move_words = format!("is {word}: {after} {manner} against {before}");
    let moved = change.moved && pair[0] != pair[1];
    let how = match (moved, beyond(WIDER) && change.widened || beyond(BROKEN)) {
        (true, true) => format!("{move_words}. It also {spread_words}"),
        (true, false) => move_words,
        (false, _) => spread_words,
    };
    (how, beyond(BROKEN))
}
