//! Categories and gaps that became more or less frequent.

use std::collections::BTreeMap;

use ndarray::ArrayView1;

use super::cells::is_gap;
use crate::evidence::{Cause, Evidence, Found, Histograms};
use crate::stats::shares::Share;
use crate::words::{percent, percents};

/// The rate at which an unchanged column may be named, over all columns.
const ALPHA: f64 = 0.01;
/// A change must also stand out among the units by this many standard errors.
const SURE: f64 = 2.5;
/// How many categories a sentence names, and how many a chart draws.
const NAMED: usize = 3;
const DRAWN: usize = 12;

/// One column of both sides.
pub(super) struct Column<'a> {
    pub evidence: &'a Evidence<'a>,
    pub place: usize,
    /// As a sentence begins with it.
    pub name: String,
    pub values: ArrayView1<'a, f32>,
    /// How many columns are looked at.
    pub among: usize,
}

/// A sure change in the share of some rows.
struct Change {
    shares: [Share; 2],
    p_value: f64,
    z: f64,
}

impl Column<'_> {
    fn shares(&self, has: &impl Fn(f32) -> bool) -> [Share; 2] {
        let (old, new) = self
            .values
            .split_at(ndarray::Axis(0), self.evidence.reference);
        [old, new].map(|side| Share {
            count: side.iter().filter(|&&value| has(value)).count(),
            of: side.len(),
        })
    }

    fn change(
        &self,
        shares: [Share; 2],
        has: &impl Fn(f32) -> bool,
        looked_at: usize,
    ) -> Option<Change> {
        let [old, new] = shares;
        let p_value =
            new.rise_from(old).min(old.rise_from(new)) * (2 * looked_at * self.among) as f64;
        let z = || {
            self.evidence
                .rise(&Vec::from_iter(
                    self.values.iter().map(|&value| f64::from(has(value))),
                ))
                .abs()
        };
        (p_value <= ALPHA)
            .then(z)
            .filter(|&z| z >= SURE)
            .map(|z| Change { shares, p_value, z })
    }

    fn found(
        &self,
        property: &str,
        how: String,
        change: &Change,
        histograms: Option<Histograms>,
    ) -> Found {
        let cause = Cause {
            p_value: Some(change.p_value),
            histograms,
            ..Cause::plain(property, format!("{} {how}.", self.name))
        };
        Found {
            cause,
            z: change.z,
            separation: (change.shares[1].value() - change.shares[0].value()).abs(),
        }
    }

    /// `what` is what a gap lacks.
    pub fn gaps(&self, what: &str) -> Option<Found> {
        let change = self.change(self.shares(&is_gap), &is_gap, 1)?;
        let shares = change.shares.map(Share::value);
        let [before, after] = percents(shares);
        let how =
            format!("has no {what} in {after} of the rows, against {before} in the reference");
        Some(self.found("missing values", how, &change, None))
    }

    /// A saved profile holds no names, so a category that only it has goes without one.
    fn category(&self, code: f32) -> Option<&str> {
        let rows = (0..self.values.len()).filter(|&row| self.values[row] == code);
        let mut names = rows
            .filter_map(|row| self.evidence.words[row].get(self.place))
            .filter(|name| !name.is_empty());
        let first = names.next()?;
        // A histogram's bin may hold several.
        names.all(|name| name == first).then_some(first)
    }

    pub fn categories(&self) -> Option<Found> {
        let mut counts = BTreeMap::<u32, [usize; 2]>::new();
        for (row, &value) in self
            .values
            .indexed_iter()
            .filter(|(_, value)| !is_gap(**value))
        {
            counts.entry(value.to_bits()).or_default()
                [usize::from(row >= self.evidence.reference)] += 1;
        }
        // Among the rows that have a category, so that more gaps are not fewer of each.
        let of = [0, 1].map(|side| counts.values().map(|counts| counts[side]).sum::<usize>());
        let shares = |counts: [usize; 2]| {
            [0, 1].map(|side| Share {
                count: counts[side],
                of: of[side],
            })
        };
        let rise = |counts: [usize; 2]| shares(counts)[1].value() - shares(counts)[0].value();
        let mut all: Vec<(f32, [usize; 2])> = counts
            .iter()
            .map(|(&code, &counts)| (f32::from_bits(code), counts))
            .collect();
        all.sort_by(|a, b| {
            rise(b.1)
                .abs()
                .total_cmp(&rise(a.1).abs())
                .then(rise(b.1).total_cmp(&rise(a.1)))
        });
        let named = |code: f32| self.category(code).map(|name| format!("“{name}”"));
        let drawn = || {
            all.iter()
                .filter_map(|(code, counts)| Some((self.category(*code)?, shares(*counts))))
                .take(DRAWN)
        };
        let histograms = drawn().next().map(|_| Histograms {
            axis: format!("{}: share of the rows", self.name),
            edges: Vec::new(),
            categories: drawn().map(|(name, _)| name.into()).collect(),
            reference: drawn().map(|(_, shares)| shares[0].value()).collect(),
            target: drawn().map(|(_, shares)| shares[1].value()).collect(),
        });
        let rows = if of[0] + of[1] == self.values.len() {
            "rows"
        } else {
            "rows that have one"
        };

        // The reference's categories that occur once show how often chance brings an unseen one.
        let new = Vec::from_iter(all.iter().filter(|(_, counts)| counts[0] == 0));
        let unseen = shares([
            all.iter().filter(|(_, counts)| counts[0] == 1).count(),
            new.iter().map(|(_, counts)| counts[1]).sum(),
        ]);
        let is_new = |value: f32| {
            counts
                .get(&value.to_bits())
                .is_some_and(|counts| counts[0] == 0)
        };
        if let Some(change) = self
            .change(unseen, &is_new, 1)
            .filter(|_| unseen[1].value() > unseen[0].value())
        {
            let names = Vec::from_iter(new.iter().filter_map(|(code, _)| named(*code)).take(NAMED));
            let which = match (names.len(), new.len()) {
                (0, _) => "new categories".into(),
                (1, 1) => format!("a new category, {},", names[0]),
                (_, count) => format!(
                    "new categories, {}{},",
                    if count > names.len() { "such as " } else { "" },
                    names.join(", ")
                ),
            };
            let how = format!(
                "has {which} in {} of the {rows}, against none of {} in the reference",
                percent(unseen[1].value()),
                of[0]
            );
            return Some(self.found("new category", how, &change, histograms));
        }
        let changes = all.iter().filter_map(|&(code, counts)| {
            Some((
                code,
                self.change(shares(counts), &|value| value == code, all.len())?,
            ))
        });
        // Of two categories, the second only mirrors the first.
        let changes: Vec<(f32, Change)> = changes
            .take(if all.len() == 2 { 1 } else { NAMED })
            .collect();
        let clauses = changes.iter().map(|(code, change)| {
            let [before, after] = percents(change.shares.map(Share::value));
            let name =
                named(*code).unwrap_or_else(|| "a value that the profile does not name".into());
            format!("{name} in {after} of the {rows}, against {before}")
        });
        let how = format!("is {}", Vec::from_iter(clauses).join("; "));
        Some(self.found("input", how, &changes.first()?.1, histograms))
    }
}
