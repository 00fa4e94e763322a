//! Saves what is observed of some data, and merges such profiles.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Job, Need, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::save;
use crate::files::File;
use crate::profile::{Keep, Profile, Shard};
use crate::{Error, Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProfileJob {
    options: Options,
    keep: Keep,
    /// Shard I of N.
    #[serde(default, rename = "shard")]
    part: Option<(u32, u32)>,
    #[serde(skip)]
    shard: Option<Shard>,
    #[serde(skip)]
    profile: Option<Arc<Profile>>,
}

pub struct SavedProfile {
    pub profile: Arc<Profile>,
    pub shard: Option<Shard>,
    /// Of the file that a user keeps.
    pub bytes: Vec<u8>,
}

impl SavedProfile {
    fn new(profile: Arc<Profile>, shard: Option<Shard>) -> Result<Self> {
        let bytes = save(&profile, shard.clone())?;
        Ok(Self {
            profile,
            shard,
            bytes,
        })
    }
}

/// Whole profiles, or all the shards of one. It needs no model.
pub fn merge(files: &[File]) -> Result<SavedProfile> {
    SavedProfile::new(Profile::from_files(files)?.into(), None)
}

impl ProfileJob {
    /// `part` is the number of a shard from 1, and of how many.
    pub fn new(options: Options, keep: Keep, part: Option<(u32, u32)>) -> Self {
        Self {
            options,
            keep,
            part,
            ..Self::default()
        }
    }
}

impl Job for ProfileJob {
    type Output = SavedProfile;

    /// Every shard judges the recipe on the whole set, so that they all choose the same.
    fn needs(&self, _: usize) -> Needs {
        Needs {
            trusted: true,
            model: Need::Never,
            ..Needs::new(&self.options, Views::Saved(self.keep))
        }
    }

    fn orders(&mut self, _: usize, Survey { target, .. }: Survey) -> Result<Vec<Order>> {
        if let Some((number, of)) = self.part
            && !(1..=of).contains(&number)
        {
            let cause = format!("{number} of {of} is out of range");
            return Err(Error::new("shard", cause, "Count shards from 1 to N"));
        }
        self.shard = self
            .part
            .filter(|&(_, of)| of > 1)
            .map(|(number, of)| Shard::new(number, of, target.fingerprint));
        let positions = self
            .shard
            .as_ref()
            .map_or(0..target.samples, |shard| shard.positions(target.samples));
        let starts = positions.contains(&0);
        let mut order = Order::new(Side::Target, positions);
        (order.stage, order.work.probes, order.work.unopened) = ("samples".into(), true, starts);
        Ok(vec![order])
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.profile = Some(profile);
        Ok(())
    }

    fn finish(self) -> Result<SavedProfile> {
        SavedProfile::new(self.profile.ok_or_else(unfinished)?, self.shard)
    }
}
