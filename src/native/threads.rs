//! Carries out a job's orders on all cores.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use crate::Result;
use crate::data::Cursor;
use crate::error::guard;
use crate::job::{AttributedRows, Job, JobFiles, Memory, Needs, Order, Recruit, Run, Worker};
use crate::profile::Profile;
use crate::report::EarlyVerdict;

/// Enough samples to make the merge of a part cheap beside their observation.
const CHUNK: usize = 64;
/// So many attributions for each thread at a time keep the rows in order and the memory flat.
const ATTRIBUTIONS: usize = 8;

/// Is told of a model's orders, and of each sample.
pub trait Progress: Sync {
    fn start(&self, _samples: usize) {}
    fn stage(&self, _name: &str) {}
    fn advance(&self, _samples: usize) {}
    /// Only a [`crate::job::CheckJob`] that is watched has one.
    fn verdict(&self, _verdict: &EarlyVerdict) {}
    /// Is asked between samples. An error ends the job.
    fn proceed(&self) -> Result<()> {
        Ok(())
    }
}

impl Progress for () {}

pub struct Finished<T> {
    pub output: T,
    /// That of the last model, for looks and attributions.
    pub worker: Option<Worker>,
}

/// `files` gives those of each model's turn.
pub fn run<J: Job>(
    job: J,
    files: impl Fn(usize) -> Result<JobFiles>,
    progress: &dyn Progress,
) -> Result<Finished<J::Output>> {
    let (mut run, mut memory, mut last) = (Run::new(Box::new(job))?, Memory::default(), None);
    for model in 0..run.job.models() {
        // Only one model is in memory at a time.
        last = None;
        let turn = guard("driftloupe", || {
            let mut worker = Recruit::new(run.job.needs(model), files(model)?)?.build()?;
            let cursors = Cursors::new();
            let mut round = run.begin(model, worker.survey()?, &mut memory)?;
            while !round.orders.is_empty() {
                if round.done == 0 {
                    progress.start(round.total);
                }
                run.verdict().inspect(|verdict| progress.verdict(verdict));
                for (number, order) in round.orders {
                    run.add(number, carry_out(&worker, &order, &cursors, progress)?)?;
                    run.close(number, &mut memory)?;
                }
                round = run.more(&mut memory)?;
            }
            Ok(worker)
        });
        match turn {
            Ok(worker) => last = Some(worker),
            Err(error) => run.job.fail(model, error)?,
        }
    }
    Ok(Finished {
        output: run.job.finish()?,
        worker: last,
    })
}

/// A worker that is ready for orders of one's own, as a benchmark has.
pub fn hire(needs: Needs, files: JobFiles) -> Result<Worker> {
    let mut worker = Recruit::new(needs, files)?.build()?;
    worker.survey()?;
    Ok(worker)
}

/// Each thread's place in each side. A compressed file can be read only from its start, so these
/// last from one order to the next.
struct Cursors(Vec<Mutex<[Cursor; 2]>>);

impl Cursors {
    fn new() -> Self {
        Self(Vec::from_iter(
            (0..rayon::current_num_threads()).map(|_| Mutex::default()),
        ))
    }
}

pub fn observe(worker: &Worker, order: &Order, progress: &dyn Progress) -> Result<Arc<Profile>> {
    carry_out(worker, order, &Cursors::new(), progress)
}

fn carry_out(
    worker: &Worker,
    order: &Order,
    cursors: &Cursors,
    progress: &dyn Progress,
) -> Result<Arc<Profile>> {
    progress.stage(&order.stage);
    if order.work.restating.is_some() {
        let mut whole = worker.begin(&order.work)?;
        let positions = Vec::from_iter(order.positions.iter());
        let each =
            |count: usize, work: &(dyn Fn(usize) + Sync)| (0..count).into_par_iter().for_each(work);
        worker.restate(&order.work, &positions, &each, Arc::make_mut(&mut whole))?;
        progress.advance(positions.len());
        return Ok(whole);
    }
    let shared = Mutex::new((worker.begin(&order.work)?, order.positions.iter()));
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let outcomes = rayon::broadcast(|context| -> Result<()> {
        let mut own = cursors.0[context.index()]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let cursor = &mut own[order.work.side as usize];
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
                progress.proceed()?;
                worker.observe(&order.work, cursor, position, &mut part)?;
                progress.advance(1);
            }
            Arc::make_mut(&mut lock().0).merge(&order.stage, part)?;
        }
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(shared
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .0)
}

/// Hands the attributions of the first `count` samples to `take`, in name order.
pub fn attribute(
    worker: &Worker,
    count: usize,
    progress: &dyn Progress,
    mut take: impl FnMut(AttributedRows) -> Result<()>,
) -> Result<()> {
    progress.start(count);
    progress.stage("samples");
    let mut cursors = Vec::from_iter((0..rayon::current_num_threads()).map(|_| Cursor::default()));
    let round = ATTRIBUTIONS * cursors.len();
    for start in (0..count).step_by(round) {
        progress.proceed()?;
        let positions = Vec::from_iter(start..count.min(start + round));
        let chunks = cursors
            .par_iter_mut()
            .zip(positions.par_chunks(ATTRIBUTIONS));
        let parts = chunks.map(|(cursor, chunk)| worker.attribute(cursor, chunk));
        parts
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .try_for_each(&mut take)?;
        progress.advance(positions.len());
    }
    Ok(())
}
