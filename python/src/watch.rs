//! Work runs on threads of its own, while the caller's passes on its progress and waits for Ctrl+C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use driftloupe::cli::Bar;
use driftloupe::native::{MAX_THREADS, Progress};
use driftloupe::report::EarlyVerdict;
use driftloupe::{Error, Result, guard};
use pyo3::prelude::*;

use crate::error::{json, raised};

const TICK: Duration = Duration::from_millis(50);
/// As much as the command's main thread has, which loads the model.
const STACK_BYTES: usize = 8 << 20;

/// How a job is run and followed. The callbacks are only called on the caller's thread.
#[derive(FromPyObject)]
pub struct Controls<'py> {
    threads: Bound<'py, PyAny>,
    /// Whether to draw the command's bar, where standard error is a terminal.
    bar: bool,
    on_progress: Bound<'py, PyAny>,
    /// Takes JSON.
    on_verdict: Bound<'py, PyAny>,
}

#[derive(Default)]
struct State {
    stage: String,
    done: usize,
    total: usize,
    /// The caller has yet to hear of this count.
    news: bool,
    verdict: Option<EarlyVerdict>,
    bar: Option<Bar>,
    stopped: bool,
}

#[derive(Default)]
pub struct Watch(Mutex<State>);

impl Watch {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, controls: &Controls) -> PyResult<()> {
        let count = {
            let state = &mut *self.state();
            std::mem::take(&mut state.news).then(|| (state.stage.clone(), state.done, state.total))
        };
        if let Some(count) = count {
            controls.on_progress.call1(count)?;
        }
        let verdict = self.state().verdict.take();
        if let Some(verdict) = verdict {
            controls
                .on_verdict
                .call1((json(&verdict).map_err(raised)?,))?;
        }
        Ok(())
    }
}

impl Progress for Watch {
    fn start(&self, samples: usize) {
        let mut state = self.state();
        (state.done, state.total, state.news) = (0, samples, false);
        state.bar.iter().for_each(|bar| bar.start(samples));
    }

    fn stage(&self, name: &str) {
        let mut state = self.state();
        (state.stage, state.news) = (name.into(), true);
        state.bar.iter().for_each(|bar| bar.stage(name));
    }

    fn advance(&self, samples: usize) {
        let mut state = self.state();
        (state.done, state.news) = (state.done + samples, true);
        state.bar.iter().for_each(|bar| bar.advance(samples));
    }

    fn verdict(&self, verdict: &EarlyVerdict) {
        self.state().verdict = Some(verdict.clone());
    }

    fn proceed(&self) -> Result<()> {
        match self.state().stopped {
            true => Err(Error::new("the job", "was stopped", "Start it again")),
            false => Ok(()),
        }
    }
}

impl Controls<'_> {
    /// A pool for each job, since a shared one would have no threads in a forked process.
    fn pool(&self) -> Result<rayon::ThreadPool> {
        let threads = match self.threads.extract() {
            Ok(None) => 0,
            Ok(Some(threads @ 1..=MAX_THREADS)) => threads,
            _ => {
                let cause = format!("{:?} is out of range", self.threads);
                let remedy = format!("Give 1 to {MAX_THREADS}");
                return Err(Error::new("threads", cause, remedy));
            }
        };
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.into())
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|error| Error::new("threads", error.to_string(), "Give a smaller number"))
    }

    /// An exception from a signal or a callback is raised at once. The work then ends by itself,
    /// before its next sample.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (py, pool) = (self.threads.py(), self.pool().map_err(raised)?);
        let (watch, (sender, mut receiver)) = (Arc::<Watch>::default(), channel());
        watch.state().bar = self.bar.then(Bar::default);
        let theirs = Arc::clone(&watch);
        // Nobody listens to a job that was stopped.
        pool.spawn(move || drop(sender.send(guard("driftloupe", || work(&theirs)))));
        let mut wait = || loop {
            let receiver = &mut receiver;
            let received = py.detach(move || receiver.recv_timeout(TICK));
            py.check_signals()?;
            watch.tell(self)?;
            match received {
                Ok(result) => return result.map_err(raised),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => unreachable!("the work's panics are caught"),
            }
        };
        let result = wait();
        let mut state = watch.state();
        (state.stopped, state.bar) = (true, None);
        result
    }
}
