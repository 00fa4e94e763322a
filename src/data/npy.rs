//! The `.npy` format: one array, read a row at a time.

use std::io::{self, Read};

use half::f16;
use ndarray::{ArrayD, ArrayViewD, Axis, IxDyn, ShapeBuilder};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::files::{File, Stream};
use crate::{Error, Result};

/// NumPy's own reader refuses longer headers.
const HEADER_BYTES: usize = 10_000;

#[derive(Clone)]
pub(super) struct Npy {
    pub file: File,
    pub shape: Vec<usize>,
    pub kind: TypeChar,
    /// The bytes of one value.
    pub width: usize,
    big_endian: bool,
    start: u64,
}

impl Npy {
    pub fn open(file: File) -> Result<Self> {
        let refuse = |cause: String| {
            let remedy = "Save an array of numbers with numpy.save";
            Error::new(file.name(), cause, remedy)
        };
        let head = (file.range(0, HEADER_BYTES as u64)).map_err(|e| file.unreadable(&e))?;
        // The parser would allocate whatever length is claimed, and is slow on nested brackets.
        let text = match *head {
            [0x93, _, _, _, _, _, 1, _, a, b, ref rest @ ..]
            | [0x93, _, _, _, _, _, 2 | 3, _, a, b, 0, 0, ref rest @ ..] => {
                rest.get(..u16::from_le_bytes([a, b]).into())
            }
            _ => None,
        };
        let text = text.ok_or_else(|| refuse("is not a NumPy array".into()))?;
        if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
            return Err(refuse("is a structured array".into()));
        }
        let mut rest = &head[..];
        let header = NpyHeader::from_reader(&mut rest)
            .map_err(|error| refuse(format!("is not a NumPy array ({error})")))?;
        let unusable = || refuse(format!("holds values of type {}", header.dtype().descr()));
        let DType::Plain(element) = header.dtype() else {
            return Err(unusable());
        };
        let (kind, width) = (element.type_char(), element.num_bytes().unwrap_or(0));
        match (kind, width) {
            (TypeChar::Float, 2 | 4 | 8)
            | (TypeChar::Int | TypeChar::Uint | TypeChar::Bool, 1 | 2 | 4 | 8)
            | (TypeChar::UnicodeStr, 4..=4096)
            | (TypeChar::ByteStr, 1..=4096) => {}
            (TypeChar::Object, _) => return Err(refuse("holds pickled Python objects".into())),
            _ => return Err(unusable()),
        }
        let start = (head.len() - rest.len()) as u64;
        let bytes = (header.shape().iter()).try_fold(width as u64, |n, &side| n.checked_mul(side));
        if bytes == Some(0) {
            return Err(refuse("is an empty array".into()));
        }
        let shape: Option<Vec<usize>> = (header.shape().iter())
            .map(|&side| side.try_into().ok())
            .collect();
        let (Some(shape), true) = (shape, bytes.is_some_and(|n| n <= file.size() - start)) else {
            let cause = "is truncated: it is shorter than its shape needs";
            return Err(Error::new(file.name(), cause, "Copy or save it again"));
        };
        let array = Self {
            file,
            shape,
            kind,
            width,
            big_endian: element.endianness() == Endianness::Big,
            start,
        };
        match header.order() {
            Order::C => Ok(array),
            Order::Fortran => array.in_row_order(),
        }
    }

    /// pandas gives its values column by column.
    fn in_row_order(self) -> Result<Self> {
        let remedy = "It is in Fortran order: save numpy.ascontiguousarray of it";
        let bytes = self.file.whole(remedy)?;
        let mut shape = self.shape.clone();
        shape.insert(0, self.width);
        let columns = ArrayViewD::from_shape(IxDyn(&shape).f(), &bytes[self.start as usize..])
            .map_err(|error| self.file.unreadable(&io::Error::other(error)))?;
        shape.rotate_left(1);
        let mut rows = ArrayD::zeros(shape);
        // A byte of every value at a time, since a loop over the few bytes of one is slow.
        let planes = rows.axis_iter_mut(Axis(self.shape.len()));
        for (mut plane, bytes) in planes.zip(columns.outer_iter()) {
            plane.assign(&bytes);
        }
        Ok(Self {
            file: File::from_bytes(self.file.name(), rows.into_raw_vec_and_offset().0),
            start: 0,
            ..self
        })
    }

    /// Reads the array as `count` rows.
    pub fn rows(&self, count: usize) -> NpyRows {
        let values: u64 = self.shape.iter().map(|&side| side as u64).product();
        NpyRows {
            array: self.clone(),
            row_bytes: values / count as u64 * self.width as u64,
            open: None,
        }
    }
}

pub(super) struct NpyRows {
    array: Npy,
    row_bytes: u64,
    /// The stream and the row that it is at.
    open: Option<(Stream, usize)>,
}

impl NpyRows {
    /// In little-endian order.
    pub fn bytes(&mut self, row: usize) -> io::Result<Vec<u8>> {
        let array = &self.array;
        let mut stream = match self.open.take() {
            // A compressed array can only be reached by reading up to the row.
            Some((mut stream, at)) if at == row || at < row && array.file.is_sequential() => {
                let gap = (row - at) as u64 * self.row_bytes;
                io::copy(&mut (&mut stream).take(gap), &mut io::sink())?;
                stream
            }
            _ => (array.file).stream(array.start + row as u64 * self.row_bytes)?,
        };
        let mut bytes = vec![0; self.row_bytes as usize];
        stream.read_exact(&mut bytes)?;
        self.open = Some((stream, row + 1));
        if array.big_endian {
            let text = array.kind == TypeChar::UnicodeStr;
            (bytes.chunks_mut(if text { 4 } else { array.width })).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }

    pub fn numbers(&mut self, row: usize) -> io::Result<Vec<f32>> {
        fn each<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            bytes.as_chunks().0.iter().map(|&b| read(b)).collect()
        }
        let bytes = self.bytes(row)?;
        Ok(match (self.array.kind, self.array.width) {
            (TypeChar::Float, 2) => each(&bytes, |b| f16::from_le_bytes(b).into()),
            (TypeChar::Float, 4) => each(&bytes, f32::from_le_bytes),
            (TypeChar::Float, _) => each(&bytes, |b| f64::from_le_bytes(b) as f32),
            (kind, width) => (bytes.chunks(width))
                .map(|value| {
                    let negative = kind == TypeChar::Int && value[width - 1] >= 0x80;
                    let mut wide = [if negative { 0xff } else { 0 }; 16];
                    wide[..width.min(8)].copy_from_slice(&value[..width.min(8)]);
                    i128::from_le_bytes(wide) as f32
                })
                .collect(),
        })
    }

    /// A class as text: a string, a number, or the place of the 1 in a one-hot row.
    pub fn label(&mut self, row: usize) -> io::Result<String> {
        if self.array.kind == TypeChar::ByteStr {
            return Ok(String::from_utf8_lossy(&self.bytes(row)?)
                .trim_end_matches('\0')
                .into());
        }
        if self.array.kind == TypeChar::UnicodeStr {
            let bytes = self.bytes(row)?;
            let codes = bytes.as_chunks().0.iter().map(|&b| u32::from_le_bytes(b));
            return Ok(codes
                .filter(|&c| c > 0)
                .filter_map(char::from_u32)
                .collect());
        }
        let numbers = self.numbers(row)?;
        let set: Vec<usize> = (0..numbers.len()).filter(|&i| numbers[i] != 0.0).collect();
        Ok(match (&numbers[..], &set[..]) {
            ([class], _) => class.to_string(),
            (_, [class]) => class.to_string(),
            _ => String::new(),
        })
    }
}
