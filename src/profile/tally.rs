//! Rows of features as a histogram of each column, from which no row can be rebuilt.
//!
//! Only coarse correlations link the columns, and nothing links a row to its answer.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::histogram::{Counts, Histogram, MOST_BINS};
use super::links::Links;
use crate::observation::{Identity, Observation, Place};
use crate::stats::bins::{binned, middle, ordinal};
use crate::task::{self, Answer, Task};

/// With fewer rows, even the histograms and the pooled moments say too much of each.
pub(super) const FEWEST_ROWS: usize = 20;
/// A saved histogram has a bin for every so many rows, and at least so many.
const ROWS_IN_A_BIN: usize = 4;
const FEWEST_BINS: usize = 16;
/// With more groups than this, they are only counted…
const MOST_GROUPS: usize = 256;
/// …and no further than the largest subset.
const COUNTED_GROUPS: usize = 5_000;
/// Outputs that are no one answer get a histogram each, unless they are more than this.
const MOST_OUTPUTS: usize = 63;
/// Confidence is kept in steps of this many log odds, up to this many steps.
const CONFIDENCE_STEP: f32 = 0.25;
const CONFIDENCE_STEPS: f32 = 48.0;
/// More labels than any model has classes are no classes.
pub(super) const MOST_LABELS: usize = 25_000;
/// Labels that outnumber the classes by more than this are no classes.
const SPARE_LABELS: usize = 16;

/// A column is distributed alike in two tallies whose shares below any value differ by less than this.
const ALIKE: f64 = 0.2;

/// What is kept of the model's output for a row.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Reply {
    label: Option<String>,
    #[serde(rename = "class")]
    choice: usize,
    /// In steps.
    confidence: i8,
}

impl Reply {
    fn of(task: &dyn Task, row: &Observation) -> Self {
        let Answer { choice, confidence } = task.answer(&row.summary);
        let odds = confidence.map_or(1.0, |sure| sure / (1.0 - sure).max(0.0));
        let steps = (odds.ln() / CONFIDENCE_STEP).ceil();
        Self {
            label: row.label.clone(),
            choice: if is_answered(task) { choice } else { 0 },
            confidence: steps.clamp(-CONFIDENCE_STEPS, CONFIDENCE_STEPS) as i8,
        }
    }

    fn summary(&self, task: &dyn Task, width: usize) -> Option<Vec<f32>> {
        let odds = ((f32::from(self.confidence) - 0.5) * CONFIDENCE_STEP).exp();
        let (choice, confidence) = (self.choice, Some(odds / (1.0 + odds)));
        task.summary(Answer { choice, confidence }, width)
    }
}

/// Whether an answer stands for a task's whole output.
fn is_answered(task: &dyn Task) -> bool {
    let answer = Answer {
        choice: 0,
        confidence: Some(1.0),
    };
    task.summary(answer, 2).is_some()
}

/// The outputs of a row that get a histogram each.
fn outputs(task: &dyn Task, row: &Observation) -> Vec<f32> {
    match is_answered(task) || row.summary.len() > MOST_OUTPUTS {
        true => Vec::new(),
        false => row
            .summary
            .iter()
            .map(|&value| task.coarse(value))
            .collect(),
    }
}

/// A row with no more of the model's output than a tally keeps, so that the two can be compared.
/// `widths` are those of the features' bins and then of the outputs'.
pub fn as_tallied(task: &dyn Task, row: &Observation, widths: &[u32]) -> Observation {
    let outputs = outputs(task, row)
        .into_iter()
        .zip(widths.iter().skip(row.pixels.len()));
    let outputs = || {
        outputs
            .map(|(value, &width)| binned(value, width))
            .collect()
    };
    Observation {
        hash: row.hash,
        copies: row.copies,
        id: row.id.clone(),
        label: row.label.clone(),
        place: row.place.clone(),
        pixels: row.pixels.clone(),
        words: row.words.clone(),
        summary: Reply::of(task, row)
            .summary(task, row.summary.len())
            .unwrap_or_else(outputs),
        ..Observation::default()
    }
}

/// The rows of one group.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Part {
    place: Place,
    /// Of the features, and then of the model's outputs where an answer does not stand for those.
    columns: Vec<Histogram>,
    answers: Counts<Reply>,
}

impl Part {
    fn merge(&mut self, other: Self) {
        self.columns.resize(
            other.columns.len().max(self.columns.len()),
            Histogram::default(),
        );
        for (ours, theirs) in self.columns.iter_mut().zip(other.columns) {
            ours.merge(theirs);
        }
        for (answer, count) in other.answers.0 {
            self.answers.add(answer, count);
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The length of a summary.
    #[serde(rename = "classes")]
    choices: usize,
    /// In the order of their places.
    parts: Vec<Part>,
    /// The groups were too many or too small to keep apart, so all rows are in one part.
    folded: bool,
    /// The keys of the groups. A saved profile keeps only their number, as `counted`.
    keys: BTreeSet<u64>,
    counted: usize,
    /// The labels were too many to be classes.
    unlabelled: bool,
    /// Where similar rows come in runs, how many independent ones they are worth.
    #[serde(default)]
    pub(super) runs: Option<usize>,
    #[serde(default)]
    pub(super) links: Links,
}

impl Tally {
    pub(super) fn add(&mut self, identity: &Identity, row: &Observation) {
        let task = task::of(identity);
        self.links.add(identity, row);
        self.choices = row.summary.len();
        self.keys
            .extend(row.place.groups.last().map(|group| group.key));
        let mut answer = Reply::of(task, row);
        answer.label.take_if(|_| self.unlabelled);
        let part = self.part(&row.place);
        let cells = [row.pixels.clone(), outputs(task, row)].concat();
        part.columns.resize(cells.len(), Histogram::default());
        for (column, value) in part.columns.iter_mut().zip(cells) {
            column.bins.add(ordinal(value) >> column.width, 1);
            column.limit(MOST_BINS);
        }
        part.answers.add(answer, 1);
    }

    pub(super) fn merge(&mut self, mut other: Self) {
        let [mut ours, theirs] = [&mut *self, &mut other].map(|it| std::mem::take(&mut it.links));
        match (self.rows(), other.rows()) {
            (_, 0) => {}
            (0, _) => ours = theirs,
            _ => ours.merge(theirs, |at| {
                self.column(at).distance(other.column(at)) < ALIKE
            }),
        }
        self.links = ours;
        let worth = |it: &Self| it.runs.unwrap_or(it.rows());
        self.runs = (self.runs.or(other.runs)).map(|_| worth(self).saturating_add(worth(&other)));
        self.choices = self.choices.max(other.choices);
        self.keys.extend(other.keys);
        self.counted = self.counted.saturating_add(other.counted);
        self.unlabelled |= other.unlabelled;
        if other.folded {
            self.fold();
        }
        for part in other.parts {
            self.part(&part.place).merge(part);
        }
    }

    /// Keeps the size bounded. `labels` is how many different ones the rows have.
    pub(super) fn trim(&mut self, labels: usize) {
        if self.unlabelled || labels > self.choices + SPARE_LABELS {
            self.forget_labels();
        }
        if self.parts.len() > MOST_GROUPS {
            self.fold();
        }
        while self.keys.len() > COUNTED_GROUPS {
            self.keys.pop_last();
        }
    }

    pub(super) fn forget_labels(&mut self) {
        self.unlabelled = true;
        for part in &mut self.parts {
            if part.answers.0.keys().any(|answer| answer.label.is_some()) {
                part.answers.map(|answer| Reply {
                    label: None,
                    ..answer
                });
            }
        }
    }

    fn part(&mut self, place: &Place) -> &mut Part {
        let place = match self.folded {
            true => Place::default(),
            false => Place {
                position: None,
                series: 0,
                ..place.clone()
            },
        };
        let found = self.parts.binary_search_by(|part| part.place.cmp(&place));
        let at = found.unwrap_or_else(|at| {
            self.parts.insert(
                at,
                Part {
                    place,
                    ..Part::default()
                },
            );
            at
        });
        &mut self.parts[at]
    }

    fn fold(&mut self) {
        self.folded = true;
        for part in std::mem::take(&mut self.parts) {
            self.part(&part.place).merge(part);
        }
    }

    /// Of all groups together.
    fn column(&self, at: usize) -> Histogram {
        let mut whole = Histogram::default();
        let parts = self.parts.iter().filter_map(|part| part.columns.get(at));
        parts.for_each(|part| whole.merge(part.clone()));
        whole
    }

    fn rows(&self) -> usize {
        (self.parts.iter()).fold(0, |sum, part| sum.saturating_add(part.answers.total()))
    }

    /// As it may be saved: with no group of few rows, and no bin for each row.
    pub(super) fn concealed(&self, names: bool) -> Self {
        let mut tally = self.clone();
        tally.links = self.links.concealed();
        tally
            .parts
            .retain(|part| part.answers.total() >= FEWEST_ROWS);
        if tally.rows() < self.rows() - self.rows() / 10 {
            tally.parts.clone_from(&self.parts);
            tally.fold();
        }
        let keys = std::mem::take(&mut tally.keys);
        tally.counted = if tally.folded {
            tally.counted.saturating_add(keys.len())
        } else {
            0
        };
        for part in &mut tally.parts {
            let bins = (part.answers.total() / ROWS_IN_A_BIN).clamp(FEWEST_BINS, MOST_BINS);
            part.columns
                .iter_mut()
                .for_each(|column| column.limit(bins));
            if !names {
                part.place = part.place.clone().without_names();
            }
        }
        tally
    }

    /// Whether a file's tally agrees with itself and with rows of this many features.
    pub(super) fn is_valid(&self, features: usize) -> bool {
        let fits = |part: &Part| {
            let whole = |column: &Histogram| {
                let inside = |bin: &u32| bin.leading_zeros() >= column.width;
                column.width < 31
                    && column.bins.0.keys().all(inside)
                    && column.bins.total() == part.answers.total()
            };
            part.answers.total() > 0
                && part.columns.len() == self.parts[0].columns.len()
                && [features, features + self.choices].contains(&part.columns.len())
                && part.columns.iter().all(whole)
                && part
                    .answers
                    .0
                    .keys()
                    .all(|answer| answer.choice < self.choices.max(1))
        };
        self.choices <= MOST_LABELS && self.links.is_valid(features) && self.parts.iter().all(fits)
    }

    /// The width of each column's bins.
    pub fn widths(&self) -> Vec<u32> {
        let columns = self.parts.first().map_or(0, |part| part.columns.len());
        let widest = |column: usize| {
            self.parts
                .iter()
                .map(|part| part.columns[column].width)
                .max()
        };
        (0..columns).filter_map(widest).collect()
    }

    /// About `most` made-up rows with the real ones' histograms. Their columns are independent. Where
    /// groups were folded, there is no more than one row for each, since a group's rows are alike.
    /// The same holds for runs.
    pub(super) fn stand_ins(
        &self,
        task: &dyn Task,
        features: usize,
        most: usize,
        seed: u32,
    ) -> Vec<Observation> {
        let groups = Some(self.counted.saturating_add(self.keys.len()));
        let most = groups
            .filter(|&groups| self.folded && groups > 0)
            .map_or(most, |groups| groups.min(most));
        let most = self.runs.map_or(most, |runs| runs.clamp(1, most.max(1)));
        let share = (most as f64 / self.rows() as f64).min(1.0);
        let (mut random, mut rows) = (ChaCha8Rng::seed_from_u64(seed.into()), Vec::new());
        for part in &self.parts {
            let count = (share * part.answers.total() as f64).round() as usize;
            let columns = part
                .columns
                .iter()
                .map(|column| column.bins.spaced(count, &mut random));
            let columns: Vec<Vec<&u32>> = columns.collect();
            for (row, answer) in part
                .answers
                .spaced(count, &mut random)
                .into_iter()
                .enumerate()
            {
                let cells = columns.iter().zip(&part.columns);
                let mut pixels: Vec<f32> = cells
                    .map(|(bins, column)| middle(*bins[row], column.width))
                    .collect();
                let outputs = pixels.split_off(features);
                rows.push(Observation {
                    hash: rows.len() as u128,
                    copies: 1,
                    label: answer.label.clone(),
                    place: part.place.clone(),
                    pixels,
                    summary: answer.summary(task, self.choices).unwrap_or(outputs),
                    ..Observation::default()
                });
            }
        }
        rows.shuffle(&mut random);
        rows
    }
}
