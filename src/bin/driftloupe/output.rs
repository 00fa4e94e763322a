//! Files that are written whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use driftloupe::{Error, Result};
use tempfile::NamedTempFile;

/// A place to write that has been tried, so that a long run does not end on a wrong path.
pub struct Output {
    name: String,
    path: PathBuf,
}

impl Output {
    /// Refuses to replace any of `inputs`.
    pub fn new<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        // Writing through a link keeps the link.
        let output = Self {
            name: path.to_string_lossy().into(),
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
        };
        let same = |input: &PathBuf| input.canonicalize().is_ok_and(|real| real == output.path);
        let cause = if output.path.exists() && !output.path.is_file() {
            "is a folder or a device"
        } else if inputs.into_iter().any(same) {
            "is also an input, and would be lost"
        } else {
            output.temporary().map_err(|error| output.failed(&error))?;
            return Ok(output);
        };
        Err(Error::new(
            output.name,
            cause,
            "Give the name of another file",
        ))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn failed(&self, error: &io::Error) -> Error {
        let cause = format!("cannot be written ({})", error.kind());
        let remedy = "Check the folder and its free space. Any earlier file is unchanged";
        Error::new(&self.name, cause, remedy)
    }

    /// Hidden, so that what a killed run leaves behind is never taken for data.
    fn temporary(&self) -> io::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = builder
            .prefix(".driftloupe-")
            .tempfile_in(self.path.with_file_name("."))?;
        if let Ok(earlier) = fs::metadata(&self.path) {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(file)
    }

    /// The file gets its name only once `fill` has succeeded and the bytes are on the disk.
    pub fn write_with<T>(
        &self,
        fill: impl FnOnce(&mut BufWriter<NamedTempFile>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = BufWriter::new(self.temporary().map_err(|error| self.failed(&error))?);
        let filled = fill(&mut writer)?;
        let finish = || {
            let file = writer.into_inner()?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            Ok(filled)
        };
        finish().map_err(|error| self.failed(&error))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| file.write_all(bytes).map_err(|error| self.failed(&error)))
    }
}
