//! A report as one long table, for a spreadsheet or a data frame.

use serde_json::Value;

use super::Report;

/// The parts of a report that are exported. Charts' raw points are left to the JSON.
const PARTS: [&str; 15] = [
    "verdict",
    "model",
    "target",
    "reference",
    "scores",
    "accuracy",
    "affected",
    "tests",
    "views",
    "causes",
    "layers",
    "samples",
    "notes",
    "not_run",
    "recipe",
];
const CHARTS: [&str; 4] = ["permutations", "histograms", "channels", "points"];
/// The fields that name an item of a list.
const NAMES: [&str; 3] = ["name", "property", "what"];

/// The columns are `part`, `item`, `field` and `value`.
pub fn csv(report: &Report) -> String {
    let report = serde_json::to_value(report).unwrap_or_default();
    let mut rows = vec![["part", "item", "field", "value"].map(String::from)];
    for part in PARTS {
        flatten(&report[part], [part, "", ""], &mut rows);
    }
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = rows.iter().try_for_each(|row| writer.write_record(row));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn flatten(value: &Value, [part, item, field]: [&str; 3], rows: &mut Vec<[String; 4]>) {
    let mut row = |value: String| rows.push([part.into(), inert(item), field.into(), value]);
    match value {
        Value::Null => {}
        Value::String(text) => row(inert(text)),
        Value::Bool(_) | Value::Number(_) => row(value.to_string()),
        Value::Array(items) if items.iter().all(Value::is_number) && !items.is_empty() => {
            row(value.to_string());
        }
        Value::Array(items) => {
            for (at, value) in items.iter().enumerate() {
                let mut value = value.clone();
                let name = NAMES
                    .iter()
                    .find_map(|key| value.as_object_mut()?.remove(*key));
                let name = name
                    .as_ref()
                    .and_then(Value::as_str)
                    .map_or(at.to_string(), String::from);
                flatten(&value, [part, &name, field], rows);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields
                .iter()
                .filter(|(key, _)| !CHARTS.contains(&key.as_str()))
            {
                let path = if field.is_empty() {
                    key.clone()
                } else {
                    format!("{field}.{key}")
                };
                flatten(value, [part, item, &path], rows);
            }
        }
    }
}

/// A spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> String {
    match text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}
