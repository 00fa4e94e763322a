//! Follows a stream window by window. The first model decides the alarms, and with more, each window
//! names its best.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Contender, Job, Need, Needs, Order, Side, Survey, Views, left_out};
use super::run::unfinished;
use super::windows::TimelineOptions;
use crate::analysis::{Candidate, Contestant, TimelinePlan, Watch};
use crate::profile::Profile;
use crate::report::{Timeline, TimelineWindow};
use crate::{Error, Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TimelineJob {
    options: Options,
    windows: TimelineOptions,
    models: Vec<Contender>,
    #[serde(skip)]
    plan: TimelinePlan,
    #[serde(skip)]
    samples: usize,
    /// `None` until the reference is there.
    #[serde(skip)]
    watch: Option<Watch>,
    #[serde(skip)]
    findings: Vec<TimelineWindow>,
    /// The last is the one whose turn it is.
    #[serde(skip)]
    contestants: Vec<Contestant>,
}

impl TimelineJob {
    pub fn new(options: Options, windows: TimelineOptions, models: Vec<Contender>) -> Self {
        Self {
            options,
            windows,
            models,
            ..Self::default()
        }
    }
}

impl Job for TimelineJob {
    type Output = Timeline;

    fn models(&self) -> usize {
        self.models.len().max(1)
    }

    fn needs(&self, model: usize) -> Needs {
        Needs {
            reference: model == 0,
            windows: (model == 0).then(|| self.windows.clone()),
            model: Need::Never,
            ..self.models.get(model).map_or_else(
                || Needs::new(&self.options, Views::Light),
                |model| model.needs(&self.options),
            )
        }
    }

    fn orders(&mut self, model: usize, survey: Survey) -> Result<Vec<Order>> {
        let name = self.models.get(model).map(|model| model.name.clone());
        let reference = survey.whole(Side::Reference);
        if let Some(plan) = survey.windows {
            (self.plan, self.samples) = (plan, survey.target.samples);
            if reference.is_none() {
                self.watch = Some(Watch::new(None, Some(&self.plan), &self.options)?);
            }
        }
        if survey.target.samples != self.samples {
            let cause = "takes another kind of sample than the first model";
            return Err(Error::new(
                name.unwrap_or_default(),
                cause,
                "Give models of one kind",
            ));
        }
        self.contestants.extend(name.map(|name| Contestant {
            name,
            windows: Vec::new(),
        }));
        let windows = self
            .plan
            .windows
            .iter()
            .map(|window| Order::passing(&window.name, window.positions.clone()));
        Ok(reference.into_iter().chain(windows).collect())
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        let Some(watch) = &mut self.watch else {
            let reference = Some(Arc::unwrap_or_clone(profile));
            self.watch = Some(Watch::new(reference, Some(&self.plan), &self.options)?);
            return Ok(());
        };
        // After the first model's turn, every window has its finding.
        if let Some(window) = self.plan.windows.get(self.findings.len()) {
            self.findings.push(watch.add(&window.name, &profile)?);
        }
        if let (2.., Some(model)) = (self.models.len(), self.contestants.last_mut()) {
            // A model that can use no sample of a window is no candidate for it.
            model
                .windows
                .push(Candidate::new(&model.name, &profile, &self.options).ok());
        }
        Ok(())
    }

    fn fail(&mut self, model: usize, error: Error) -> Result<()> {
        if model == 0 {
            return Err(error);
        }
        // The candidate is left out, with any windows that it got through.
        let name = &self.models[model].name;
        self.contestants.pop_if(|last| last.name == *name);
        self.plan.skipped.push(left_out(name, &error));
        Ok(())
    }

    fn finish(self) -> Result<Timeline> {
        let watch = self.watch.ok_or_else(unfinished)?;
        Ok(watch.timeline(&self.plan, self.findings, &self.contestants))
    }
}
