//! Texts and token ids to the model's input.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::tokenizer::Tokenizer;
use crate::data::Body;
use crate::files::limits;
use crate::modality::interface::{Prepare, Prepared, other_kind};
use crate::model::Input;
use crate::{Error, Result};

pub(super) struct Tokenizing {
    tokenizer: Tokenizer,
    max_tokens: usize,
}

impl Tokenizing {
    pub fn new(subject: &str, tokenizer: Tokenizer, max_tokens: usize) -> Result<Self> {
        let least = tokenizer.specials() + 1;
        if !(least..=limits::TOKENS).contains(&max_tokens) {
            let remedy = format!(
                "Give --max-tokens from {least} to the limit of {}",
                limits::TOKENS
            );
            return Err(Error::new(
                subject,
                format!("cuts texts to {max_tokens} tokens"),
                remedy,
            ));
        }
        Ok(Self {
            tokenizer,
            max_tokens,
        })
    }
}

impl Prepare for Tokenizing {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        let (mut ids, source) = match body {
            Body::Text(text) if text.len() as u64 > limits::TEXT_BYTES => {
                return Err(limits::too_large(
                    name,
                    text.len() as u64,
                    limits::TEXT_BYTES,
                ));
            }
            Body::Text(text) => (self.tokenizer.encode(name, &text)?, Some(text)),
            Body::Tokens(ids) => (self.tokenizer.unpadded(ids), None),
            _ => return Err(other_kind(name)),
        };
        let hash = xxh3_128(bytemuck::cast_slice(&ids));
        let text = self
            .tokenizer
            .fit(name, source.as_deref(), &mut ids, self.max_tokens)?;
        Ok(Prepared {
            hash,
            input: Input::Tokens(ids),
            content: Arc::new(text),
        })
    }
}
