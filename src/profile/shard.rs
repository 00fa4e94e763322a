//! The shards of one dataset, and the rule that only all of them, each once, make a profile.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// One of several runs over the same data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    number: u32,
    of: u32,
    /// The fingerprint of the whole dataset.
    data: String,
}

impl Shard {
    /// `number` is from 1 to `of`.
    pub fn new(number: u32, of: u32, fingerprint: u64) -> Self {
        let data = format!("{fingerprint:016x}");
        Self { number, of, data }
    }

    /// Its samples among `count`.
    pub fn positions(&self, count: usize) -> Range<usize> {
        let edge = |number: u32| (count as u64 * u64::from(number) / u64::from(self.of)) as usize;
        edge(self.number - 1)..edge(self.number)
    }

    pub(super) fn is_valid(&self) -> bool {
        (1..=self.of).contains(&self.number)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {}/{}", self.number, self.of)
    }
}

/// The files of one merge: either whole profiles, or the shards of one dataset.
pub(super) struct Roll<'a> {
    first: (&'a str, Option<Shard>),
    /// The files' names by the number of their shard.
    shards: BTreeMap<u32, &'a str>,
}

impl<'a> Roll<'a> {
    pub fn new(name: &'a str, shard: Option<Shard>) -> Self {
        Self {
            shards: shard.iter().map(|shard| (shard.number, name)).collect(),
            first: (name, shard),
        }
    }

    pub fn add(&mut self, name: &'a str, shard: Option<Shard>) -> Result<()> {
        const APART: &str = "Merge each set of shards by itself first";
        let (first, theirs) = &self.first;
        let (cause, remedy) = match (shard, theirs) {
            (None, None) => return Ok(()),
            (None, Some(theirs)) => (
                format!("is a whole profile, but {first} is {theirs}"),
                APART,
            ),
            (Some(ours), None) => (format!("is {ours}, but {first} is a whole profile"), APART),
            (Some(ours), Some(theirs)) if ours.data != theirs.data => (
                format!("is a shard of other data than {first}"),
                "Give every shard the same files, or merge each set of shards by itself first",
            ),
            (Some(ours), Some(theirs)) if ours.of != theirs.of => (
                format!("is {ours}, but {first} is {theirs}"),
                "Make all shards with the same N in --shard I/N",
            ),
            (Some(ours), Some(_)) => match self.shards.insert(ours.number, name) {
                None => return Ok(()),
                Some(twin) => (
                    format!("is {ours}, and so is {twin}"),
                    "Give each shard once",
                ),
            },
        };
        Err(Error::new(name, cause, remedy))
    }

    /// Refuses a set that lacks a shard.
    pub fn finish(self) -> Result<()> {
        const NAMED: usize = 10;
        let (name, Some(shard)) = self.first else {
            return Ok(());
        };
        let absent = (1..=shard.of).filter(|number| !self.shards.contains_key(number));
        let named = absent
            .take(NAMED)
            .map(|number| format!("{number}/{}", shard.of));
        let named = Vec::from_iter(named).join(", ");
        let missing = match shard.of as usize - self.shards.len() {
            0 => return Ok(()),
            1 => format!("shard {named} is"),
            2..=NAMED => format!("shards {named} are"),
            all => format!("shards {named} and {} more are", all - NAMED),
        };
        let remedy = format!("Give all {} shards together", shard.of);
        Err(Error::new(
            name,
            format!("is {shard}, and {missing} missing"),
            remedy,
        ))
    }
}
