//! What a tally knows of how its cells go together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::observation::{Identity, Observation, Place};
use crate::stats::links::{Link, links, pairs};
use crate::stats::ranks::quantile;

/// The correlations are those of so many rows, and of a table's first so many columns.
pub const LINKED_ROWS: usize = 1_000;
const LINKED_COLUMNS: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Links {
    /// Until the profile is saved: the rows with the lowest keys.
    Rows(BTreeMap<u128, Row>),
    Correlations(Vec<Option<Link>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    place: Place,
    cells: Vec<Option<f32>>,
}

impl Default for Links {
    fn default() -> Self {
        Self::Rows(BTreeMap::new())
    }
}

impl Links {
    pub fn add(&mut self, identity: &Identity, row: &Observation) {
        let (Self::Rows(rows), key) = (self, row.turn(0)) else {
            return;
        };
        if rows.len() < LINKED_ROWS || rows.keys().next_back().is_some_and(|&last| key < last) {
            let mut cells = identity.recipe.steps.quantities(&row.pixels);
            cells.truncate(LINKED_COLUMNS);
            let place = row.place.clone();
            rows.insert(key, Row { place, cells });
            trim(rows);
        }
    }

    pub fn correlations(&self) -> Vec<Option<Link>> {
        match self {
            Self::Rows(rows) => links(&Vec::from_iter(rows.values().map(|it| &it.cells[..]))),
            Self::Correlations(known) => known.clone(),
        }
    }

    /// The rows with their places, and with their cells as properties. A gap has its column's median.
    pub fn rows(&self) -> Vec<Observation> {
        let Self::Rows(rows) = self else {
            return Vec::new();
        };
        let width = rows.values().next().map_or(0, |row| row.cells.len());
        let column = |at: usize| {
            rows.values()
                .filter_map(move |row| row.cells[at].map(f64::from))
        };
        let medians = Vec::from_iter((0..width).map(|at| quantile(column(at), 0.5) as f32));
        let observation = |Row { place, cells }: &Row| Observation {
            place: place.clone(),
            properties: Vec::from_iter(
                cells.iter().zip(&medians).map(|(it, &or)| it.unwrap_or(or)),
            ),
            ..Observation::default()
        };
        rows.values().map(observation).collect()
    }

    /// Without their rows, two sets tell the correlations of their union only for columns that are
    /// distributed `alike` in both. Those of a sorted table's shards, say, are far weaker than the whole's.
    pub fn merge(&mut self, other: Self, alike: impl Fn(usize) -> bool) {
        match (&mut *self, other) {
            (Self::Rows(ours), Self::Rows(theirs)) => {
                ours.extend(theirs);
                trim(ours);
            }
            (ours, theirs) => {
                let both = ours.correlations().into_iter().zip(theirs.correlations());
                let alike = Vec::from_iter((0..LINKED_COLUMNS).map(alike));
                let merged = both.zip(pairs()).map(|((ours, theirs), pair)| {
                    pair.iter()
                        .all(|&at| alike[at])
                        .then_some(ours?.with(theirs?))
                });
                *ours = Self::Correlations(merged.collect());
            }
        }
    }

    /// As they may be saved.
    pub fn concealed(&self) -> Self {
        let known = self.correlations().into_iter();
        Self::Correlations(known.map(|it| it.map(Link::rounded)).collect())
    }

    /// Whether a file's could be those of rows of this many features.
    pub fn is_valid(&self, features: usize) -> bool {
        let width = features.min(LINKED_COLUMNS);
        match self {
            Self::Rows(rows) => {
                rows.len() <= LINKED_ROWS && rows.values().all(|row| row.cells.len() == width)
            }
            Self::Correlations(known) => {
                let sound = |it: &Link| it.value.abs() < 1.01 && (0.0..1e15).contains(&it.weight);
                2 * known.len() <= width * width.saturating_sub(1)
                    && known.iter().flatten().all(sound)
            }
        }
    }
}

fn trim(rows: &mut BTreeMap<u128, Row>) {
    while rows.len() > LINKED_ROWS {
        rows.pop_last();
    }
}
