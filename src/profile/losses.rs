//! How much of a set could not be used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::Loss;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Losses {
    pub samples: usize,
    /// How many of those a profile of format 1 counted, without saying why.
    pub unexplained: usize,
    /// The rows without a number in each column.
    pub cells: BTreeMap<String, usize>,
    /// The images that were used although some of their pixels hold no number.
    pub holed: usize,
    /// Tables, arrays and archives.
    pub files: usize,
    /// The first of them by name. A saved profile keeps none.
    pub first_file: Option<String>,
}

impl Losses {
    pub fn add(&mut self, error: &Error) {
        let mut loss = Self::default();
        match &error.loss {
            Loss::Nothing => {}
            Loss::Sample => loss.samples = 1,
            Loss::Cells(columns) => {
                loss.samples = 1;
                loss.cells = columns.iter().map(|name| (name.clone(), 1)).collect();
            }
            Loss::File => (loss.files, loss.first_file) = (1, Some(error.subject.clone())),
        }
        self.merge(loss);
    }

    /// Whether most samples were lost beside those that were `used`, or a whole file of them.
    pub fn are_grave(&self, used: usize) -> bool {
        self.files > 0 || self.samples.saturating_sub(self.unexplained) > used
    }

    pub fn merge(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.unexplained = self.unexplained.saturating_add(other.unexplained);
        self.holed = self.holed.saturating_add(other.holed);
        self.files = self.files.saturating_add(other.files);
        for (column, count) in other.cells {
            let sum = self.cells.entry(column).or_default();
            *sum = sum.saturating_add(count);
        }
        self.first_file = self
            .first_file
            .take()
            .into_iter()
            .chain(other.first_file)
            .min();
    }
}
