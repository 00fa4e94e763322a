//! Counts of values, and histograms that merge exactly.
//!
//! Bins are runs of neighbouring floats, and all double in width whenever too many are in use. So
//! neither the order of the values nor their division changes a histogram.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

pub(super) const MOST_BINS: usize = 128;

/// How often each value occurs. It is a list of pairs in JSON, whose keys can only be texts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(K, usize)>", into = "Vec<(K, usize)>")]
pub(super) struct Counts<K: Ord + Clone>(pub BTreeMap<K, usize>);

impl<K: Ord + Clone> Default for Counts<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Clone> From<Vec<(K, usize)>> for Counts<K> {
    fn from(pairs: Vec<(K, usize)>) -> Self {
        let mut counts = Self::default();
        pairs
            .into_iter()
            .for_each(|(key, count)| counts.add(key, count));
        counts
    }
}

impl<K: Ord + Clone> From<Counts<K>> for Vec<(K, usize)> {
    fn from(counts: Counts<K>) -> Self {
        counts.0.into_iter().collect()
    }
}

impl<K: Ord + Clone> Counts<K> {
    pub fn add(&mut self, key: K, count: usize) {
        let sum = self.0.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }

    pub fn total(&self) -> usize {
        self.0
            .values()
            .fold(0, |sum, &count| sum.saturating_add(count))
    }

    pub fn map(&mut self, change: impl Fn(K) -> K) {
        let pairs = std::mem::take(&mut self.0).into_iter();
        pairs.for_each(|(key, count)| self.add(change(key), count));
    }

    /// `count` evenly spaced values in a random order. They add no sampling error of their own.
    pub fn spaced(&self, count: usize, random: &mut ChaCha8Rng) -> Vec<&K> {
        let (total, mut below, mut values) = (self.total() as f64, 0.0, Vec::with_capacity(count));
        for (key, &times) in &self.0 {
            below += times as f64;
            values.resize(
                ((below / total * count as f64).round() as usize).min(count),
                key,
            );
        }
        values.shuffle(random);
        values
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Histogram {
    pub width: u32,
    pub bins: Counts<u32>,
}

impl Histogram {
    fn widen(&mut self, width: u32) {
        let by = width.saturating_sub(self.width);
        if by > 0 {
            self.bins.map(|bin| bin >> by);
            self.width = width;
        }
    }

    pub fn limit(&mut self, bins: usize) {
        while self.bins.0.len() > bins {
            self.widen(self.width + 1);
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        self.widen(other.width);
        other.widen(self.width);
        other
            .bins
            .0
            .into_iter()
            .for_each(|(bin, count)| self.bins.add(bin, count));
        self.limit(MOST_BINS);
    }

    /// The greatest difference between the two shares below any value.
    pub fn distance(mut self, mut other: Self) -> f64 {
        self.widen(other.width);
        other.widen(self.width);
        let mut steps = BTreeMap::<u32, f64>::new();
        for (bins, sign) in [(self.bins, 1.0), (other.bins, -1.0)] {
            let share = sign / bins.total() as f64;
            for (bin, count) in bins.0 {
                *steps.entry(bin).or_default() += share * count as f64;
            }
        }
        let gaps = steps.values().scan(0.0, |gap, step| {
            *gap += step;
            Some(f64::abs(*gap))
        });
        gaps.fold(0.0, f64::max)
    }
}
