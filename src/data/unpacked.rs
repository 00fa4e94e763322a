//! The files of a set, with its archives opened.

use crate::error::Loss;
use crate::files::{File, Kind, archive, is_clutter, limits, natural, tape};
use crate::{Error, Result};

pub struct Unpacked {
    /// In name order.
    pub(super) files: Vec<File>,
    pub(super) skipped: Vec<Error>,
    /// How many more bytes may be held in memory.
    room: u64,
}

impl From<Vec<File>> for Unpacked {
    fn from(files: Vec<File>) -> Self {
        let mut unpacked = Self {
            files: Vec::new(),
            skipped: Vec::new(),
            room: limits::HELD_BYTES,
        };
        unpacked.add(files, 0);
        unpacked.files.sort_by(|a, b| natural(a.name(), b.name()));
        unpacked
    }
}

impl Unpacked {
    pub fn files(&self) -> &[File] {
        &self.files
    }

    fn add(&mut self, mut files: Vec<File>, depth: usize) {
        // Which archive meets a limit must not depend on the order of the files.
        files.sort_by(|a, b| a.name().cmp(b.name()));
        for file in files.into_iter().filter(|file| !is_clutter(file)) {
            if let Err(error) = self.open(file, depth) {
                self.skipped.push(error.losing(Loss::File));
            }
        }
    }

    fn open(&mut self, mut file: File, depth: usize) -> Result<()> {
        let kind = Kind::of(&file);
        if depth > 0 && matches!(kind, Kind::Zip | Kind::Npz | Kind::Tape)
            || kind == Kind::Parquet && file.is_sequential()
        {
            file = self.hold(&file, depth)?;
        }
        let entries = match kind {
            Kind::Zip => archive::entries(&file)?,
            Kind::Tape => tape::entries(&file, &mut self.room)?,
            _ => {
                self.files.push(file);
                return Ok(());
            }
        };
        self.add(entries, depth + 1);
        Ok(())
    }

    /// Such a file is read from its end and at random, which an entry of a zip cannot be.
    fn hold(&mut self, file: &File, depth: usize) -> Result<File> {
        let cause = if depth >= limits::ZIP_DEPTH {
            format!(
                "lies past the limit of {} archives within each other",
                limits::ZIP_DEPTH
            )
        } else if let Some(room) = self.room.checked_sub(file.size()) {
            self.room = room;
            return Ok(File::from_bytes(file.name(), file.read(file.size())?));
        } else {
            let limit = limits::HELD_BYTES / limits::MB;
            format!("goes past the limit of {limit} MB for archives and Parquet within archives")
        };
        Err(Error::new(
            file.name(),
            cause,
            "Unpack the outer archive first",
        ))
    }
}
