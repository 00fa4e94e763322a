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
}

impl Census {
    pub fn of(
        Scoring { yardstick, most }: &Scoring,
        identity: &Identity,
        sample: &Observation,
    ) -> Self {
        let score = yardstick.score(identity, sample);
        Self {
            reference: yardstick.samples,
            // An equal sample must not pass a cut by rounding, or by its ruler's having seen more.
            above: yardstick
                .cuts
                .iter()
                .map(|&cut| usize::from(score > cut + 0.05))
                .collect(),
            most: *most,
            samples: Vec::from_iter(Scored::new(identity, sample, score)),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.above.resize(other.above.len(), 0);
        for (sum, count) in self.above.iter_mut().zip(other.above) {
            *sum = sum.saturating_add(count);
        }
        (self.reference, self.most) = (other.reference, other.most);
        self.samples.extend(other.samples);
        if self.samples.len() / 2 > self.most {
            self.samples = self.worst();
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
