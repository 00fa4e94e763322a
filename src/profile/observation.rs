//! All that one pass learns of one sample.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Place, Probe};
use crate::report::SampleId;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    /// Of the sample's content.
    pub hash: u128,
    /// How many samples it stands for. That is 1, unless merged profiles had the same content at the
    /// same position, or a profile of format 1 had it anywhere.
    pub copies: usize,
    pub place: Place,
    /// A saved profile keeps none.
    pub id: Option<SampleId>,
    pub label: Option<String>,
    /// How many positions each layer has.
    pub positions: Vec<u32>,
    /// By channel, layer after layer.
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    pub logits: Vec<f32>,
    pub probabilities: Vec<f32>,
    pub embedding: Vec<f32>,
    /// The share of values in the last feature map that are not positive.
    pub sparsity: f32,
    /// In the order of [`crate::data::properties::names`].
    pub properties: Vec<f32>,
    /// Sketched where it is large. This and what follows are empty unless the plan asks for them.
    pub attribution: Vec<f32>,
    /// The model's input, sketched where it is large.
    pub pixels: Vec<f32>,
    /// The output of the user's encoder.
    pub encoding: Vec<f32>,
    /// Of a text, in their order. A saved profile keeps none.
    pub words: Vec<String>,
    /// Of a labelled image in a reference.
    pub probe: Option<Probe>,
}

/// The names of an observation's rows of numbers, in the order of [`Observation::rows`].
pub(super) const ROWS: [&str; 10] = [
    "mean",
    "variance",
    "logits",
    "probabilities",
    "embedding",
    "sparsity",
    "properties",
    "attribution",
    "pixels",
    "encoding",
];

/// A sample's turn in the random order that a seed gives. By its position, every copy has its own.
pub(super) fn key(hash: u128, position: Option<usize>, seed: u32) -> u128 {
    let ticket = hash ^ position.map_or(0, |position| position as u128 + 1);
    xxh3_128_with_seed(&ticket.to_le_bytes(), seed.into())
}

/// The first, where several tie.
pub(super) fn top_class(probabilities: &[f32]) -> usize {
    let classes = probabilities.iter().enumerate().rev();
    classes
        .max_by(|a, b| a.1.total_cmp(b.1))
        .map_or(0, |it| it.0)
}

impl Observation {
    /// Its turn in the random order that a seed gives.
    pub fn key(&self, seed: u32) -> u128 {
        key(self.hash, self.place.position, seed)
    }

    pub fn prediction(&self) -> usize {
        top_class(&self.probabilities)
    }

    /// The probability of the top class.
    pub fn confidence(&self) -> f32 {
        self.probabilities.iter().copied().fold(0.0, f32::max)
    }

    /// The lead of the top logit over the next. It still orders samples where the probability has
    /// rounded to 1. A lone logit leads by its distance from 0.
    pub fn margin(&self) -> f32 {
        let (mut top, mut next) = (f32::MIN, f32::MIN);
        for &logit in &self.logits {
            next = next.max(logit.min(top));
            top = top.max(logit);
        }
        match self.logits.len() {
            0 => 0.0,
            1 => top.abs(),
            _ => top - next,
        }
    }

    pub(super) fn rows(&self) -> [&[f32]; ROWS.len()] {
        [
            &self.mean,
            &self.variance,
            &self.logits,
            &self.probabilities,
            &self.embedding,
            std::slice::from_ref(&self.sparsity),
            &self.properties,
            &self.attribution,
            &self.pixels,
            &self.encoding,
        ]
    }

    /// The reverse of [`Self::rows`].
    pub(super) fn from_rows(rows: [Vec<f32>; ROWS.len()]) -> Self {
        let [
            mean,
            variance,
            logits,
            probabilities,
            embedding,
            sparsity,
            rest @ ..,
        ] = rows;
        let [properties, attribution, pixels, encoding] = rest;
        Self {
            mean,
            variance,
            logits,
            probabilities,
            embedding,
            sparsity: sparsity.first().copied().unwrap_or_default(),
            properties,
            attribution,
            pixels,
            encoding,
            ..Self::default()
        }
    }

    /// Whether the two fit into one matrix of each kind.
    pub(super) fn fits(&self, other: &Self) -> bool {
        self.rows().map(<[f32]>::len) == other.rows().map(<[f32]>::len)
    }

    /// Counts one with the same key. Which of the two stands for both does not depend on their order.
    pub(super) fn absorb(&mut self, other: Self) {
        let copies = self.copies.saturating_add(other.copies);
        if (&other.place, &other.label) < (&self.place, &self.label) {
            *self = other;
        }
        self.copies = copies;
    }
}
