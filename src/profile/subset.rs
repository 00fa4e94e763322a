//! The samples of a profile that a test uses: a fair draw, in which every copy counts.

use std::borrow::Cow;

use super::set::Profile;
use crate::observation::{LabelledSet, Observation, Subset, turn};
use crate::stats::draw::shuffled;
use crate::task;

/// Format 1 drew distinct contents. That differs from a draw of samples where each has more than
/// this many copies on average.
const MANY_COPIES: f64 = 1.1;

impl Profile {
    /// At most `most` samples. A saved profile may have been made with another seed, or with a larger
    /// subset.
    pub fn subset(&self, most: usize, seed: u32) -> Subset<'_> {
        if let Some(tally) = &self.tally {
            return tally
                .stand_ins(
                    task::of(&self.identity),
                    self.identity.recipe.steps.shape().iter().product(),
                    most,
                    seed,
                )
                .into_iter()
                .map(Cow::Owned)
                .collect();
        }
        let mut kept: Vec<&Observation> = self.observations().collect();
        kept.sort_by_cached_key(|sample| sample.turn(seed));
        let ends = kept.iter().scan(0usize, |end, sample| {
            *end = end.saturating_add(sample.copies.max(1));
            Some(*end)
        });
        let ends: Vec<usize> = ends.collect();
        let places = match ends.last() {
            Some(&total) if total > kept.len() => shuffled(total, most, seed),
            _ => (0..kept.len().min(most)).collect(),
        };
        let sample = |place: usize| Cow::Borrowed(kept[ends.partition_point(|&end| end <= place)]);
        places.into_iter().map(sample).collect()
    }

    pub fn labelled(&self) -> LabelledSet<'_> {
        LabelledSet {
            identity: &self.identity,
            subset: self.subset(self.plan.subset, self.plan.seed),
            labels: &self.labels,
        }
    }

    /// Whether this profile had room for a sample's content. Format 1 kept some of the distinct
    /// contents with all their copies, so a frequent value may be missing from it. The other side's
    /// frequencies can be compared with its own only among the contents that it could have kept.
    pub fn had_room(&self) -> impl Fn(&Observation) -> bool + use<> {
        let copies = self
            .observations()
            .map(|sample| sample.copies as f64)
            .sum::<f64>();
        let by_content = self
            .observations()
            .all(|sample| sample.place.position.is_none())
            && copies < self.used() as f64
            && copies > MANY_COPIES * self.kept.len() as f64;
        let last = self.kept.keys().next_back().copied().filter(|_| by_content);
        let seed = self.plan.seed;
        move |sample| last.is_none_or(|last| turn(sample.hash, None, seed) <= last)
    }
}
