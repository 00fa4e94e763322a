//! Whether new BatchNorm statistics would help a model, and what they do.

use std::sync::Arc;

use super::check::{Extras, check, check_with};
use super::layers::layers;
use crate::evidence::Level;
use crate::model::{Restated, Trial};
use crate::observation::Observation;
use crate::profile::Profile;
use crate::report::{NotRun, Repair, RepairedLayer, Report};
use crate::task::classes::{Outlook, outlook};
use crate::task::{Accuracy, Task};
use crate::words::{count, percents};
use crate::{Options, Result, TaskName, report, task};

/// Statistics from fewer independent samples are too rough.
const FEWEST: usize = 16;
/// A repair that changes fewer of the answers, and makes the model no surer, is not worth having.
const CHANGED: f64 = 0.1;

const NO_SURER: &str =
    "New statistics would make the model no surer of its answers, so they may do harm.";

/// A model and its target, as a check finds them.
pub struct Patient {
    target: Arc<Profile>,
    reference: Option<Arc<Profile>>,
    report: Report,
    options: Options,
}

fn samples(profile: &Profile) -> Vec<&Observation> {
    profile.observations().collect()
}

impl Patient {
    pub fn new(
        target: Arc<Profile>,
        reference: Option<Arc<Profile>>,
        options: &Options,
    ) -> Result<Self> {
        Ok(Self {
            report: check(&target, reference.as_deref(), options)?,
            options: options.clone(),
            target,
            reference,
        })
    }

    fn task(&self) -> &'static dyn Task {
        task::of(self.target.identity())
    }

    /// What rules a repair out before it is tried.
    pub fn obstacle(&self) -> Option<String> {
        let Report {
            verdict,
            model,
            target,
            ..
        } = &self.report;
        let units = target.units.unwrap_or(target.used);
        let judged = self.reference.is_some() || model.task != TaskName::Classes;
        Some(match () {
            _ if model.stored_layers == 0 => "The model holds no BatchNorm statistics to replace. If its exporter folded them, \
                put the model.safetensors that it was exported from beside it.".into(),
            _ if units < FEWEST => format!("New statistics need {FEWEST} independent samples, and better 128. The target has {units}."),
            _ if model.task == TaskName::Numbers => "New statistics would pull the predicted numbers towards those of the training data, \
                whatever the right ones are.".into(),
            _ if judged && verdict.drift != Some(true) => "No drift was found, so there is nothing to repair.".into(),
            _ => return None,
        })
    }

    /// What rules it out once it has been tried.
    fn objection(
        &self,
        after: &Profile,
        restated: &Restated,
        measured: Option<[f64; 2]>,
        usual: Option<&Trial>,
    ) -> Option<String> {
        if restated.positions.len() < FEWEST {
            let room = restated.positions.len();
            return Some(format!(
                "New statistics need {FEWEST} samples in memory together, and only {room} fit. Use a smaller input size."
            ));
        }
        match measured {
            Some([before, after]) if after <= before => {
                let [before, after] = percents([before, after]);
                return Some(format!(
                    "By the target's labels, new statistics would not help: accuracy would go from {before} to {after}."
                ));
            }
            // With so many, the labels know better than any sign.
            Some([before, after])
                if after - before > (self.target.used() as f64).sqrt().recip() =>
            {
                return None;
            }
            _ => {}
        }
        let (task, mut fitted) = (self.task(), samples(&self.target));
        let Some(trial) = restated.trial else {
            let [before, after] = [&fitted, &samples(after)].map(|it| task.confidence(it));
            let (before, after) = (before?, after.unwrap_or(0.0));
            return (after <= before).then(|| NO_SURER.into());
        };
        fitted.retain(|it| {
            it.place
                .position
                .is_some_and(|at| restated.positions.contains(&at))
        });
        let choice = |sample: &Observation| task.answer(&sample.summary).choice;
        let pairs = self.target.observations().zip(after.observations());
        let changed = pairs
            .filter(|(old, new)| choice(old) != choice(new))
            .count() as f64;
        let level = self
            .report
            .scores
            .as_ref()
            .and_then(|it| Some(it.interval?.level));
        let slight = self.reference.is_none() && level <= Some(Level::Low)
            || changed < CHANGED * after.used() as f64;
        let why = match outlook(&trial, task.confidence(&fitted)?, usual) {
            Outlook::Idle | Outlook::Doubtful if slight => {
                "The drift is too slight: new statistics would make the model no surer of its answers."
            }
            Outlook::Narrow if usual.is_some() => {
                "The target may hold only some of the classes. New statistics would spread those over all, \
                and cost accuracy. Give samples of every class, or labels."
            }
            Outlook::Narrow => {
                "The target may hold only some of the classes. New statistics would spread those over all, \
                and cost accuracy. Give a reference's samples to compare with, or labels."
            }
            // Far from its data, a model's confidence was no guide to begin with.
            Outlook::Doubtful if level < Some(Level::High) => {
                return Some(format!("{NO_SURER} Give a target with labels to find out."));
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn likely(&self, after: &Profile) -> std::result::Result<[Accuracy; 2], String> {
        let labelled = self.reference.as_ref().map(|it| it.labelled());
        let estimator = self.task().estimator(labelled.as_ref())?;
        let extras = Extras {
            restated: Some(after),
            scored: 0,
        };
        // Only the estimate is read, so the test is cut short.
        let options = Options {
            permutations: Some(19),
            alpha: 0.05,
            ..self.options.clone()
        };
        let before = check_with(&self.target, self.reference.as_deref(), extras, &options)
            .ok()
            .and_then(|it| it.accuracy);
        let both = before
            .zip(estimator.repaired(&samples(after)))
            .map(<[Accuracy; 2]>::from);
        both.filter(|both| both.iter().all(Accuracy::is_informative))
            .ok_or(task::UNKNOWABLE.into())
    }

    fn measured(&self, after: &Profile) -> Option<[f64; 2]> {
        let truth = [after, &*self.target]
            .into_iter()
            .find_map(|it| self.task().truth(&it.labelled()).ok())?;
        let [before, after] =
            [&*self.target, after].map(|it| Some(truth.quality(&samples(it))?.accuracy));
        Some([before?, after?])
    }

    /// `after` has the target's samples under the new statistics, unless there was an obstacle.
    /// `usual` has the reference's under theirs.
    pub fn repair(&self, after: Option<&Profile>, usual: Option<&Profile>) -> Repair {
        let mut repair = Repair {
            version: report::VERSION,
            offered: false,
            summary: self.obstacle().unwrap_or_default(),
            samples: 0,
            layers: Vec::new(),
            likely: None,
            measured: None,
            skipped: self.report.target.skipped.clone(),
            notes: self.target.identity().notes.clone(),
            not_run: Vec::new(),
            shown: Default::default(),
        };
        let Some((after, restated)) = after.and_then(|it| Some((it, it.restated.as_ref()?))) else {
            return repair.worded();
        };
        repair.measured = self.measured(after);
        let usual = usual
            .and_then(|it| it.restated.as_ref())
            .filter(|it| it.positions.len() >= FEWEST);
        let usual = usual.and_then(|it| it.trial.as_ref());
        if let Some(objection) = self.objection(after, restated, repair.measured, usual) {
            repair.summary = objection;
            return repair.worded();
        }
        let [old, new] = [&*self.target, after].map(|it| layers(it, None, &self.options));
        let changed = |name: &str| restated.layers.iter().any(|layer| layer.name == name);
        repair.layers = Vec::from_iter(old.into_iter().zip(new).map(|(old, new)| RepairedLayer {
            changed: changed(&old.name),
            before: old.scores.cosine,
            after: new.scores.cosine,
            name: old.name,
        }));
        (repair.offered, repair.samples) = (true, restated.positions.len());
        match self.likely(after) {
            Ok(likely) => repair.likely = Some(likely),
            Err(why) => repair.not_run.push(NotRun::new("likely accuracy", why)),
        }
        repair.summary = format!(
            "{} of {} now hold the statistics of {} of the target.",
            restated.layers.len(),
            count(self.report.model.stored_layers, "BatchNorm layer"),
            count(repair.samples, "sample"),
        );
        let likely = repair
            .likely
            .as_ref()
            .map(|both| both.each_ref().map(|it| it.estimate));
        repair.summary += &match (repair.measured.map(percents), likely.map(percents)) {
            (Some([before, after]), _) => {
                format!(" By its labels, accuracy rises from {before} to {after}.")
            }
            (_, Some([before, after])) => {
                format!(" Accuracy likely goes from about {before} to about {after}.")
            }
            _ => " How much that helps is not known.".into(),
        };
        repair.notes.push("The new model suits data like the target, and may do worse than the old one on any other. Keep both.".into());
        if repair.measured.is_none() {
            repair.notes.push("A target with only a few of the classes is not always noticed, and then a repair does harm. Try it on some labelled samples.".into());
        }
        repair.worded()
    }
}
