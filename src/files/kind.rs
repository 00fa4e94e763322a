//! What a file is by its name.

use super::file::File;
use crate::Error;

pub const ARCHIVE: &str = "an archive other than a zip";
pub const FRAMEWORK: &str = "a framework's own file";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Model,
    Image,
    Zip,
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
        match file.extension().as_str() {
            "onnx" => Self::Model,
            "jpg" | "jpeg" | "jpe" | "jfif" | "mpo" | "png" | "webp" | "bmp" | "gif" | "tif"
            | "tiff" | "heic" | "heif" | "avif" | "jxl" => Self::Image,
            "zip" => Self::Zip,
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "txt" | "text" => Self::Text,
            "csv" | "tsv" | "tab" => Self::Table,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "xlsx" | "xls" | "ods" | "numbers" => Self::Foreign("a spreadsheet", "Save it as CSV"),
            "parquet" | "arrow" | "feather" => Self::Foreign("a columnar table", "Save it as CSV"),
            "tar" | "gz" | "tgz" | "bz2" | "xz" | "7z" | "rar" => {
                Self::Foreign(ARCHIVE, "Unpack it first")
            }
            "pt" | "pth" | "ckpt" | "h5" | "keras" | "tflite" | "pb" | "pkl" => {
                Self::Foreign(FRAMEWORK, "Export a model to ONNX, and save data as .npy")
            }
            _ => Self::Unknown,
        }
    }
}

/// The refusal of a file in a format that is known and not read.
pub fn foreign(file: &File) -> Option<Error> {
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
