//! Sorts the files that a user gives into models, their companions, saved results and data.

use super::archive;
use super::companions::{ModelFiles, hub_folder, is_companion};
use super::file::File;
use super::kind::{FRAMEWORK, Kind, foreign, is_clutter};
use crate::Result;

#[derive(Clone, Default)]
pub struct Sorted {
    /// In name order.
    pub models: Vec<ModelFiles>,
    pub profiles: Vec<File>,
    pub reports: Vec<File>,
    /// Clutter is gone.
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

    keep_one_of_each_hub_folder(&mut all);

    let mut sorted = Sorted::default();
    let models = all.extract_if(.., |file| is_model(file));
    sorted.models.extend(models.map(ModelFiles::from));
    for file in all {
        let kind = Kind::of(&file);
        let known = is_companion(file.base());
        match saved(&file, kind).filter(|_| !known) {
            Some(Saved::Profile) => sorted.profiles.push(file),
            Some(Saved::Report) => sorted.reports.push(file),
            None => {
                let mut claimed = false;
                for ModelFiles {
                    model, companions, ..
                } in &mut sorted.models
                {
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

/// A whole folder from Hugging Face has one model in several precisions, and other frameworks' files.
fn keep_one_of_each_hub_folder(files: &mut Vec<File>) {
    let has = |name: String| {
        files
            .binary_search_by(|file| file.name().cmp(&name))
            .is_ok()
    };
    let models = files.iter().filter(|file| file.base() == "model.onnx");
    let roots = models.filter_map(|model| hub_folder(model.name()));
    let roots: Vec<String> = roots
        .filter(|root| has(format!("{root}config.json")))
        .map(String::from)
        .collect();
    files.retain(|file| {
        let Some(path) = roots.iter().find_map(|root| file.name().strip_prefix(root)) else {
            return true;
        };
        match (Kind::of(file), path.split_once('/')) {
            (_, Some(("onnx", name))) => !name.starts_with("model_"),
            (_, Some((folder, _))) => folder != "openvino" && !folder.ends_with("_Pooling"),
            (Kind::Unknown | Kind::Foreign(FRAMEWORK, _), None) => {
                is_companion(path) || is_image(file) || saved(file, Kind::Unknown).is_some()
            }
            (Kind::Json, None) => is_companion(path) || !path.contains("config"),
            _ => true,
        }
    });
}

/// By its first bytes.
pub fn is_image(file: &File) -> bool {
    file.range(0, 32).is_ok_and(|head| is_image_head(&head))
}

pub fn is_image_head(head: &[u8]) -> bool {
    // A PGM has no more than two letters to show, with which many a text begins.
    matches!(image::guess_format(head), Ok(format) if format.reading_enabled() && format != image::ImageFormat::Pnm)
        || is_heif(head)
}

/// HEIC or AVIF, by its first bytes.
pub fn is_heif(head: &[u8]) -> bool {
    let brand = head
        .get(4..12)
        .and_then(|start| start.strip_prefix(b"ftyp"));
    matches!(
        brand,
        Some(b"avif" | b"avis" | b"heic" | b"heix" | b"hevc" | b"mif1" | b"msf1")
    )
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
