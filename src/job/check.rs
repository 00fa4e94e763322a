//! Whether a target has drifted, how much, where and why.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Deserialize;

use super::order::{Job, Need, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::{Extras, LOOKS, check, check_with, early};
use crate::observation::{Yardstick, borrowed};
use crate::observe::Restating;
use crate::profile::{Profile, Scoring};
use crate::report::{EarlyVerdict, Report};
use crate::stats::draw::scattered;
use crate::{Error, Options, Result, task};

/// A preview observes at most one in so many samples twice.
const PREVIEWED: usize = 16;

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CheckJob {
    options: Options,
    /// Samples will be looked at, with their attributions.
    #[serde(default)]
    looks: bool,
    /// The report lists so many of the target's samples with their scores.
    #[serde(default)]
    scored: usize,
    /// Someone waits for an early verdict.
    #[serde(default)]
    watched: bool,
    /// What the profiles that are under way will be, in their order.
    #[serde(skip)]
    awaited: VecDeque<Part>,
    #[serde(skip)]
    profiles: [Option<Arc<Profile>>; 4],
    /// The order for a target whose samples are scored as they pass, while it waits for the reference.
    #[serde(skip)]
    waiting: Option<Order>,
    #[serde(skip)]
    titles: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Target,
    Reference,
    Restated,
    /// Some of a target that must wait for the reference, for an early verdict alone.
    Preview,
}

impl CheckJob {
    pub fn new(options: Options, looks: bool) -> Self {
        Self {
            options,
            looks,
            ..Self::default()
        }
    }

    pub fn listing(self, scored: usize) -> Self {
        Self { scored, ..self }
    }

    pub fn watched(self, watched: bool) -> Self {
        Self { watched, ..self }
    }

    fn profile(&self, part: Part) -> Option<&Profile> {
        self.profiles[part as usize].as_deref()
    }

    fn scoring(&self, yardstick: Option<Yardstick>) -> Option<Scoring> {
        // Equal samples are shown once, so more are kept than are shown.
        let most = self
            .scored
            .max(self.options.top.saturating_add(self.options.subset));
        yardstick.map(|yardstick| Scoring { yardstick, most })
    }

    /// The order for a second opinion on the accuracy, where that would be the better one.
    fn opinion(&self) -> Option<Order> {
        let (target, reference) = (self.profile(Part::Target)?, self.profile(Part::Reference)?);
        let identity = target.identity();
        identity
            .recipe
            .image()
            .filter(|_| identity.stored_layers() > 0)?;
        let estimator = task::of(identity)
            .estimator(Some(&reference.labelled()))
            .ok()?;
        let wanted = estimator.wants_opinion(&Vec::from_iter(target.observations()));
        Order::restating(target, Restating::Opinion).filter(|_| wanted)
    }
}

impl Job for CheckJob {
    type Output = Report;

    fn needs(&self, _: usize) -> Needs {
        Needs {
            gradients: self.looks,
            reference: true,
            saved: true,
            model: Need::UnlessReference,
            ..Needs::new(&self.options, Views::Checked)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        let (mut target, mut reference) =
            (survey.whole(Side::Target), survey.whole(Side::Reference));
        if let Some(reference) = &mut reference {
            reference.work.probes = true;
        }
        match &mut target {
            _ if survey.target.samples <= self.options.subset => {}
            _ if reference.is_some() => self.waiting = target.take(),
            Some(target) if survey.identity.stored_layers() > 0 => {
                target.work.scoring = self.scoring(Some(Yardstick::default()))
            }
            _ => {}
        }
        let preview = (self.watched && self.waiting.is_some()).then(|| {
            let most = LOOKS[LOOKS.len() - 1].min(survey.target.samples / PREVIEWED);
            let mut positions = scattered(survey.target.samples, most, self.options.seed);
            positions.sort_unstable();
            Order::passing("target", positions)
        });
        let parts = [
            (Part::Target, target),
            (Part::Preview, preview),
            (Part::Reference, reference),
        ];
        let orders;
        (self.awaited, orders) = parts
            .into_iter()
            .filter_map(|(part, order)| Some((part, order?)))
            .unzip();
        let sides = [Some(survey.target), survey.reference]
            .into_iter()
            .flatten();
        self.titles = sides.map(|side| side.title).collect();
        Ok(orders)
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        let part = self.awaited.pop_front().ok_or_else(unfinished)?;
        self.profiles[part as usize] = Some(profile);
        Ok(())
    }

    fn more(&mut self) -> Result<Vec<Order>> {
        let next = match self.waiting.take() {
            Some(mut order) => {
                let reference = self.profile(Part::Reference).ok_or_else(unfinished)?;
                let subset = reference.subset(self.options.subset, self.options.seed);
                order.work.scoring =
                    self.scoring(Yardstick::new(reference.identity(), &borrowed(&subset)));
                Some((Part::Target, order))
            }
            None if self.profile(Part::Restated).is_some() => None,
            None => self.opinion().map(|order| (Part::Restated, order)),
        };
        self.awaited.extend(next.as_ref().map(|(part, _)| *part));
        Ok(Vec::from_iter(next.map(|(_, order)| order)))
    }

    /// A check can do without its second opinion.
    fn fail(&mut self, _: usize, error: Error) -> Result<()> {
        (self.awaited.front() == Some(&Part::Restated))
            .then_some(())
            .ok_or(error)
    }

    fn early(&self, target: &Profile) -> Option<Report> {
        // A fault here is one that the final analysis meets as well, and reports.
        target
            .identity()
            .has_model()
            .then(|| check(target, None, &self.options).ok())?
    }

    fn previews(&self) -> bool {
        self.watched
    }

    fn verdict(&self, target: &Profile, reference: &Profile) -> Option<EarlyVerdict> {
        early(target, reference, &self.options)
    }

    fn finish(self) -> Result<Report> {
        let target = self.profile(Part::Target).ok_or_else(unfinished)?;
        let extras = Extras {
            scored: self.scored,
            restated: self.profile(Part::Restated),
        };
        let mut report = check_with(target, self.profile(Part::Reference), extras, &self.options)?;
        let sides = [&mut report.target]
            .into_iter()
            .chain(&mut report.reference);
        for (side, title) in sides.zip(self.titles) {
            side.name = Some(title);
        }
        Ok(report.worded())
    }
}
