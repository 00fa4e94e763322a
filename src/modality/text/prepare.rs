//! Texts, pairs of texts and token ids to the model's input.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::steps::TextSteps;
use super::tokenizer::Tokenizer;
use crate::data::Body;
use crate::files::limits;
use crate::modality::interface::{Prepare, Prepared, other_kind};
use crate::model::Input;
use crate::{Error, Result};

pub(super) struct Tokenizing {
    tokenizer: Tokenizer,
    steps: TextSteps,
}

impl Tokenizing {
    pub fn new(subject: &str, tokenizer: Tokenizer, steps: TextSteps) -> Result<Self> {
        let least = tokenizer.specials(steps.pairs) + 1 + usize::from(steps.pairs);
        if !(least..=limits::TOKENS).contains(&steps.max_tokens) {
            let cause = format!("cuts texts to {} tokens", steps.max_tokens);
            let remedy = format!(
                "Give --max-tokens from {least} to the limit of {}",
                limits::TOKENS
            );
            return Err(Error::new(subject, cause, remedy));
        }
        Ok(Self { tokenizer, steps })
    }

    fn encode(&self, name: &str, text: &str) -> Result<Vec<u32>> {
        match text.len() as u64 {
            size if size > limits::TEXT_BYTES => {
                Err(limits::too_large(name, size, limits::TEXT_BYTES))
            }
            _ => self.tokenizer.encode(name, text),
        }
    }
}

/// How many tokens each text of a pair keeps. The longer gives way first.
fn kept([first, second]: [usize; 2], room: usize) -> [usize; 2] {
    let shorter = first.min(second).min(room / 2);
    let longer = first.max(second).min(room - shorter);
    if first > second {
        [longer, shorter]
    } else {
        [shorter, longer]
    }
}

impl Prepare for Tokenizing {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        let (steps, tokenizer) = (&self.steps, &self.tokenizer);
        let (texts, given) = match body {
            Body::Text(_) if steps.pairs => {
                let cause = "is one text, where the other samples are pairs";
                return Err(Error::new(
                    name,
                    cause,
                    "Give both texts, or set --pair-column to none",
                ));
            }
            Body::Text(text) => (vec![text], None),
            Body::Pair(pair) => (
                pair.into_iter()
                    .take(1 + usize::from(steps.pairs))
                    .collect(),
                None,
            ),
            Body::Tokens(ids) => (Vec::new(), Some(tokenizer.unpadded(ids))),
            _ => return Err(other_kind(name)),
        };
        let encoded = texts.iter().map(|text| self.encode(name, text));
        let parts: Vec<Vec<u32>> = encoded.collect::<Result<_>>()?;
        let whole = given.unwrap_or_else(|| tokenizer.framed(&parts).ids);
        let specials = tokenizer.specials(parts.len() == 2);
        if whole.len() <= specials {
            return Err(Error::new(name, "is an empty text", "Leave it out"));
        }
        let mut tokens = match parts.len() {
            2 => {
                let lengths = kept(
                    [parts[0].len(), parts[1].len()],
                    steps.max_tokens - specials,
                );
                let cut = parts
                    .iter()
                    .zip(lengths)
                    .map(|(ids, length)| match steps.cut_start {
                        true => ids[ids.len() - length..].to_vec(),
                        false => ids[..length].to_vec(),
                    });
                tokenizer.framed(&cut.collect::<Vec<_>>())
            }
            _ => tokenizer
                .cut(whole.clone(), steps.max_tokens, steps.cut_start)
                .into(),
        };
        tokens.padding = steps.padding;
        let text = tokenizer.describe(name, &texts, &tokens.ids, whole.len(), steps)?;
        Ok(Prepared {
            hash: xxh3_128(bytemuck::cast_slice(&whole)),
            input: Input::Tokens(tokens),
            content: Arc::new(text),
        })
    }
}
