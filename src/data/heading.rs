//! A table's columns: what its first rows show of each, and which play what part.

use std::collections::BTreeSet;

use super::cells::{flag, missing, numeric, vector};
use super::container::Reading;
use super::records::Record;
use super::time::When;
use crate::files::{File, key};
use crate::words::listed;
use crate::{Error, Result};

/// How many records show what a column holds.
pub(super) const PREVIEW_RECORDS: usize = 200;
/// With fewer, values may all differ, or rise, by chance.
const ENOUGH_RECORDS: usize = 20;
/// Beside so many columns of features, a text is only a remark.
const MANY_FEATURES: usize = 3;

/// Each list is in the order of preference.
pub(super) const TEXT_NAMES: [&str; 14] = [
    "text", "texts", "sentence", "review", "content", "body", "comment", "message", "tweet",
    "document", "prompt", "question", "query", "input",
];
/// The first is Hugging Face's name.
pub(super) const PATH_NAMES: [&str; 6] = [
    "file_name",
    "filename",
    "file name",
    "file",
    "path",
    "image",
];
const LABEL_NAMES: [&str; 7] = [
    "label",
    "labels",
    "class",
    "target",
    "y",
    "sentiment",
    "category",
];
const TIME_NAMES: [&str; 10] = [
    "timestamp",
    "datetime",
    "date",
    "time",
    "ts",
    "created_at",
    "captured_at",
    "event_time",
    "created",
    "day",
];
const INDEX_NAMES: [&str; 6] = ["", "id", "idx", "index", "unnamed: 0", "__index_level_0__"];

/// What is read from each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Images,
    Texts,
    /// So many, where a model says.
    Numbers(Option<usize>),
    /// Numbers, categories and gaps, which no model reads.
    Cells,
    /// The file that the row describes.
    Paths,
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Number,
    /// Whole numbers that only ever rise.
    Counter,
    Flag,
    Category,
    Prose,
    /// Names, addresses and the like, which differ in nearly every row.
    Code,
    Time,
    Vector(usize),
    Image,
}

impl Sort {
    pub fn of<'a>(name: &str, cells: impl Iterator<Item = &'a str>) -> Self {
        let cells: Vec<&str> = cells.filter(|cell| !missing(cell)).collect();
        let count = |is: &dyn Fn(&str) -> bool| cells.iter().filter(|cell| is(cell)).count();
        let Some(first) = cells.first() else {
            return Self::Category;
        };
        let timed = TIME_NAMES.contains(&name)
            || ["_at", "_time", "_date"]
                .iter()
                .any(|end| name.ends_with(end));
        let time = if timed { When::read } else { When::spelt };
        let whole: Option<Vec<i64>> = cells.iter().map(|cell| cell.parse().ok()).collect();
        let (all, distinct) = (cells.len(), BTreeSet::from_iter(&cells).len());
        let words: usize = cells
            .iter()
            .map(|cell| cell.split_whitespace().count())
            .sum();
        let unique = all >= ENOUGH_RECORDS && 10 * distinct > 9 * all;
        if 2 * count(&|cell| time(cell).is_some()) > all {
            Self::Time
        } else if count(&|cell| flag(cell).is_some()) == all {
            Self::Flag
        } else if unique
            && whole.is_some_and(|whole| name.ends_with("_id") || whole.is_sorted_by(|a, b| a < b))
        {
            Self::Counter
        } else if 2 * count(&numeric) >= all {
            Self::Number
        } else if let Some(values) = vector(first) {
            let even = count(&|cell| vector(cell).is_some_and(|other| other.len() == values.len()));
            if values.len() > 1 && 10 * even > 9 * all {
                Self::Vector(values.len())
            } else {
                Self::Code
            }
        } else if words >= 4 * all && 4 * distinct > all {
            Self::Prose
        } else if unique {
            Self::Code
        } else {
            Self::Category
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Counter | Self::Flag)
    }
}

pub(super) struct Heading {
    /// As keys. Empty where there is no header.
    pub names: Vec<String>,
    pub sorts: Vec<Sort>,
    /// How many letters each column has, and whether any of its cells is more than a short word.
    letters: Vec<(usize, bool)>,
    /// What a column and a record are called.
    pub nouns: [&'static str; 2],
}

/// The places of columns.
#[derive(Default)]
pub(super) struct Roles {
    pub values: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
}

pub(super) fn letters(cell: &str) -> usize {
    cell.chars().filter(|sign| sign.is_alphabetic()).count()
}

impl Heading {
    pub fn new(
        names: Vec<String>,
        width: usize,
        records: &[Record],
        nouns: [&'static str; 2],
    ) -> Self {
        let names: Vec<String> = names.iter().map(|name| key(name)).collect();
        let cells = |column: usize| records.iter().map(move |record| record.cell(column));
        let sort =
            |column: usize| Sort::of(names.get(column).map_or("", String::as_str), cells(column));
        let wordy = |cell: &str| cell.contains(' ') || cell.len() > 20;
        Self {
            sorts: (0..width).map(sort).collect(),
            letters: (0..width)
                .map(|column| (cells(column).map(letters).sum(), cells(column).any(wordy)))
                .collect(),
            names,
            nouns,
        }
    }

    pub fn width(&self) -> usize {
        self.sorts.len()
    }

    fn those(&self, is: impl Fn(Sort) -> bool) -> Vec<usize> {
        (0..self.width())
            .filter(|&column| is(self.sorts[column]))
            .collect()
    }

    pub fn is_index(&self, column: usize) -> bool {
        let name = self.names.get(column);
        name.is_some_and(|name| {
            INDEX_NAMES.contains(&name.as_str()) && (column == 0 || !name.is_empty())
        })
    }

    /// What the rows are, where no model says.
    pub fn holds(&self, reading: &Reading) -> Wanted {
        let columns = reading.columns;
        let feature = |sort| matches!(sort, Sort::Number | Sort::Flag | Sort::Category);
        let mut features = self.those(feature);
        features
            .retain(|&column| !self.is_index(column) && Some(column) != self.find(&LABEL_NAMES));
        let named = self
            .find(&TEXT_NAMES[..3])
            .is_some_and(|column| !self.sorts[column].is_numeric());
        let worded = named || self.sorts.contains(&Sort::Prose) || self.sorts == [Sort::Code];
        match () {
            _ if columns.text_column.is_some() => Wanted::Texts,
            _ if columns.feature_columns.is_some() => Wanted::Cells,
            _ if self.sorts.contains(&Sort::Image) => Wanted::Images,
            _ if self.vector(Wanted::Cells).is_some() => Wanted::Cells,
            _ if named || worded && features.len() < MANY_FEATURES => Wanted::Texts,
            _ => Wanted::Cells,
        }
    }

    /// The column whose lists are the samples, as embeddings are.
    fn vector(&self, wanted: Wanted) -> Option<usize> {
        let fits = |length| match wanted {
            Wanted::Numbers(features) => features.is_none_or(|features| features == length),
            // A short list is a box or a place.
            _ => length >= 8,
        };
        self.sorts
            .iter()
            .position(|sort| matches!(*sort, Sort::Vector(length) if fits(length)))
    }

    pub fn roles(&self, file: &File, wanted: Wanted, reading: &Reading) -> Result<Roles> {
        let columns = reading.columns;
        let given = |name: &Option<String>, option| {
            name.as_ref()
                .map(|name| self.column(file, name, option))
                .transpose()
        };
        let usual_group = (wanted == Wanted::Paths).then_some("group");
        let times = self.those(|sort| sort == Sort::Time);
        let mut roles = Roles {
            values: Vec::new(),
            // Without a model, the classes are a column like any other.
            label: given(&columns.label_column, "--label-column")?
                .or(self.find(&LABEL_NAMES).filter(|_| wanted != Wanted::Cells)),
            group: self.find(reading.group.or(usual_group).as_slice()),
            time: given(&columns.time_column, "--time-column")?
                .or(self.named_time())
                .or(times.first().copied().filter(|_| times.len() == 1)),
        };
        let lacks = |what: &str, remedy: &str| {
            let cause = format!(
                "has no {} that plainly holds {what}{}",
                self.nouns[0],
                self.among()
            );
            Error::new(file.name(), cause, remedy)
        };
        roles.values = match wanted {
            Wanted::Images => {
                let image = self.sorts.iter().position(|&sort| sort == Sort::Image);
                vec![
                    image
                        .ok_or_else(|| lacks("images", "Store each image's bytes in the table"))?,
                ]
            }
            Wanted::Paths => vec![
                self.find(&PATH_NAMES)
                    .ok_or_else(|| lacks("the files' paths", "Name it file_name"))?,
            ],
            Wanted::Texts => {
                let mut pairs = columns.usual_pairs().iter();
                let pair = pairs.find_map(|[first, second]| {
                    Some(vec![self.find(&[first])?, self.find(&[second])?])
                });
                let first = given(&columns.text_column, "--text-column")?
                    .or(self.find(&TEXT_NAMES))
                    .or(self.wordiest(roles.label));
                let second = given(&columns.given_pair().cloned(), "--pair-column")?;
                let texts = pair.or(first.map(|first| [first].into_iter().chain(second).collect()));
                texts.ok_or_else(|| lacks("the texts", "Name it with --text-column"))?
            }
            Wanted::Numbers(_) | Wanted::Cells => self.features(file, wanted, reading, &roles)?,
        };
        // A column named y may be a coordinate.
        if matches!(wanted, Wanted::Numbers(_)) {
            roles.label.take_if(|label| roles.values.contains(label));
        }
        Ok(roles)
    }

    pub fn named_time(&self) -> Option<usize> {
        let mut named = TIME_NAMES.iter().filter_map(|name| self.find(&[name]));
        named.find(|&column| self.sorts[column] == Sort::Time)
    }

    /// The column with by far the most letters. Classes and codes are single short words.
    pub fn wordiest(&self, label: Option<usize>) -> Option<usize> {
        let mut columns = self.those(|sort| {
            matches!(sort, Sort::Prose | Sort::Code | Sort::Category) || self.width() == 1
        });
        columns.sort_by_key(|&column| std::cmp::Reverse(self.letters[column].0));
        let (size, wordy) = self.letters[*columns.first()?];
        let leads = columns
            .get(1)
            .is_none_or(|&next| size > 2 * self.letters[next].0);
        Some(columns[0])
            .filter(|&text| (wordy || self.width() == 1) && leads && Some(text) != label)
    }

    fn features(
        &self,
        file: &File,
        wanted: Wanted,
        reading: &Reading,
        roles: &Roles,
    ) -> Result<Vec<usize>> {
        let columns = reading.columns;
        if let Some(names) = &columns.feature_columns {
            return names
                .iter()
                .map(|name| self.column(file, name, "--feature-columns"))
                .collect();
        }
        if let Some(vector) = self.vector(wanted) {
            return Ok(vec![vector]);
        }
        let mut values = self.those(|sort| match wanted {
            Wanted::Cells => matches!(sort, Sort::Number | Sort::Flag | Sort::Category),
            _ => sort.is_numeric(),
        });
        values.retain(|&column| !self.is_index(column));
        let fit = |values: &[usize]| wanted == Wanted::Numbers(Some(values.len()));
        let coordinate = columns.label_column.is_none()
            && roles.label.is_some_and(|label| self.names[label] == "y");
        if !(coordinate && fit(&values)) {
            values.retain(|&column| Some(column) != roles.label);
        }
        // These are features only if the model would lack one without them.
        if !fit(&values) {
            values.retain(|&column| Some(column) != roles.group && Some(column) != roles.time);
        }
        let plain: Vec<usize> = values
            .iter()
            .copied()
            .filter(|&column| self.sorts[column] != Sort::Flag)
            .collect();
        let mut timed = [values.clone(), self.those(|sort| sort == Sort::Time)].concat();
        timed.sort_unstable();
        let values = [values, plain, timed]
            .into_iter()
            .enumerate()
            .rev()
            .find(|(choice, values)| *choice == 0 || fit(values));
        values
            .map(|(_, values)| values)
            .filter(|values| !values.is_empty())
            .ok_or_else(|| {
                let what = if wanted == Wanted::Cells {
                    "numbers or categories"
                } else {
                    "numbers"
                };
                Error::new(
                    file.name(),
                    format!("holds no rows of {what}"),
                    "Give a table with a row for each sample",
                )
            })
    }

    pub fn find(&self, names: &[&str]) -> Option<usize> {
        (names.iter()).find_map(|name| self.names.iter().position(|known| known == name))
    }

    fn column(&self, file: &File, name: &str, option: &str) -> Result<usize> {
        let number = name.trim().parse::<usize>().ok();
        let by_number = number
            .filter(|n| (1..=self.width()).contains(n))
            .map(|n| n - 1);
        self.find(&[&key(name)]).or(by_number).ok_or_else(|| {
            let cause = format!("has no {} \"{name}\"{}", self.nouns[0], self.among());
            Error::new(
                file.name(),
                cause,
                format!("Give {option} a name or a number from 1"),
            )
        })
    }

    /// The refusal of a cell that should be a number.
    pub fn no_number(&self, file: &File, record: &Record, column: usize) -> Error {
        let [noun, line] = self.nouns;
        let place = format!("at {line} {} in {noun} {}", record.line, self.name(column));
        let cell: String = record.cell(column).chars().take(40).collect();
        let cause = match missing(&cell) {
            true => format!("has no value {place}"),
            false => format!("has \"{cell}\" {place}, which is not a plain number"),
        };
        Error::new(
            file.name(),
            cause,
            "Write numbers as -1234.5, with no thousands separator",
        )
    }

    fn among(&self) -> String {
        match self.names.is_empty() {
            true => format!(" among its {} without names", self.width()),
            false => format!(" among {}", listed(&self.names)),
        }
    }

    /// Its name, or else its number from 1.
    pub fn key(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| (column + 1).to_string())
    }

    /// The same for a sentence.
    pub fn name(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("\"{name}\""),
            None => self.key(column),
        }
    }
}
