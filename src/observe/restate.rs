//! Samples as a model sees them once they have given it new statistics.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::observer::Observer;
use crate::data::{Dataset, Raw};
use crate::files::limits::MB;
use crate::modality::Sample;
use crate::model::{Each, Input, Pass, Restated};
use crate::profile::Profile;
use crate::task::classes::{DEPTHS, SHALLOW, safe_depth, trial};
use crate::{Result, TaskName};

/// So many samples are decoded at a time, and so many run together once the statistics are known.
const BATCH: usize = 16;
/// The most samples that give statistics.
pub const RESTATED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Restating {
    /// Only the shallow layers get new statistics, and only the samples that gave them are observed.
    Opinion,
    /// As many do as is safe, and all samples are observed.
    Repair,
}

impl Restating {
    /// What the samples may take together.
    fn bytes(self) -> u64 {
        match self {
            Self::Opinion => 400 * MB,
            Self::Repair => 1_000 * MB,
        }
    }
}

/// Evenly spaced ones among the rising `positions` give the statistics.
pub fn restate(
    observer: &Observer,
    (data, prepare): (&Dataset, &(dyn Fn(Raw) -> Result<Sample> + Sync)),
    plan: Restating,
    positions: &[usize],
    each: Each,
    part: &mut Profile,
) -> Result<()> {
    let Some(model) = &observer.setup.model else {
        return Ok(());
    };
    let prepared = |positions: &[usize]| -> Result<Vec<Sample>> {
        let (mut reader, mut samples) = (data.reader(), Vec::new());
        for batch in positions.chunks(BATCH) {
            let raws = Vec::from_iter(batch.iter().map(|&at| (reader.read(at), OnceLock::new())));
            each(raws.len(), &|at| {
                let (raw, sample) = &raws[at];
                sample.get_or_init(|| prepare(raw.clone()?));
            });
            samples.extend(
                raws.into_iter()
                    .filter_map(|(_, sample)| sample.into_inner()),
            );
        }
        samples.into_iter().collect()
    };
    let count = positions
        .len()
        .min(RESTATED)
        .min(model.room(plan.bytes()).max(1));
    let fitted = Vec::from_iter((0..count).map(|at| positions[at * positions.len() / count]));
    let mut record = |positions: &[usize], samples: &[Sample], passes: Vec<Pass>| {
        let mut all = positions.iter().zip(samples).zip(&passes);
        all.try_for_each(|((&at, sample), pass)| {
            observer.record((at, sample, pass), || None, None, part)
        })
    };
    let samples = prepared(&fitted)?;
    let classifies = observer.setup.identity.task() == TaskName::Classes;
    let shares = match plan {
        _ if !classifies => &DEPTHS[SHALLOW..=SHALLOW],
        Restating::Opinion => &DEPTHS[SHALLOW..],
        Restating::Repair => &DEPTHS[..],
    };
    let mut tried = model.restate(&inputs(&samples), shares, each)?;
    // A depth that was not tried stands for the next.
    let passes = |depth: usize| &tried[(depth + tried.len()).saturating_sub(DEPTHS.len())].1[..];
    let trial = classifies.then(|| trial([0, 1, 2].map(passes)));
    let chosen = trial
        .as_ref()
        .filter(|_| plan == Restating::Repair)
        .map_or(0, safe_depth);
    let (restated, passes) = tried.swap_remove(chosen);
    record(&fitted, &samples, passes)?;
    drop(samples);
    let others = positions
        .iter()
        .filter(|at| plan == Restating::Repair && fitted.binary_search(at).is_err());
    for batch in Vec::from_iter(others.copied()).chunks(BATCH.min(count)) {
        let samples = prepared(batch)?;
        record(
            batch,
            &samples,
            model.forward_with(&restated, &inputs(&samples), each)?,
        )?;
    }
    part.restated = Some(Restated {
        positions: fitted,
        trial,
        ..restated
    });
    Ok(())
}

fn inputs(samples: &[Sample]) -> Vec<&Input> {
    samples.iter().map(|sample| &sample.input).collect()
}
