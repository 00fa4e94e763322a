//! The files inside a tar, and the one under gzip.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use super::archive::entry_name;
use super::file::{File, Source};
use super::limits;
use super::names::composed;
use crate::{Error, Result};

/// A plain tar is read in place. gzip can only be read from its start, so its content is held in
/// memory, and taken off the `room` that is left for that.
pub fn entries(file: &File, room: &mut u64) -> Result<Vec<File>> {
    let damaged = |error: io::Error| {
        let cause = format!("is not a whole archive ({error})");
        Error::new(file.name(), cause, "Copy or pack it again")
    };
    let mut plain = file.clone();
    if file.range(0, 2).map_err(damaged)? == b"\x1f\x8b"[..] {
        let (stream, mut bytes) = (file.stream(0).map_err(damaged)?, Vec::new());
        // Most of what is too large shows it before anything is unpacked.
        if file.size() <= *room {
            MultiGzDecoder::new(stream)
                .take(*room + 1)
                .read_to_end(&mut bytes)
                .map_err(damaged)?;
        }
        *room = room
            .checked_sub(file.size().max(bytes.len() as u64))
            .ok_or_else(|| {
                let cause = format!(
                    "unpacks past the limit of {} MB for gzip",
                    limits::HELD_BYTES / limits::MB
                );
                Error::new(
                    file.name(),
                    cause,
                    "Run gunzip on it first: a plain tar or table may have any size",
                )
            })?;
        plain = File::from_bytes(file.name(), bytes);
    }
    let (plain, inner) = (
        Arc::new(plain),
        file.base().rsplit_once('.').unwrap_or_default().0,
    );
    if file.extension() == "gz" && !file.stem().ends_with(".tar") {
        return Ok(vec![File::new(
            format!("{}/{inner}", file.name()),
            plain.size(),
            Stretch(plain, 0),
        )]);
    }
    let (mut archive, mut files) = (tar::Archive::new(plain.cursor()), Vec::new());
    for entry in archive.entries_with_seek().map_err(damaged)? {
        let entry = entry.map_err(damaged)?;
        let (start, size) = (entry.raw_file_position(), entry.size());
        if start.saturating_add(size) > plain.size() {
            return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
        }
        let path = composed(&String::from_utf8_lossy(&entry.path_bytes()));
        let name = entry_name(file, path.trim_start_matches("./"))
            .filter(|_| entry.header().entry_type().is_file());
        files.extend(name.map(|name| File::new(name, size, Stretch(Arc::clone(&plain), start))));
    }
    Ok(files)
}

/// A file from an offset on.
struct Stretch(Arc<File>, u64);

impl Source for Stretch {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        self.0.range(self.1 + offset, length as u64)
    }
}
