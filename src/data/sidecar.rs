//! The groups that a `metadata.csv` or `metadata.jsonl` gives to the files beside and below it.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::layout::Layout;
use super::lines::{field, spelt};
use super::records::{LINES, Records};
use crate::Result;
use crate::files::{File, Kind, composed, key, python_json, utf8};

/// What the column with the files' paths is called. The first is Hugging Face's name.
const PATH_NAMES: [&str; 5] = ["file_name", "filename", "file", "path", "image"];

pub(super) fn is_sidecar(file: &File) -> bool {
    file.stem() == "metadata" && matches!(Kind::of(file), Kind::Table | Kind::Json)
}

/// Each file's cell in the column, by the file's whole name. Empty where there is no such column.
pub(super) fn groups(sidecar: &File, column: &str) -> Result<HashMap<String, String>> {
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
