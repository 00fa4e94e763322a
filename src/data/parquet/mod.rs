//! Parquet as a sheet, read a part of a row group at a time.

mod columns;
mod pages;

use std::ops::Range;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use serde_json::Value;

use super::heading::{Heading, PREVIEW_RECORDS, Sort};
use super::records::{Record, empty};
use super::sheet::Sheet;
use super::time::since_1970;
use crate::error::guard;
use crate::files::{File, is_image_head, limits};
use crate::words::joined;
use crate::{Error, Result};
use columns::{Column, Kind, Values, meaning};

/// About how much of a row group one reader holds.
const PART_BYTES: u64 = 64 * limits::MB;
/// A column whose rows are larger holds recordings or the like.
const CELL_BYTES: u64 = limits::MB;

struct Parquet {
    file: File,
    metadata: ParquetMetaData,
    fields: Vec<Field>,
    /// The number of each group's first row, and then that of all rows.
    starts: Vec<usize>,
}

/// A column, or one leaf of a nested one.
struct Field {
    name: String,
    kind: Kind,
    list: bool,
    /// The names that its numbers stand for.
    classes: Vec<String>,
}

/// The library may panic on a damaged file.
fn attempt<T>(
    file: &File,
    work: impl FnOnce() -> std::result::Result<T, ParquetError>,
) -> Result<T> {
    guard(file.name(), || {
        work().map_err(|error| {
            Error::new(
                file.name(),
                format!("cannot be read ({error})"),
                "Copy it again, or save it with snappy or zstd",
            )
        })
    })
}

/// Some rows of the columns in use, or why they cannot be read.
struct Part {
    rows: Range<usize>,
    columns: Result<Vec<Column>>,
}

/// With `named`, the classes of a Hugging Face data set are given by name, and not by number.
pub(super) fn open(file: File, named: bool) -> Result<Sheet> {
    let metadata = attempt(&file, || {
        ParquetMetaDataReader::new().parse_and_finish(&file)
    })?;
    let (mut starts, mut count) = (vec![0], 0usize);
    for group in metadata.row_groups() {
        count = count.saturating_add(group.num_rows().try_into().unwrap_or(usize::MAX));
        starts.push(count);
    }
    if count == 0 {
        return Err(empty(&file));
    }
    let mut remarks = metadata
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten();
    let info = remarks
        .find(|remark| remark.key == "huggingface")
        .and_then(|remark| remark.value.as_deref());
    let info: Value = info
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let schema = metadata.file_metadata().schema_descr();
    let fields = schema.columns().iter().enumerate().map(|(place, column)| {
        let (root, (kind, _), list) = (
            schema.get_column_root(place).name(),
            meaning(column),
            column.max_rep_level() > 0,
        );
        // The leaves of a list and the bytes of a file go by their column's name.
        let name = if list || kind == Kind::Bytes {
            root.into()
        } else {
            column.path().string()
        };
        let classes = serde_json::from_value(info["info"]["features"][&name]["names"].clone());
        Field {
            name,
            kind,
            list,
            classes: classes.ok().filter(|_| named).unwrap_or_default(),
        }
    });
    let table = Arc::new(Parquet {
        fields: fields.collect(),
        file,
        metadata,
        starts,
    });
    Ok(Sheet::new(table.heading(count)?, count, move |fields| {
        let (table, mut part) = (Arc::clone(&table), None::<Part>);
        Box::new(move |row| {
            part.take_if(|part| !part.rows.contains(&row));
            let part = part.get_or_insert_with(|| table.part(&fields, row, usize::MAX));
            table.record(&fields, part, row)
        })
    }))
}

impl Parquet {
    fn group(&self, row: usize) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }

    /// The rows of a group, and about how many bytes these fields of it take once they are read.
    fn extent(&self, group: usize, fields: &[usize]) -> (usize, u64) {
        let chunks = fields
            .iter()
            .filter_map(|&field| self.metadata.row_group(group).columns().get(field));
        let sizes = chunks.map(|chunk| {
            (chunk.num_values() as u64)
                .saturating_mul(16)
                .saturating_add(chunk.uncompressed_size() as u64)
        });
        (
            self.starts[group + 1] - self.starts[group],
            sizes.fold(1, u64::saturating_add),
        )
    }

    fn heading(&self, count: usize) -> Result<Heading> {
        let fields = &self.fields;
        let is_plain = |&place: &usize| {
            let (Field { kind, list, .. }, (rows, bytes)) =
                (&fields[place], self.extent(self.group(0), &[place]));
            bytes / rows as u64 <= CELL_BYTES
                && *kind != Kind::Bytes
                && !(*list && *kind == Kind::Text)
        };
        let plain: Vec<usize> = (0..fields.len()).filter(is_plain).collect();
        let mut records = Vec::new();
        while records.len() < count.min(PREVIEW_RECORDS) {
            let part = self.part(&plain, records.len(), PREVIEW_RECORDS);
            for row in records.len()..part.rows.end {
                records.push(self.record(&plain, &part, row)?);
            }
        }
        let names = fields.iter().map(|field| field.name.clone()).collect();
        let mut heading = Heading::new(names, fields.len(), &records, ["column", "row"]);
        for (place, field) in fields
            .iter()
            .enumerate()
            .filter(|(place, _)| !plain.contains(place))
        {
            let has_images = || match self
                .part(&[place], 0, 8)
                .columns?
                .pop()
                .map(|column| column.values)
            {
                Some(Values::Bytes(cells)) => {
                    Result::Ok(cells.iter().any(|bytes| is_image_head(bytes)))
                }
                _ => Ok(false),
            };
            let images = field.kind == Kind::Bytes && !field.list && has_images()?;
            heading.sorts[place] = if images { Sort::Image } else { Sort::Code };
        }
        Ok(heading)
    }

    /// The part that has this row, of at most `most` rows.
    fn part(&self, fields: &[usize], row: usize, most: usize) -> Part {
        let group = self.group(row);
        let (start, (count, bytes)) = (self.starts[group], self.extent(group, fields));
        let size = ((count as u64).div_ceil(bytes.div_ceil(PART_BYTES)) as usize).min(most);
        let first = (row - start) / size * size;
        let rows = first..first.saturating_add(size).min(count);
        let read = |&field: &usize| {
            columns::read(
                &self.file,
                self.metadata.row_group(group).column(field),
                count,
                &rows,
            )
        };
        let columns = match bytes <= limits::ROW_GROUP_BYTES {
            true => attempt(&self.file, || fields.iter().map(read).collect()),
            false => {
                let cause = format!(
                    "has a row group of {} MB, where the limit is {} MB",
                    bytes / limits::MB,
                    limits::ROW_GROUP_BYTES / limits::MB
                );
                Err(Error::new(
                    self.file.name(),
                    cause,
                    "Save it with a smaller row_group_size",
                ))
            }
        };
        Part {
            rows: start + rows.start..start + rows.end,
            columns,
        }
    }

    fn record(&self, fields: &[usize], part: &Part, row: usize) -> Result<Record> {
        let mut record = Record {
            line: row as u64 + 1,
            cells: vec![String::new(); self.fields.len()],
            bytes: None,
        };
        let at = row - part.rows.start;
        for (&place, column) in fields
            .iter()
            .zip(part.columns.as_ref().map_err(Error::clone)?)
        {
            let (field, span) = (
                &self.fields[place],
                column.starts[at] as usize..column.starts[at + 1] as usize,
            );
            let spelt = |&number: &f64| match field.kind {
                Kind::Single => (number as f32).to_string(),
                Kind::Flag => (number != 0.0).to_string(),
                Kind::Time => since_1970(number)
                    .map(|time| time.to_string())
                    .unwrap_or_default(),
                _ => (field
                    .classes
                    .get(number as usize)
                    .filter(|_| number >= 0.0)
                    .cloned())
                .unwrap_or_else(|| number.to_string()),
            };
            record.cells[place] = match &column.values {
                _ if span.is_empty() => continue,
                Values::Numbers(numbers) if field.list => format!(
                    "[{}]",
                    joined(&Vec::from_iter(numbers[span].iter().map(spelt)), ",")
                ),
                Values::Numbers(numbers) => spelt(&numbers[span.start]),
                Values::Bytes(texts) if field.kind == Kind::Text => {
                    String::from_utf8_lossy(&texts[span.start]).trim().into()
                }
                Values::Bytes(files) => {
                    record.bytes = Some(files[span.start].clone());
                    continue;
                }
            };
        }
        Ok(record)
    }
}
