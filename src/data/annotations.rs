//! The layouts of YOLO, COCO, Pascal VOC and WebDataset: files and folders that are neither samples nor classes.

use std::collections::HashSet;

use super::sidecar::is_sidecar;
use crate::files::{File, Kind};

const SPLITS: [&str; 8] = [
    "train",
    "training",
    "val",
    "valid",
    "validation",
    "test",
    "testing",
    "dev",
];
/// Folders that hold the samples, and those beside them that hold what was drawn on the samples.
const PICTURES: [&str; 4] = ["images", "imgs", "img", "jpegimages"];
const DRAWN: [&str; 7] = [
    "labels",
    "annotations",
    "masks",
    "imagesets",
    "segmentationclass",
    "segmentationobject",
    "panoptic",
];

/// As in `val` or `train2017`.
fn is_split(folder: &str) -> bool {
    let folder = folder.to_lowercase();
    SPLITS.contains(
        &folder.trim_end_matches(|sign: char| sign.is_ascii_digit() || "-_".contains(sign)),
    )
}

/// A folder that only says that it holds the images.
pub(super) fn is_pictures(folder: &str) -> bool {
    PICTURES
        .iter()
        .any(|name| folder.eq_ignore_ascii_case(name))
}

/// One such folder among others may be a class all the same: some models know trains.
pub(super) fn is_structure(folder: &str) -> bool {
    is_split(folder) || is_pictures(folder)
}

/// Takes the annotations out of a set of images, and counts them.
pub(super) fn remove(files: &mut Vec<File>) -> usize {
    let folders = |file: &File| {
        let ends = file.folder().match_indices('/').map(|(end, _)| end);
        let starts = std::iter::once(0).chain(ends.clone().map(|end| end + 1));
        Vec::from_iter(starts.zip(ends))
    };
    let (mut roots, mut stems) = (HashSet::new(), HashSet::new());
    for image in files.iter().filter(|file| Kind::of(file) == Kind::Image) {
        let name = image.name();
        let structured = folders(image)
            .into_iter()
            .filter(|&(start, end)| is_structure(&name[start..end]));
        roots.extend(
            structured
                .map(|(start, end)| (name[..start].to_owned(), is_pictures(&name[start..end]))),
        );
        stems.insert((image.folder().to_owned(), image.stem()));
    }
    let before = files.len();
    files.retain(|file| {
        let (name, stem) = (file.name(), file.stem());
        // Beside a folder called `train`, one called `masks` may be a class too.
        let drawn = |(start, end): (usize, usize)| {
            let (folder, beside) = (name[start..end].to_lowercase(), |pictures| {
                roots.contains(&(name[..start].to_owned(), pictures))
            });
            DRAWN.contains(&&*folder)
                && (beside(true)
                    || beside(false) && (folder == "annotations" || Kind::of(file) != Kind::Image))
        };
        let describes = !stems.is_empty()
            && !is_sidecar(file)
            && match file.extension().as_str() {
                "yaml" | "yml" | "cache" | "names" => true,
                "txt" | "xml" | "json" | "cls" | "csv" => {
                    let listing = is_split(&stem)
                        || ["classes", "labels"].contains(&&*stem)
                        || stem.contains("annotations")
                        || stem.starts_with("instances");
                    listing || stems.contains(&(file.folder().to_owned(), stem))
                }
                _ => false,
            };
        !describes && !folders(file).into_iter().any(drawn)
    });
    before - files.len()
}
