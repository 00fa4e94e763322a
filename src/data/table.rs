//! Samples in CSV and TSV files: a text, or a row of numbers, in each record.

use std::sync::Arc;

use super::columns::Columns;
use super::container::{Container, Row, Rows};
use super::layout::{Layout, empty, missing, numeric};
use super::raw::Body;
use super::records::{Record, RecordRows, Records};
use crate::error::Loss;
use crate::files::File;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Table {
    file: File,
    layout: Arc<Layout>,
    count: usize,
    cells: Cells,
}

#[derive(Clone)]
enum Cells {
    Text,
    Numbers {
        names: Arc<[String]>,
        decimal_comma: bool,
        /// The last record sums up the others, and is no sample.
        totalled: bool,
    },
}

fn body(file: &File, layout: &Layout) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
    Ok(Records::open(file, layout.dialect)?.skip(layout.skip))
}

/// Calls `visit` on every record below the header, and counts them.
fn scan(file: &File, layout: &Layout, mut visit: impl FnMut(&Record)) -> Result<usize> {
    let mut count = 0;
    for record in body(file, layout)? {
        visit(&record?);
        count += 1;
    }
    if count == 0 {
        Err(empty(file))
    } else {
        Ok(count)
    }
}

impl Table {
    pub fn of_texts(file: File, columns: &Columns, group: Option<&str>) -> Result<Self> {
        let mut layout = Layout::of_texts(&file, columns, group)?;
        let mut swallowed = false;
        let mut count = scan(&file, &layout, |record| {
            swallowed |= (record.cells.iter()).any(|c| c.contains('\n') && c.contains('\t'));
        });
        // Spreadsheets quote the cells of a TSV. In most data sets a quote is only a quote.
        if layout.dialect.separator == b'\t' && (swallowed || count.is_err()) {
            layout.dialect.quotes = false;
            count = scan(&file, &layout, |_| ());
        }
        Ok(Self {
            file,
            layout: Arc::new(layout),
            count: count?,
            cells: Cells::Text,
        })
    }

    pub fn of_numbers(
        file: File,
        columns: &Columns,
        group: Option<&str>,
        features: Option<usize>,
    ) -> Result<Self> {
        let layout = Layout::of_numbers(&file, columns, group, features)?;
        // The first cell that cannot be read with a decimal point, and with a decimal comma.
        let mut unread: [Option<Error>; 2] = [None, None];
        let (mut surely_comma, mut totalled, mut earlier) = (false, false, false);
        let count = scan(&file, &layout, |record| {
            // Where the word stands in an earlier row too, it is a category.
            earlier |= std::mem::replace(&mut totalled, is_total(record.cell(0)));
            for &column in &layout.values {
                let cell = record.cell(column);
                // 1,234 could also be a thousand and more.
                surely_comma |= !cell.contains('.')
                    && cell.split_once(',').is_some_and(|(whole, part)| {
                        part.len() != 3 || whole.trim_start_matches('-') == "0"
                    });
                for (first, comma) in unread.iter_mut().zip([false, true]) {
                    if first.is_none() && number(cell, comma).is_none() && numeric(cell) {
                        *first = Some(no_number(&file, &layout, record, column));
                    }
                }
            }
        })?;
        // Skipping such rows would leave out just the large or the negative values.
        let decimal_comma = match unread {
            [None, _] => false,
            [_, None] if surely_comma => true,
            [_, Some(error)] if surely_comma => return Err(error),
            [Some(error), _] => return Err(error),
        };
        totalled &= count > 1 && !earlier && layout.label != Some(0);
        let names = layout
            .values
            .iter()
            .filter_map(|&c| layout.header.get(c).cloned());
        let cells = Cells::Numbers {
            names: names.collect(),
            decimal_comma,
            totalled,
        };
        Ok(Self {
            file,
            layout: Arc::new(layout),
            count: count - usize::from(totalled),
            cells,
        })
    }

    fn parse(&self, record: &Record) -> Result<Row> {
        let layout = &self.layout;
        if record.width() > layout.width {
            let (line, has, wanted) = (record.line, record.width(), layout.width);
            let cause = format!("has {has} cells at line {line}, where the table has {wanted}");
            let remedy = "Put cells that contain the separator in quotes";
            return Err(Error::new(self.file.name(), cause, remedy));
        }
        let body = match &self.cells {
            Cells::Text => match layout.values[..] {
                [first, second] => {
                    Body::Pair([first, second].map(|column| record.cell(column).into()))
                }
                _ => Body::Text(record.cell(layout.values[0]).into()),
            },
            Cells::Numbers {
                names,
                decimal_comma,
                ..
            } => {
                let read = |column: usize| number(record.cell(column), *decimal_comma);
                let gaps = || {
                    let columns = layout.values.iter().zip(1usize..);
                    let gaps = columns.filter(|(column, _)| read(**column).is_none());
                    let names = gaps.map(|(&column, number)| {
                        (layout.header.get(column).cloned()).unwrap_or_else(|| number.to_string())
                    });
                    Loss::Cells(names.collect())
                };
                let values = layout.values.iter().map(|&column| {
                    read(column)
                        .ok_or_else(|| no_number(&self.file, layout, record, column).losing(gaps()))
                });
                Body::Row(Arc::clone(names), values.collect::<Result<_>>()?)
            }
        };
        Ok(Row {
            body,
            label: layout.label.map(|column| record.cell(column).into()),
            group: layout.group.map(|column| record.cell(column).into()),
        })
    }
}

fn is_total(cell: &str) -> bool {
    let words = ["total", "totals", "grand total", "sum", "mean", "average"];
    let cell = cell.trim_end_matches(':');
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

fn number(cell: &str, decimal_comma: bool) -> Option<f32> {
    if let Some(size) = cell
        .strip_prefix('−')
        .filter(|rest| rest.starts_with(char::is_numeric))
    {
        return number(size, decimal_comma).map(|value| -value);
    }
    let value = match decimal_comma {
        true if cell.contains('.') => return None,
        true => cell.replace(',', ".").parse(),
        false => cell.parse(),
    };
    value.ok().filter(|value: &f32| value.is_finite())
}

fn no_number(file: &File, layout: &Layout, record: &Record, column: usize) -> Error {
    let place = format!("at line {} in column {}", record.line, layout.name(column));
    let cell: String = record.cell(column).chars().take(40).collect();
    let cause = match missing(&cell) {
        true => format!("has no value {place}"),
        false => format!("has \"{cell}\" {place}, which is not a plain number"),
    };
    let remedy = "Write numbers as -1234.5, with no thousands separator";
    Error::new(file.name(), cause, remedy)
}

impl Container for Table {
    fn count(&self) -> usize {
        self.count
    }

    fn rows(&self) -> Box<dyn Rows> {
        let (table, layout) = (self.clone(), &self.layout);
        RecordRows::boxed(&self.file, layout.dialect, layout.skip, move |r| {
            table.parse(r)
        })
    }

    fn note(&self) -> Option<String> {
        let layout = &self.layout;
        match self.cells {
            Cells::Text if layout.width > 1 => {
                let columns: Vec<String> =
                    layout.values.iter().map(|&it| layout.name(it)).collect();
                Some(format!(
                    "Texts were read from column {}.",
                    columns.join(", each paired with ")
                ))
            }
            Cells::Numbers { totalled: true, .. } => {
                Some("A table's last row holds totals, and was left out.".into())
            }
            _ => None,
        }
    }
}
