//! What a model's companion files and metadata say about its input and its classes.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::layout::key;
use super::statement::{Fields, Statement, metadata, timm, transformers, whole};
use super::{composed, limits, records};
use crate::{Error, Result};

/// Python writes `NaN` and `Infinity`, which JSON lacks. They are read as text.
pub(super) fn python_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| {
        let quoted = text.replace(": NaN", r#": "NaN""#);
        serde_json::from_str(&quoted.replace(": Infinity", r#": "Infinity""#)).map_err(|_| error)
    })
}

pub(super) fn parse_json(name: &str, bytes: &[u8]) -> Result<Value> {
    if bytes.len() as u64 > limits::CONFIG_BYTES {
        return Err(limits::too_large(
            name,
            bytes.len() as u64,
            limits::CONFIG_BYTES,
        ));
    }
    let json: Value = python_json(&records::text(name, bytes)?).map_err(|error| {
        Error::new(
            name,
            format!("is not valid JSON ({error})"),
            "Mend it or take it away",
        )
    })?;
    match json.is_object() {
        true => Ok(json),
        false => Err(Error::new(
            name,
            "is not a JSON object",
            "Mend it or take it away",
        )),
    }
}

/// A model's companion files and metadata, parsed.
pub struct Config {
    preprocessor: Value,
    model: Value,
    tokenizer_config: Value,
    metadata: Value,
    labels: Option<String>,
    pub(super) tokenizer: Option<Bytes>,
}

impl Config {
    pub fn read(
        companion: &dyn Fn(&str) -> Option<Bytes>,
        metadata: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let json = |name: &str| companion(name).map_or(Ok(Value::Null), |b| parse_json(name, &b));
        let list = |name: &str| companion(name).map(|bytes| records::text(name, &bytes));
        let metadata = metadata.iter().map(|(name, text)| {
            // Python's tuples are as usual there as JSON's lists.
            let list = format!("[{}]", text.trim_matches(['(', ')', ',']));
            let value = serde_json::from_str(text).or_else(|_| serde_json::from_str(&list));
            (
                key(name),
                value.unwrap_or_else(|_| Value::from(text.as_str())),
            )
        });
        Ok(Self {
            preprocessor: json("preprocessor_config.json")?,
            model: json("config.json")?,
            tokenizer_config: json("tokenizer_config.json")?,
            metadata: metadata.collect(),
            labels: list("labels.txt")
                .or_else(|| list("classes.txt"))
                .transpose()?,
            tokenizer: companion(super::tokenizer::FILE),
        })
    }

    /// What each source says of images, the most trusted first.
    pub(super) fn statements(&self) -> Result<Vec<(&'static str, Statement)>> {
        type Read = fn(Fields) -> Result<Statement>;
        // Older timm wrote its keys at the top.
        let config = self.model.get("pretrained_cfg");
        let config = config.or(self.model.get("architecture").and(Some(&self.model)));
        let config = config.or(self.model.get("mean").and(Some(&self.model)));
        let sources: [(&str, &Value, Read); 3] = [
            ("preprocessor_config.json", &self.preprocessor, transformers),
            ("config.json", config.unwrap_or(&Value::Null), timm),
            ("the model's metadata", &self.metadata, metadata),
        ];
        (sources.into_iter())
            .map(|(origin, json, read)| Ok((origin, read(Fields { origin, json })?)))
            .collect()
    }

    /// The most tokens that the configuration allows.
    pub(super) fn max_tokens(&self) -> Option<usize> {
        // RoBERTa's positions start after its padding id.
        let roberta = (self.model["model_type"].as_str()).is_some_and(|kind| {
            ["roberta", "camembert", "mpnet"]
                .iter()
                .any(|family| kind.contains(family))
        });
        let positions =
            whole(&self.model["max_position_embeddings"]).or(whole(&self.model["n_positions"]));
        let positions = positions.map(|count| count.saturating_sub(if roberta { 2 } else { 0 }));
        positions
            .into_iter()
            .chain(whole(&self.tokenizer_config["model_max_length"]))
            .min()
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
        // Ultralytics writes a Python dictionary: {0: 'person', 1: "men's room"}.
        let dictionary = || {
            let text = self.metadata["names"]
                .as_str()?
                .strip_prefix("{0: ")?
                .strip_suffix('}')?;
            let (mut rest, mut names) = (text, Vec::new());
            while let Some((name, after)) = rest.split_once(&format!(", {}: ", names.len() + 1)) {
                names.push(name);
                rest = after;
            }
            names.push(rest);
            Some(
                names
                    .iter()
                    .map(|name| name.trim_matches(['\'', '"']).into())
                    .collect(),
            )
        };
        let classes = (stated(&self.model).or(self.labels.as_ref().map(lines)))
            .or_else(|| stated(&self.metadata).or_else(dictionary));
        classes.iter().flatten().map(|it| composed(it)).collect()
    }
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
