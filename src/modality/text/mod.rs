//! Texts.

mod bare;
mod formats;
mod look;
mod prepare;
mod properties;
mod steps;
mod terms;
mod tokenizer;

pub(super) use bare::resolve_bare;
pub use formats::Texts;
pub use steps::TextSteps;
pub use tokenizer::Text;

use ndarray::ArrayD;

use super::config::{Config, whole};
use super::drawing::Drawing;
use super::interface::{Causes, Modality, Prepare, Provenance, Resolved, Sample, Traits, names_of};
use super::options::RecipeOptions;
use crate::evidence::{Evidence, Mix, beside_mix};
use crate::model::{Input, Layer, Moments};
use crate::{Error, Result};
use prepare::Tokenizing;
use tokenizer::Tokenizer;

/// Attention grows with the square of the length, so more tokens than BERT's have to be asked for.
const USUAL_TOKENS: usize = 512;

/// `length` is the number of tokens, where the model's file fixes it.
pub(super) fn resolve(
    config: &Config,
    length: Option<usize>,
    options: &RecipeOptions,
    pairs: bool,
) -> Result<Resolved<TextSteps>> {
    options.refuse_images()?;
    let (tokenizer, asked) = (Tokenizer::read(config)?, options.max_tokens);
    let most = length.into_iter().chain(max_tokens(config)).min();
    if let Some((asked, most)) = asked.zip(most).filter(|(asked, most)| asked > most) {
        let cause = format!("is {asked}, but the model takes {most} at most");
        return Err(Error::new("--max-tokens", cause, "Give a smaller number"));
    }
    let usual = most.unwrap_or(USUAL_TOKENS).min(USUAL_TOKENS);
    let provenance = Provenance::stated(match asked {
        Some(_) => "the options and tokenizer.json",
        None => "tokenizer.json",
    });
    let steps = TextSteps {
        tokenizer: tokenizer.hash.clone(),
        max_tokens: asked.or(length).unwrap_or(usual),
        pairs,
        cut_start: tokenizer.cuts_start,
        padding: tokenizer.padding.filter(|_| length.is_some()).unwrap_or(0),
    };
    Ok(Resolved {
        prepare: Box::new(Tokenizing::new(
            &provenance.subject(),
            tokenizer,
            steps.clone(),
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

    fn details(&self) -> Vec<(&'static str, String, bool)> {
        vec![
            (
                "texts",
                (if self.pairs {
                    "in pairs"
                } else {
                    "one at a time"
                })
                .into(),
                !self.pairs,
            ),
            (
                "cut",
                (if self.cut_start {
                    "at the start"
                } else {
                    "at the end"
                })
                .into(),
                !self.cut_start,
            ),
            ("padding id", self.padding.to_string(), self.padding == 0),
        ]
    }

    fn options(&self) -> RecipeOptions {
        RecipeOptions {
            max_tokens: Some(self.max_tokens),
            ..RecipeOptions::default()
        }
    }

    fn preparer(&self, subject: &str, config: &Config) -> Result<Box<dyn Prepare>> {
        if self.tokenizer == bare::WORDS {
            return bare::preparer(subject, self);
        }
        let tokenizer = Tokenizer::read(config)?;
        if tokenizer.hash != self.tokenizer {
            return Err(Error::new(
                subject,
                "has another tokenizer",
                "Use the same tokenizer.json",
            ));
        }
        Ok(Box::new(Tokenizing::new(subject, tokenizer, self.clone())?))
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

    fn layers(&self) -> Vec<Layer> {
        vec![Layer::plain("words", bare::WIDTH)]
    }

    fn represent(&self, input: &Input) -> (Vec<Moments>, Vec<f32>) {
        let bag = bare::bag(input);
        (vec![Moments::single(bag.clone())], bag)
    }

    fn traits(&self) -> Traits {
        Traits {
            words: true,
            pairs: self.pairs,
            ..Traits::default()
        }
    }
}
