//! The stress test: what to observe, and what the observations show.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::admit::admit;
use super::comparison::{Comparison, Setting};
use super::layers::scores;
use super::sides::Sides;
use crate::modality::image::{Perturbation, Shift};
use crate::observation::Identity;
use crate::profile::Profile;
use crate::report::{Drift, Followed, NotRun, Stress, StressCurve, StressPoint};

use crate::stats::draw::shuffled;
use crate::task::Truth;
use crate::words::{figure, percent};
use crate::{Error, Options, Result, report, task};

const MAX_STEPS: usize = 100;
/// Four against four is the least that a test at 5% can tell apart.
const FEWEST: usize = 4;
/// The loss of accuracy that counts as harm.
const HARM: f64 = 0.1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct StressOptions {
    /// Empty for all that the model allows.
    pub shifts: Vec<Shift>,
    /// How many strengths each gets, evenly spaced up to a severe one.
    pub steps: usize,
    /// These strengths instead, each in its shift's unit.
    pub strengths: Vec<f64>,
    /// The share of the samples that is perturbed.
    pub share: f64,
    /// How many samples each point has at most.
    pub samples: usize,
}

impl Default for StressOptions {
    fn default() -> Self {
        Self {
            shifts: Vec::new(),
            steps: 5,
            strengths: Vec::new(),
            share: 1.0,
            samples: 100,
        }
    }
}

/// What a stress test observes. Positions rise.
#[derive(Debug, Clone, PartialEq)]
pub struct StressPlan {
    /// Where no reference is given, these samples serve as one, unchanged. A test needs two
    /// independent sides, which a sample and its own perturbed copy are not.
    pub reference: Vec<usize>,
    /// These are observed as they are, and then under each perturbation.
    pub target: Vec<usize>,
    pub perturbations: Vec<Perturbation>,
}

impl StressPlan {
    /// `count` is the number of samples in the set.
    pub fn new(
        count: usize,
        identity: &Identity,
        has_reference: bool,
        options: &Options,
        stress: &StressOptions,
    ) -> Result<Self> {
        let perturbations = perturbations(identity, options, stress)?;
        for (option, count) in [("samples", stress.samples), ("subset", options.subset)] {
            if count < FEWEST {
                let cause = format!("{count} is too few for a stress test");
                return Err(Error::new(option, cause, format!("Give {FEWEST} or more")));
            }
        }
        let sides = if has_reference { 1 } else { 2 };
        if count < sides * FEWEST {
            let cause = format!("{count} samples are too few for a stress test");
            let remedy = format!("Give at least {}, and better 200", sides * FEWEST);
            return Err(Error::new("the data", cause, remedy));
        }
        let mut target = shuffled(
            count,
            sides * stress.samples.min(options.subset),
            options.seed,
        );
        let mut reference = target.split_off(target.len() / sides);
        target.sort_unstable();
        reference.sort_unstable();
        Ok(Self {
            reference,
            target,
            perturbations,
        })
    }
}

/// Why a model cannot be put through a shift.
fn obstacle(identity: &Identity, shift: Shift) -> Option<String> {
    let grey = (identity.recipe.image()).is_some_and(|steps| steps.channels() == 1);
    match (shift, &identity.undifferentiable) {
        (Shift::Colour, _) if grey => Some("the model takes grey images".into()),
        (Shift::Fgsm, Some(why)) => Some(format!(
            "it needs a gradient: {}",
            why.trim_end_matches('.')
        )),
        _ => None,
    }
}

fn perturbations(
    identity: &Identity,
    options: &Options,
    stress: &StressOptions,
) -> Result<Vec<Perturbation>> {
    let Some(steps) = identity.recipe.image() else {
        let cause = "does not take images, and only images can be perturbed";
        let remedy = "Change the samples yourself, and check them against the originals";
        return Err(Error::new(&identity.model, cause, remedy));
    };
    if !(1..=MAX_STEPS).contains(&stress.steps) || stress.strengths.len() > MAX_STEPS {
        let remedy = format!("Give 1 to {MAX_STEPS} strengths");
        return Err(Error::new("steps", "their number is out of range", remedy));
    }
    if stress.shifts.is_empty() && !stress.strengths.is_empty() {
        let cause = "each shift has a unit of its own";
        return Err(Error::new("strengths", cause, "Name the shift as well"));
    }
    let mut all = Vec::new();
    for &shift in Shift::VARIANTS {
        let named = stress.shifts.contains(&shift);
        match obstacle(identity, shift) {
            Some(why) if named => {
                let cause = format!("cannot be applied, since {why}");
                return Err(Error::new(shift.to_string(), cause, "Choose another shift"));
            }
            None if named || stress.shifts.is_empty() => {}
            _ => continue,
        }
        let count = if shift == Shift::Flip {
            1
        } else {
            stress.steps
        };
        // Rounded, so that a strength reads as 0.54 and not as 0.5400000000000001.
        let even = |step| (1e4 * shift.severe(steps) * step as f64 / count as f64).round() / 1e4;
        let mut strengths = match stress.strengths.is_empty() {
            true => (1..=count).map(even).collect(),
            false => stress.strengths.clone(),
        };
        strengths.sort_by(f64::total_cmp);
        strengths.dedup();
        all.extend(strengths.into_iter().map(|strength| Perturbation {
            shift,
            strength,
            share: stress.share,
            seed: options.seed,
        }));
    }
    all.iter().try_for_each(Perturbation::validate)?;
    Ok(all)
}

/// Such as `noise at 12 levels`.
fn describe(shift: Shift, strength: f64) -> String {
    match shift {
        Shift::Flip => shift.to_string(),
        _ => format!("{shift} at {}", shift.amount(strength)),
    }
}

/// `perturbed` holds the samples of `clean` after the perturbation.
pub fn stress_point(
    reference: &Profile,
    clean: &Profile,
    perturbed: &Profile,
    perturbation: Option<Perturbation>,
    options: &Options,
) -> Result<StressPoint> {
    admit(perturbed, Some(reference), options)?;
    let sides = Sides::new(Some(reference), perturbed, usize::MAX, options);
    let noise = [reference, clean, perturbed]
        .into_iter()
        .find_map(Profile::noise);
    let task = task::of(reference.identity());
    let estimator = task.estimator(Some(&reference.labelled())).ok();
    let setting = Setting {
        noise,
        estimator: estimator.as_deref(),
        ..Setting::new(options)
    };
    let comparison = Comparison::new(sides.pooled(), &sides.paths(options), setting);
    let index = sides.index(&comparison.pooled, noise, options);
    let drift =
        Drift::untested(perturbed.used(), index).tested(&comparison, &comparison.explain(index));
    let new = comparison.pooled.sides()[1];
    let quality = truth(reference, clean)
        .ok()
        .and_then(|truth| truth.quality(new));

    let cause = perturbation.map_or("The clean samples".into(), |change| {
        let part =
            (change.share < 1.0).then(|| format!(" on {} of the samples", percent(change.share)));
        format!(
            "With {}{}",
            describe(change.shift, change.strength),
            part.unwrap_or_default()
        )
    });
    let finding = match (drift.p_value, drift.level) {
        (Some(p), Some(level)) if p <= options.alpha => format!("{level} drift"),
        (Some(_), _) => "no drift found".into(),
        (None, _) => "too few independent samples to test".into(),
    };
    let effect = quality.map(|quality| format!(", accuracy {}", percent(quality.accuracy)));
    Ok(StressPoint {
        perturbation,
        summary: format!("{cause}: {finding}{}.", effect.unwrap_or_default()),
        drift,
        scores: scores(perturbed, Some(reference), options),
        confidence: task.confidence(new),
        followed: (task.measure(
            perturbed.identity(),
            new,
            &Vec::from_iter(clean.observations()),
        ))
        .map(|(name, measure)| Followed { name, measure }),
        quality,
    })
}

/// Judged on unchanged samples. The reference is often the larger set, with more of the classes.
fn truth(reference: &Profile, clean: &Profile) -> std::result::Result<Box<dyn Truth>, String> {
    let task = task::of(clean.identity());
    task.truth(&clean.labelled()).or_else(|why| {
        let samples: Vec<_> = clean.observations().collect();
        let theirs = task.truth(&reference.labelled()).ok();
        theirs
            .filter(|truth| truth.quality(&samples).is_some())
            .ok_or(why)
    })
}

/// Gathers points, in any order, into a curve for each shift.
pub fn stress(
    reference: &Profile,
    clean: &Profile,
    points: Vec<StressPoint>,
    options: &Options,
) -> Result<Stress> {
    let identity = clean.identity();
    let start = stress_point(reference, clean, clean, None, options)?;
    let mut curves: Vec<StressCurve> = (Shift::VARIANTS.iter().copied())
        .map(|shift| curve(shift, &start, &points, options))
        .filter(|curve| !curve.points.is_empty())
        .collect();
    curves.sort_by(|a, b| b.cost(&start).total_cmp(&a.cost(&start)));

    let mut not_run = Vec::from_iter(
        truth(reference, clean)
            .err()
            .map(|why| NotRun::new("quality", why)),
    );
    // Where the user chose some shifts, the others are not missed.
    let possible = Shift::VARIANTS
        .iter()
        .copied()
        .filter(|&shift| obstacle(identity, shift).is_none());
    let possible: Vec<Shift> = possible.collect();
    let whole = possible.len() == curves.len();
    not_run.extend(
        Shift::VARIANTS
            .iter()
            .copied()
            .filter(|_| whole)
            .filter_map(|shift| {
                let why = format!(
                    "It cannot be applied, since {}.",
                    obstacle(identity, shift)?
                );
                Some(NotRun::new(shift.to_string(), why))
            }),
    );
    let mut notes: Vec<String> = identity
        .notes
        .iter()
        .chain(clean.notes())
        .cloned()
        .collect();
    if start.drift.p_value.is_some_and(|p| p <= options.alpha) {
        notes.push("The test tells even the clean samples from the reference.".into());
    }
    Ok(Stress {
        possible,
        version: report::VERSION,
        summary: summary(&start, &curves),
        model: identity.model.clone(),
        alpha: options.alpha,
        clean: start,
        curves,
        skipped: [reference, clean]
            .iter()
            .flat_map(|side| side.skipped().0)
            .collect(),
        notes,
        not_run,
        shown: Default::default(),
    }
    .worded())
}

fn curve(shift: Shift, clean: &StressPoint, all: &[StressPoint], options: &Options) -> StressCurve {
    let strength = |point: &StressPoint| point.perturbation.map_or(0.0, |change| change.strength);
    let ours = |point: &&StressPoint| {
        point
            .perturbation
            .is_some_and(|change| change.shift == shift)
    };
    let mut points: Vec<StressPoint> = all.iter().filter(ours).cloned().collect();
    points.sort_by(|a, b| strength(a).total_cmp(&strength(b)));
    let found = |point: &&StressPoint| point.drift.p_value.is_some_and(|p| p <= options.alpha);
    let harmful = |point: &&StressPoint| {
        let qualities = clean.quality.zip(point.quality);
        qualities.is_some_and(|(before, after)| before.accuracy - after.accuracy > HARM + 1e-9)
    };
    StressCurve {
        shift,
        unit: shift.unit().into(),
        found_at: points.iter().rev().take_while(found).last().map(strength),
        harmful_at: points.iter().find(harmful).map(strength),
        points,
    }
}

fn summary(clean: &StressPoint, curves: &[StressCurve]) -> String {
    let Some((worst, end)) = curves
        .first()
        .and_then(|curve| Some((curve, curve.points.last()?)))
    else {
        return clean.summary.clone();
    };
    let strength = end.perturbation.map_or(0.0, |change| change.strength);
    let (Some((what, before)), Some((_, after))) = (clean.gist(), end.gist()) else {
        return end.summary.clone();
    };
    let shift = describe(worst.shift, strength);
    let lead = format!("{shift} takes the model's {what} from {before} to {after}");
    let lead = match curves.len() {
        1 => format!("Perturbing by {lead}"),
        count => format!("Worst of {count} shifts, {lead}"),
    };
    let harmful = || curves.iter().filter(|curve| curve.harmful_at.is_some());
    let late =
        harmful().filter(|curve| curve.found_at.is_none() || curve.found_at > curve.harmful_at);
    let late: Vec<String> = late.map(|curve| curve.shift.to_string()).collect();
    let found = curves
        .iter()
        .filter(|curve| curve.found_at.is_some())
        .count();
    match (harmful().count(), &late[..], worst.found_at) {
        (1.., [], _) => format!("{lead}; the test finds drift wherever 10 points are lost."),
        (1.., _, _) => format!(
            "{lead}; the test misses a loss of 10 points under {}.",
            late.join(", ")
        ),
        (0, _, Some(at)) if curves.len() == 1 => {
            format!(
                "{lead}; the test finds it from a strength of {}.",
                figure(at)
            )
        }
        _ => format!("{lead}; the test finds {found} of {}.", curves.len()),
    }
}
