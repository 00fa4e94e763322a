//! Plain measurements of a text, and the causes that they show.

use std::collections::BTreeSet;

use super::tokenizer::Text;
use crate::evidence::{Evidence, Found, Scale, strongest};
use crate::modality::interface::{Content, Flaws, Properties};
use crate::model::Input;
use crate::words::{percents, wholes};

impl Content for Text {
    fn properties(&self, _: &Input) -> Properties {
        measure(self)
    }

    fn words(&self) -> &[String] {
        &self.words
    }

    fn flaws(&self) -> Flaws {
        Flaws {
            truncated: self.truncated,
            ..Flaws::default()
        }
    }
}

pub(super) fn measure(text: &Text) -> Properties {
    let count = text.tokens.len().max(1) as f32;
    let share = |test: fn(&str) -> bool| {
        text.tokens.iter().filter(|token| test(token)).count() as f32 / count
    };
    let letters: usize = text.tokens.iter().map(|token| token.chars().count()).sum();
    let distinct: BTreeSet<&String> = text.tokens.iter().collect();
    vec![
        ("length", (text.length.max(1) as f32).ln()),
        ("unknown tokens", text.unknown as f32 / count),
        ("token length", letters as f32 / count),
        ("variety", distinct.len() as f32 / count),
        ("word pieces", share(|token| token.starts_with("##"))),
        (
            "punctuation",
            share(|token| !token.chars().any(char::is_alphanumeric)),
        ),
        ("digits", share(|token| token.chars().any(char::is_numeric))),
    ]
}

pub(super) fn causes(evidence: &Evidence) -> Vec<Found> {
    let clues = ["length", "unknown tokens"]
        .into_iter()
        .filter_map(|name| evidence.clue(name, &[]));
    let causes = strongest(clues, 2)
        .into_iter()
        .map(|clue| match clue.name.as_str() {
            "length" => {
                let [old, new] = wholes(clue.means.map(f64::exp));
                let summary = format!(
                    "The texts are {}: typically {new} tokens against {old}.",
                    clue.word("shorter", "longer")
                );
                clue.cause("length", summary, ("Tokens", Scale::Exponential), 2)
            }
            _ => {
                let [old, new] = percents(clue.means);
                let summary = format!(
                    "The texts have {} unknown tokens: {new} of all against {old}.",
                    clue.word("fewer", "more")
                );
                clue.cause(
                    "unknown tokens",
                    summary,
                    ("Share of unknown tokens", Scale::Linear),
                    2,
                )
            }
        });
    causes.collect()
}
