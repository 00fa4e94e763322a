//! Sorts the files that a user gives into models, their companions, saved results and data.

use super::array::LABELS;
use super::{File, Port, archive};
use crate::{Error, Loss, Result};

const ARCHIVE: &str = "an archive other than a zip";
const FRAMEWORK: &str = "a framework's own file";

/// What a file is by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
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
pub(super) fn foreign(file: &File) -> Option<Error> {
    let Kind::Foreign(what, remedy) = Kind::of(file) else {
        return None;
    };
    let cause = format!("is {what}, which is not read");
    Some(Error::new(file.name(), cause, remedy))
}

/// What is lost with a file that cannot be opened. One that never held samples for this model is
/// no loss.
pub(super) fn loss(file: &File, port: &Port) -> Loss {
    let (stem, images) = (file.stem(), matches!(port, Port::Image { .. }));
    let remarks = [
        "readme", "license", "licence", "notes", "metadata", "classes",
    ];
    let holds_samples = match Kind::of(file) {
        _ if remarks.contains(&stem.as_str()) => false,
        Kind::Npy | Kind::Text if LABELS.contains(&stem.as_str()) => false,
        Kind::Npy | Kind::Npz | Kind::Zip | Kind::Foreign(ARCHIVE, _) => true,
        Kind::Foreign(FRAMEWORK, _) | Kind::Image | Kind::Model | Kind::Unknown => false,
        Kind::Table | Kind::Text | Kind::Foreign(..) => !images,
        Kind::Json => matches!(port, Port::Text { .. }) && !COMPANIONS.contains(&file.base()),
    };
    if holds_samples {
        Loss::File
    } else {
        Loss::Nothing
    }
}

/// What operating systems and editors leave in folders. Hidden folders above the data do not count,
/// so whoever walks a folder leaves out those within it by [`is_clutter_name`].
pub(super) fn is_clutter(file: &File) -> bool {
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

/// Files that describe a model, and are never data when one is given.
const COMPANIONS: [&str; 15] = [
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "generation_config.json",
    "quantize_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "labels.txt",
    "classes.txt",
    "model.safetensors",
];

#[derive(Debug, Clone)]
pub struct ModelFiles {
    pub model: File,
    pub companions: Vec<File>,
}

impl ModelFiles {
    /// A file by its path from the model's folder. Hugging Face keeps the model in `onnx/`, so a
    /// known companion may also lie in a folder above.
    pub fn find(&self, path: &str) -> Option<&File> {
        let folder = self.model.folder();
        let path = path.trim_start_matches("./");
        let beside = |file: &&File| file.name().strip_prefix(folder) == Some(path);
        let above = (self.companions.iter())
            .filter(|file| {
                file.base().eq_ignore_ascii_case(path) && folder.starts_with(file.folder())
            })
            .max_by_key(|file| file.name().len());
        self.companions.iter().find(beside).or(above)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Sorted {
    /// In name order.
    pub models: Vec<ModelFiles>,
    pub profiles: Vec<File>,
    pub reports: Vec<File>,
    /// For [`super::Dataset::open`]. Clutter is gone.
    pub data: Vec<File>,
}

/// Reads no more than the directories of zips and the first bytes of files that could be saved results.
pub fn sort(files: Vec<File>) -> Result<Sorted> {
    let is_model = |file: &File| Kind::of(file) == Kind::Model && !is_clutter(file);
    let mut all = Vec::with_capacity(files.len());
    for file in files {
        // A zip of data stays whole. The dataset opens it, and names what is wrong with it.
        let entries = (Kind::of(&file) == Kind::Zip).then(|| archive::entries(&file));
        match entries {
            Some(Ok(entries)) if entries.iter().any(is_model) => all.extend(entries),
            _ => all.push(file),
        }
    }
    all.retain(|file| !is_clutter(file));
    all.sort_by(|a, b| a.name().cmp(b.name()));

    let mut sorted = Sorted::default();
    let models = all.extract_if(.., |file| is_model(file));
    sorted.models.extend(models.map(|model| ModelFiles {
        model,
        companions: Vec::new(),
    }));
    for file in all {
        let kind = Kind::of(&file);
        let known = COMPANIONS.contains(&file.base().to_lowercase().as_str());
        match saved(&file, kind).filter(|_| !known) {
            Some(Saved::Profile) => sorted.profiles.push(file),
            Some(Saved::Report) => sorted.reports.push(file),
            None => {
                let mut claimed = false;
                for ModelFiles { model, companions } in &mut sorted.models {
                    let beside = file.folder() == model.folder();
                    // External weights can have any name, so what is not plainly data may be them.
                    let maybe = kind == Kind::Unknown && file.folder().starts_with(model.folder());
                    let surely = known && model.folder().starts_with(file.folder())
                        || beside
                            && matches!(kind, Kind::Unknown | Kind::Foreign(..))
                            && !is_image(&file);
                    companions.extend((surely || maybe).then(|| file.clone()));
                    claimed |= surely;
                }
                sorted.data.extend((!claimed).then_some(file));
            }
        }
    }
    if let ([], [file]) = (&sorted.models[..], &sorted.data[..])
        && let Some(error) = foreign(file)
    {
        return Err(error);
    }
    Ok(sorted)
}

fn is_image(file: &File) -> bool {
    (file.range(0, 32)).is_ok_and(|head| super::picture::format("", &head).is_ok())
}

enum Saved {
    Profile,
    Report,
}

/// By content, since a profile may be saved under any name, and by name, since it may be damaged.
fn saved(file: &File, kind: Kind) -> Option<Saved> {
    if !matches!(
        kind,
        Kind::Unknown | Kind::Json | Kind::Npz | Kind::Foreign(..)
    ) {
        return None;
    }
    if file.extension() == "profile" {
        return Some(Saved::Profile);
    }
    let head = file.range(0, 256).ok()?;
    let has = |text: &[u8]| head.windows(text.len()).any(|window| window == text);
    // A safetensors file starts with the length of its JSON header, in eight bytes.
    if head.get(5..9) == Some(b"\0\0\0{") {
        return has(b"driftloupe").then_some(Saved::Profile);
    }
    let report = has(b"\"driftloupe") || has(b"\"verdict\"") && has(b"\"drift\"");
    (file.extension() == "json" && report).then_some(Saved::Report)
}
