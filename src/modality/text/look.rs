//! A text's tokens, coloured by their attribution.

use ndarray::ArrayD;

use crate::modality::drawing::{Token, coloured};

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
    coloured(words, attribution.is_some())
}
