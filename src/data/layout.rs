//! Finds the table in a text file: its separator and its header.

use std::collections::BTreeSet;

use super::cells::{missing, numeric};
use super::container::Reading;
use super::heading::{Heading, PATH_NAMES, PREVIEW_RECORDS, TEXT_NAMES, Wanted, letters};
use super::records::{Dialect, NO_SEPARATOR, Record, Records, empty};
use crate::Result;
use crate::files::{File, key};

/// A comma comes last, since the cells of other tables are full of commas.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How far down a header may stand, and how many of the lines above it may be as wide as the table.
const TITLE_RECORDS: usize = 20;
const WIDE_TITLES: usize = 3;

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The records before the first sample.
    pub skip: usize,
    pub heading: Heading,
}

/// The first records of a file, as one separator splits them.
struct Preview {
    dialect: Dialect,
    records: Vec<Record>,
}

impl Layout {
    pub fn find(file: &File, wanted: Wanted, reading: &Reading) -> Result<Self> {
        let previews = Preview::all(file)?;
        let given = reading.columns.text_column.as_deref().map(key);
        let pairs = reading.columns.usual_pairs();
        let names = match (wanted, &given) {
            (Wanted::Numbers(_) | Wanted::Cells, _) => {
                let preview = Preview::spaced(file).or_else(|| Preview::most_even(previews));
                return Ok(preview
                    .ok_or_else(|| empty(file))?
                    .above_numbers(wanted == Wanted::Cells));
            }
            (Wanted::Texts, Some(name)) if name.parse::<usize>().is_err() => vec![name.as_str()],
            (Wanted::Texts, _) => pairs
                .iter()
                .map(|[first, _]| *first)
                .chain(TEXT_NAMES)
                .collect(),
            _ => PATH_NAMES.into(),
        };
        let named = previews
            .iter()
            .filter_map(|preview| Some((preview.naming(&names)?, preview)));
        match named.min_by_key(|&(at, preview)| (at, usize::MAX - preview.records[at].cells.len()))
        {
            Some((at, preview)) => Ok(preview.layout(Some(at), at + 1)),
            None => Ok(Preview::most_even(previews)
                .ok_or_else(|| empty(file))?
                .above_texts()),
        }
    }
}

impl Preview {
    fn read(file: &File, separator: u8, quotes: bool) -> Result<Self> {
        let dialect = Dialect { separator, quotes };
        let records = Records::open(file, dialect)?.take(PREVIEW_RECORDS);
        let records = records.collect::<Result<_>>()?;
        Ok(Self { dialect, records })
    }

    /// Every reading of the file that works, the one without a separator last.
    fn all(file: &File) -> Result<Vec<Self>> {
        let separators = SEPARATORS.into_iter().chain([NO_SEPARATOR]);
        let previews: Vec<Result<Self>> = separators
            .map(|separator| {
                Self::read(file, separator, true).or_else(|_| Self::read(file, separator, false))
            })
            .collect();
        match previews.last() {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(preview)) if preview.records.is_empty() => Err(empty(file)),
            _ => Ok(previews.into_iter().flatten().collect()),
        }
    }

    /// Numbers with spaces between them, as `numpy.savetxt` writes. `1 200` may be one number.
    fn spaced(file: &File) -> Option<Self> {
        let preview = Self::read(file, b' ', false).ok()?;
        let cells = || {
            preview
                .body()
                .iter()
                .map(|record| &record.cells[..record.width()])
        };
        let plain = cells().flatten().all(|cell| cell.parse::<f64>().is_ok());
        let thousands = cells().all(|cells| {
            cells
                .iter()
                .skip(1)
                .all(|cell| cell.len() == 3 && cell.parse::<u16>().is_ok())
        });
        (plain && !thousands && preview.is_even()).then_some(preview)
    }

    /// The later half, which no title reaches.
    fn body(&self) -> &[Record] {
        &self.records[self.records.len() / 2..]
    }

    /// The most usual number of cells, and the share of the records that have it.
    fn width(&self) -> (usize, f64) {
        let body = self.body();
        let count = |width: usize| body.iter().filter(|r| r.cells.len() == width).count();
        let widths = body.iter().map(|record| record.cells.len());
        let width = widths
            .max_by_key(|&width| (count(width), width))
            .unwrap_or(0);
        (width, count(width) as f64 / body.len().max(1) as f64)
    }

    fn is_even(&self) -> bool {
        matches!(self.width(), (2.., 0.9..))
    }

    /// The first reading that splits nearly every record alike, else the one that splits none.
    fn most_even(mut previews: Vec<Self>) -> Option<Self> {
        match previews.iter().position(Self::is_even) {
            Some(at) => Some(previews.swap_remove(at)),
            None => previews.pop(),
        }
    }

    fn layout(&self, header: Option<usize>, skip: usize) -> Layout {
        let mut names = header
            .map(|at| self.records[at].cells.clone())
            .unwrap_or_default();
        // NumPy writes its header as a comment.
        if let Some(first) = names.first_mut() {
            *first = first.trim_start_matches("# ").into();
        }
        let width = if names.is_empty() {
            self.width().0
        } else {
            names.len()
        };
        let body = self.records.get(skip..).unwrap_or_default();
        Layout {
            dialect: self.dialect,
            skip,
            heading: Heading::new(names, width, body, ["column", "line"]),
        }
    }

    /// The first record that is as wide as the table.
    fn first_full(&self) -> usize {
        let (width, _) = self.width();
        let full = |record: &Record| record.cells.len() == width && record.width() >= width.min(2);
        self.records.iter().position(full).unwrap_or(0)
    }

    /// The header that has one of these names. A class or a topic may be called so as well.
    fn naming(&self, names: &[&str]) -> Option<usize> {
        let first = self.first_full();
        let is_header = |at: &usize| {
            let (record, below) = (&self.records[*at], &self.records[at + 1..]);
            let mut cells = record.cells.iter();
            let Some(column) = cells.position(|cell| names.contains(&key(cell).as_str())) else {
                return false;
            };
            let recurs = below
                .iter()
                .filter(|row| row.cell(column) == record.cell(column) && row.cells != record.cells);
            let like_data = recurs.count() > 0
                || record
                    .cells
                    .iter()
                    .any(|cell| numeric(cell) || cell.split(' ').count() > 3);
            match at.saturating_sub(first) {
                // A header's name may be among the data, but then the cells beside it are names too.
                0 => !like_data || column_is_wordiest(below, column),
                1..=WIDE_TITLES => !like_data && column_is_wordiest(below, column),
                _ => false,
            }
        };
        (0..self.records.len().min(TITLE_RECORDS)).find(is_header)
    }

    /// Names stand above numbers, and are shorter than texts.
    fn above_texts(&self) -> Layout {
        let first = self.first_full();
        let headed = self.layout(Some(first), first + 1);
        let (top, below) = (&self.records[first], &self.records[first + 1..]);
        let mut sorts = headed.heading.sorts.iter().enumerate();
        let named = sorts.any(|(column, sort)| match sort {
            sort if sort.is_numeric() => !numeric(top.cell(column)),
            _ => {
                let usual = below
                    .iter()
                    .map(|row| letters(row.cell(column)))
                    .sum::<usize>()
                    / below.len().max(1);
                let title = top.cell(column);
                column_is_wordiest(below, column)
                    && !title.contains(' ')
                    && 2 * letters(title) < usual
            }
        });
        if named {
            headed
        } else {
            self.layout(None, first)
        }
    }

    /// With `sparse`, a row may have no number at all.
    fn above_numbers(&self, sparse: bool) -> Layout {
        let numbers = |record: &Record| record.cells.iter().filter(|c| numeric(c)).count();
        let words = |r: &Record| {
            r.cells
                .iter()
                .filter(|c| !missing(c) && !numeric(c))
                .count()
        };
        let most = self.records.iter().map(numbers).max().unwrap_or(0);
        let data = self
            .records
            .iter()
            .position(|record| numbers(record) == most);
        let headed = self.layout(Some(self.first_full()), self.first_full() + 1);
        let numberless = !headed.heading.sorts.iter().any(|sort| sort.is_numeric());
        let (Some(mut first), Some(last), false) =
            (data, self.records.last(), most == 0 || sparse && numberless)
        else {
            return headed;
        };
        // Rows with gaps above it are samples too.
        let full = &self.records[first];
        let blank = |r: &Record| {
            sparse
                && full
                    .cells
                    .iter()
                    .zip(&r.cells)
                    .all(|(full, cell)| !numeric(full) || missing(cell))
        };
        let gappy = |r: &&Record| {
            (numbers(r) > 0 || blank(r))
                && r.cells.len() == last.cells.len()
                && (sparse || words(r) <= words(last) + 1)
        };
        first -= self.records[..first].iter().rev().take_while(gappy).count();
        // pandas names unnamed columns 0, 1, 2 and so on.
        let counted = self.records[first]
            .cells
            .iter()
            .skip_while(|cell| cell.is_empty());
        let counted = counted
            .enumerate()
            .take_while(|(n, cell)| **cell == n.to_string());
        if counted.count() >= most.saturating_sub(2).max(3) {
            first += 1;
        }
        // Of a header in several rows (groups, names, units), the names are the most varied.
        let variety = |&at: &usize| {
            BTreeSet::from_iter(
                self.records[at]
                    .cells
                    .iter()
                    .filter(|name| !name.is_empty()),
            )
            .len()
        };
        let header = (first.saturating_sub(3)..first).rev().max_by_key(variety);
        self.layout(header.filter(|at| 2 * variety(at) > most), first)
    }
}

fn column_is_wordiest(records: &[Record], column: usize) -> bool {
    let size = |column: usize| {
        records
            .iter()
            .map(|record| letters(record.cell(column)))
            .sum::<usize>()
    };
    let width = records
        .iter()
        .map(|record| record.cells.len())
        .max()
        .unwrap_or(0);
    let own = size(column);
    (0..width).all(|other| size(other) <= own)
}
