//! All that one pass learns of one sample.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::place::{Place, SampleId};
use super::probe::Probe;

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
    /// The main output, as the task reads it: on the model's own scale, and in the task's terms.
    pub output: Vec<f32>,
    pub summary: Vec<f32>,
    pub embedding: Vec<f32>,
    /// The share of values in the last feature map that are not positive.
    pub sparsity: f32,
    /// In the order of the modality's names.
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

/// A row of numbers in an observation.
pub struct Field {
    /// That of its tensor in a saved profile.
    pub name: &'static str,
    pub get: fn(&Observation) -> &[f32],
    pub set: fn(&mut Observation, Vec<f32>),
}

macro_rules! field {
    ($name:literal, $field:ident) => {
        Field {
            name: $name,
            get: |observation| &observation.$field,
            set: |observation, row| observation.$field = row,
        }
    };
}

pub const FIELDS: [Field; 10] = [
    field!("mean", mean),
    field!("variance", variance),
    field!("logits", output),
    field!("probabilities", summary),
    field!("embedding", embedding),
    field!("properties", properties),
    field!("attribution", attribution),
    field!("pixels", pixels),
    field!("encoding", encoding),
    Field {
        name: "sparsity",
        get: |observation| std::slice::from_ref(&observation.sparsity),
        set: |observation, row| observation.sparsity = row.first().copied().unwrap_or_default(),
    },
];

/// A sample's turn in the random order that a seed gives. By its position, every copy has its own.
pub fn turn(hash: u128, position: Option<usize>, seed: u32) -> u128 {
    let ticket = hash ^ position.map_or(0, |position| position as u128 + 1);
    xxh3_128_with_seed(&ticket.to_le_bytes(), seed.into())
}

/// Whether a sample is among the one in 2 to the power of `thinning` that have an attribution. That
/// has nothing to do with its side or its turn.
pub fn is_attributed(hash: u128, position: Option<usize>, thinning: u32) -> bool {
    turn(hash.rotate_left(64), position, 0).trailing_zeros() >= thinning
}

impl Observation {
    /// Its turn in the random order that a seed gives.
    pub fn turn(&self, seed: u32) -> u128 {
        turn(self.hash, self.place.position, seed)
    }

    /// Whether the two fit into one matrix of each kind.
    pub fn fits(&self, other: &Self) -> bool {
        FIELDS
            .iter()
            .all(|field| (field.get)(self).len() == (field.get)(other).len())
    }

    /// Counts one with the same turn. Which of the two stands for both does not depend on their order.
    pub fn absorb(&mut self, other: Self) {
        let copies = self.copies.saturating_add(other.copies);
        if (&other.place, &other.label) < (&self.place, &self.label) {
            *self = other;
        }
        self.copies = copies;
    }
}
