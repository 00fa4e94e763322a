//! The files inside a zip, unpacked only when they are read.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::file::{File, Source, Stream};
use super::kind::is_clutter_name;
use super::limits;
use super::names::composed;
use crate::{Error, Result};

/// Each entry is named `archive.zip/path`. The directory is all that is read.
pub fn entries(file: &File) -> Result<Vec<File>> {
    let damaged = |error: zip::result::ZipError| {
        let cause = format!("is not a whole zip ({error})");
        Error::new(file.name(), cause, "Copy or pack it again")
    };
    let archive = ZipArchive::new(file.cursor()).map_err(damaged)?;
    let shared = Arc::new(file.clone());
    let (mut files, mut unpacked) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(damaged)?;
        // Finder writes UTF-8 without saying so, and PowerShell 5 writes backslashes.
        let path = match str::from_utf8(entry.name_raw()) {
            Ok(path) => composed(path),
            Err(_) => entry.name().map_err(damaged)?.into_owned(),
        };
        let Some(name) = entry_name(file, &path).filter(|_| !entry.is_symlink()) else {
            continue;
        };
        let method = entry.compression();
        let deflated = method == CompressionMethod::DEFLATE;
        if entry.encrypted() || !(deflated || method == CompressionMethod::STORE) {
            let cause = match entry.encrypted() {
                true => "needs a password",
                false => "is compressed by a method other than Deflate",
            };
            return Err(Error::new(file.name(), cause, "Unpack it first"));
        }
        unpacked = unpacked.saturating_add(entry.size());
        let source = Entry {
            archive: Arc::clone(&shared),
            header: entry.header_start(),
            packed: entry.compressed_size(),
            size: entry.size(),
            crc: entry.crc32(),
            deflated,
        };
        files.push(File::new(name, entry.size(), source));
    }
    if unpacked > (file.size().saturating_mul(limits::ZIP_EXPANSION)).max(limits::ZIP_FREE_BYTES) {
        let cause = format!(
            "unpacks to {} MB, over the limit of {} times its size",
            unpacked / limits::MB,
            limits::ZIP_EXPANSION
        );
        return Err(Error::new(
            file.name(),
            cause,
            "Unpack it first, if you trust it",
        ));
    }
    Ok(files)
}

/// `None` for a folder and for clutter.
pub(super) fn entry_name(archive: &File, path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let hidden = path
        .split('/')
        .any(|part| !matches!(part, "." | "..") && is_clutter_name(part));
    (!path.ends_with('/') && !hidden).then(|| format!("{}/{path}", archive.name()))
}

struct Entry {
    archive: Arc<File>,
    header: u64,
    packed: u64,
    size: u64,
    crc: u32,
    deflated: bool,
}

impl Entry {
    fn open(&self, offset: u64) -> io::Result<Stream> {
        // The data follow a 30-byte header, which ends with the lengths of two fields between them.
        let header = self.archive.range(self.header, 30)?;
        let &[b'P', b'K', .., a, b, c, d] = &header[..] else {
            return Err(io::Error::other("the zip is damaged"));
        };
        let between = u64::from(u16::from_le_bytes([a, b])) + u64::from(u16::from_le_bytes([c, d]));
        let start = self.header + 30 + between;
        if !self.deflated && offset > 0 {
            let rest = self.archive.stream(start.saturating_add(offset))?;
            return Ok(Box::new(rest.take(self.size.saturating_sub(offset))));
        }
        let packed: Stream = match self.packed {
            // One read of the right size, where a buffer would fetch many small neighbours too.
            ..0x10_0000 => Box::new(io::Cursor::new(self.archive.range(start, self.packed)?)),
            _ => Box::new(self.archive.stream(start)?.take(self.packed)),
        };
        let content: Stream = match self.deflated {
            true => Box::new(DeflateDecoder::new(packed)),
            false => packed,
        };
        let mut checked = Checked {
            content: CrcReader::new(content.take(self.size)),
            crc: self.crc,
        };
        io::copy(&mut (&mut checked).take(offset), &mut io::sink())?;
        Ok(Box::new(checked))
    }
}

impl Source for Entry {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let mut bytes = Vec::with_capacity(length.min(1 << 24));
        (self.open(offset)?.take(length as u64)).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn is_sequential(&self) -> bool {
        self.deflated
    }

    fn stream(&self, offset: u64) -> Option<io::Result<Stream>> {
        Some(self.open(offset))
    }
}

/// Fails on the read that ends an entry, if it was not what the directory promised.
struct Checked {
    content: CrcReader<io::Take<Stream>>,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let sound = match self.content.get_ref().limit() {
            0 => self.content.crc().sum() == self.crc,
            _ => count > 0 || buffer.is_empty(),
        };
        match sound {
            true => Ok(count),
            false => Err(io::Error::other("its checksum in the zip is wrong")),
        }
    }
}
