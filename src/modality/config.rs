//! What a model's companion files and metadata say about its input and its classes.

use std::collections::BTreeMap;

use bytes::Bytes;
use py_literal::Value as Python;
use serde_json::Value;

use crate::Result;
use crate::files::{composed, decode_text, json_object, key};

/// Python's literals are parsed in a time that doubles with each level of brackets.
const DEEPEST_LITERAL: isize = 6;

/// A model's companion files and metadata, parsed.
#[derive(Default)]
pub struct Config {
    /// With the name of its file.
    pub(super) preprocessor: (&'static str, Value),
    pub(super) model: Value,
    pub(super) tokenizer_config: Value,
    pub(super) metadata: Value,
    labels: Option<String>,
    pub(super) tokenizer: Option<Bytes>,
}

impl Config {
    pub fn read(
        companion: &dyn Fn(&str) -> Option<Bytes>,
        metadata: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let json = |name: &str| companion(name).map_or(Ok(Value::Null), |b| json_object(name, &b));
        let list = |name: &str| companion(name).map(|bytes| decode_text(name, &bytes));
        let metadata = metadata
            .iter()
            .map(|(name, text)| (key(name), literal(text)));
        Ok(Self {
            preprocessor: match json("processor_config.json")?.get("image_processor") {
                Some(nested) => ("processor_config.json", nested.clone()),
                None => (
                    "preprocessor_config.json",
                    json("preprocessor_config.json")?,
                ),
            },
            model: json("config.json")?,
            tokenizer_config: json("tokenizer_config.json")?,
            metadata: metadata.collect(),
            labels: list("labels.txt")
                .or_else(|| list("classes.txt"))
                .transpose()?,
            tokenizer: companion("tokenizer.json"),
        })
    }

    /// A text in `config.json`, or else in the metadata.
    pub fn word(&self, name: &str) -> Option<&str> {
        self.model[name].as_str().or(self.metadata[name].as_str())
    }

    /// Whether the metadata is that of an export by Ultralytics, or by YOLOv5 before it.
    pub(super) fn is_yolo(&self) -> bool {
        let has = |name: &str| !self.metadata[name].is_null();
        has("imgsz") && has("task") || has("stride") && has("names")
    }

    /// Whether it says that the model finds upright boxes.
    pub fn detects(&self) -> bool {
        let architecture = self.model["architectures"][0].as_str();
        let yolo = self.is_yolo()
            && self
                .word("task")
                .is_none_or(|task| ["detect", "segment", "pose"].contains(&task));
        yolo || architecture.is_some_and(|name| name.ends_with("ForObjectDetection"))
    }

    /// How many numbers a pose model gives for the joints of one object.
    pub fn joint_values(&self) -> Option<usize> {
        let shape = &self.metadata["kpt_shape"];
        whole(&shape[0])?.checked_mul(whole(&shape[1])?)
    }

    /// The names of a feature model's columns, as keys.
    pub(super) fn features(&self) -> Vec<String> {
        let names = [&self.model, &self.metadata]
            .into_iter()
            .find_map(|json| names(&json["feature_names"]));
        names.into_iter().flatten().map(|name| key(&name)).collect()
    }

    /// The names of the classes by output index. Empty where nothing gives them.
    pub fn classes(&self) -> Vec<String> {
        let keys = [
            "id2label",
            "label_names",
            "labels",
            "classes",
            "class_names",
            "names",
        ];
        let stated = |json: &Value| keys.iter().find_map(|key| names(&json[key]));
        let lines = |text: &String| {
            let lines = text
                .split(['\n', '\r'])
                .map(str::trim)
                .filter(|line| !line.is_empty());
            lines.map(String::from).collect()
        };
        let classes = stated(&self.model)
            .or(self.labels.as_ref().map(lines))
            .or_else(|| stated(&self.metadata));
        classes
            .iter()
            .flatten()
            .map(|name| composed(name))
            .collect()
    }
}

/// Metadata is text, and often that of JSON or of a Python value: `(640, 640)`, `{0: 'person'}`.
fn literal(text: &str) -> Value {
    let depths = text.chars().scan(0, |depth, sign| {
        *depth =
            0.max(*depth + isize::from("([{".contains(sign)) - isize::from(")]}".contains(sign)));
        Some(*depth)
    });
    let shallow = depths.max() <= Some(DEEPEST_LITERAL);
    let python = || shallow.then(|| from_python(&text.trim().parse().ok()?))?;
    (serde_json::from_str(text).ok())
        .or_else(python)
        .unwrap_or_else(|| text.into())
}

fn from_python(value: &Python) -> Option<Value> {
    match value {
        Python::String(text) => Some(text.as_str().into()),
        Python::Integer(number) => number.to_string().parse().ok(),
        Python::Float(number) => Some((*number).into()),
        Python::Boolean(truth) => Some((*truth).into()),
        Python::None => Some(Value::Null),
        Python::List(items) | Python::Tuple(items) => items.iter().map(from_python).collect(),
        Python::Dict(pairs) => {
            let field = |(name, value): &(Python, Python)| {
                let name = name
                    .as_string()
                    .cloned()
                    .unwrap_or_else(|| name.to_string());
                Some((name, from_python(value)?))
            };
            pairs.iter().map(field).collect()
        }
        Python::Bytes(_) | Python::Complex(_) | Python::Set(_) => None,
    }
}

pub(super) fn whole(value: &Value) -> Option<usize> {
    let number = value
        .as_f64()
        .filter(|n| n.fract() == 0.0 && (1.0..=1e6).contains(n));
    number.map(|n| n as usize)
}

/// A list of strings, or an object of them by index.
fn names(value: &Value) -> Option<Vec<String>> {
    let text = |name: &Value| name.as_str().map(String::from);
    match value {
        Value::Array(names) => names.iter().map(text).collect(),
        Value::Object(names) => (0..names.len())
            .map(|i| text(names.get(&i.to_string())?))
            .collect(),
        _ => None,
    }
}
