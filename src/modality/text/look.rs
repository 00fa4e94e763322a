//! A text's tokens, coloured by their attribution.

use ndarray::ArrayD;

use crate::modality::drawing::{Token, heat};

/// The opacity of the strongest token's colour, under which its letters stay readable.
const OPACITY: f64 = 0.6;

/// A word that the tokenizer cut into pieces is whole again, with the sum of their weights.
pub(super) fn tokens(pieces: &[String], attribution: Option<&ArrayD<f32>>) -> Vec<Token> {
    let mut rows = attribution.into_iter().flat_map(|values| values.rows());
    let mut words: Vec<(String, f64)> = Vec::new();
    for piece in pieces {
        let weight = rows.next().map_or(0.0, |row| f64::from(row.sum()));
        match piece.strip_prefix("##").zip(words.last_mut()) {
            Some((rest, (word, sum))) => {
                *word += rest;
                *sum += weight;
            }
            None => words.push((piece.clone(), weight)),
        }
    }
    let full = words.iter().fold(f64::MIN_POSITIVE, |most, (_, weight)| {
        most.max(weight.abs())
    });
    let token = |(text, weight): (String, f64)| Token {
        text,
        colour: attribution.map(|_| heat(OPACITY * weight / full)),
    };
    words.into_iter().map(token).collect()
}
