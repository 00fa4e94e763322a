//! Files to one profile, in which no sample is missing or counts twice.

use std::collections::{BTreeMap, HashMap};

use xxhash_rust::xxh3::xxh3_128;

use super::set::Profile;
use super::shard::Roll;
use crate::files::{File, limits};
use crate::{Error, Result};

/// Two profiles overlap if they seem to share this part of the smaller one's samples. They must have
/// kept so many of those, and so many times as many as either has repeats of its own.
const OVERLAP: f64 = 0.1;
const FEWEST_SHARED: usize = 5;

impl Profile {
    /// Opens a profile. A damaged one is refused, and so is a lone shard.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let (profile, shard) = Self::read(name, bytes)?;
        Roll::new(name, shard).finish().map(|()| profile)
    }

    /// Whole profiles, or all the shards of one, merged. They are read one at a time, so that memory
    /// does not grow with their number.
    pub fn from_files(files: &[File]) -> Result<Self> {
        let read = |file: &File| -> Result<_> {
            let bytes = file.read(limits::PROFILE_BYTES)?;
            Ok((Self::read(file.name(), &bytes)?, xxh3_128(&bytes)))
        };
        let none = || Error::new("the folder", "holds no profiles", "Check the path");
        let (first, rest) = files.split_first().ok_or_else(none)?;
        let ((mut whole, shard), hash) = read(first)?;
        let mut roll = Roll::new(first.name(), shard);
        let mut seen = HashMap::from([(hash, first.name())]);
        for file in rest {
            let ((part, shard), hash) = read(file)?;
            roll.add(file.name(), shard.clone())?;
            if let Some(twin) = seen.insert(hash, file.name()) {
                let cause = format!("is a copy of {twin}, whose samples would count twice");
                return Err(Error::new(file.name(), cause, "Give each profile once"));
            }
            let overlaps = shard.is_none() && whole.overlaps(&part);
            whole.merge(file.name(), part)?;
            if overlaps {
                let cause =
                    "shares many samples with the profiles before it, and they would count twice";
                let remedy =
                    "Merge only profiles of different data, or profile all the data in one run";
                return Err(Error::new(file.name(), cause, remedy));
            }
        }
        roll.finish().map(|()| whole)
    }

    /// Whether the two have more samples in common than data that repeats itself would. A tally cannot tell.
    fn overlaps(&self, other: &Self) -> bool {
        let mut counts = BTreeMap::<u128, [usize; 2]>::new();
        for (side, profile) in [self, other].into_iter().enumerate() {
            for sample in profile.observations() {
                let count = &mut counts.entry(sample.hash).or_default()[side];
                *count = count.saturating_add(sample.copies);
            }
        }
        let number = |of: fn(&[usize; 2]) -> bool| counts.values().filter(|it| of(it)).count();
        let shared = number(|&counts| counts == [1, 1]);
        let repeats = number(|counts| counts.iter().any(|&count| count > 1));
        let kept = |it: &Self| it.kept.len() as f64 / it.used() as f64;
        let expected = kept(self) * kept(other) * self.used().min(other.used()) as f64;
        shared >= FEWEST_SHARED * (1 + repeats) && shared as f64 >= OVERLAP * expected
    }
}
