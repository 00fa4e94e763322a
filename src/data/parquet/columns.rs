//! Parquet's columns as plain numbers and bytes.

use std::ops::Range;

use bytes::Bytes;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::pages::pages;
use crate::files::File;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    /// A number of 32 bits or fewer, which is written with fewer digits.
    Single,
    Flag,
    /// Seconds since 1970.
    Time,
    Text,
    Bytes,
}

pub struct Column {
    pub values: Values,
    /// Where each row's values begin, and where the last one's end. A gap has none.
    pub starts: Vec<u32>,
}

pub enum Values {
    Numbers(Vec<f64>),
    Bytes(Vec<Bytes>),
}

/// What a column holds, and what its stored numbers are divided by.
pub fn meaning(column: &ColumnDescriptor) -> (Kind, f64) {
    use ConvertedType as Old;
    match (
        column.logical_type_ref(),
        column.converted_type(),
        column.physical_type(),
    ) {
        (Some(LogicalType::Timestamp(stamp)), ..) => (
            Kind::Time,
            match stamp.unit {
                TimeUnit::MILLIS => 1e3,
                TimeUnit::MICROS => 1e6,
                TimeUnit::NANOS => 1e9,
            },
        ),
        (_, Old::TIMESTAMP_MILLIS, _) | (.., Type::INT96) => (Kind::Time, 1e3),
        (_, Old::TIMESTAMP_MICROS, _) => (Kind::Time, 1e6),
        (_, Old::DATE, _) => (Kind::Time, 1.0 / 86_400.0),
        (_, Old::DECIMAL, _) => (Kind::Number, 10f64.powi(column.type_scale())),
        (_, Old::UTF8 | Old::ENUM | Old::JSON, _) => (Kind::Text, 1.0),
        (Some(LogicalType::Float16), ..) | (.., Type::FLOAT) => (Kind::Single, 1.0),
        (.., Type::BOOLEAN) => (Kind::Flag, 1.0),
        (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => (Kind::Bytes, 1.0),
        _ => (Kind::Number, 1.0),
    }
}

/// Some `rows` of a group that has `count`.
pub fn read(
    file: &File,
    chunk: &ColumnChunkMetaData,
    count: usize,
    rows: &Range<usize>,
) -> Result<Column> {
    let (column, (kind, unit)) = (chunk.column_descr(), meaning(chunk.column_descr()));
    let unsigned = matches!(
        column.converted_type(),
        ConvertedType::UINT_32 | ConvertedType::UINT_64
    );
    let numbers = |(values, starts): (Vec<f64>, _)| Column {
        values: Values::Numbers(values.into_iter().map(|value| value / unit).collect()),
        starts,
    };
    let strings = |(values, starts): (Vec<Bytes>, _)| match kind {
        Kind::Number | Kind::Single => numbers((
            values.iter().map(|bytes| packed(bytes, kind)).collect(),
            starts,
        )),
        _ => Column {
            values: Values::Bytes(values),
            starts,
        },
    };
    let pages = pages(file, chunk, count)?;
    use ColumnReader::*;
    Ok(match get_column_reader(chunk.column_descr_ptr(), pages) {
        BoolColumnReader(reader) => numbers(values(reader, column, rows, f64::from)?),
        Int32ColumnReader(reader) => numbers(values(reader, column, rows, |n| {
            if unsigned {
                n.cast_unsigned().into()
            } else {
                n.into()
            }
        })?),
        Int64ColumnReader(reader) => numbers(values(reader, column, rows, |n| {
            if unsigned {
                n.cast_unsigned() as f64
            } else {
                n as f64
            }
        })?),
        Int96ColumnReader(reader) => numbers(values(reader, column, rows, |time| {
            time.to_millis() as f64
        })?),
        FloatColumnReader(reader) => numbers(values(reader, column, rows, f64::from)?),
        DoubleColumnReader(reader) => numbers(values(reader, column, rows, f64::from)?),
        ByteArrayColumnReader(reader) => strings(values(reader, column, rows, |it| {
            Bytes::copy_from_slice(it.data())
        })?),
        FixedLenByteArrayColumnReader(reader) => strings(values(reader, column, rows, |it| {
            Bytes::copy_from_slice(it.data())
        })?),
    })
}

/// A half-precision float, or a decimal's digits as a big-endian integer of any length.
fn packed(bytes: &[u8], kind: Kind) -> f64 {
    match *bytes {
        [low, high] if kind == Kind::Single => half::f16::from_le_bytes([low, high]).into(),
        [0x80..=0xff, ..] => {
            -1.0 - bytes
                .iter()
                .fold(0.0, |sum, &byte| sum * 256.0 + f64::from(!byte))
        }
        _ => bytes
            .iter()
            .fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte)),
    }
}

fn values<T: DataType, V>(
    mut reader: ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    rows: &Range<usize>,
    convert: impl Fn(T::T) -> V,
) -> Result<(Vec<V>, Vec<u32>)> {
    let (mut defined, mut repeated, mut values) = (Vec::new(), Vec::new(), Vec::new());
    reader.skip_records(rows.start)?;
    let (.., levels) = reader.read_records(
        rows.len(),
        Some(&mut defined),
        Some(&mut repeated),
        &mut values,
    )?;
    let (mut starts, mut count) = (Vec::with_capacity(rows.len() + 1), 0);
    for level in 0..levels {
        if repeated.get(level).is_none_or(|&depth| depth == 0) {
            starts.push(count);
        }
        count += u32::from(
            defined
                .get(level)
                .is_none_or(|&depth| depth == column.max_def_level()),
        );
    }
    if starts.len() != rows.len() || count as usize != values.len() {
        return Err(ParquetError::General("a column lacks rows".into()));
    }
    starts.push(count);
    Ok((values.into_iter().map(convert).collect(), starts))
}
