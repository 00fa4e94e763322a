//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use driftloupe::{Error, Result};
use tempfile::TempPath;

use crate::input;

/// A place to write that has been tried, so that a long run does not end on a wrong path.
pub struct Output {
    name: String,
    path: PathBuf,
}

/// With links followed, even if the file itself does not exist yet.
fn real(path: &Path) -> PathBuf {
    let planned = || {
        Some(
            path.with_file_name(".")
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    (path.canonicalize().ok().or_else(planned)).unwrap_or_else(|| path.into())
}

impl Output {
    /// `taken` are the command's inputs and other outputs, which this one must not replace.
    pub fn new<'a>(path: &Path, taken: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        // Writing through a link keeps the link.
        let output = Self {
            name: path.to_string_lossy().into(),
            path: real(path),
        };
        let same = |other: &PathBuf| real(&input::onnx(other)) == output.path;
        let folder = output.name.ends_with(std::path::is_separator);
        let cause = if folder || output.path.exists() && !output.path.is_file() {
            "is a folder or a device"
        } else if taken.into_iter().any(same) {
            "is also an input or another output, and would be lost"
        } else {
            output.unnamed()?;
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
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "cannot be written (its folder does not exist)".into(),
            kind => format!("cannot be written ({kind})"),
        };
        let remedy = "Check the folder and its free space. Any earlier file is unchanged";
        Error::new(&self.name, cause, remedy)
    }

    /// The system removes it however the run ends.
    fn unnamed(&self) -> Result<File> {
        tempfile::tempfile_in(self.path.with_file_name(".")).map_err(|error| self.failed(&error))
    }

    /// Gives a finished file a temporary name: a hidden one, which is never taken for data.
    fn named(&self, mut file: File) -> io::Result<TempPath> {
        let (mut builder, folder) = (tempfile::Builder::new(), self.path.with_file_name("."));
        builder.prefix(".driftloupe-");
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, linkat};
            file.sync_all()?;
            let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
            let link = |path: &Path| Ok(linkat(CWD, &open, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
            if let Ok(linked) = builder.make_in(&folder, link) {
                return Ok(linked.into_temp_path());
            }
        }
        // Other systems, and some of Linux's file systems, cannot link a file that has no name.
        let mut copy = builder.make_in(&folder, |path| File::create_new(path))?;
        file.rewind()?;
        io::copy(&mut file, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        Ok(copy.into_temp_path())
    }

    /// The file gets its name only once `fill` has succeeded and the bytes are on the disk.
    pub fn write_with<T>(&self, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
        let mut writer = BufWriter::new(self.unnamed()?);
        let filled = fill(&mut writer)?;
        let finish = || {
            let finished = self.named(writer.into_inner()?)?;
            if let Ok(earlier) = fs::metadata(&self.path) {
                fs::set_permissions(&finished, earlier.permissions())?;
            }
            finished.persist(&self.path)?;
            Ok(filled)
        };
        finish().map_err(|error| self.failed(&error))
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_with(|file| file.write_all(bytes).map_err(|error| self.failed(&error)))
    }
}
