//! A target, and perhaps a reference, to a report.

use super::{Distinct, Index, Pooled, layers, named, samples, summary};
use crate::profile::{Observation, Profile};
use crate::report::{self, Baseline, Level, ModelInfo, NotRun, Report, Side, Verdict};
use crate::stats::splits::Splits;
use crate::{Error, Method, Options, Representation, Result, TestName};

const ATTRIBUTION_TEST: TestName = TestName {
    method: Method::Mmd,
    on: Representation::Attribution,
};
const NO_REFERENCE: &str = "There is no reference to compare with.";

pub fn check(target: &Profile, reference: Option<&Profile>, options: &Options) -> Result<Report> {
    admit(target, reference, options)?;
    let identity = target.identity();
    let subsets = [reference, Some(target)]
        .map(|side| side.map(|it| subset(it, options)).unwrap_or_default());
    let [old, new] = super::distinct(identity, &subsets[0], &subsets[1]);
    let pooled = Pooled::new(identity, &old.samples, &new.samples);

    let noise = reference.and_then(Profile::noise).or(target.noise());
    let index = super::index(&pooled, noise, options);
    let layers = layers::layers(target, reference, options);
    let baseline = reference.map_or(Baseline::Stored, |_| Baseline::Reference);
    let sure_index = index.filter(|index| index.interval.is_some());
    let mut notes = identity.notes.clone();
    let mut side = |name: &str, profile: &Profile, kept: &[&Observation], distinct: &Distinct| {
        let side = side(profile, distinct);
        notes.extend(profile.notes().cloned());
        notes.extend(summary::notes(
            name,
            &side,
            distinct,
            kept.iter().map(|it| it.copies).sum(),
        ));
        side
    };
    let mut report = Report {
        version: report::VERSION,
        verdict: Verdict {
            drift: None,
            p_value: None,
            alpha: options.alpha,
            level: None,
            harm: None,
            answered: false,
            summary: String::new(),
        },
        model: ModelInfo {
            name: identity.model.clone(),
            layers: identity.layers.len(),
            stored_layers: identity.stored_layers(),
        },
        recipe: identity.recipe.clone(),
        target: side("target", target, &subsets[1], &new),
        reference: reference.map(|it| side("reference", it, &subsets[0], &old)),
        scores: layers::model(&layers, baseline, target.plan().keep, sure_index),
        layers,
        tests: Vec::new(),
        views: Vec::new(),
        causes: Vec::new(),
        samples: Vec::new(),
        affected: None,
        map: None,
        accuracy: None,
        notes,
        not_run: Vec::new(),
    };
    let score = (report.scores.as_ref()).map(|it| it.unrefined.unwrap_or(it.scores).cosine);
    match super::accuracy::estimate(reference, &subsets[1], score) {
        Ok(accuracy) => report.accuracy = Some(accuracy),
        Err(why) => report.not_run.push(NotRun::new("accuracy", why)),
    }
    match (reference, pooled.splits(options)) {
        (None, _) => judge_alone(&mut report, &pooled, index, options),
        (Some(_), Some(splits)) => compare(&mut report, &pooled, &splits, sure_index, options),
        (Some(_), None) => {
            let why = summary::too_few(&pooled, options.alpha);
            skip_comparison(&mut report, &why, options);
            report.verdict.summary = why;
        }
    }
    report.verdict.summary += &summary::caveats(&report.target, &new);
    explain_gaps(&mut report, target, options);
    Ok(report)
}

pub(super) fn admit(
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) -> Result<()> {
    options.validate()?;
    let identity = target.identity();
    if let Some(reference) = reference {
        reference.identity().require("the reference", identity)?;
    }
    for (name, profile) in [("the target", Some(target)), ("the reference", reference)] {
        if let Some(profile) = profile.filter(|it| it.observations().len() == 0) {
            let cause = match profile.skipped().0.first() {
                Some(first) => format!(
                    "none of its samples could be used ({}: {})",
                    first.name, first.reason
                ),
                None => "it holds no samples".into(),
            };
            return Err(Error::new(
                name,
                cause,
                "Give samples that the model can take",
            ));
        }
    }
    let known = |name: &&String| identity.layers.iter().any(|layer| layer.name == **name);
    if let Some(name) = options.layer_weights.keys().find(|name| !known(name)) {
        let remedy = "Take the names of layers from a report";
        return Err(Error::new(
            name,
            "the model has no such layer to weigh",
            remedy,
        ));
    }
    let weights = options.layer_weights.values();
    if !identity.layers.is_empty()
        && weights.filter(|&&it| it == 0.0).count() == identity.layers.len()
    {
        return Err(Error::new(
            "layer weights",
            "all are 0",
            "Give at least one layer some weight",
        ));
    }
    Ok(())
}

/// A saved profile may have been made with another seed, or with a larger subset.
pub(super) fn subset<'a>(profile: &'a Profile, options: &Options) -> Vec<&'a Observation> {
    let mut observations: Vec<_> = profile.observations().collect();
    observations.sort_by_cached_key(|it| it.key(options.seed));
    observations.truncate(options.subset);
    observations
}

fn side(profile: &Profile, distinct: &Distinct) -> Side {
    let (skipped, skipped_count) = profile.skipped();
    Side {
        used: profile.used(),
        tested: distinct.samples.len(),
        duplicates: distinct.duplicates,
        truncated: profile.truncated(),
        skipped_count,
        skipped,
    }
}

/// Without a reference there is no p-value, and drift can be shown but never ruled out.
fn judge_alone(report: &mut Report, pooled: &Pooled, index: Option<Index>, options: &Options) {
    skip_comparison(report, NO_REFERENCE, options);
    let Some(index) = index else {
        report.verdict.summary = summary::NO_BASELINE.into();
        return;
    };
    // One sample's score is mostly bias, but a repeated one as far off as noise is a dead camera.
    let dead = report.target.duplicates > 0 && index.value >= 1.0;
    let level = index
        .interval
        .map(|it| it.level)
        .or(dead.then_some(Level::High));
    report.verdict.level = level;
    report.verdict.drift = (level > Some(Level::Low)).then_some(true);
    report.verdict.answered = true;
    report.verdict.summary = summary::without_reference(level).into();
    let outline = pooled.outline();
    report.samples = samples::most_drifted(pooled, &samples::own_scores(pooled), &outline);
    report.map = samples::map(pooled, None, &outline);
}

fn compare(
    report: &mut Report,
    pooled: &Pooled,
    splits: &Splits,
    index: Option<Index>,
    options: &Options,
) {
    let combined = super::combined(pooled, splits);
    let test = named::by_permutation("combined".into(), &combined.statistic, options.alpha);
    let (drift, harm) = (test.drift, super::harm(pooled, splits));
    report.tests.push(test);
    for name in test_names(options) {
        match named::named(pooled, splits, name, options) {
            Ok(test) => report.tests.push(test),
            Err(not_run) => report.not_run.push(not_run),
        }
    }
    let level = if drift {
        super::level(index.and_then(|it| it.interval), &harm)
    } else {
        Level::Low
    };
    report.verdict.summary = if drift {
        report.causes = super::causes(pooled, splits);
        report.affected = samples::affected(pooled, &combined.scores);
        summary::drift(level, &harm, report)
    } else {
        let why = "No drift was found.";
        report
            .not_run
            .extend(["causes", "affected"].map(|what| NotRun::new(what, why)));
        summary::no_drift(pooled, options.alpha)
    };
    let outline = pooled.outline();
    report.samples = samples::most_drifted(pooled, &combined.scores, &outline);
    report.map = samples::map(pooled, drift.then_some(&combined.scores), &outline);
    report.views = combined.views;
    report.verdict.drift = Some(drift);
    report.verdict.p_value = Some(combined.p_value);
    report.verdict.level = Some(level);
    report.verdict.harm = Some(harm);
    report.verdict.answered = true;
}

/// The attribution test, then those that were asked for, each once.
fn test_names(options: &Options) -> Vec<TestName> {
    let mut names = vec![ATTRIBUTION_TEST];
    for name in &options.tests {
        if !names.contains(name) {
            names.push(*name);
        }
    }
    names
}

fn skip_comparison(report: &mut Report, why: &str, options: &Options) {
    let tests = test_names(options).into_iter().map(String::from);
    let parts = ["combined".into()]
        .into_iter()
        .chain(tests)
        .chain(["causes".into(), "affected".into()]);
    report
        .not_run
        .extend(parts.map(|what| NotRun::new(what, why)));
}

/// Says why each of the remaining empty parts is empty.
fn explain_gaps(report: &mut Report, target: &Profile, options: &Options) {
    let compared = report.reference.is_some();
    let mut gap = |what: &str, why: &str| report.not_run.push(NotRun::new(what, why));
    match &report.scores {
        None if compared => gap("scores", "No layer of the model varies over the reference."),
        None => gap(
            "scores",
            "The model stores no BatchNorm statistics, and there is no reference.",
        ),
        Some(scores) if scores.index.is_none() => {
            gap("index", "It needs at least 2 distinct samples.")
        }
        Some(_) => {}
    }
    if compared && report.model.stored_layers == 0 {
        gap(
            "stored scores",
            "The model stores no BatchNorm statistics, so the scores are against the reference.",
        );
    }
    let plan = target.plan();
    if options.svd.is_some() && options.svd != plan.keep {
        gap(
            "svd",
            "The target's profile was saved with another SVD setting. Give the samples themselves.",
        );
    }
    if options.batch_size.is_some() && options.batch_size != plan.batch_size {
        gap(
            "batch size",
            "The target's profile was saved with another batch size. Give the samples themselves.",
        );
    } else if compared && plan.batch_size.is_some() {
        report
            .notes
            .push("Mini-batches apply to the scores against the stored statistics only.".into());
    }
    if report.map.is_none() {
        gap(
            "map",
            "There are too few distinct samples to draw, or nothing to compare them with.",
        );
    }
}
