//! A result as a reader sees it. The page, the HTML export and the terminal only lay this out.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::evidence::Level;

/// Stands in a cell that has no value.
const MISSING: &str = "–";

/// It is no part of the saved format: opening a result words it afresh.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(hashmap_as_object))]
pub struct Shown {
    /// Of its keys. A renderer that knows other keys opens the result again.
    pub layout: u32,
    pub headline: String,
    pub tone: Tone,
    /// The main ones.
    pub figures: Vec<Figure>,
    /// What was checked, and how.
    pub facts: Vec<Figure>,
    /// Only those that have rows or figures.
    pub tables: BTreeMap<String, Grid>,
    /// Parts that lack the same thing share an entry.
    pub not_run: Vec<Figure>,
}

impl<'de> Deserialize<'de> for Shown {
    /// As an option, so that results which were saved without it open.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::<IgnoredAny>::deserialize(deserializer).map(|_| Self::default())
    }
}

/// Only a test that ran and found nothing is `Clear`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    #[default]
    Open,
    Clear,
    Low,
    Moderate,
    High,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Figure {
    pub key: &'static str,
    pub name: String,
    pub value: String,
    /// May be empty.
    pub remark: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gauge: Option<Gauge>,
}

/// A level among the three.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Gauge {
    pub level: Level,
    pub description: String,
}

impl Figure {
    pub(super) fn new(
        key: &'static str,
        name: &str,
        value: impl Into<String>,
        remark: impl Into<String>,
    ) -> Self {
        Self {
            key,
            name: name.into(),
            value: value.into(),
            remark: remark.into(),
            gauge: None,
        }
    }

    /// On one line.
    pub fn with_remark(&self) -> String {
        match self.remark.as_str() {
            "" => self.value.clone(),
            remark => format!("{} ({remark})", self.value),
        }
    }
}

/// A table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Grid {
    pub title: &'static str,
    /// How to read it.
    pub hint: String,
    /// The first names the rows.
    pub columns: Vec<Column>,
    pub rows: Vec<Line>,
    /// Of the table as a whole.
    pub figures: Vec<Figure>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Column {
    pub key: &'static str,
    pub title: String,
    /// Words align with the start of a cell, and numbers with its end.
    pub words: bool,
}

impl Column {
    pub(super) fn words(key: &'static str, title: &str) -> Self {
        Self {
            key,
            title: title.into(),
            words: true,
        }
    }

    pub(super) fn numbers(key: &'static str, title: &str) -> Self {
        Self {
            key,
            title: title.into(),
            words: false,
        }
    }
}

/// A row of a table.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(hashmap_as_object))]
pub struct Line {
    /// By the key of their column. Those without a column are for charts and captions.
    pub cells: BTreeMap<String, String>,
    /// Of the cell `finding`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tone: Option<Tone>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<Figure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Line>,
}

impl Line {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self::default().cell("name", name.into())
    }

    pub(super) fn cell(mut self, key: &str, text: impl Into<Option<String>>) -> Self {
        self.cells
            .extend(text.into().map(|text| (key.into(), text)));
        self
    }

    pub(super) fn finding(self, tone: Tone, words: impl Into<String>) -> Self {
        let tone = Some(tone);
        Self {
            tone,
            ..self.cell("finding", words.into())
        }
    }

    pub fn get(&self, key: &str) -> &str {
        self.cells.get(key).map_or("", String::as_str)
    }
}

impl Grid {
    /// Without the columns that no row has a value in.
    pub(super) fn new(
        title: &'static str,
        hint: impl Into<String>,
        columns: &[Column],
        rows: impl IntoIterator<Item = Line>,
    ) -> Self {
        let (mut columns, mut rows) = (columns.to_vec(), Vec::from_iter(rows));
        columns.retain(|column| rows.iter().any(|row| row.cells.contains_key(column.key)));
        for row in &mut rows {
            for column in &columns {
                row.cells
                    .entry(column.key.into())
                    .or_insert_with(|| MISSING.into());
            }
        }
        Self {
            title,
            hint: hint.into(),
            columns,
            rows,
            figures: Vec::new(),
        }
    }
}
