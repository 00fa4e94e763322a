//! The one parallel step: samples into a profile, on all cores.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use driftloupe::data::{Dataset, Reader, Sample};
use driftloupe::profile::{Encoder, Observer, Plan, Profile, Setup, Side};
use driftloupe::{Error, Result};

use crate::{input, terminal};

/// Enough samples to make the merge of a part cheap beside their observation.
const CHUNK: usize = 64;

/// Turns a panic, which a library may have on a damaged file, into an error about `subject`.
pub fn guard<T>(subject: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let message = owned
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        let cause = format!("met an internal error ({message})");
        Err(Error::new(
            subject,
            cause,
            "Please report it, with the file if you can",
        ))
    })
}

pub fn observer(setup: Setup, plan: Plan, encoder: Option<&Path>) -> Result<Observer> {
    let load = |path| {
        input::with_model(path, &[], |name, bytes, companion| {
            Encoder::load(name, bytes, companion, setup.preparer.recipe())
        })
    };
    let encoder = encoder.map(load).transpose()?;
    Ok(Observer::new(setup, plan, encoder))
}

pub fn sample(observer: &Observer, reader: &mut Reader, index: usize) -> Result<Sample> {
    let raw = reader.read(index)?;
    guard(&raw.name.clone(), || observer.setup().preparer.prepare(raw))
}

/// All of a dataset, with what it skipped and noted.
pub fn all(stage: &str, observer: &Observer, data: &Dataset) -> Result<Profile> {
    shard(stage, observer, data, 0..data.len())
}

/// A saved profile as it is, or that of all the samples.
pub fn side(stage: &str, observer: &Observer, side: Side) -> Result<Profile> {
    match side {
        Side::Saved { profile, .. } => Ok(*profile),
        Side::Samples(data) => all(stage, observer, &data),
    }
}

/// The samples at these rising positions alone.
pub fn some(
    stage: &str,
    observer: &Observer,
    data: &Dataset,
    positions: &[usize],
) -> Result<Profile> {
    changed(stage, observer, data, positions.iter().copied(), &Ok)
}

/// The samples at these positions. The shard that starts the set also takes its skipped files.
pub fn shard(
    stage: &str,
    observer: &Observer,
    data: &Dataset,
    positions: Range<usize>,
) -> Result<Profile> {
    let first = positions.contains(&0);
    let mut profile = changed(stage, observer, data, positions, &Ok)?;
    match first {
        true => profile.describe(data),
        false => data.notes().iter().for_each(|note| profile.note(note)),
    }
    Ok(profile)
}

/// The samples at these rising positions, each after `change`.
pub fn changed(
    stage: &str,
    observer: &Observer,
    data: &Dataset,
    positions: impl ExactSizeIterator<Item = usize> + Send,
    change: &(dyn Fn(Sample) -> Result<Sample> + Sync),
) -> Result<Profile> {
    let bar = terminal::progress(stage, positions.len());
    let shared = Mutex::new((observer.profile(), positions));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let outcomes = rayon::broadcast(|context| -> Result<()> {
        let mut reader = data.reader();
        loop {
            let (mut part, chunk) = {
                let (whole, left) = &mut *lock();
                // Chunks shrink towards the end, so that the threads finish together.
                let size = (left.len() / (4 * context.num_threads())).clamp(1, CHUNK);
                (whole.blank(), left.take(size).collect::<Vec<_>>())
            };
            if chunk.is_empty() {
                return Ok(());
            }
            for position in chunk {
                let observed = guard(&data.name(position), || {
                    let sample = sample(observer, &mut reader, position).and_then(change);
                    observer.observe(position, sample, &mut part);
                    Ok(())
                });
                observed.unwrap_or_else(|error| part.skip(Some(position), &error));
                bar.inc(1);
            }
            lock().0.merge(stage, part)?;
        }
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(shared
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .0)
}
