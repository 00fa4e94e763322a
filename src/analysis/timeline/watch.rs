//! Windows in their order, each to a finding. What is held does not grow with their number.

use super::{TimelinePlan, alarm};
use crate::analysis::check::{admit, subset};
use crate::analysis::drift::pool;
use crate::analysis::{Calibration, causes, index};
use crate::profile::{Observation, Pool, Profile};
use crate::report::{Baseline, Drift, Skipped, TimelineWindow, WindowState};
use crate::{Error, Options, Result};

/// Without a reference, windows serve as one until they hold this many samples…
const FIRST_SAMPLES: usize = 100;
/// …or are this share of all.
const FIRST_SHARE: usize = 3;
/// A reference that is larger than this many windows and samples adds time and hardly any power.
const REFERENCE_WINDOWS: usize = 10;
const REFERENCE_SAMPLES: usize = 400;
const NAMED_SKIPS: usize = 1_000;

#[derive(Debug, Clone)]
pub struct Watch {
    pub(super) options: Options,
    reference: Option<Profile>,
    given: bool,
    /// How many more windows may join the reference.
    joining: usize,
    /// How many windows will be tested, if that is known, and how many were.
    planned: Option<usize>,
    tested: usize,
    noise: Option<Pool>,
    pub(super) calibration: std::result::Result<Calibration, String>,
    pub(super) baseline: Baseline,
    pub(super) skipped: Vec<Skipped>,
    pub(super) notes: Vec<String>,
}

impl Watch {
    /// Without a plan the stream may be endless. The reference or the first window needs its noise.
    pub fn new(
        reference: Option<Profile>,
        plan: Option<&TimelinePlan>,
        options: &Options,
    ) -> Result<Self> {
        options.validate()?;
        if let Some(reference) = &reference {
            let named = |error| Error {
                subject: "the reference".into(),
                ..error
            };
            admit(reference, None, options).map_err(named)?;
        }
        let planned = plan.map(|it| it.windows.len());
        let unlabelled = || Err("It needs a reference with labels.".into());
        Ok(Self {
            options: options.clone(),
            given: reference.is_some(),
            joining: match reference {
                Some(_) => 0,
                None => planned.map_or(usize::MAX, |it| (it / FIRST_SHARE).max(1)),
            },
            planned,
            tested: 0,
            noise: reference.as_ref().and_then(Profile::noise).cloned(),
            calibration: reference.as_ref().map_or_else(unlabelled, Calibration::new),
            baseline: Baseline::Reference,
            skipped: reference.iter().flat_map(|it| it.skipped().0).collect(),
            notes: Vec::new(),
            reference,
        })
    }

    pub fn add(&mut self, name: &str, window: &Profile) -> Result<TimelineWindow> {
        let identity = window.identity();
        if let Some(reference) = &self.reference {
            reference.identity().require("the reference", identity)?;
        }
        if window.used() > 0 {
            admit(window, None, &self.options)?;
        }
        self.noise = self.noise.take().or_else(|| window.noise().cloned());
        self.skipped.extend(window.skipped().0);
        self.skipped.truncate(NAMED_SKIPS);
        self.notes.clone_from(&identity.notes);
        if !self.given && identity.stored_layers() > 0 {
            self.baseline = Baseline::Stored;
        }
        let samples = subset(window, &self.options);
        if self.joining == 0 {
            let found = self.judge(name, window, &samples);
            self.tested += usize::from(found.state != WindowState::Untested);
            return Ok(found);
        }
        let alone = index(
            &pool(identity, &[], &samples),
            self.noise.as_ref(),
            &self.options,
        );
        let reference = self.reference.get_or_insert_with(|| window.blank());
        reference.merge(name, window.clone())?;
        self.joining = if reference.used() < FIRST_SAMPLES {
            self.joining - 1
        } else {
            0
        };
        self.planned = self.planned.map(|it| it.saturating_sub(1));
        let drift = Drift::untested(window.used(), alone);
        Ok(finding(
            name,
            WindowState::Reference,
            drift,
            "serves as the reference.".into(),
        ))
    }

    fn judge(&self, name: &str, window: &Profile, samples: &[&Observation]) -> TimelineWindow {
        let (identity, options) = (window.identity(), &self.options);
        let mut reference = self
            .reference
            .as_ref()
            .map_or_else(Vec::new, |it| subset(it, options));
        reference.truncate(REFERENCE_SAMPLES.max(REFERENCE_WINDOWS * samples.len()));
        let pooled = pool(identity, &reference, samples);
        let index = match self.baseline {
            Baseline::Stored => index(&pool(identity, &[], samples), self.noise.as_ref(), options),
            Baseline::Reference => index(&pooled, self.noise.as_ref(), options),
        };
        let drift = Drift::untested(window.used(), index);
        let threshold = alarm::share(options.alpha, self.tested, self.planned);
        let Some((p, splits)) = alarm::test(&pooled, threshold, options) else {
            let why = "has too few distinct samples to test.";
            return finding(name, WindowState::Untested, drift, why.into());
        };
        let alarm = p <= threshold * (1.0 + 1e-9);
        let drift = drift.tested(&pooled, &splits, p, alarm);
        let accuracy = self.calibration.iter().find_map(|it| it.estimate(samples));
        let strongest = alarm.then(|| causes(&pooled, &splits).into_iter().next());
        let cause = strongest.flatten().map(|it| it.summary);
        let (state, words) = match drift.level.filter(|_| alarm) {
            None => (WindowState::Quiet, "shows no drift.".into()),
            Some(level) => {
                let cost = (accuracy.as_ref())
                    .map(|it| format!(", with a likely accuracy of {}", it.range()));
                (
                    WindowState::Alarm,
                    format!("shows {level} drift{}.", cost.unwrap_or_default()),
                )
            }
        };
        TimelineWindow {
            threshold: Some(threshold),
            cause,
            accuracy,
            ..finding(name, state, drift, words)
        }
    }
}

fn finding(name: &str, state: WindowState, drift: Drift, words: String) -> TimelineWindow {
    TimelineWindow {
        name: name.into(),
        summary: format!("{name} {words}"),
        state,
        drift,
        threshold: None,
        cause: None,
        accuracy: None,
        best: None,
        models: Vec::new(),
    }
}
