//! Seeded draws that are the same on every machine.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// `most` of `count` positions in a seeded random order, or all if they are no more.
pub fn shuffled(count: usize, most: usize, seed: u32) -> Vec<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(seed.into());
    // Only the positions that were moved are held.
    let mut moved = BTreeMap::new();
    // Drawn as u32, since a draw of usize differs between 32 and 64 bits.
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let draws = (0..count).take(most).map(|place| {
        let other = random.random_range(place..count);
        let here = moved.get(&place).copied().unwrap_or(place);
        moved.insert(other, here).unwrap_or(other) as usize
    });
    draws.collect()
}

/// The same for a draw whose every beginning is spread evenly, and so seldom has neighbours.
pub fn scattered(count: usize, most: usize, seed: u32) -> Vec<usize> {
    /// 2⁶⁴ over the golden ratio. Steps of this much around a circle land in its widest gaps.
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    let start: u64 = ChaCha8Rng::seed_from_u64(seed.into()).random();
    let angles = std::iter::successors(Some(start), |angle| Some(angle.wrapping_add(STEP)));
    let positions = angles.map(|angle| ((u128::from(angle) * count as u128) >> 64) as usize);
    let mut seen = BTreeSet::new();
    let new = positions.filter(|&position| seen.insert(position));
    new.take(most.min(count)).collect()
}
