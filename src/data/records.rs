//! A text file as records of cells: the rows of a table, or plain lines.

use std::io::{self, Read};

use bytes::Bytes;
use csv::ByteRecord;

use crate::files::{File, Stream, limits, not_text};
use crate::{Error, Result};

/// A byte that UTF-8 never has, so that each record is one cell.
pub(super) const NO_SEPARATOR: u8 = 0xff;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Dialect {
    pub separator: u8,
    pub quotes: bool,
}

pub(super) const LINES: Dialect = Dialect {
    separator: NO_SEPARATOR,
    quotes: false,
};

const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub(super) struct Record {
    /// Where it ends, from 1.
    pub line: u64,
    /// Trimmed.
    pub cells: Vec<String>,
    /// The file that a table holds in a cell.
    pub bytes: Option<Bytes>,
}

/// Gives a file's records by their number. Rising numbers are fastest.
pub(super) type Fetch = Box<dyn FnMut(usize) -> Result<Record> + Send>;

pub(super) fn empty(file: &File) -> Error {
    Error::new(
        file.name(),
        "is empty: it holds no samples",
        "Export it again",
    )
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The number of cells up to the last one that is not empty.
    pub fn width(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }
}

/// Leaves out records that hold nothing, and the fence around a table copied from Markdown.
pub(super) struct Records {
    file: File,
    reader: csv::Reader<Tidy>,
    record: ByteRecord,
    dialect: Dialect,
}

impl Records {
    pub fn open(file: &File, dialect: Dialect) -> Result<Self> {
        let start = file
            .range(0, 3)
            .map(|head| if head == UTF8_MARK { 3 } else { 0 });
        let bytes = start
            .and_then(|start| file.stream(start))
            .map_err(|error| file.unreadable(&error))?;
        let tidy = Tidy {
            text: Box::new(bytes.chain(&b"\n"[..])),
            dialect,
            place: Place::Start,
            after_return: false,
            length: 0,
        };
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .quoting(dialect.quotes)
            .from_reader(tidy);
        Ok(Self {
            file: file.clone(),
            reader,
            record: ByteRecord::new(),
            dialect,
        })
    }

    /// Reads the next one into a record, whose memory is used again. At the end it is `false`.
    pub fn fill(&mut self, record: &mut Record) -> Result<bool> {
        let name = self.file.name();
        loop {
            let start = self.reader.position().line();
            let more = self.reader.read_byte_record(&mut self.record);
            let refuse = |error: csv::Error| {
                let cause = format!("cannot be read from line {start} on: {error}");
                Error::new(name, cause, "Check that line, and that the file is whole")
            };
            if !more.map_err(refuse)? {
                return Ok(false);
            }
            record.line = self.reader.position().line().saturating_sub(1);
            (self.cells(&mut record.cells))
                .ok_or_else(|| not_text(name, &format!(" at line {}", record.line)))?;
            if self.dialect.separator == b' ' {
                record.cells.retain(|cell| !cell.is_empty() && cell != "#");
            }
            let fence = (record.cell(0).strip_prefix("```"))
                .is_some_and(|language| language.chars().all(char::is_alphanumeric));
            if record.width() > usize::from(fence) {
                return Ok(true);
            }
        }
    }

    /// `None` where the bytes that were read last are no text.
    fn cells(&self, cells: &mut Vec<String>) -> Option<()> {
        let (bytes, count) = (self.record.as_slice(), self.record.len());
        let (text, has_nul) = (str::from_utf8(bytes).ok()?, bytes.contains(&0));
        cells.resize(count, String::new());
        for (place, cell) in cells.iter_mut().enumerate() {
            let mut text = text.get(self.record.range(place)?)?;
            if has_nul {
                // NULs all through a cell mean UTF-16 without a byte-order mark, or a binary file.
                text = Some(text.trim_end_matches('\0'))
                    .filter(|text| 3 * text.matches('\0').count() <= text.len())?;
            }
            text.trim().clone_into(cell);
        }
        (count == 1 || self.dialect.separator != NO_SEPARATOR).then_some(())
    }
}

impl Iterator for Records {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let mut record = Record::default();
        for _ in 0..=skipped {
            match self.fill(&mut record) {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
        Some(Ok(record))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    Plain,
    Quoted,
    AfterQuote,
}

/// Does what the `csv` crate cannot: bounds a record's length, counts any line end as one, and lets
/// a space stand between a separator and a quote.
struct Tidy {
    text: Stream,
    dialect: Dialect,
    place: Place,
    after_return: bool,
    length: u64,
}

impl Tidy {
    /// Where the last line ends, if nothing up to there needs tidying. Otherwise 0.
    fn tidy_lines(&self, bytes: &[u8]) -> usize {
        let plain = self.place != Place::Quoted
            && !self.after_return
            && !b"\"\r ".iter().any(|special| bytes.contains(special));
        let end = || bytes.iter().rposition(|&byte| byte == b'\n');
        plain.then(end).flatten().unwrap_or(0)
    }
}

impl Read for Tidy {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(buffer)?;
            let start = self.tidy_lines(&buffer[..count]);
            let mut kept = start;
            for at in start..count {
                let after_return = std::mem::replace(&mut self.after_return, buffer[at] == b'\r');
                let byte = match buffer[at] {
                    b'\n' if after_return => continue,
                    b' ' if self.place == Place::Start => continue,
                    b'\r' => b'\n',
                    byte => byte,
                };
                self.place = match (self.place, byte) {
                    (Place::Quoted, b'"') => Place::AfterQuote,
                    (Place::Quoted, _) => Place::Quoted,
                    (Place::Start | Place::AfterQuote, b'"') if self.dialect.quotes => {
                        Place::Quoted
                    }
                    _ if byte == b'\n' || byte == self.dialect.separator => Place::Start,
                    _ => Place::Plain,
                };
                let ends = byte == b'\n' && self.place == Place::Start;
                self.length = if ends { 0 } else { self.length + 1 };
                buffer[kept] = byte;
                kept += 1;
            }
            if self.length > limits::TEXT_BYTES {
                let limit = limits::TEXT_BYTES / limits::MB;
                return Err(io::Error::other(format!(
                    "a row is over the limit of {limit} MB"
                )));
            }
            if count == 0 && self.place == Place::Quoted {
                return Err(io::Error::other("a quote is never closed"));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// The records after the first `skip`.
pub(super) fn fetch(file: File, dialect: Dialect, skip: usize) -> Fetch {
    // The records, with the number of the next one.
    let mut open: Option<(Records, usize)> = None;
    // The first record that could not be reached, as in a file that has shrunk, and why.
    let mut broken: Option<(usize, Error)> = None;
    Box::new(move |row| {
        let wanted = skip + row;
        if let Some((_, error)) = broken.as_ref().filter(|(first, _)| wanted >= *first) {
            return Err(error.clone());
        }
        let (mut records, next) = match open.take() {
            Some((records, next)) if next <= wanted => (records, next),
            _ => (Records::open(&file, dialect)?, 0),
        };
        let ended = || file.unreadable(&io::ErrorKind::UnexpectedEof.into());
        let record = records.nth(wanted - next).unwrap_or_else(|| Err(ended()));
        let record = record.inspect_err(|error| broken = Some((wanted, error.clone())))?;
        open = Some((records, wanted + 1));
        Ok(record)
    })
}

/// How many lines hold anything. A file with none is refused.
pub(super) fn count_lines(file: &File) -> Result<usize> {
    match Records::open(file, LINES)?.try_fold(0, |count, line| line.map(|_| count + 1))? {
        0 => Err(empty(file)),
        count => Ok(count),
    }
}
