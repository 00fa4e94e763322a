//! JSON as a sheet: a record on each line, an array of them, or a table in any of pandas' layouts.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::heading::{Heading, PREVIEW_RECORDS};
use super::records::{LINES, Record, Records, count_lines, empty, fetch};
use super::sheet::Sheet;
use crate::files::{File, decode_text, key, python_json};
use crate::{Error, Result};

const NOUNS: [&str; 2] = ["field", "line"];

/// An object's entries in their order, or an array's items without keys. The values stay as they
/// are written, which takes far less memory than parsing them.
struct Entries(Vec<(Option<String>, Box<RawValue>)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object, an array or a text")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            self.0.push((Some(name), value));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> std::result::Result<Self, A::Error> {
        while let Some(value) = items.next_element()? {
            self.0.push((None, value));
        }
        Ok(self)
    }
}

/// A value as a cell of a table would hold it.
fn cell(value: &RawValue) -> String {
    match value.get() {
        "null" => String::new(),
        text => serde_json::from_str::<String>(text)
            .map_or_else(|_| text.into(), |text| text.trim().into()),
    }
}

/// One record's cells with their keys. Those of a bare text or of a pair are the usual ones.
fn keyed(line: &str) -> serde_json::Result<Vec<(String, String)>> {
    let line = line.trim_end_matches(',');
    if !line.starts_with(['{', '[']) {
        return Ok(vec![("text".into(), cell(serde_json::from_str(line)?))]);
    }
    let Entries(entries) = python_json(line)?;
    let pair = entries.len() == 2
        && entries
            .iter()
            .all(|(_, value)| value.get().starts_with('"'));
    let name = |place: usize, name: Option<String>| match name {
        Some(name) => key(&name),
        None if pair => ["text", "text_pair"][place].into(),
        None => (place + 1).to_string(),
    };
    Ok(entries
        .into_iter()
        .enumerate()
        .map(|(place, (own, value))| (name(place, own), cell(&value)))
        .collect())
}

pub(super) fn open(file: File) -> Result<Sheet> {
    let file = as_lines(file)?;
    let head = Records::open(&file, LINES)?
        .take(PREVIEW_RECORDS)
        .collect::<Result<Vec<Record>>>()?;
    let (mut names, mut places) = (Vec::new(), HashMap::new());
    for (name, _) in head.iter().flat_map(|line| keyed(line.cell(0))).flatten() {
        places.entry(name).or_insert_with_key(|name| {
            names.push(name.clone());
            names.len() - 1
        });
    }
    let count = count_lines(&file)?;
    if names.is_empty() {
        return Err(not_json(&file, "no line is a whole value"));
    }
    let source = file.clone();
    let record = Arc::new(move |line: Record| {
        let place =
            |error: serde_json::Error| format!("line {}, column {}", line.line, error.column());
        let mut cells = vec![String::new(); places.len()];
        for (name, cell) in keyed(line.cell(0)).map_err(|error| not_json(&source, &place(error)))? {
            if let Some(&place) = places.get(&name) {
                cells[place] = cell;
            }
        }
        Ok(Record { cells, ..line })
    });
    let head: Vec<Record> = head.into_iter().flat_map(&*record).collect();
    let heading = Heading::new(names.clone(), names.len(), &head, NOUNS);
    Ok(Sheet::new(heading, count, move |_| {
        let (mut line, record) = (fetch(file.clone(), LINES, 0), Arc::clone(&record));
        Box::new(move |row| record(line(row)?))
    }))
}

/// JSON Lines as they are. A file that is one value is read whole, and rewritten.
fn as_lines(file: File) -> Result<File> {
    let head = file
        .range(0, 1 << 20)
        .map_err(|error| file.unreadable(&error))?;
    let head = String::from_utf8_lossy(&head);
    let mut lines = head
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let (first, more) = (lines.next().unwrap_or_default(), lines.next().is_some());
    let lined =
        more && (first.ends_with(['}', ']']) || first.starts_with('{') && first.ends_with("},"));
    if lined
        || !first.starts_with(['{', '['])
        || first.starts_with('{') && file.extension() != "json"
    {
        return Ok(file);
    }
    let bytes = file.whole("It is one JSON value: save it as JSON Lines")?;
    let parse = |text: &str| {
        python_json::<Entries>(text).map_err(|error| not_json(&file, &error.to_string()))
    };
    let Entries(entries) = parse(&decode_text(file.name(), &bytes)?)?;
    let part = |name: &str| {
        entries
            .iter()
            .find(|(known, _)| known.as_deref() == Some(name))
            .map(|(_, value)| value.get())
    };
    let object = |cells: Vec<(&str, &RawValue)>| {
        let cells = cells
            .into_iter()
            .map(|(name, value)| format!("{}:{}", serde_json::Value::from(name), value.get()));
        format!("{{{}}}", cells.collect::<Vec<_>>().join(","))
    };
    let values = |Entries(entries): Entries| {
        entries
            .into_iter()
            .map(|(_, value)| value.get().to_owned())
            .collect()
    };
    let numbered = entries
        .iter()
        .all(|(name, _)| name.as_ref().is_none_or(|name| name.parse::<i64>().is_ok()));
    let of_columns = |Entries(first): &Entries| {
        first.iter().all(|(name, _)| {
            name.as_ref()
                .is_none_or(|name| name.starts_with(|sign: char| sign.is_ascii_digit()))
        })
    };
    let nested = entries
        .iter()
        .all(|(_, value)| value.get().starts_with(['{', '[']));
    let records: Vec<String> = match (part("columns"), part("data")) {
        _ if first.starts_with('[') => values(Entries(entries)),
        (Some(names), Some(data)) => {
            let names: Vec<String> = parse(names)?.0.iter().map(|(_, name)| cell(name)).collect();
            let Entries(rows) = parse(data)?;
            let rows = rows.iter().map(|(_, row)| {
                let Entries(cells) = parse(row.get())?;
                Ok(object(
                    names
                        .iter()
                        .zip(&cells)
                        .map(|(name, (_, cell))| (name.as_str(), &**cell))
                        .collect(),
                ))
            });
            rows.collect::<Result<_>>()?
        }
        (None, Some(data))
            if data.starts_with('[') && (entries.len() == 1 || part("schema").is_some()) =>
        {
            values(parse(data)?)
        }
        _ if nested
            && numbered
            && !entries
                .first()
                .map(|(_, first)| parse(first.get()))
                .transpose()?
                .as_ref()
                .is_some_and(of_columns) =>
        {
            values(Entries(entries))
        }
        _ if nested => {
            let columns = entries.iter().map(|(name, column)| {
                Ok((name.as_deref().unwrap_or_default(), parse(column.get())?.0))
            });
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let count = columns.first().map_or(0, |(_, cells)| cells.len());
            if columns.iter().any(|(_, cells)| cells.len() != count) {
                return Err(Error::new(
                    file.name(),
                    "has columns of different lengths",
                    "Write one JSON object on each line",
                ));
            }
            (0..count)
                .map(|row| {
                    object(
                        columns
                            .iter()
                            .map(|(name, cells)| (*name, &*cells[row].1))
                            .collect(),
                    )
                })
                .collect()
        }
        _ => vec![object(
            entries
                .iter()
                .map(|(name, value)| (name.as_deref().unwrap_or_default(), &**value))
                .collect(),
        )],
    };
    if records.is_empty() {
        return Err(empty(&file));
    }
    // A line break in JSON is never part of a text.
    let lines: String = records
        .iter()
        .map(|record| record.replace(['\n', '\r'], " ") + "\n")
        .collect();
    Ok(File::from_bytes(file.name(), lines))
}

fn not_json(file: &File, detail: &str) -> Error {
    let cause = format!("is not valid JSON ({detail})");
    Error::new(file.name(), cause, "Write one JSON object on each line")
}
