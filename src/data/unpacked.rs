//! The files of a set, with its zips opened.

use crate::error::Loss;
use crate::files::{File, Kind, archive, is_clutter, limits};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Unpacked {
    pub files: Vec<File>,
    pub skipped: Vec<Error>,
    nested_bytes: u64,
}

impl Unpacked {
    pub fn add(&mut self, mut files: Vec<File>, depth: usize) {
        // Which zip meets a limit must not depend on the order of the files.
        files.sort_by(|a, b| a.name().cmp(b.name()));
        for file in files.into_iter().filter(|file| !is_clutter(file)) {
            let kind = Kind::of(&file);
            let opened = match kind {
                Kind::Zip | Kind::Npz if depth > 0 => self.hold(file, depth),
                _ => Ok(file),
            };
            let added = opened.and_then(|file| {
                match kind {
                    Kind::Zip => self.add(archive::entries(&file)?, depth + 1),
                    _ => self.files.push(file),
                }
                Ok(())
            });
            self.skipped
                .extend(added.err().map(|error| error.losing(Loss::File)));
        }
    }

    /// A zip is read from its end and at random, which an entry of another zip cannot be.
    fn hold(&mut self, file: File, depth: usize) -> Result<File> {
        let total = self.nested_bytes.saturating_add(file.size());
        let cause = if depth >= limits::ZIP_DEPTH {
            format!(
                "lies past the limit of {} zips within each other",
                limits::ZIP_DEPTH
            )
        } else if total > limits::NESTED_ZIP_BYTES {
            let limit = limits::NESTED_ZIP_BYTES / limits::MB;
            format!("goes past the limit of {limit} MB for zips within zips")
        } else {
            self.nested_bytes = total;
            return Ok(File::from_bytes(file.name(), file.read(total)?));
        };
        Err(Error::new(file.name(), cause, "Unpack the outer zip first"))
    }
}
