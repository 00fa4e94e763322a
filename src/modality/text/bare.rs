//! Texts without a model: their tokens are words and signs, and a text is the bag of those.

use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::steps::TextSteps;
use super::tokenizer::{Text, words};
use crate::data::Body;
use crate::files::{composed, limits};
use crate::modality::config::Config;
use crate::modality::interface::{Prepare, Prepared, Provenance, Resolved, other_kind};
use crate::modality::options::RecipeOptions;
use crate::model::Input;
use crate::{Error, Result};

/// Stands for the tokenizer in a recipe.
pub(super) const WORDS: &str = "words";
/// Tokens are hashed to so many places.
pub(super) const WIDTH: usize = 512;
const USUAL_TOKENS: usize = 512;
/// From here on lie the scripts that put no spaces between words.
const UNSPACED: char = '\u{2e80}';

pub fn resolve_bare(
    config: &Config,
    options: &RecipeOptions,
    pairs: bool,
) -> Result<Resolved<TextSteps>> {
    options.refuse_images()?;
    let steps = TextSteps {
        tokenizer: WORDS.into(),
        max_tokens: options.max_tokens.unwrap_or(USUAL_TOKENS),
        pairs,
        ..TextSteps::default()
    };
    let origin = if options.max_tokens.is_some() {
        "the options"
    } else {
        "convention"
    };
    Resolved::new(steps, Provenance::stated(origin), config)
}

pub(super) fn preparer(subject: &str, steps: &TextSteps) -> Result<Box<dyn Prepare>> {
    if !(2..=limits::TOKENS).contains(&steps.max_tokens) {
        let remedy = format!(
            "Give --max-tokens from 2 to the limit of {}",
            limits::TOKENS
        );
        return Err(Error::new(
            subject,
            format!("cuts texts to {} tokens", steps.max_tokens),
            remedy,
        ));
    }
    Ok(Box::new(Splitting(steps.clone())))
}

struct Splitting(TextSteps);

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let joins = |sign: char| sign.is_alphanumeric() && sign < UNSPACED;
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let end = if joins(first) {
            rest.find(|sign| !joins(sign)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let token;
        (token, rest) = rest.split_at(end);
        Some(token)
    })
}

impl Prepare for Splitting {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        let texts: Vec<String> = match body {
            Body::Text(text) => vec![composed(text.trim())],
            Body::Pair(pair) => pair
                .iter()
                .take(1 + usize::from(self.0.pairs))
                .map(|text| composed(text))
                .collect(),
            _ => return Err(other_kind(name)),
        };
        let room = self.0.max_tokens / texts.len();
        let kept: Vec<String> = texts
            .iter()
            .flat_map(|text| tokens(text).take(room))
            .map(String::from)
            .collect();
        if kept.is_empty() {
            return Err(Error::new(name, "is an empty text", "Leave it out"));
        }
        let length = texts.iter().map(|text| tokens(text).count()).sum();
        let ids = kept
            .iter()
            .map(|token| xxh3_64(token.to_lowercase().as_bytes()) as u32);
        Ok(Prepared {
            hash: xxh3_128(texts.join("\n").as_bytes()),
            input: Input::Tokens(Vec::from_iter(ids).into()),
            content: Arc::new(Text {
                words: texts
                    .iter()
                    .flat_map(|text| words(text, room, false))
                    .collect(),
                truncated: length > kept.len(),
                tokens: kept,
                length,
                unknown: 0,
            }),
        })
    }
}

/// Each different token adds the root of its share, with a sign, to one place. The length is about 1.
pub(super) fn bag(input: &Input) -> Vec<f32> {
    let mut bag = vec![0.0; WIDTH];
    if let Input::Tokens(tokens) = input {
        let mut ids = tokens.ids.clone();
        ids.sort_unstable();
        for run in ids.chunk_by(|a, b| a == b) {
            let weight = (run.len() as f32 / ids.len() as f32).sqrt();
            bag[run[0] as usize % WIDTH] += if run[0] >> 31 == 0 { weight } else { -weight };
        }
    }
    bag
}
