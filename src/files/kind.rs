//! What a file is by its name.

use super::file::File;
use crate::Error;

pub const ARCHIVE: &str = "an archive other than a zip or a tar";
pub const FRAMEWORK: &str = "a framework's own file";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Model,
    Image,
    Zip,
    /// A tar, compressed or not, or any one file under gzip.
    Tape,
    Parquet,
    /// A browser turns it into frames before the engine sees it.
    Video,
    Npy,
    Npz,
    Text,
    Table,
    Json,
    /// A format that is not read, with what to do about it.
    Foreign(&'static str, &'static str),
    Unknown,
}

impl Kind {
    pub fn of(file: &File) -> Self {
        Self::named(file.base())
    }

    pub fn named(name: &str) -> Self {
        let (_, extension) = name.rsplit_once('.').unwrap_or_default();
        match extension.to_lowercase().as_str() {
            "onnx" => Self::Model,
            "jpg" | "jpeg" | "jpe" | "jfif" | "mpo" | "png" | "webp" | "bmp" | "gif" | "tif"
            | "tiff" | "heic" | "heif" | "hif" | "avif" | "jxl" | "btf" | "pbm" | "pgm" | "ppm"
            | "pnm" => Self::Image,
            "mp4" | "m4v" | "mov" | "webm" | "mkv" | "avi" => Self::Video,
            "zip" => Self::Zip,
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "txt" | "text" => Self::Text,
            "csv" | "tsv" | "tab" => Self::Table,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "xlsx" | "xls" | "ods" | "numbers" => Self::Foreign("a spreadsheet", "Save it as CSV"),
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" => Self::Foreign("an Arrow table", "Save it as Parquet"),
            "tar" | "gz" | "tgz" => Self::Tape,
            "bz2" | "xz" | "zst" | "7z" | "rar" => Self::Foreign(ARCHIVE, "Unpack it first"),
            "pt" | "pth" | "ckpt" | "h5" | "keras" | "tflite" | "pb" | "pkl" => {
                Self::Foreign(FRAMEWORK, "Export a model to ONNX, and save data as .npy")
            }
            _ => Self::Unknown,
        }
    }
}

/// The refusal of a file in a format that is known and not read.
pub fn foreign(file: &File) -> Option<Error> {
    if Kind::of(file) == Kind::Video {
        let quoted = format!("'file:{}'", file.name().replace('\'', r"'\''"));
        return Some(Error::new(
            file.name(),
            "is a video, which only a browser reads, and only outside archives and folders of images",
            format!(
                "Give its frames, which `ffmpeg -i {quoted} -vf fps=1 -q:v 2 frame-%05d.jpg` makes"
            ),
        ));
    }
    let Kind::Foreign(what, remedy) = Kind::of(file) else {
        return None;
    };
    let cause = format!("is {what}, which is not read");
    Some(Error::new(file.name(), cause, remedy))
}

/// What operating systems and editors leave in folders. Hidden folders above the data do not count,
/// so whoever walks a folder leaves out those within it by [`is_clutter_name`].
pub fn is_clutter(file: &File) -> bool {
    let tools = [
        "__MACOSX",
        ".git",
        ".ipynb_checkpoints",
        ".Trashes",
        "@eaDir",
    ];
    is_clutter_name(file.base()) || file.name().split('/').any(|part| tools.contains(&part))
}

/// Whether a file or folder of this name is left out without a word.
pub fn is_clutter_name(name: &str) -> bool {
    let known = [
        "thumbs.db",
        "ehthumbs.db",
        "desktop.ini",
        "icon\r",
        "__macosx",
    ];
    name.starts_with('.') || name.starts_with("~$") || known.contains(&name.to_lowercase().as_str())
}
