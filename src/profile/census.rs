//! The scores of all samples of a target that is larger than its subset.

use serde::{Deserialize, Serialize};

use crate::observation::{Identity, Observation, Place, SampleId, Yardstick};
use crate::task;

/// What a worker needs to take one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scoring {
    pub yardstick: Yardstick,
    /// So many of the highest-scoring samples are kept.
    pub most: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scored {
    pub id: SampleId,
    pub hash: u128,
    pub place: Place,
    pub label: Option<String>,
    pub score: f64,
    pub prediction: String,
    pub confidence: Option<f32>,
}

impl Scored {
    /// `None` for a sample of a saved profile, which has no name.
    pub fn new(identity: &Identity, sample: &Observation, score: f64) -> Option<Self> {
        let task = task::of(identity);
        Some(Self {
            id: sample.id.clone()?,
            hash: sample.hash,
            place: sample.place.clone(),
            label: sample.label.clone(),
            score,
            prediction: task.describe(identity, &sample.summary),
            confidence: task.answer(&sample.summary).confidence,
        })
    }

    /// The highest score first, and equal ones in name order.
    pub fn sort(samples: &mut [Self]) {
        samples
            .sort_by(|a, b| (b.score.total_cmp(&a.score)).then(a.id.position.cmp(&b.id.position)));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    /// How many samples the reference had, and how many of the target's score above each of its cuts.
    pub reference: usize,
    pub above: Vec<usize>,
    most: usize,
    samples: Vec<Scored>,
    /// `most` samples are known to score at least this, so no lower one will be listed.
    floor: Option<f64>,
}

impl Census {
    /// For a part, which need not list what this one has no room for.
    pub(super) fn blank(&self) -> Self {
        Self {
            above: vec![0; self.above.len()],
            samples: Vec::new(),
            ..*self
        }
    }

    pub(super) fn add(&mut self, scoring: &Scoring, identity: &Identity, sample: &Observation) {
        let Scoring { yardstick, most } = scoring;
        let score = yardstick.score(identity, sample);
        (self.reference, self.most) = (yardstick.samples, *most);
        self.above.resize(yardstick.cuts.len(), 0);
        for (count, cut) in self.above.iter_mut().zip(&yardstick.cuts) {
            // An equal sample must not pass a cut by rounding, or by its ruler's having seen more.
            *count += usize::from(score > cut + 0.05);
        }
        if !self.floor.is_some_and(|floor| score < floor) {
            self.samples.extend(Scored::new(identity, sample, score));
            self.trim();
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.above.resize(other.above.len(), 0);
        for (sum, count) in self.above.iter_mut().zip(other.above) {
            *sum = sum.saturating_add(count);
        }
        (self.reference, self.most) = (other.reference, other.most);
        self.samples.extend(other.samples);
        self.trim();
    }

    fn trim(&mut self) {
        if self.samples.len() / 2 > self.most {
            self.samples = self.worst();
            self.floor = self.samples.last().map(|it| it.score);
        }
    }

    /// In falling order.
    pub fn worst(&self) -> Vec<Scored> {
        let mut samples = self.samples.clone();
        Scored::sort(&mut samples);
        samples.truncate(self.most);
        samples
    }
}
