//! CSV and its kin as a sheet. The whole file is read once, to count it and to learn how it writes numbers.

use super::cells::{number, numeric};
use super::container::Reading;
use super::heading::{Roles, Sort, Wanted};
use super::layout::Layout;
use super::records::{Record, Records, empty, fetch};
use super::sheet::Sheet;
use crate::files::File;
use crate::{Error, Result};

pub(super) fn open(file: File, wanted: Wanted, reading: &Reading) -> Result<Sheet> {
    let mut layout = Layout::find(&file, wanted, reading)?;
    let roles = layout.heading.roles(&file, wanted, reading)?;
    let (count, decimal_comma, totalled) = match wanted {
        Wanted::Numbers(_) | Wanted::Cells => scan_numbers(&file, &layout, &roles, wanted)?,
        _ => (scan_texts(&file, &mut layout)?, false, false),
    };
    let Layout {
        dialect,
        skip,
        heading,
    } = layout;
    let sheet = Sheet::new(heading, count, move |_| fetch(file.clone(), dialect, skip));
    Ok(Sheet {
        decimal_comma,
        totalled,
        ..sheet
    })
}

/// Calls `visit` on every record below the header, and counts them.
fn scan(file: &File, layout: &Layout, mut visit: impl FnMut(&Record)) -> Result<usize> {
    let (mut records, mut record) = (Records::open(file, layout.dialect)?, Record::default());
    records.by_ref().take(layout.skip).for_each(drop);
    let mut count = 0;
    while records.fill(&mut record)? {
        visit(&record);
        count += 1;
    }
    if count == 0 {
        Err(empty(file))
    } else {
        Ok(count)
    }
}

fn scan_texts(file: &File, layout: &mut Layout) -> Result<usize> {
    let mut swallowed = false;
    let count = scan(file, layout, |record| {
        swallowed |= (record.cells.iter()).any(|c| c.contains('\n') && c.contains('\t'));
    });
    // Spreadsheets quote the cells of a TSV. In most data sets a quote is only a quote.
    if layout.dialect.separator == b'\t' && (swallowed || count.is_err()) {
        layout.dialect.quotes = false;
        return scan(file, layout, |_| ());
    }
    count
}

/// The number of samples, whether they have decimal commas, and whether a row of totals follows them.
fn scan_numbers(
    file: &File,
    layout: &Layout,
    roles: &Roles,
    wanted: Wanted,
) -> Result<(usize, bool, bool)> {
    let mut columns = roles.values.clone();
    columns
        .retain(|&column| wanted != Wanted::Cells || layout.heading.sorts[column] == Sort::Number);
    // The first cell that cannot be read with a decimal point, and with a decimal comma.
    let mut unread: [Option<Error>; 2] = [None, None];
    let (mut surely_comma, mut totalled, mut earlier) = (false, false, false);
    let count = scan(file, layout, |record| {
        // Where the word stands in an earlier row too, it is a category.
        earlier |= std::mem::replace(&mut totalled, is_total(record.cell(0)));
        for &column in &columns {
            let cell = record.cell(column);
            // 1,234 could also be a thousand and more.
            surely_comma |= !cell.contains('.')
                && cell.split_once(',').is_some_and(|(whole, part)| {
                    part.len() != 3 || whole.trim_start_matches('-') == "0"
                });
            for (first, comma) in unread.iter_mut().zip([false, true]) {
                if first.is_none() && number(cell, comma).is_none() && numeric(cell) {
                    *first = Some(layout.heading.no_number(file, record, column));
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
    totalled &= count > 1 && !earlier && roles.label != Some(0);
    Ok((count - usize::from(totalled), decimal_comma, totalled))
}

fn is_total(cell: &str) -> bool {
    let words = ["total", "totals", "grand total", "sum", "mean", "average"];
    let cell = cell.trim_end_matches(':');
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}
