//! Finds the table in a CSV or TSV file: its separator, its header and the columns that matter.

use super::columns::Columns;
use super::records::{Dialect, NO_SEPARATOR, Record, Records};
use crate::files::{File, key};
use crate::words::listed;
use crate::{Error, Result};

/// In the order of preference.
pub(super) const TEXT_NAMES: [&str; 14] = [
    "text", "texts", "sentence", "review", "content", "body", "comment", "message", "tweet",
    "document", "prompt", "question", "query", "input",
];
pub(super) const LABEL_NAMES: [&str; 7] = [
    "label",
    "labels",
    "class",
    "target",
    "y",
    "sentiment",
    "category",
];
const INDEX_NAMES: [&str; 5] = ["", "id", "idx", "index", "unnamed: 0"];

/// A comma comes last, since the cells of other tables are full of commas.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const PREVIEW_RECORDS: usize = 200;
/// How far down a header may stand.
const TITLE_RECORDS: usize = 20;

/// Written like a number in any locale, as `1.5`, `1 200,50` and `(3)` are.
pub(super) fn numeric(cell: &str) -> bool {
    let sign = |c: char| c.is_whitespace() || "+-−.,'()%eE".contains(c);
    let date = cell.matches('-').count() > 1 && !cell.contains(['e', 'E']);
    !cell.starts_with(['e', 'E'])
        && !date
        && cell.chars().any(char::is_numeric)
        && cell.chars().all(|c| c.is_numeric() || sign(c))
}

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The records before the first sample.
    pub skip: usize,
    /// As keys. Empty where there is no header.
    pub header: Vec<String>,
    pub width: usize,
    /// The columns of the text or the pair, or of the features.
    pub values: Vec<usize>,
    pub label: Option<usize>,
    pub group: Option<usize>,
}

/// The first records of a file, as one separator splits them.
struct Preview {
    dialect: Dialect,
    records: Vec<Record>,
}

impl Preview {
    /// Every reading of the file that works, the one without a separator last.
    fn all(file: &File) -> Result<Vec<Self>> {
        let read = |separator: u8, quotes: bool| {
            let dialect = Dialect { separator, quotes };
            let records = Records::open(file, dialect)?.take(PREVIEW_RECORDS);
            let records = records.collect::<Result<_>>()?;
            Ok(Self { dialect, records })
        };
        let separators = SEPARATORS.into_iter().chain([NO_SEPARATOR]);
        let previews: Vec<Result<Self>> = separators
            .map(|separator| read(separator, true).or_else(|_| read(separator, false)))
            .collect();
        match previews.last() {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(preview)) if preview.records.is_empty() => Err(empty(file)),
            _ => Ok(previews.into_iter().flatten().collect()),
        }
    }

    /// The most usual number of cells, and the share of the records that have it.
    fn width(&self) -> (usize, f64) {
        // The later half, which no title reaches.
        let body = &self.records[self.records.len() / 2..];
        let count = |width: usize| body.iter().filter(|r| r.cells.len() == width).count();
        let widths = body.iter().map(|record| record.cells.len());
        let width = widths
            .max_by_key(|&width| (count(width), width))
            .unwrap_or(0);
        (width, count(width) as f64 / body.len().max(1) as f64)
    }

    /// The first reading that splits nearly every record alike, else the one that splits none.
    fn most_even(mut previews: Vec<Self>) -> Option<Self> {
        let even = |preview: &Self| matches!(preview.width(), (2.., 0.9..));
        match previews.iter().position(even) {
            Some(at) => Some(previews.swap_remove(at)),
            None => previews.pop(),
        }
    }

    fn layout(&self, header: Option<usize>, skip: usize) -> Layout {
        let names = header.map(|at| &self.records[at].cells);
        let header: Vec<String> = names.into_iter().flatten().map(|name| key(name)).collect();
        Layout {
            dialect: self.dialect,
            skip,
            width: if header.is_empty() {
                self.width().0
            } else {
                header.len()
            },
            header,
            values: Vec::new(),
            label: None,
            group: None,
        }
    }

    fn is_numeric(&self, skip: usize, column: usize) -> bool {
        let cells = self.records.iter().skip(skip).map(|r| r.cell(column));
        let (numbers, others): (Vec<&str>, Vec<&str>) = cells
            .filter(|cell| !missing(cell))
            .partition(|cell| numeric(cell));
        !numbers.is_empty() && numbers.len() >= others.len()
    }
}

/// The ways in which spreadsheets and libraries write "no value".
pub(super) fn missing(cell: &str) -> bool {
    let words = ["", "-", "?", "na", "n/a", "nan", "null", "none"];
    cell.starts_with('#') || words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

impl Layout {
    pub fn of_texts(file: &File, columns: &Columns, group: Option<&str>) -> Result<Self> {
        let previews = Preview::all(file)?;
        let paired = columns.usual_pairs().iter().find_map(|[first, second]| {
            let mut layout = Self::named(&previews, &[first])?;
            layout.values.push(layout.find(&[second])?);
            Some(layout)
        });
        if let Some(layout) = paired {
            return layout.with_label(file, columns, group);
        }
        let given = columns.text_column.as_deref().map(key);
        let names = match &given {
            Some(name) if name.parse::<usize>().is_err() => vec![name.as_str()],
            _ => TEXT_NAMES.to_vec(),
        };
        let mut layout = match Self::named(&previews, &names) {
            Some(layout) => layout,
            None => {
                Self::of_unnamed_texts(Preview::most_even(previews).ok_or_else(|| empty(file))?)
            }
        };
        if let Some(name) = &given {
            layout.values = vec![layout.column(file, name, "--text-column")?];
        }
        if layout.values.is_empty() {
            let cause = format!(
                "has no column that plainly holds the texts{}",
                layout.among()
            );
            return Err(Error::new(file.name(), cause, "Name it with --text-column"));
        }
        if let Some(name) = columns.given_pair() {
            layout
                .values
                .push(layout.column(file, name, "--pair-column")?);
        }
        layout.with_label(file, columns, group)
    }

    /// The layout of a table that has a column with one of these names, which is its value.
    pub fn headed_by(file: &File, names: &[&str]) -> Result<Option<Self>> {
        Ok(Self::named(&Preview::all(file)?, names))
    }

    /// A known name marks the header wherever it stands.
    fn named(previews: &[Preview], names: &[&str]) -> Option<Self> {
        let layouts = previews.iter().filter_map(|preview| {
            let mut top = preview.records.iter().take(TITLE_RECORDS);
            let at = top.position(|r| r.cells.iter().any(|c| names.contains(&key(c).as_str())))?;
            Some(preview.layout(Some(at), at + 1))
        });
        let mut layout = layouts.min_by_key(|layout| (layout.skip, usize::MAX - layout.width))?;
        layout.values.extend(layout.find(names));
        Some(layout)
    }

    /// The texts are in the column with by far the most letters.
    fn of_unnamed_texts(preview: Preview) -> Self {
        let (width, _) = preview.width();
        let full = |record: &Record| record.cells.len() == width && record.width() >= width.min(2);
        let first = preview.records.iter().position(full).unwrap_or(0);
        let letters = |cell: &str| cell.chars().filter(|c| c.is_alphabetic()).count();
        let mut sizes: Vec<(usize, usize)> = (0..width)
            .map(|c| {
                (
                    preview
                        .records
                        .iter()
                        .skip(first + 1)
                        .map(|r| letters(r.cell(c)))
                        .sum(),
                    c,
                )
            })
            .collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let (size, text) = sizes.first().copied().unwrap_or_default();
        let rows = preview.records.len().saturating_sub(first + 1).max(1);
        let is_header = preview.records.get(first).is_some_and(|top| {
            let named = |c: usize| preview.is_numeric(first + 1, c) && !numeric(top.cell(c));
            let title = top.cell(text);
            (0..width).any(named) || (!title.contains(' ') && 2 * letters(title) < size / rows)
        });
        let mut layout = preview.layout(is_header.then_some(first), first + usize::from(is_header));
        // Classes and codes are single short words.
        let wordy = |r: &Record| r.cell(text).contains(' ') || r.cell(text).len() > 20;
        let prose = width == 1 || preview.records.iter().skip(layout.skip).any(wordy);
        let classes = layout.find(&LABEL_NAMES) == Some(text);
        if prose && !classes && sizes.get(1).is_none_or(|&(next, _)| size > 2 * next) {
            layout.values.push(text);
        }
        layout
    }

    /// `features` is how many numbers the model takes, where it says.
    pub fn of_numbers(
        file: &File,
        columns: &Columns,
        group: Option<&str>,
        features: Option<usize>,
    ) -> Result<Self> {
        let preview = Preview::most_even(Preview::all(file)?).ok_or_else(|| empty(file))?;
        let numbers = |record: &Record| record.cells.iter().filter(|c| numeric(c)).count();
        let words = |r: &Record| {
            r.cells
                .iter()
                .filter(|c| !missing(c) && !numeric(c))
                .count()
        };
        let last = preview.records.last().ok_or_else(|| empty(file))?;
        let most = preview.records.iter().map(numbers).max().unwrap_or(0);
        let is_data = |record: &Record| most > 0 && numbers(record) == most;
        let Some(mut first) = preview.records.iter().position(is_data) else {
            let cause = "holds no rows of numbers";
            return Err(Error::new(
                file.name(),
                cause,
                "Give a table with a row for each sample",
            ));
        };
        // Rows with gaps above it are samples too, and are skipped by name.
        let gappy = |r: &&Record| {
            numbers(r) > 0 && r.cells.len() == last.cells.len() && words(r) <= words(last) + 1
        };
        first -= preview.records[..first]
            .iter()
            .rev()
            .take_while(gappy)
            .count();
        // pandas names unnamed columns 0, 1, 2 and so on.
        let counted = preview.records[first]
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
            let names = preview.records[at]
                .cells
                .iter()
                .filter(|name| !name.is_empty());
            names.collect::<std::collections::BTreeSet<_>>().len()
        };
        let header = (first.saturating_sub(3)..first).rev().max_by_key(variety);
        let header = header.filter(|at| 2 * variety(at) > most);
        let mut layout = preview.layout(header, first);
        let all: Vec<usize> = (0..layout.width)
            .filter(|&c| preview.is_numeric(first, c))
            .collect();
        layout = layout.with_label(file, columns, group)?;
        let unnamed_index = |c: usize| c > 0 && layout.header[c].is_empty();
        let is_index = |c: usize| {
            (layout.header.get(c))
                .is_some_and(|name| INDEX_NAMES.contains(&name.as_str()) && !unnamed_index(c))
        };
        let mut values: Vec<usize> = all.into_iter().filter(|&c| !is_index(c)).collect();
        if let Some(names) = &columns.feature_columns {
            let found = names
                .iter()
                .map(|name| layout.column(file, name, "--feature-columns"));
            values = found.collect::<Result<_>>()?;
        } else if !(columns.label_column.is_none()
            && features == Some(values.len())
            && layout
                .label
                .is_some_and(|label| layout.header[label] == "y"))
        {
            values.retain(|&c| Some(c) != layout.label);
        }
        // The column of groups is a feature only if the model would lack one without it.
        if columns.feature_columns.is_none() && features != Some(values.len()) {
            values.retain(|&c| Some(c) != layout.group);
        }
        // A column named y may be a coordinate.
        layout.label = layout.label.filter(|label| !values.contains(label));
        layout.values = values;
        Ok(layout)
    }

    fn with_label(mut self, file: &File, columns: &Columns, group: Option<&str>) -> Result<Self> {
        self.group = self.find(group.as_slice());
        self.label = match &columns.label_column {
            Some(name) => Some(self.column(file, name, "--label-column")?),
            None => self.find(&LABEL_NAMES),
        };
        Ok(self)
    }

    pub fn find(&self, names: &[&str]) -> Option<usize> {
        (names.iter()).find_map(|name| self.header.iter().position(|known| known == name))
    }

    fn column(&self, file: &File, name: &str, option: &str) -> Result<usize> {
        let number = name.trim().parse::<usize>().ok();
        let by_number = number
            .filter(|n| (1..=self.width).contains(n))
            .map(|n| n - 1);
        self.find(&[&key(name)]).or(by_number).ok_or_else(|| {
            let cause = format!("has no column \"{name}\"{}", self.among());
            Error::new(
                file.name(),
                cause,
                format!("Give {option} a name or a number from 1"),
            )
        })
    }

    fn among(&self) -> String {
        match self.header.is_empty() {
            true => format!(" among its {} without names", self.width),
            false => format!(" among {}", listed(&self.header)),
        }
    }

    pub fn name(&self, column: usize) -> String {
        match self.header.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("\"{name}\""),
            None => (column + 1).to_string(),
        }
    }
}

pub(super) fn empty(file: &File) -> Error {
    Error::new(
        file.name(),
        "is empty: it holds no samples",
        "Export it again",
    )
}
