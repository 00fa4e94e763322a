//! Texts.

mod formats;
mod look;
mod prepare;
mod properties;
mod terms;
mod tokenizer;

pub use formats::Texts;
pub use tokenizer::Text;

use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use super::config::{Config, whole};
use super::drawing::Drawing;
use super::interface::{Causes, Modality, Prepare, Provenance, Resolved, Sample, Traits, names_of};
use super::options::RecipeOptions;
use crate::evidence::{Evidence, Mix, beside_mix};
use crate::{Error, Result};
use prepare::Tokenizing;
use tokenizer::Tokenizer;

/// Attention grows with the square of the length, so more tokens than BERT's have to be asked for.
const USUAL_TOKENS: usize = 512;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TextSteps {
    /// A hash of the tokenizer's vocabulary and rules.
    pub tokenizer: String,
    pub max_tokens: usize,
}

/// `length` is the number of tokens, where the model's file fixes it.
pub(super) fn resolve(
    config: &Config,
    length: Option<usize>,
    options: &RecipeOptions,
) -> Result<Resolved<TextSteps>> {
    options.refuse_images()?;
    let (tokenizer, asked) = (Tokenizer::read(config)?, options.max_tokens);
    let most = length.into_iter().chain(max_tokens(config)).min();
    if let Some((asked, most)) = asked.zip(most).filter(|(asked, most)| asked > most) {
        let cause = format!("is {asked}, but the model takes {most} at most");
        return Err(Error::new("--max-tokens", cause, "Give a smaller number"));
    }
    let usual = most
        .into_iter()
        .chain(tokenizer.max_tokens())
        .fold(USUAL_TOKENS, usize::min);
    let provenance = Provenance::stated(match asked {
        Some(_) => "the options and tokenizer.json",
        None => "tokenizer.json",
    });
    let steps = TextSteps {
        tokenizer: tokenizer.hash.clone(),
        max_tokens: asked.or(length).unwrap_or(usual),
    };
    Ok(Resolved {
        prepare: Box::new(Tokenizing::new(
            &provenance.subject(),
            tokenizer,
            steps.max_tokens,
        )?),
        steps,
        provenance,
    })
}

/// The most tokens that the configuration allows.
fn max_tokens(config: &Config) -> Option<usize> {
    // RoBERTa's positions start after its padding id.
    let roberta = (config.model["model_type"].as_str()).is_some_and(|kind| {
        ["roberta", "camembert", "mpnet"]
            .iter()
            .any(|family| kind.contains(family))
    });
    let positions =
        whole(&config.model["max_position_embeddings"]).or(whole(&config.model["n_positions"]));
    let positions = positions.map(|count| count.saturating_sub(if roberta { 2 } else { 0 }));
    positions
        .into_iter()
        .chain(whole(&config.tokenizer_config["model_max_length"]))
        .min()
}

impl Modality for TextSteps {
    fn noun(&self) -> &'static str {
        "text"
    }

    fn shape(&self) -> Vec<usize> {
        vec![self.max_tokens]
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        vec![
            ("tokenizer", self.tokenizer.clone()),
            ("token limit", self.max_tokens.to_string()),
        ]
    }

    fn options(&self) -> RecipeOptions {
        RecipeOptions {
            max_tokens: Some(self.max_tokens),
            ..RecipeOptions::default()
        }
    }

    fn preparer(&self, subject: &str, config: &Config) -> Result<Box<dyn Prepare>> {
        let tokenizer = Tokenizer::read(config)?;
        if tokenizer.hash != self.tokenizer {
            return Err(Error::new(
                subject,
                "has another tokenizer",
                "Use the same tokenizer.json",
            ));
        }
        Ok(Box::new(Tokenizing::new(
            subject,
            tokenizer,
            self.max_tokens,
        )?))
    }

    fn properties(&self) -> Vec<&'static str> {
        names_of(properties::measure(&Text::default()))
    }

    fn causes(&self, evidence: &Evidence, mix: Option<Mix>) -> Causes {
        let answers = mix.as_ref().map(|mix| mix.found.cause.property.clone());
        let mut causes = beside_mix(evidence, mix, properties::causes);
        // Longer texts or other tokens bring other words with them, and words bring other answers.
        let place = causes
            .iter()
            .position(|found| Some(&found.cause.property) == answers.as_ref());
        let place = place.unwrap_or(causes.len());
        causes.splice(place..place, terms::cause(evidence));
        causes.into()
    }

    fn draw(&self, sample: &Sample, attribution: Option<&ArrayD<f32>>) -> Drawing {
        Drawing {
            tokens: sample
                .content()
                .map(|text: &Text| look::tokens(&text.tokens, attribution)),
            ..Drawing::default()
        }
    }

    fn traits(&self) -> Traits {
        Traits {
            words: true,
            ..Traits::default()
        }
    }
}
