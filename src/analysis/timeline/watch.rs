//! Windows in their order, each to a finding. What is held does not grow with their number.

use super::alarm::alarm_share;
use super::plan::TimelinePlan;
use crate::analysis::admit::admit;
use crate::analysis::comparison::{Comparison, Setting};
use crate::analysis::sides::Sides;
use crate::analysis::summary::grave_losses;
use crate::analysis::units::Basis;
use crate::error::Skipped;
use crate::evidence::Level;
use crate::modality::View;
use crate::profile::{Losses, MomentSums, Profile};
use crate::report::{Baseline, Drift, TimelineWindow, WindowState};
use crate::task::Estimator;
use crate::{Options, Result, task};

/// Without a reference, windows serve as one until they hold this many samples…
const FIRST_SAMPLES: usize = 100;
/// …or are this share of all.
const FIRST_SHARE: usize = 3;
/// A reference that is larger than this many windows and samples adds time and hardly any power.
const REFERENCE_WINDOWS: usize = 10;
const REFERENCE_SAMPLES: usize = 400;
const NAMED_SKIPS: usize = 1_000;
/// Where groups are too few to test, a window alarms only at this many times the squared distance of
/// the reference's furthest group. Among many windows, some ordinary ones pass that group itself.
const BEYOND_GROUPS: f64 = 2.0;
/// The stream's start had drifted if a later window's index is surely under this share of its own.
const RECOVERED: f64 = 0.5;

pub struct Watch {
    pub(super) options: Options,
    reference: Option<Profile>,
    given: bool,
    /// How many more windows may join the reference.
    joining: usize,
    /// How many windows will be tested, if that is known, and how many were.
    planned: Option<usize>,
    tested: usize,
    /// How many windows there were, and how many of them came before those of the reference.
    seen: usize,
    dismissed: usize,
    /// The least index of the windows that serve as the reference, against the stored statistics.
    start_index: f64,
    /// Over all windows: the samples that were used, and what was lost.
    used: usize,
    losses: Losses,
    noise: Option<MomentSums>,
    pub(super) estimator: std::result::Result<Box<dyn Estimator>, String>,
    pub(super) baseline: Baseline,
    pub(super) skipped: Vec<Skipped>,
    pub(super) notes: Vec<String>,
    /// Every window so far was of a fixed camera without a fault.
    pub(super) steady: bool,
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
            admit(reference, None, options).map_err(|error| error.about("the reference"))?;
        }
        let planned = plan.map(|plan| plan.windows.len());
        let unlabelled = || Err("It needs a reference with labels.".into());
        Ok(Self {
            options: options.clone(),
            given: reference.is_some(),
            joining: if reference.is_some() {
                0
            } else {
                joining(planned)
            },
            planned,
            tested: 0,
            seen: 0,
            dismissed: 0,
            start_index: 0.0,
            used: 0,
            losses: Losses::default(),
            noise: reference.as_ref().and_then(Profile::noise).cloned(),
            estimator: reference.as_ref().map_or_else(unlabelled, |reference| {
                task::of(reference.identity()).estimator(Some(&reference.labelled()))
            }),
            baseline: Baseline::Reference,
            skipped: reference
                .iter()
                .flat_map(|reference| reference.skipped().0)
                .collect(),
            notes: Vec::new(),
            steady: true,
            reference,
        })
    }

    pub fn add(&mut self, name: &str, window: &Profile) -> Result<TimelineWindow> {
        let identity = window.identity();
        if let Some(reference) = &self.reference {
            reference.require("the reference", window)?;
        }
        if window.used() > 0 {
            admit(window, None, &self.options)?;
        }
        self.noise = self.noise.take().or_else(|| window.noise().cloned());
        self.skipped.extend(window.skipped().0);
        self.skipped.truncate(NAMED_SKIPS);
        self.notes.clone_from(&identity.notes);
        if !identity.has_model() {
            self.estimator = Err(task::NEEDS_MODEL.into());
            self.notes
                .push("Without a model, it cannot be judged whether a drift does harm.".into());
        }
        if !self.given && identity.stored_layers() > 0 {
            self.baseline = Baseline::Stored;
        }
        self.seen += 1;
        self.used = self.used.saturating_add(window.used());
        self.losses.merge(window.losses().clone());
        let alone = (!self.given).then(|| self.alone(window));
        if let Some(interval) = alone.as_ref().and_then(|drift| drift.interval)
            && self.start_index >= interval.bands[0]
            && interval.high < RECOVERED * self.start_index
        {
            (self.reference, self.dismissed) = (None, self.seen - 1);
            self.joining = joining(
                self.planned
                    .map(|planned| planned.saturating_sub(self.tested)),
            );
        }
        let judged = self
            .reference
            .as_ref()
            .map(|reference| self.judge(name, reference, window, &alone));
        let (judged, view) = judged.unzip();
        let sound = window.used() > 0 && !window.losses().are_grave(window.used());
        match (judged, alone) {
            (Some(found), _)
                if self.joining == 0 || found.state == WindowState::Alarm || !sound =>
            {
                self.steady &= view == Some(View::Steady);
                self.tested += usize::from(found.state != WindowState::Untested);
                if found.state == WindowState::Alarm {
                    self.joining = 0;
                }
                Ok(found)
            }
            (_, Some(alone)) if sound => self.join(name, window, alone),
            (_, alone) => {
                let drift = alone.unwrap_or_else(|| Drift::untested(window.used(), None));
                let why = "has too few usable samples to serve as the reference.";
                Ok(finding(name, WindowState::Untested, drift, why.into()))
            }
        }
    }

    /// Against the stored statistics, where the model has them.
    fn alone(&self, window: &Profile) -> Drift {
        let sides = Sides::new(None, window, 0, &self.options);
        let index = sides.index(
            &sides.pooled().in_scenes(),
            self.noise.as_ref(),
            &self.options,
        );
        Drift::untested(window.used(), index)
    }

    fn join(&mut self, name: &str, window: &Profile, drift: Drift) -> Result<TimelineWindow> {
        let index = drift.interval.map_or(0.0, |interval| interval.low);
        self.start_index = match self.reference {
            Some(_) => self.start_index.min(index),
            None => index,
        };
        let reference = self
            .reference
            .get_or_insert_with(|| Profile::new(window.identity().clone(), *window.plan()));
        reference.merge(name, window.clone())?;
        self.joining = if reference.used() < FIRST_SAMPLES {
            self.joining - 1
        } else {
            0
        };
        self.planned = self.planned.map(|count| count.saturating_sub(1));
        Ok(finding(
            name,
            WindowState::Reference,
            drift,
            "serves as the reference.".into(),
        ))
    }

    /// Windows that came before the reference were far from the model's training data, and later
    /// ones are not. So they had drifted, though they served as the reference or passed against it.
    pub(super) fn revise(&self, windows: &mut [TimelineWindow]) {
        for window in windows.iter_mut().take(self.dismissed) {
            let level = window.drift.interval.map(|interval| interval.level);
            if let Some(level) =
                level.filter(|&level| level > Level::Low && window.state != WindowState::Alarm)
            {
                (window.state, window.drift.level, window.drift.p_value) =
                    (WindowState::Alarm, Some(level), None);
                window.summary = format!("{} shows {level} drift.", window.name);
                window.cause = Some(
                    "It is further from the model's training data than later windows are.".into(),
                );
            }
        }
    }

    /// A sentence, if most of the stream or the reference was lost, or a whole file.
    pub(super) fn lost(&self, plan: &TimelinePlan) -> Option<String> {
        let mut losses = plan.losses.clone();
        losses.merge(self.losses.clone());
        let reference = self.reference.as_ref().filter(|_| self.given);
        grave_losses("stream", &losses, self.used).or_else(|| {
            reference.and_then(|reference| {
                grave_losses("reference", reference.losses(), reference.used())
            })
        })
    }

    fn judge(
        &self,
        name: &str,
        reference: &Profile,
        window: &Profile,
        alone: &Option<Drift>,
    ) -> (TimelineWindow, View) {
        let (options, noise) = (&self.options, self.noise.as_ref());
        let most = REFERENCE_SAMPLES.max(REFERENCE_WINDOWS * window.used().min(options.subset));
        let sides = Sides::new(Some(reference), window, most, options);
        let threshold = alarm_share(options.alpha, self.tested, self.planned);
        let setting = Setting {
            threshold,
            noise,
            estimator: self.estimator.as_deref().ok(),
            profiles: Some([reference, window]),
            ..Setting::new(options)
        };
        let comparison = Comparison::new(sides.pooled(), &sides.paths(options), setting);
        let index = sides.index(&comparison.pooled, noise, options);
        let drift = alone.clone().filter(|_| self.baseline == Baseline::Stored);
        let drift = drift.unwrap_or_else(|| Drift::untested(window.used(), index));
        let Some(alarm) = comparison.drift() else {
            let why = "has too few independent samples to test.";
            return (
                finding(name, WindowState::Untested, drift, why.into()),
                comparison.view,
            );
        };
        if let Basis::FewGroups(Some(..BEYOND_GROUPS)) = comparison.basis
            && alarm
            && comparison.findings.is_empty()
        {
            let why = "differs from the reference about as much as the reference's own groups do.";
            return (
                finding(name, WindowState::Untested, drift, why.into()),
                comparison.view,
            );
        }
        let explanation = comparison.explain(index);
        let drift = drift.tested(&comparison, &explanation);
        let accuracy = explanation
            .accuracy
            .filter(|accuracy| accuracy.is_informative());
        let (state, words) = match alarm {
            false => (WindowState::Quiet, "shows no drift.".into()),
            true => {
                let cost = (accuracy.as_ref())
                    .map(|accuracy| format!(", with a likely accuracy of {}", accuracy.range()));
                let words = format!(
                    "shows {} drift{}.",
                    explanation.level,
                    cost.unwrap_or_default()
                );
                (WindowState::Alarm, words)
            }
        };
        let found = TimelineWindow {
            threshold: Some(threshold),
            cause: explanation
                .causes
                .into_iter()
                .next()
                .map(|cause| cause.summary),
            accuracy,
            ..finding(name, state, drift, words)
        };
        (found, comparison.view)
    }
}

/// How many of so many windows may serve as the reference.
fn joining(planned: Option<usize>) -> usize {
    planned.map_or(usize::MAX, |planned| (planned / FIRST_SHARE).max(1))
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
