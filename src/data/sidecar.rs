//! The groups that a `metadata.csv` or `metadata.jsonl` gives to the files beside and below it.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::grouping::Grouping;
use super::layout::Layout;
use super::lines::{field, spelt};
use super::records::{LINES, Records};
use crate::files::{File, Kind, composed, key, python_json, utf8};
use crate::{Error, Result};

/// What the column with the files' paths is called. The first is Hugging Face's name.
const PATH_NAMES: [&str; 6] = [
    "file_name",
    "filename",
    "file name",
    "file",
    "path",
    "image",
];

fn is_sidecar(file: &File) -> bool {
    file.stem() == "metadata" && matches!(Kind::of(file), Kind::Table | Kind::Json)
}

/// Each file's group by its whole name. The sidecars that give any leave `files`.
pub(super) fn take_groups(
    files: &mut Vec<File>,
    grouping: &Grouping,
) -> Result<HashMap<String, String>> {
    let mut all = HashMap::new();
    let Grouping::Named(column, mark) = grouping else {
        return Ok(all);
    };
    let first = files.iter().find(|file| is_sidecar(file)).cloned();
    for file in std::mem::take(files) {
        match is_sidecar(&file)
            .then(|| groups(&file, column))
            .transpose()?
            .filter(|groups| !groups.is_empty())
        {
            Some(groups) => all.extend(groups),
            None => files.push(file),
        }
    }
    // The images would otherwise pass for one group, and a camera that moved would be lost among the rest.
    let mut images = files
        .iter()
        .filter(|file| Kind::of(file) == Kind::Image)
        .peekable();
    if let Some(sidecar) = first
        && mark.is_none()
        && images.peek().is_some()
        && !images.any(|image| all.contains_key(&composed(image.name())))
    {
        let cause = format!("gives no image a value for “{column}”");
        let remedy = "Give it that column and file_name, with one line for each image and its path from this folder";
        return Err(Error::new(sidecar.name(), cause, remedy));
    }
    Ok(all)
}

/// Each file's cell in the column, by the file's whole name. Empty where there is no such column.
fn groups(sidecar: &File, column: &str) -> Result<HashMap<String, String>> {
    let (file, mut groups) = (utf8(sidecar)?, HashMap::new());
    let mut add = |path: &str, group: String| {
        let path = path.replace('\\', "/");
        let name = format!("{}{}", file.folder(), path.trim_start_matches("./"));
        groups.insert(composed(&name), group);
    };
    if Kind::of(&file) == Kind::Json {
        for record in Records::open(&file, LINES)? {
            let object: Map<String, Value> = python_json(record?.cell(0)).unwrap_or_default();
            let path = PATH_NAMES.iter().find_map(|name| field(&object, name));
            if let Some((path, group)) = path.zip(field(&object, column)) {
                add(&spelt(path), spelt(group));
            }
        }
    } else if let Some(layout) = Layout::headed_by(&file, &PATH_NAMES)?
        && let Some(group) = layout.find(&[&key(column)])
    {
        for record in Records::open(&file, layout.dialect)?.skip(layout.skip) {
            let record = record?;
            add(record.cell(layout.values[0]), record.cell(group).into());
        }
    }
    Ok(groups)
}
