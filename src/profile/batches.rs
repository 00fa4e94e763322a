//! The paper's mean of scores over mini-batches, which follow name order.

use std::collections::BTreeMap;

use super::sums::MomentSums;
use crate::model::Moments;
use crate::observation::Identity;
use crate::stats::fixed;
use crate::stats::scores::Four;

/// Plain, then refined.
const SUMS_PER_LAYER: usize = 8;

/// A batch is held only until its last sample arrives, from whichever worker.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Batches {
    pub size: usize,
    pub refined: bool,
    /// By number: how many of its places are accounted for, and its moments so far.
    pub open: BTreeMap<usize, (usize, MomentSums)>,
    /// The number of finished batches, then the sums of each layer's scores over them.
    pub closed: Vec<i128>,
}

impl Batches {
    pub fn new(identity: &Identity, size: usize, refined: bool) -> Self {
        Self {
            size,
            refined,
            open: BTreeMap::new(),
            closed: vec![0; 1 + SUMS_PER_LAYER * identity.layers.len()],
        }
    }

    /// A skipped sample has no moments, and leaves its batch one short.
    pub fn add(&mut self, identity: &Identity, position: usize, layers: Option<&[Moments]>) {
        self.fill(identity, position / self.size, 1, |pool| {
            layers.into_iter().for_each(|layers| pool.add(layers));
        });
    }

    pub fn merge(&mut self, identity: &Identity, other: Self) {
        fixed::merge(&mut self.closed, &other.closed);
        for (number, (places, part)) in other.open {
            self.fill(identity, number, places, |pool| pool.merge(&part));
        }
    }

    fn fill(
        &mut self,
        identity: &Identity,
        number: usize,
        places: usize,
        add: impl Fn(&mut MomentSums),
    ) {
        let empty = || (0, MomentSums::new(identity, self.refined));
        let (seen, pool) = self.open.entry(number).or_insert_with(empty);
        *seen = seen.saturating_add(places);
        add(pool);
        if *seen >= self.size {
            close(&mut self.closed, identity, pool);
            self.open.remove(&number);
        }
    }

    /// Counts the unfinished batches as they are, since the moments of a few rows would give them away.
    pub fn finish(&mut self, identity: &Identity) {
        for (_, pool) in std::mem::take(&mut self.open).into_values() {
            close(&mut self.closed, identity, &pool);
        }
    }

    /// Each layer's mean scores. The last batch counts even if it is short.
    pub fn scores(&self, identity: &Identity, refined: bool) -> Vec<Four> {
        let mut sums = self.closed.clone();
        for (_, pool) in self.open.values() {
            close(&mut sums, identity, pool);
        }
        let batches = fixed::value(sums[0]).max(1.0);
        let start = if refined { 4 } else { 0 };
        (sums[1..].as_chunks::<SUMS_PER_LAYER>().0.iter())
            .map(|layer| std::array::from_fn(|i| fixed::value(layer[start + i]) / batches))
            .collect()
    }
}

fn close(sums: &mut [i128], identity: &Identity, pool: &MomentSums) {
    if pool.samples() == 0 {
        return;
    }
    fixed::add(&mut sums[0], 1.0);
    let [plain, refined] = [false, true].map(|refined| pool.stored_scores(identity, refined));
    let scores = (plain.into_iter().zip(refined))
        .flat_map(|(plain, refined)| [plain, refined])
        .flat_map(Option::unwrap_or_default);
    for (sum, score) in sums[1..].iter_mut().zip(scores) {
        fixed::add(sum, score);
    }
}
