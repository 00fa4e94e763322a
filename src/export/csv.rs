//! A job's result as one long table, for a spreadsheet or a data frame.

use serde::Serialize;
use serde_json::Value;

use crate::report::DriftedSample;

/// The parts that are exported, of any job's result.
const PARTS: [&str; 24] = [
    "verdict",
    "summary",
    "rule",
    "model",
    "models",
    "target",
    "reference",
    "scores",
    "accuracy",
    "affected",
    "tests",
    "views",
    "causes",
    "predictions",
    "groups",
    "layers",
    "samples",
    "clean",
    "curves",
    "windows",
    "skipped",
    "notes",
    "not_run",
    "recipe",
];
/// Charts' raw points are left to the JSON.
const CHARTS: [&str; 4] = ["permutations", "histograms", "channels", "line.points"];
/// The fields that name an item of a list.
const NAMES: [&str; 4] = ["name", "property", "what", "shift"];

/// The columns are `part`, `item`, `field` and `value`.
pub fn csv(result: &impl Serialize) -> String {
    let result = serde_json::to_value(result).unwrap_or_default();
    let mut rows = vec![["part", "item", "field", "value"].map(String::from)];
    for part in PARTS {
        flatten(&result[part], [part, "", ""], &mut rows);
    }
    written(rows.into_iter())
}

/// A row for each sample.
pub fn samples_csv(samples: &[DriftedSample]) -> String {
    let head = ["name", "score", "group", "prediction", "confidence"].map(String::from);
    let rows = samples.iter().map(|sample| {
        [
            inert(&sample.id.name),
            (sample.score as f32).to_string(),
            inert(sample.group.as_deref().unwrap_or_default()),
            // A predicted number may be negative, and no formula.
            match sample.prediction.parse::<f64>() {
                Ok(_) => sample.prediction.clone(),
                Err(_) => inert(&sample.prediction),
            },
            sample
                .confidence
                .map(|it| (it as f32).to_string())
                .unwrap_or_default(),
        ]
    });
    written([head].into_iter().chain(rows))
}

fn written<const N: usize>(mut rows: impl Iterator<Item = [String; N]>) -> String {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = rows.try_for_each(|row| writer.write_record(row));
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
                flatten(&value, [part, &joined(item, "/", &name), field], rows);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                let path = joined(field, ".", key);
                if !CHARTS.contains(&path.as_str()) {
                    flatten(value, [part, item, &path], rows);
                }
            }
        }
    }
}

fn joined(outer: &str, separator: &str, inner: &str) -> String {
    match outer {
        "" => inner.into(),
        _ => format!("{outer}{separator}{inner}"),
    }
}

/// A spreadsheet would run text that starts like a formula.
fn inert(text: &str) -> String {
    match text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}
