//! Drift over a stream: windows, their alarms, and the best model for each.

mod alarm;
mod plan;
mod watch;

pub use alarm::alarm_share;
pub use plan::{TimelinePlan, WindowPlan};
pub use watch::Watch;

use super::rank::{Candidate, add_new, order};
use crate::report;
use crate::report::{NotRun, Purpose, Rule, Timeline, TimelineWindow, WindowModel, WindowState};
use crate::words::count;

/// One of the models that follow a stream.
pub struct Contestant {
    pub name: String,
    /// Where there are several models, its candidate for every window in which it could use a sample.
    pub windows: Vec<Option<Candidate>>,
}

impl Watch {
    /// `windows` are the findings of [`Self::add`].
    pub fn timeline(
        &self,
        plan: &TimelinePlan,
        mut windows: Vec<TimelineWindow>,
        models: &[Contestant],
    ) -> Timeline {
        self.revise(&mut windows);
        let mut rule = None;
        for (place, window) in windows.iter_mut().enumerate().filter(|_| models.len() > 1) {
            let candidates = models
                .iter()
                .map(|model| model.windows.get(place).and_then(Option::as_ref));
            rule = choose(window, &candidates.collect::<Vec<_>>()).or(rule);
        }
        let with = |state| windows.iter().filter(move |window| window.state == state);
        let answered = with(WindowState::Alarm)
            .chain(with(WindowState::Quiet))
            .count()
            > 0;
        let mut notes = self.notes.clone();
        add_new(&mut notes, &plan.notes);
        if let first @ 1.. = with(WindowState::Reference).count() {
            let first = count(first, "window");
            notes.push(format!(
                "No reference was given, so later windows are tested against the first {first}."
            ));
        }
        let lost = self.lost(plan);
        let mut summary = summary(&windows, answered, plan.in_time, self.steady);
        let alarmed = with(WindowState::Alarm).next().is_some();
        if let Some(lost) = &lost {
            let doubt = if answered && !alarmed {
                " That does not rule drift out."
            } else {
                ""
            };
            summary = format!("{lost} {summary}{doubt}");
        }
        let accuracy = self.estimator.as_ref().err();
        Timeline {
            version: report::VERSION,
            summary,
            incomplete: lost.is_some(),
            alpha: self.options.alpha,
            baseline: self.baseline,
            answered: answered && (alarmed || lost.is_none()),
            first_alarm: windows
                .iter()
                .position(|window| window.state == WindowState::Alarm),
            models: models.iter().map(|model| model.name.clone()).collect(),
            rule,
            skipped: plan.skipped.iter().chain(&self.skipped).cloned().collect(),
            notes,
            not_run: Vec::from_iter(accuracy.map(|why| NotRun::new("accuracy", why))),
            windows,
            shown: Default::default(),
        }
        .worded()
    }
}

/// Ranks the models on one window.
fn choose(window: &mut TimelineWindow, candidates: &[Option<&Candidate>]) -> Option<Rule> {
    let (models, order, rule) = order(
        &candidates.iter().flatten().copied().collect::<Vec<_>>(),
        Purpose::Answers,
    );
    window.best = order
        .first()
        .filter(|_| rule != Rule::Unranked)
        .map(|&best| models[best].name.clone());
    let mut models = models.iter();
    let figures = candidates.iter().map(|candidate| {
        let model = candidate.and_then(|_| models.next());
        WindowModel {
            index: model.and_then(|model| model.index),
            agreement: model.and_then(|model| model.agreement),
        }
    });
    window.models = figures.collect();
    (order.len() > 1).then_some(rule)
}

fn summary(windows: &[TimelineWindow], answered: bool, in_time: bool, steady: bool) -> String {
    let with = |state| windows.iter().filter(move |window| window.state == state);
    if !answered {
        return match with(WindowState::Untested).count() {
            0 => "The stream is too short to test against its own start. Give a reference, or smaller windows.",
            _ if steady => "No window shows a covered or smeared lens, or a change of light. The frames are all of one view, so no test for smaller drift is possible.",
            _ => "No window has enough independent samples to test. Give larger windows.",
        }
        .into();
    }
    let alarms = with(WindowState::Alarm).count();
    let tested = count(alarms + with(WindowState::Quiet).count(), "window");
    let mut summary = match with(WindowState::Alarm).next() {
        None => format!("No drift was found in {tested}."),
        Some(first) if !in_time => format!(
            "Drift shows in {alarms} of {tested}, which are in no order of time. {}",
            first.cause.as_deref().unwrap_or_default()
        ),
        Some(first) => {
            let last = windows.iter().rfind(|window| window.threshold.is_some());
            let lasting = last.is_some_and(|window| window.state == WindowState::Alarm);
            format!(
                "Drift begins at {} and shows in {alarms} of {tested}, {} the latest. {}",
                first.name,
                if lasting { "including" } else { "but not in" },
                first.cause.as_deref().unwrap_or_default()
            )
        }
    };
    if let untested @ 1.. = with(WindowState::Untested).count() {
        summary += &format!(
            " Too few independent samples left {} untested.",
            count(untested, "window")
        );
    }
    if let Some(best) = windows.last().and_then(|window| window.best.as_ref()) {
        summary += &format!(" {best} suits the latest window best.");
    }
    summary
}
