//! Texts to token ids, by a `tokenizer.json`.

use serde_json::Value;
use tokenizers::{DecodeOptions, EncodeOptions};
use xxhash_rust::xxh3::xxh3_64;

use super::steps::TextSteps;
use crate::files::{composed, json_object};
use crate::modality::config::Config;
use crate::model::Tokens;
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
    pub padding: Option<u32>,
    pub cuts_start: bool,
    unknown: Option<u32>,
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
        let settings = &config.tokenizer_config;
        let pad = settings["pad_token"]
            .as_str()
            .or(settings["pad_token"]["content"].as_str());
        let side = settings["truncation_side"]
            .as_str()
            .or(json["truncation"]["direction"].as_str());
        Ok(Self {
            cuts_start: side.is_some_and(|side| side.eq_ignore_ascii_case("left")),
            hash: format!("{:016x}", xxh3_64(rules.to_string().as_bytes())),
            unknown: named(&[unknown, "[UNK]"]),
            padding: named(pad.as_slice())
                .or(inner.get_padding().map(|padding| padding.pad_id))
                .or(config.model["pad_token_id"]
                    .as_u64()
                    .and_then(|id| id.try_into().ok()))
                .or(named(&["[PAD]", "<pad>"])),
            inner,
        })
    }

    /// How many special tokens go around a text or a pair.
    pub fn specials(&self, pair: bool) -> usize {
        self.framed(&vec![Vec::new(); 1 + usize::from(pair)])
            .ids
            .len()
    }

    /// One or two texts with their special tokens.
    pub fn framed(&self, parts: &[Vec<u32>]) -> Tokens {
        let templates = self.inner.get_post_processor();
        let template = if parts.len() == 2 {
            templates.pair()
        } else {
            templates.single()
        };
        let [before, between, after] = [&template.prefix, &template.infix, &template.suffix]
            .map(|run| run.iter().map(|(token, segment)| (token.id(), *segment)));
        let part = |at: usize, segment: u8| {
            parts
                .get(at)
                .into_iter()
                .flatten()
                .map(move |&id| (id, segment))
        };
        let (first, second) = (
            part(0, template.a_type_id),
            part(1, template.b_type_id.unwrap_or(1)),
        );
        let (ids, segments) = before
            .chain(first)
            .chain(between)
            .chain(second)
            .chain(after)
            .unzip();
        Tokens {
            ids,
            segments,
            padding: 0,
        }
    }

    /// Without special tokens.
    pub fn encode(&self, name: &str, text: &str) -> Result<Vec<u32>> {
        let options = EncodeOptions::no_specials()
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
        // CLIP pads with the token that closes a text.
        let closes = self.framed(&[]).ids.last().is_some_and(|last| !real(last));
        ids.truncate(
            ids.iter()
                .rposition(real)
                .map_or(0, |last| last + 1 + usize::from(closes)),
        );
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

    /// One text's ids at no more than `limit`, with the special tokens around them.
    pub fn cut(&self, mut ids: Vec<u32>, limit: usize, at_start: bool) -> Vec<u32> {
        let (template, excess) = (
            self.inner.get_post_processor().single(),
            ids.len().saturating_sub(limit),
        );
        let first = if at_start {
            template.prefix.len()
        } else {
            limit - template.suffix.len()
        };
        if excess > 0 {
            ids.drain(first..first + excess);
        }
        ids
    }

    /// `sources` are the texts themselves, unless they came as ids. They had `length` tokens before the cut.
    pub fn describe(
        &self,
        name: &str,
        sources: &[String],
        ids: &[u32],
        length: usize,
        steps: &TextSteps,
    ) -> Result<Text> {
        let limit = steps.max_tokens;
        let tokens = ids.iter().map(|&id| {
            self.spell(id).ok_or_else(|| {
                let cause = format!("has the token id {}, which {FILE} lacks", id as i32);
                Error::new(name, cause, "Tokenize it with the model's tokenizer")
            })
        });
        Ok(Text {
            tokens: tokens.collect::<Result<_>>()?,
            words: match sources {
                [] => words(
                    &self
                        .inner
                        .decode(ids, &DecodeOptions::default())
                        .unwrap_or_default(),
                    limit,
                    false,
                ),
                texts => texts
                    .iter()
                    .flat_map(|text| words(text, limit / texts.len(), steps.cut_start))
                    .collect(),
            },
            length,
            unknown: ids.iter().filter(|&&id| Some(id) == self.unknown).count(),
            truncated: length > limit,
        })
    }
}

pub(super) fn words(text: &str, limit: usize, last: bool) -> Vec<String> {
    let apostrophe = |sign: char| matches!(sign, '\'' | '’');
    let text = composed(text);
    let words = text.split(|sign: char| !sign.is_alphanumeric() && !apostrophe(sign));
    let words = words.map(|word| word.trim_matches(apostrophe).to_lowercase());
    let words = words.filter(|word| !word.is_empty());
    let skipped = if last {
        words.clone().count().saturating_sub(limit)
    } else {
        0
    };
    words.skip(skipped).take(limit).collect()
}
