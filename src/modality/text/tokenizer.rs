//! Texts to token ids, by a `tokenizer.json`.

use serde_json::Value;
use tokenizers::{DecodeOptions, EncodeOptions};
use xxhash_rust::xxh3::xxh3_64;

use crate::files::{composed, json_object};
use crate::modality::config::Config;
use crate::{Error, Result};

const FILE: &str = "tokenizer.json";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    /// One for each token id of the input.
    pub tokens: Vec<String>,
    /// In lower case, and no more of them than the model takes tokens.
    pub words: Vec<String>,
    /// The number of tokens before truncation, special ones included.
    pub length: usize,
    /// How many tokens of the input are not in the vocabulary.
    pub unknown: usize,
    pub truncated: bool,
}

pub(super) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// Of all that decides the ids, however the file is laid out.
    pub hash: String,
    unknown: Option<u32>,
    padding: Option<u32>,
}

impl Tokenizer {
    pub fn read(config: &Config) -> Result<Self> {
        let Some(bytes) = &config.tokenizer else {
            let cause = "is missing, and the model takes text";
            return Err(Error::new(
                FILE,
                cause,
                "Put the model's tokenizer.json beside it",
            ));
        };
        let json = json_object(FILE, bytes)?;
        let inner = tokenizers::from_str(&json.to_string()).map_err(|error| {
            let remedy = "Save it again with the tokenizer's save_pretrained";
            Error::new(FILE, format!("cannot be used ({error})"), remedy)
        })?;
        let parts = [
            "added_tokens",
            "normalizer",
            "pre_tokenizer",
            "model",
            "post_processor",
        ];
        let mut rules = Value::from_iter(parts.map(|part| json[part].clone()));
        rules.sort_all_objects();
        let named = |names: &[&str]| names.iter().find_map(|name| inner.token_to_id(name));
        let unknown = json["model"]["unk_token"].as_str().unwrap_or("<unk>");
        Ok(Self {
            hash: format!("{:016x}", xxh3_64(rules.to_string().as_bytes())),
            unknown: named(&[unknown, "[UNK]"]),
            padding: (inner.get_padding().map(|padding| padding.pad_id))
                .or(named(&["[PAD]", "<pad>"])),
            inner,
        })
    }

    /// The limit that the file itself sets.
    pub fn max_tokens(&self) -> Option<usize> {
        self.inner.get_truncation().map(|cut| cut.max_length)
    }

    /// How many special tokens go around a text.
    pub fn specials(&self) -> usize {
        self.inner.get_post_processor().single().n_special()
    }

    /// All ids, with the special tokens.
    pub fn encode(&self, name: &str, text: &str) -> Result<Vec<u32>> {
        let options = EncodeOptions::default()
            .without_padding()
            .without_truncation();
        let encoded = self.inner.encode(composed(text.trim()), &options).wait();
        let encoded = encoded.map_err(|error| {
            Error::new(
                name,
                format!("cannot be tokenized ({error})"),
                "Check the text",
            )
        })?;
        Ok(encoded.iter().flat_map(|one| one.ids()).copied().collect())
    }

    pub fn unpadded(&self, mut ids: Vec<u32>) -> Vec<u32> {
        let real = |id: &u32| Some(*id) != self.padding;
        ids.truncate(ids.iter().rposition(real).map_or(0, |last| last + 1));
        ids.split_off(ids.iter().position(real).unwrap_or(0))
    }

    /// A token as it reads: `café`, where a byte-level vocabulary has `ĠcafÃ©`.
    fn spell(&self, id: u32) -> Option<String> {
        let stored = self.inner.id_to_token(id)?;
        let decoded = self
            .inner
            .decode(&[id], &DecodeOptions::keep_specials())
            .unwrap_or_default();
        let readable = !decoded.trim().is_empty() && !decoded.contains('\u{fffd}');
        Some(if readable {
            decoded.trim().into()
        } else {
            stored
        })
    }

    /// Cuts the ids to `limit`, keeping the closing special tokens, and describes the text.
    /// `source` is the text itself, unless it came as ids.
    pub fn fit(
        &self,
        name: &str,
        source: Option<&str>,
        ids: &mut Vec<u32>,
        limit: usize,
    ) -> Result<Text> {
        let length = ids.len();
        if length <= self.specials() {
            return Err(Error::new(name, "is an empty text", "Leave it out"));
        }
        if length > limit {
            let closing = self.inner.get_post_processor().single().suffix.len();
            ids.drain(limit - closing..length - closing);
        }
        let tokens = ids.iter().map(|&id| {
            self.spell(id).ok_or_else(|| {
                let cause = format!("has the token id {}, which {FILE} lacks", id as i32);
                Error::new(name, cause, "Tokenize it with the model's tokenizer")
            })
        });
        Ok(Text {
            tokens: tokens.collect::<Result<_>>()?,
            words: match source {
                Some(text) => words(text, limit),
                None => {
                    let decoded = self.inner.decode(ids, &DecodeOptions::default());
                    words(&decoded.unwrap_or_default(), limit)
                }
            },
            length,
            unknown: ids.iter().filter(|&&id| Some(id) == self.unknown).count(),
            truncated: length > limit,
        })
    }
}

fn words(text: &str, limit: usize) -> Vec<String> {
    let apostrophe = |sign: char| matches!(sign, '\'' | '’');
    let text = composed(text);
    let words = text.split(|sign: char| !sign.is_alphanumeric() && !apostrophe(sign));
    let words = words.map(|word| word.trim_matches(apostrophe).to_lowercase());
    words.filter(|word| !word.is_empty()).take(limit).collect()
}
