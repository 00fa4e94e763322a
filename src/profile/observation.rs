//! All that one pass learns of one sample.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Probe;
use crate::report::SampleId;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    /// Of the sample's content.
    pub hash: u128,
    /// How many samples of the set have exactly this content.
    pub copies: usize,
    /// Of the first copy in name order. A saved profile keeps none.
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

/// The place of some content in the random order that a seed gives.
pub(super) fn key(hash: u128, seed: u32) -> u128 {
    xxh3_128_with_seed(&hash.to_le_bytes(), seed.into())
}

/// The first, where several tie.
pub(super) fn top_class(probabilities: &[f32]) -> usize {
    let classes = probabilities.iter().enumerate().rev();
    classes
        .max_by(|a, b| a.1.total_cmp(b.1))
        .map_or(0, |it| it.0)
}

impl Observation {
    /// Its place in the random order that a seed gives.
    pub fn key(&self, seed: u32) -> u128 {
        key(self.hash, seed)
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

    /// Counts copies of the same content. The first by name stands for all, whatever came first.
    pub(super) fn absorb(&mut self, copies: usize, id: Option<SampleId>, label: Option<String>) {
        self.copies = self.copies.saturating_add(copies);
        let rank = |id: &Option<SampleId>| id.as_ref().map(|id| id.position);
        if rank(&id) < rank(&self.id) {
            self.id = id;
        }
        // Copies may disagree on the label, and a saved profile has no names to decide by.
        self.label = [self.label.take(), label].into_iter().flatten().min();
    }
}
