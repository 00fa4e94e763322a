//! A target against a reference: whether it has drifted, then how much and why. A check, each point of
//! a stress test and each window of a timeline is one of these.

use super::causes::reasons;
use super::index::Index;
use super::rare::Rare;
use super::segments::Part;
use super::tested::Tested;
use super::units::{Basis, Groups, Paths, Scenes, arrange};
use super::{feed, links, samples, segments};
use crate::evidence::{Affected, Cause, Finding, Level, SHARE_OF_ALPHA};
use crate::modality::View;
use crate::observation::{Pooled, can_reach};
use crate::profile::{MomentSums, Profile};
use crate::report::Drift;
use crate::task::{Accuracy, Doubts, Drifted, Estimator, Harm};
use crate::{Options, task};

/// What a comparison needs beside its samples.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub options: &'a Options,
    /// α, or a share of it.
    pub threshold: f64,
    pub noise: Option<&'a MomentSums>,
    /// Of a reference with labels.
    pub estimator: Option<&'a dyn Estimator>,
    /// The reference and the target that the samples were drawn from, for what they lost.
    pub profiles: Option<[&'a Profile; 2]>,
    /// The samples are a scattered few, so a slight sign of runs among them counts.
    pub wary: bool,
}

impl<'a> Setting<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            threshold: options.alpha,
            noise: None,
            estimator: None,
            profiles: None,
            wary: false,
        }
    }
}

pub struct Comparison<'a> {
    /// With the units that were shuffled.
    pub pooled: Pooled<'a>,
    /// `None` where the samples are too few.
    pub tested: Option<Tested>,
    /// Of all the evidence. `None` where drift can be neither shown nor ruled out.
    pub p_value: Option<f64>,
    pub(super) setting: Setting<'a>,
    pub(super) basis: Basis,
    pub(super) groups: Groups,
    pub(super) scenes: Scenes,
    pub(super) view: View,
    /// One for each segment.
    pub(super) parts: Vec<Part<'a>>,
    /// Those that reach the threshold.
    pub(super) findings: Vec<Finding>,
    /// The usable samples themselves have drifted.
    pub(super) moved: bool,
    /// The share of all samples that stand out, where more do than chance allows.
    rare: Option<Affected>,
    /// Whether they were looked for.
    pub(super) counted: bool,
}

/// How much a target has drifted, and why.
#[derive(Debug, Clone)]
pub struct Explanation {
    pub level: Level,
    /// What raised it above `low`, in words.
    pub sign: Option<String>,
    pub harm: Option<Harm>,
    /// Empty without drift.
    pub causes: Vec<Cause>,
    /// How many of the causes in the samples themselves the summary gives.
    pub leading: usize,
    pub affected: Option<Affected>,
    pub accuracy: Option<Accuracy>,
    pub groups: Vec<crate::report::GroupDrift>,
}

/// The index as the sign that sets a level.
pub(super) const BY_INDEX: &str = "the drift index";

impl Explanation {
    pub(super) fn raise(&mut self, level: Level, sign: impl Into<String>) {
        if level > self.level {
            (self.level, self.sign) = (level, Some(sign.into()));
        }
    }
}

impl<'a> Comparison<'a> {
    /// `paths` has each pooled sample's groups. Without groups it may be empty.
    pub fn new(mut pooled: Pooled<'a>, paths: &Paths<'a>, setting: Setting<'a>) -> Self {
        let Setting {
            options, threshold, ..
        } = setting;
        let mut paths = paths.to_vec();
        paths.resize(pooled.all.len(), &[]);
        let mut findings = setting
            .profiles
            .map_or_else(Vec::new, |[old, new]| feed::losses(old, new));
        let scenes = Scenes::find(&pooled, setting.wary);
        let view = scenes.view(&pooled);
        let groups = Groups::find(&pooled, &paths, options.group.is_some());
        let parts = segments::parts(&pooled, &paths, &groups, setting);
        // The whole and its parts each get half of the threshold.
        let halves = if parts.iter().any(Part::counts) {
            2.0
        } else {
            1.0
        };
        let (units, basis) = arrange(
            &pooled,
            (&groups, &scenes, view),
            threshold / halves,
            options,
        );
        pooled.units = units;
        let tested = Tested::new(&pooled, threshold / halves, options);

        let census = setting
            .profiles
            .and_then(|[_, target]| Rare::new(target, &pooled, basis));
        let counted = census.is_some();
        // Sound data gives the test of all samples something to judge, so its share comes out of α.
        let halves = halves / census.as_ref().map_or(1.0, |_| 1.0 - SHARE_OF_ALPHA);
        let whole = tested.as_ref().map(|tested| tested.p_value * halves);
        let whole = whole.filter(|&p| basis != Basis::FewScenes || !can_reach(p, threshold));
        let moved = whole
            .into_iter()
            .chain(parts.iter().filter_map(Part::p_value))
            .reduce(f64::min);
        let is_moved = moved.is_some_and(|p| can_reach(p, threshold));

        let thinning = setting.profiles.map_or(1.0, |[old, new]| {
            (old.used() as f64 / pooled.reference as f64)
                / (new.used() as f64 / pooled.target() as f64)
        });
        findings.extend(feed::repeats(&pooled, &scenes, thinning));
        if let Some(tested) = tested.as_ref().filter(|_| !is_moved) {
            findings.extend(
                setting
                    .estimator
                    .and_then(|estimator| estimator.lost_answers(&pooled, &tested.splits)),
            );
            findings.extend(segments::new_mix(&pooled, &groups, options));
            findings.extend(links::changed(&pooled, basis, setting.profiles, threshold));
        }
        if let (View::Faulty(fault), Basis::Fault, Some(p_value)) = (view, basis, whole) {
            let cause = Cause::plain("camera", fault.into());
            findings.push(Finding {
                cause,
                p_value,
                level: Level::Moderate,
            });
        }
        findings.retain(|finding| can_reach(finding.p_value, threshold));
        let moved_scores = tested
            .as_ref()
            .filter(|_| is_moved)
            .map(|it| &it.combined.scores[..]);
        let (finding, rare) = census
            .and_then(|it| it.find(threshold, &pooled, moved_scores))
            .unzip();
        findings.extend(finding);
        let p_values = moved
            .into_iter()
            .chain(findings.iter().map(|finding| finding.p_value));
        Self {
            p_value: p_values.reduce(f64::min).map(|p| p.min(1.0)),
            moved: is_moved,
            rare,
            counted,
            pooled,
            tested,
            setting,
            basis,
            groups,
            scenes,
            view,
            parts,
            findings,
        }
    }

    pub fn drift(&self) -> Option<bool> {
        self.p_value.map(|p| can_reach(p, self.setting.threshold))
    }

    /// Whether the test of the usable samples gave an answer that holds.
    pub(super) fn is_tested(&self) -> bool {
        let holds = |tested: &Tested| {
            self.basis != Basis::FewScenes || !can_reach(tested.p_value, self.setting.threshold)
        };
        self.tested.as_ref().is_some_and(holds)
    }

    pub fn explain(&self, index: Option<Index>) -> Explanation {
        let pooled = &self.pooled;
        let mut explanation = Explanation {
            level: Level::Low,
            sign: None,
            harm: None,
            causes: self
                .findings
                .iter()
                .map(|finding| finding.cause.clone())
                .collect(),
            leading: 1,
            affected: None,
            accuracy: None,
            groups: Vec::new(),
        };
        for finding in &self.findings {
            explanation.raise(
                finding.level,
                format!("the cause “{}”", finding.cause.property),
            );
        }
        let mut doubts = Doubts {
            drifted: self.moved,
            broken: false,
            index: index.map(|it| it.value).filter(|_| self.moved),
        };
        if let Some(tested) = self.tested.as_ref().filter(|_| self.moved) {
            let found = reasons(pooled, &tested.splits);
            doubts.broken = found.broken;
            if !found.named {
                let Setting {
                    profiles,
                    threshold,
                    ..
                } = self.setting;
                let link = links::changed(pooled, self.basis, profiles, threshold);
                explanation.causes.extend(link.map(|it| it.cause));
            }
            if explanation.causes.is_empty() || found.named {
                explanation.causes.extend(found.causes);
            }
            // A tally's rows are made up, so no share of them means anything.
            let scores = pooled.bins.is_none().then_some(&tested.combined.scores);
            explanation.affected = scores.and_then(|scores| samples::affected(pooled, scores));
        }
        explanation.affected = self.rare.clone().or(explanation.affected);
        let estimator = self.setting.estimator;
        explanation.accuracy =
            estimator.and_then(|estimator| estimator.estimate(pooled.sides()[1], doubts));
        if let Some(tested) = &self.tested {
            let drifted = self.moved.then(|| Drifted {
                estimator,
                measured: explanation
                    .accuracy
                    .as_ref()
                    .and_then(|accuracy| accuracy.measured),
                scores: &tested.combined.scores,
                affected: explanation.affected.as_ref(),
                broken: doubts.broken,
            });
            explanation.harm =
                Some(task::of(pooled.identity).harm(pooled, &tested.splits, drifted));
        }
        if self.moved {
            if let Some(interval) = index.and_then(|index| index.interval) {
                explanation.raise(interval.level, BY_INDEX);
            }
            if let Some(harm) = explanation.harm.clone() {
                explanation.raise(harm.level, harm.sign);
            }
        }
        segments::explain(self, &mut explanation);
        explanation
    }
}

impl Drift {
    /// By the index alone, as without a reference.
    pub(super) fn untested(samples: usize, index: Option<Index>) -> Self {
        let interval = index.and_then(|index| index.interval);
        Self {
            samples,
            index: interval.and(index).map(|index| index.value),
            interval,
            p_value: None,
            level: None,
        }
    }

    /// Adds a comparison's p-value and level, if it has any.
    pub(super) fn tested(self, comparison: &Comparison, explanation: &Explanation) -> Self {
        Self {
            p_value: comparison.p_value,
            level: comparison.p_value.map(|_| explanation.level),
            ..self
        }
    }
}
