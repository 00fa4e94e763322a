//! A named file whose bytes are read on demand.

use std::fmt;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;

use super::limits;
use crate::{Error, Result};

/// Where a file's bytes are: on a disk, in a browser's `Blob` or in memory.
pub trait Source: Send + Sync {
    /// Exactly `length` bytes from `offset`. The range lies inside the file.
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes>;

    /// Whether reaching an offset costs as much as reading up to it.
    fn is_sequential(&self) -> bool {
        false
    }

    /// The bytes from `offset` on, for a source that is cheap to read only in order.
    fn stream(&self, _offset: u64) -> Option<io::Result<Stream>> {
        None
    }
}

pub type Stream = Box<dyn Read + Send>;

impl Source for Bytes {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        Ok(self.slice(offset as usize..offset as usize + length))
    }
}

#[derive(Clone)]
pub struct File {
    name: String,
    size: u64,
    source: Arc<dyn Source>,
}

impl File {
    /// `name` is the path that reports show, with `/` between its parts.
    pub fn new(name: impl Into<String>, size: u64, source: impl Source + 'static) -> Self {
        Self {
            name: name.into(),
            size,
            source: Arc::new(source),
        }
    }

    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self::new(name, bytes.len() as u64, bytes)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The whole content, unless it is larger than `limit` bytes.
    pub fn read(&self, limit: u64) -> Result<Bytes> {
        if self.size > limit {
            return Err(limits::too_large(&self.name, self.size, limit));
        }
        self.range(0, self.size).map_err(|e| self.unreadable(&e))
    }

    /// The content of a format that cannot be read a sample at a time. `remedy` names one that can.
    pub fn whole(&self, remedy: &str) -> Result<Bytes> {
        self.read(limits::WHOLE_BYTES)
            .map_err(|error| match self.size > limits::WHOLE_BYTES {
                true => Error {
                    remedy: remedy.into(),
                    ..error
                },
                false => error,
            })
    }

    /// Up to `length` bytes from `offset`.
    pub fn range(&self, offset: u64, length: u64) -> io::Result<Bytes> {
        let length = length.min(self.size.saturating_sub(offset));
        if length == 0 {
            return Ok(Bytes::new());
        }
        let length = usize::try_from(length).map_err(io::Error::other)?;
        let bytes = self.source.read(offset, length)?;
        if bytes.len() != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }

    pub fn unreadable(&self, error: &io::Error) -> Error {
        let remedy = match error.kind() {
            io::ErrorKind::OutOfMemory => "Free some memory, or use a smaller file",
            _ => "Check that the file is whole and that you may read it",
        };
        Error::new(&self.name, format!("cannot be read ({error})"), remedy)
    }

    /// The last part of the name.
    pub fn base(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// The name up to and with its last `/`.
    pub fn folder(&self) -> &str {
        &self.name[..self.name.len() - self.base().len()]
    }

    /// The last part of the name in lower case, without its extension.
    pub fn stem(&self) -> String {
        let base = self.base();
        base.rsplit_once('.')
            .map_or(base, |halves| halves.0)
            .to_lowercase()
    }

    /// In lower case, and empty where there is none.
    pub fn extension(&self) -> String {
        let (_, extension) = self.base().rsplit_once('.').unwrap_or_default();
        extension.to_lowercase()
    }

    pub fn is_sequential(&self) -> bool {
        self.source.is_sequential()
    }

    pub fn stream(&self, offset: u64) -> io::Result<Stream> {
        self.source.stream(offset).unwrap_or_else(|| {
            let mut cursor = self.cursor();
            cursor.seek(SeekFrom::Start(offset))?;
            Ok(Box::new(cursor))
        })
    }

    /// A buffered view for readers that seek. A read is a system call or a trip to JavaScript.
    pub fn cursor(&self) -> BufReader<Seeker> {
        let cursor = Seeker {
            file: self.clone(),
            position: 0,
        };
        BufReader::with_capacity(1 << 16, cursor)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.size)
    }
}

pub struct Seeker {
    file: File,
    position: u64,
}

impl Read for Seeker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.file.range(self.position, buffer.len() as u64)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Seeker {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
            SeekFrom::End(delta) => self.file.size.checked_add_signed(delta),
        }
        .ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
