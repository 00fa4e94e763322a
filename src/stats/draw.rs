//! Seeded draws that are the same on every machine.

use std::collections::BTreeMap;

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
