//! A target, and perhaps a reference, to a report.

use std::collections::BTreeSet;

use super::admit::admit;
use super::comparison::{BY_INDEX, Comparison, Explanation, Setting};
use super::contrast::contrast;
use super::index::Index;
use super::rare::RARE;
use super::sides::Sides;
use super::{layers, named, samples, summary};
use crate::data::Grouping;
use crate::evidence::Level;
use crate::observation::{Place, Pooled};
use crate::options::{Method, Representation, TestName};
use crate::profile::{Profile, Scored};
use crate::report::{Baseline, Contrast, ModelInfo, NotRun, Report, SideCounts, Verdict};
use crate::stats::units::numbered;
use crate::task::{Estimator, NEEDS_MODEL, UNKNOWABLE};
use crate::{Error, Options, Result, report, task};

const ATTRIBUTION_TEST: TestName = TestName {
    method: Method::Mmd,
    on: Representation::Attribution,
};
const NO_REFERENCE: &str = "There is no reference to compare with.";

/// What only some checks have.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// So many of the target's samples are listed with their scores.
    pub scored: usize,
    /// Some of them, observed with their own statistics in place of the stored ones.
    pub restated: Option<&'a Profile>,
}

pub fn check(target: &Profile, reference: Option<&Profile>, options: &Options) -> Result<Report> {
    check_with(target, reference, Extras::default(), options)
}

pub fn check_with(
    target: &Profile,
    reference: Option<&Profile>,
    extras: Extras,
    options: &Options,
) -> Result<Report> {
    admit(target, reference, options)?;
    let sides = Sides::new(reference, target, usize::MAX, options);
    let noise = reference.and_then(Profile::noise).or(target.noise());
    let mut report = blank(target, reference, options);
    let scored = match reference {
        None => {
            let pooled = sides.pooled().in_scenes();
            let index = sides.index(&pooled, noise, options);
            describe(&mut report, &pooled, (target, None), index);
            judge_alone(&mut report, &pooled, index, options);
            samples::scored(target, &pooled, None)
        }
        Some(reference) => {
            let estimator = estimator(Some(reference), target, extras.restated);
            let setting = Setting {
                noise,
                estimator: estimator.as_deref().ok(),
                profiles: Some([reference, target]),
                ..Setting::new(options)
            };
            let paths = sides.paths(options);
            require_groups([reference, target], &sides.pooled(), options)?;
            let comparison = Comparison::new(sides.pooled(), &paths, setting);
            let index = sides.index(&comparison.pooled, noise, options);
            describe(
                &mut report,
                &comparison.pooled,
                (target, Some(reference)),
                index,
            );
            compare(&mut report, &comparison, index, options);
            add_accuracy(&mut report, reference, &estimator);
            if target.census().is_some() && !comparison.counted && !comparison.moved {
                let why = "A few strange samples among many can be shown only where samples are \
                           independent. Look at the most drifted ones.";
                report.not_run.push(NotRun::new(RARE, why));
            }
            let tested = comparison
                .tested
                .as_ref()
                .filter(|_| comparison.is_tested());
            samples::scored(
                target,
                &comparison.pooled,
                tested.map(|it| &it.combined.scores[..]),
            )
        }
    };
    add_samples(&mut report, &scored, &sides, options, extras.scored);
    summary::add_losses(&mut report, target, reference);
    explain_gaps(&mut report, target, reference, options);
    Ok(report.worded())
}

/// With the second opinion of the target's samples under their own statistics, if there is one.
fn estimator(
    reference: Option<&Profile>,
    target: &Profile,
    restated: Option<&Profile>,
) -> std::result::Result<Box<dyn Estimator>, String> {
    let mut estimator =
        task::of(target.identity()).estimator(reference.map(Profile::labelled).as_ref())?;
    if let Some((restated, trial)) =
        restated.and_then(|it| Some((it, it.restated.as_ref()?.trial?)))
    {
        let [target, restated] = [target, restated].map(|it| Vec::from_iter(it.observations()));
        estimator.hear(&target, &restated, &trial);
    }
    Ok(estimator)
}

fn blank(target: &Profile, reference: Option<&Profile>, options: &Options) -> Report {
    let identity = target.identity();
    Report {
        version: report::VERSION,
        verdict: Verdict {
            drift: None,
            p_value: None,
            alpha: options.alpha,
            level: None,
            sign: None,
            harm: None,
            answered: false,
            summary: String::new(),
        },
        model: ModelInfo {
            name: identity.model.clone(),
            task: identity.task(),
            task_reason: identity.recognition.as_ref().map(|it| it.reason.clone()),
            layers: identity.layers.len(),
            stored_layers: identity.stored_layers(),
        },
        recipe: identity.recipe.clone(),
        target: side(target),
        reference: reference.map(side),
        scores: None,
        layers: layers::layers(target, reference, options),
        tests: Vec::new(),
        views: Vec::new(),
        causes: Vec::new(),
        predictions: Vec::new(),
        groups: Vec::new(),
        samples: Vec::new(),
        scored: Vec::new(),
        contrast: None,
        affected: None,
        map: None,
        accuracy: None,
        notes: identity.notes.clone(),
        not_run: Vec::new(),
        shown: Default::default(),
    }
}

/// Adds the scores, and how each side's samples were counted.
fn describe(
    report: &mut Report,
    pooled: &Pooled,
    (target, reference): (&Profile, Option<&Profile>),
    index: Option<Index>,
) {
    report.predictions = task::of(pooled.identity).predictions(pooled);
    let baseline = reference.map_or(Baseline::Stored, |_| Baseline::Reference);
    let index = index.filter(|index| index.interval.is_some());
    report.scores = layers::model(&report.layers, baseline, target.plan().keep, index);
    let sides = [
        (1, "target", Some((&mut report.target, target))),
        (0, "reference", report.reference.as_mut().zip(reference)),
    ];
    for (number, name, side) in sides {
        let Some((side, profile)) = side else {
            continue;
        };
        let samples = pooled.sides()[number];
        let contents = numbered(samples.iter().map(|sample| sample.hash));
        side.tested = samples.len();
        side.units = Some(pooled.units.counts()[number]);
        side.duplicates = samples.len() - contents.into_iter().max().map_or(0, |last| last + 1);
        let unsaid = profile.notes().filter(|note| !report.notes.contains(note));
        report.notes.extend(Vec::from_iter(unsaid.cloned()));
        report.notes.extend(summary::notes(name, side, profile));
    }
}

/// A choice of groups that finds none is a slip, and must not pass for a set without any.
fn require_groups(profiles: [&Profile; 2], pooled: &Pooled, options: &Options) -> Result<()> {
    let Grouping::Named(..) = options.grouping()? else {
        return Ok(());
    };
    let declared = |place: &Place| !place.groups.is_empty() && !place.foldered;
    let tallied = profiles.iter().all(|profile| profile.tally().is_some());
    if tallied || pooled.all.iter().any(|sample| declared(&sample.place)) {
        return Ok(());
    }
    let cause = format!(
        "{} gives no sample a group",
        options.group.as_deref().unwrap_or_default()
    );
    let remedy = "Give folder, none, a column, camera or day for photos with EXIF data, or a \
                  pattern such as ^([a-z]+)_ for the file names";
    Err(Error::new("group", cause, remedy))
}

fn side(profile: &Profile) -> SideCounts {
    let (skipped, skipped_count) = profile.skipped();
    SideCounts {
        name: None,
        used: profile.used(),
        tested: 0,
        units: None,
        duplicates: 0,
        truncated: profile.truncated(),
        incomplete: profile.losses().are_grave(profile.used()),
        skipped_count,
        skipped,
    }
}

/// Without a reference there is no p-value, and drift can be shown but never ruled out.
fn judge_alone(report: &mut Report, pooled: &Pooled, index: Option<Index>, options: &Options) {
    let why = task::of(pooled.identity).estimator(None).err();
    report
        .not_run
        .extend(why.map(|why| NotRun::new("accuracy", why)));
    skip_comparison(report, NO_REFERENCE, options);
    let Some(index) = index else {
        report.verdict.summary = summary::NO_BASELINE.into();
        return;
    };
    let level = index.interval.map(|interval| interval.level);
    report.verdict.level = level;
    report.verdict.sign = (level > Some(Level::Low)).then(|| BY_INDEX.into());
    report.verdict.drift = (level > Some(Level::Low)).then_some(true);
    report.verdict.answered = level.is_some();
    report.verdict.summary = summary::without_reference(index).into();
    if pooled.bins.is_none() {
        report.map = samples::map(pooled, None);
    }
}

fn compare(report: &mut Report, comparison: &Comparison, index: Option<Index>, options: &Options) {
    let (pooled, drift) = (&comparison.pooled, comparison.drift());
    let mut explanation = comparison.explain(index);
    report.contrast = add_kinds(comparison, &mut explanation, options);
    report.verdict = Verdict {
        drift,
        p_value: comparison.p_value,
        alpha: options.alpha,
        level: drift.map(|_| explanation.level),
        sign: explanation.sign.clone(),
        harm: explanation
            .harm
            .clone()
            .filter(|_| drift.is_some() && pooled.identity.has_model()),
        answered: drift.is_some(),
        summary: summary::verdict(comparison, &explanation),
    };
    report.notes.extend(summary::basis(comparison));
    report.accuracy = explanation.accuracy;
    report.causes = explanation.causes;
    report.affected = explanation.affected;
    report.groups = explanation.groups;
    let Some(tested) = comparison
        .tested
        .as_ref()
        .filter(|_| comparison.is_tested())
    else {
        let why = summary::too_few(comparison);
        skip_comparison(report, &why, options);
        report
            .not_run
            .retain(|part| part.what != "causes" || report.causes.is_empty());
        return;
    };
    let combined = &tested.combined;
    report.tests.push(named::by_permutation(
        "combined".into(),
        &combined.statistic,
        options.alpha,
    ));
    for name in test_names(options) {
        match named::named(pooled, &tested.splits, name, options) {
            Ok(test) => report.tests.push(test),
            Err(not_run) => report.not_run.push(not_run),
        }
    }
    if drift == Some(false) {
        let parts = ["causes", "affected"].map(|what| NotRun::new(what, "No drift was found."));
        report.not_run.extend(parts);
    } else if report.affected.is_none() {
        let why = if comparison.moved {
            named::NO_ROWS
        } else {
            "The usable samples show no drift."
        };
        report.not_run.push(NotRun::new("affected", why));
    }
    report.map = samples::map(pooled, comparison.moved.then_some(&combined.scores));
    report.views.clone_from(&combined.views);
}

/// The short list shows equal samples once.
fn add_samples(
    report: &mut Report,
    scored: &[Scored],
    sides: &Sides,
    options: &Options,
    listed: usize,
) {
    let (groups, mut seen) = (sides.grouper(options), BTreeSet::new());
    let row = |sample: &Scored, map| {
        samples::row(
            sample,
            groups(1, &sample.place, sample.label.as_deref()),
            map,
        )
    };
    let distinct = scored
        .iter()
        .filter(|sample| seen.insert(sample.hash))
        .take(options.top);
    report.samples = distinct
        .map(|sample| row(sample, report.map.as_ref()))
        .collect();
    report.scored = Vec::from_iter(scored.iter().take(listed).map(|sample| row(sample, None)));
    if scored.is_empty() && listed > 0 {
        let why = "It needs the target's samples themselves, and a reference or stored statistics.";
        report.not_run.push(NotRun::new("the samples' scores", why));
    }
}

/// Kinds of drift can cancel in the whole, as brighter and darker images do, so their own causes lead.
/// Those of a group that moved are plainer still.
fn add_kinds(
    comparison: &Comparison,
    explanation: &mut Explanation,
    options: &Options,
) -> Option<Contrast> {
    let scores = &comparison
        .tested
        .as_ref()
        .filter(|_| comparison.moved)?
        .combined
        .scores;
    let affected = explanation.affected.as_ref()?.share;
    let (contrast, causes) = contrast(&comparison.pooled, scores, affected, options)?;
    if !causes.is_empty()
        && explanation
            .groups
            .iter()
            .all(|group| group.drift != Some(true))
    {
        let first = comparison.findings.len();
        explanation.leading = causes.len();
        explanation
            .causes
            .retain(|cause| cause.property != "unexplained");
        explanation.causes.splice(first..first, causes);
    }
    Some(contrast)
}

fn add_accuracy(
    report: &mut Report,
    reference: &Profile,
    estimator: &std::result::Result<Box<dyn Estimator>, String>,
) {
    let score =
        (report.scores.as_ref()).map(|model| model.unrefined.unwrap_or(model.scores).cosine);
    let why = match (estimator, &mut report.accuracy) {
        (Err(why), _) => why,
        (_, None) => "It needs at least 2 samples in the target.",
        (_, Some(accuracy)) if !accuracy.is_informative() && accuracy.measured.is_none() => {
            UNKNOWABLE
        }
        (Ok(estimator), Some(accuracy)) => {
            let probed: Vec<_> = reference.observations().collect();
            accuracy.line = score.and_then(|score| estimator.line(&probed, score));
            return;
        }
    };
    report.accuracy = None;
    report.not_run.insert(0, NotRun::new("accuracy", why));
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
fn explain_gaps(
    report: &mut Report,
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) {
    let compared = report.reference.is_some();
    let mut gap = |what: &str, why: &str| report.not_run.push(NotRun::new(what, why));
    let modelled = target.identity().has_model();
    if !modelled {
        gap("harm", NEEDS_MODEL);
    }
    match &report.scores {
        None if !modelled => gap("scores", "Nothing varies over the reference."),
        None if compared => gap("scores", "No layer of the model varies over the reference."),
        None => gap(
            "scores",
            "The model stores no BatchNorm statistics, and there is no reference.",
        ),
        Some(scores) if scores.index.is_none() => {
            gap("index", "It needs at least 2 different samples.")
        }
        Some(_) => {}
    }
    if modelled && compared && report.model.stored_layers == 0 {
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
    let sides = || reference.into_iter().chain([target]);
    if report.map.is_none() {
        let few = "There are too few different samples to draw, or nothing to compare them with.";
        gap(
            "map",
            if sides().any(|side| side.tally().is_some()) {
                named::NO_ROWS
            } else {
                few
            },
        );
    }
    let wordless = |side: &Profile| side.observations().all(|text| text.words.is_empty());
    let texts = report.recipe.steps.traits().words;
    if texts && compared && report.verdict.drift == Some(true) && sides().any(wordless) {
        gap(
            "words",
            "A saved profile holds no words. Give the texts themselves.",
        );
    }
}
