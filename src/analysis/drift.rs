//! The short form of a check, for jobs that make many: each point of a stress test, each window.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Index, Pooled, layers};
use crate::Options;
use crate::profile::{Identity, Observation, Profile};
use crate::report::{Baseline, Drift, Level, Scores};
use crate::stats::splits::Splits;

/// `most` of `count` positions in a seeded random order, or all if they are no more.
pub(super) fn shuffled(count: usize, most: usize, seed: u32) -> Vec<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(seed.into());
    let mut positions: Vec<usize> = (0..count).collect();
    for place in 0..most.min(count) {
        // Drawn as u32, since a draw of usize differs between 32 and 64 bits.
        let other = random.random_range(place as u32..count as u32);
        positions.swap(place, other as usize);
    }
    positions.truncate(most);
    positions
}

/// The distinct samples of both sides. The reference may be empty.
pub(super) fn pool<'a>(
    identity: &'a Identity,
    reference: &[&'a Observation],
    target: &[&'a Observation],
) -> Pooled<'a> {
    let [old, new] = super::distinct(identity, reference, target);
    Pooled::new(identity, &old.samples, &new.samples)
}

/// The model's scores against its stored statistics, or else against the reference.
pub(super) fn scores(
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) -> Option<Scores> {
    let reference = reference.filter(|_| target.identity().stored_layers() == 0);
    let layers = layers::layers(target, reference, options);
    layers::model(&layers, Baseline::Stored, None, None).map(|it| it.scores)
}

impl Drift {
    /// By the index alone, as without a reference.
    pub(super) fn untested(samples: usize, index: Option<Index>) -> Self {
        let interval = index.and_then(|it| it.interval);
        Self {
            samples,
            index: interval.and(index).map(|it| it.value),
            interval,
            p_value: None,
            level: None,
        }
    }

    /// Adds a test's p-value, and the level as a check gives it.
    pub(super) fn tested(self, pooled: &Pooled, splits: &Splits, p: f64, found: bool) -> Self {
        Self {
            p_value: Some(p),
            level: Some(match found {
                true => super::level(self.interval, &super::harm(pooled, splits)),
                false => Level::Low,
            }),
            ..self
        }
    }
}
