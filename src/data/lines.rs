//! Texts that come one to a line: plain, or as JSON.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::columns::Columns;
use super::container::{Container, Row, Rows};
use super::layout::{LABEL_NAMES, TEXT_NAMES, empty};
use super::raw::Body;
use super::records::{LINES, Record, RecordRows, Records};
use crate::files::{File, decode_text, key, python_json};
use crate::words::listed;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Lines {
    file: File,
    count: usize,
    json: Option<Fields>,
}

/// Keys of a JSON object. Lines that are bare strings need none.
#[derive(Clone, Default)]
struct Fields {
    text: String,
    pair: Option<String>,
    label: Option<String>,
    group: Option<String>,
}

/// An item of a JSON array as a line, which takes far less memory than its value.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Item(String);

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self(format!("{value}\n"))
    }
}

pub(super) fn field<'a>(object: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    let mut fields = object.iter();
    fields.find_map(|(known, value)| (key(known) == name).then_some(value))
}

/// A value as a cell of a table would hold it.
pub(super) fn spelt(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

impl Lines {
    pub fn plain(file: File) -> Result<Self> {
        let count = Records::open(&file, LINES)?.try_fold(0, |n, line| line.map(|_| n + 1))?;
        if count == 0 {
            return Err(empty(&file));
        }
        let json = None;
        Ok(Self { file, count, json })
    }

    /// JSON Lines, or one JSON array.
    pub fn json(mut file: File, columns: &Columns, group: Option<&str>) -> Result<Self> {
        let head = file.range(0, 64).map_err(|error| file.unreadable(&error))?;
        if head.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'[') {
            let bytes = file.whole("It is one JSON array: save it as JSON Lines")?;
            let items: Vec<Item> = python_json(&decode_text(file.name(), &bytes)?)
                .map_err(|error| not_json(&file, &error.to_string()))?;
            let lines: String = items.into_iter().map(|Item(line)| line).collect();
            file = File::from_bytes(file.name(), lines);
        }
        let lines = Self::plain(file)?;
        let head = Records::open(&lines.file, LINES)?.take(200).flatten();
        let values: Vec<Value> = head
            .filter_map(|line| python_json(line.cell(0)).ok())
            .collect();
        let objects: Vec<&Map<String, Value>> =
            values.iter().filter_map(Value::as_object).collect();
        let fields = match (values.is_empty(), objects.is_empty()) {
            (true, _) => return Err(not_json(&lines.file, "no line is a whole value")),
            (_, true) => Fields::default(),
            _ => Fields::choose(&lines.file, &objects, columns)?,
        };
        let group = group.map(String::from);
        let json = Some(Fields { group, ..fields });
        Ok(Self { json, ..lines })
    }

    fn parse(&self, record: &Record) -> Result<Row> {
        let (line, number) = (record.cell(0), record.line);
        let Some(fields) = &self.json else {
            return Ok(Body::Text(line.into()).into());
        };
        let value: Value = python_json(line.trim_end_matches(',')).map_err(|error| {
            not_json(
                &self.file,
                &format!("line {number}, column {}", error.column()),
            )
        })?;
        let get = |name: &str| field(value.as_object()?, name);
        let text = |name: &str| {
            get(name)
                .and_then(Value::as_str)
                .map(String::from)
                .ok_or_else(|| {
                    let cause = format!("has no text in \"{name}\" at line {number}");
                    Error::new(self.file.name(), cause, "Give every line that field")
                })
        };
        Ok(Row {
            body: match (&value, value.as_array().map(Vec::as_slice), &fields.pair) {
                (Value::String(text), ..) => Body::Text(text.clone()),
                (_, Some([Value::String(first), Value::String(second)]), _) => {
                    Body::Pair([first.clone(), second.clone()])
                }
                (.., Some(pair)) => Body::Pair([text(&fields.text)?, text(pair)?]),
                _ => Body::Text(text(&fields.text)?),
            },
            label: fields.label.as_deref().and_then(get).map(spelt),
            group: fields.group.as_deref().and_then(get).map(spelt),
        })
    }
}

impl Fields {
    fn choose(file: &File, objects: &[&Map<String, Value>], columns: &Columns) -> Result<Self> {
        let mut keys: Vec<String> = objects
            .iter()
            .flat_map(|o| o.keys())
            .map(|k| key(k))
            .collect();
        keys.sort_unstable();
        keys.dedup();
        let pick = |given: &Option<String>, usual: &[&str], option: &str| match given {
            Some(name) if keys.contains(&key(name)) => Ok(Some(key(name))),
            Some(name) => {
                let cause = format!("has no field \"{name}\" among {}", listed(&keys));
                Err(Error::new(
                    file.name(),
                    cause,
                    format!("Give {option} one of them"),
                ))
            }
            None => Ok(usual
                .iter()
                .map(|&name| name.to_owned())
                .find(|name| keys.contains(name))),
        };
        let label = pick(&columns.label_column, &LABEL_NAMES, "--label-column")?;
        let mut prose: Vec<String> = (objects.iter().flat_map(|object| object.iter()))
            .filter(|(_, value)| value.as_str().is_some_and(|text| text.trim().contains(' ')))
            .map(|(name, _)| key(name))
            .filter(|name| Some(name) != label.as_ref())
            .collect();
        prose.dedup();
        let only = prose.pop().filter(|_| prose.is_empty());
        let mut pairs = columns.usual_pairs().iter();
        let usual = pairs.find(|names| names.iter().all(|name| keys.iter().any(|key| key == name)));
        let (first, second) = usual.map(|[first, second]| (*first, *second)).unzip();
        let pair = pick(
            &columns.given_pair().cloned(),
            second.as_slice(),
            "--pair-column",
        )?;
        let names = [first.as_slice(), &TEXT_NAMES].concat();
        let text = pick(&columns.text_column, &names, "--text-column")?.or(only);
        let text = text.ok_or_else(|| {
            let cause = format!(
                "has no field that plainly holds the texts among {}",
                listed(&keys)
            );
            Error::new(file.name(), cause, "Name it with --text-column")
        })?;
        Ok(Self {
            text,
            pair,
            label,
            group: None,
        })
    }
}

fn not_json(file: &File, detail: &str) -> Error {
    let cause = format!("is not valid JSON ({detail})");
    Error::new(file.name(), cause, "Write one JSON object on each line")
}

impl Container for Lines {
    fn count(&self) -> usize {
        self.count
    }

    fn rows(&self) -> Box<dyn Rows> {
        let lines = self.clone();
        RecordRows::boxed(&self.file, LINES, 0, move |record| lines.parse(record))
    }

    fn note(&self) -> Option<String> {
        let fields = self
            .json
            .as_ref()
            .filter(|fields| !fields.text.is_empty())?;
        let pair = fields
            .pair
            .as_ref()
            .map(|pair| format!(", each paired with \"{pair}\""));
        Some(format!(
            "Texts were read from the field \"{}\"{}.",
            fields.text,
            pair.unwrap_or_default()
        ))
    }
}
