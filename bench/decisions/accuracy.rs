//! The accuracy estimate against the true accuracy.

use std::collections::HashSet;
use std::path::Path;

use driftloupe::analysis::{check, index};
use driftloupe::job::Order;
use driftloupe::modality::image::{Perturbation, Shift};
use driftloupe::observation::{Observation, Pooled};
use driftloupe::observe::Restating;
use driftloupe::profile::Profile;
use driftloupe::task::classes::{Calibration, Classes, accuracy};
use driftloupe::task::{Doubts, Estimator};
use driftloupe::{Options, native};

use crate::support::{Result, Subject};
use crate::{everywhere, gather, halves, mean, open, row, shuffled};

/// Of the reference and of the target.
const SAMPLES: usize = 400;
/// Both are drawn from this many samples.
const POOL: usize = 1_200;

type Group = (&'static str, Vec<(Shift, f64)>);

/// Large images are slow and withstand more, so they get the strongest level alone.
fn groups(grey: bool, large: bool) -> [Group; 3] {
    let levels: &[f64] = if large { &[4.0] } else { &[0.5, 1.0, 2.0, 4.0] };
    let six = levels.iter().flat_map(|&level| {
        [
            (Shift::Noise, 10.0 * level),
            (Shift::Affine, 10.0 * level),
            (Shift::Blur, 0.4 + 0.2 * level),
            (Shift::Darkness, 1.0 - 0.8f64.powf(level)),
            (Shift::Contrast, 1.0 - 0.75f64.powf(level)),
            (Shift::Cutout, 0.15 + 0.1 * level),
        ]
    });
    let mut others = vec![
        (Shift::Rotation, 20.0),
        (Shift::Rotation, 90.0),
        (Shift::Flip, 1.0),
        (Shift::Brightness, 60.0),
        (Shift::Jpeg, 80.0),
    ];
    others.extend((!grey).then_some((Shift::Colour, 0.4)));
    let fgsm = vec![(Shift::Fgsm, if grey { 12.75 } else { 2.0 })];
    [
        ("six kinds", six.collect()),
        ("other kinds", others),
        ("FGSM", fgsm),
    ]
}

/// Perturbed copies of the clean samples, their perturbation, and the share of their classes that a target keeps.
type Case = (Profile, Option<Perturbation>, f64);
type Cases = Vec<Case>;

fn cases(
    subject: &Subject,
    clean: &Profile,
    positions: &[usize],
) -> Result<Vec<(&'static str, Cases)>> {
    let steps = clean
        .identity()
        .recipe
        .image()
        .ok_or("the set has no images")?;
    let mut all = Vec::new();
    for (group, shifts) in groups(steps.channels() == 1, steps.size[0] > 100) {
        let cases = shifts.into_iter().map(|(shift, strength)| {
            let name = format!("accuracy {shift} {strength:.3}");
            Ok((
                subject.observe(&name, positions.to_vec(), everywhere(shift, strength))?,
                everywhere(shift, strength),
                1.0,
            ))
        });
        all.push((group, cases.collect::<Result<Cases>>()?));
    }
    let both = all[0]
        .1
        .iter()
        .map(|it| (it.0.clone(), it.1, 0.5))
        .collect();
    all.extend([
        ("no shift", vec![(clean.clone(), None, 1.0)]),
        (
            "class mix",
            [0.2, 0.5, 0.8]
                .map(|share| (clean.clone(), None, share))
                .into(),
        ),
        ("six kinds on half the classes", both),
    ]);
    Ok(all)
}

/// The estimate's error, whether its interval holds the truth, that interval's width, and the
/// errors without a second opinion, of assuming no change and of the paper's line.
fn judge(
    subject: &Subject,
    reference: &Profile,
    classes: &Classes,
    (case, perturbation, share): &Case,
    seed: usize,
) -> Result<[f64; 6]> {
    let mut labels = shuffled(case.labels(), seed);
    labels.truncate((share * labels.len() as f64) as usize);
    let used: HashSet<u128> = reference.observations().map(|it| it.hash).collect();
    let unused: Vec<_> = case
        .observations()
        .filter(|it| !used.contains(&it.hash))
        .collect();
    let chosen = |it: &&Observation| it.label.as_ref().is_some_and(|it| labels.contains(&it));
    let target: Vec<_> = shuffled(unused, seed)
        .into_iter()
        .filter(chosen)
        .take(SAMPLES)
        .collect();
    let truth = accuracy(&classes.label(target.iter().copied()));
    let (mut calibration, gathered) = (
        Calibration::new(&reference.labelled())?,
        gather(case, &target)?,
    );
    let pooled = Pooled::new(
        reference.identity(),
        &Vec::from_iter(reference.observations()),
        &target,
    );
    let doubts = Doubts {
        index: index(&pooled, reference.noise(), &Options::default()).map(|it| it.value),
        ..Doubts::default()
    };
    let first = calibration
        .estimate(&target, doubts)
        .ok_or("the target is too small")?;
    if let Some(mut order) = Order::restating(&gathered, Restating::Opinion)
        .filter(|_| calibration.wants_opinion(&target))
    {
        order.work.perturbation = *perturbation;
        let restated = native::observe(&subject.worker, &order, &())?;
        let trial = restated
            .restated
            .as_ref()
            .and_then(|it| it.trial)
            .ok_or("the model is no classifier")?;
        calibration.hear(&target, &Vec::from_iter(restated.observations()), &trial);
    }
    let found = calibration
        .estimate(&target, doubts)
        .ok_or("the target is too small")?;
    // The line comes with a check, whose tests are cut short.
    let options = Options {
        permutations: Some(19),
        subset: 2,
        ..Options::default()
    };
    let report = check(&gathered, Some(reference), &options)?;
    let line = report
        .accuracy
        .and_then(|it| it.line)
        .ok_or("there is no line")?;
    Ok([
        (found.estimate - truth).abs(),
        f64::from((found.low..=found.high).contains(&truth)),
        found.high - found.low,
        (first.estimate - truth).abs(),
        (found.reference - truth).abs(),
        (line.estimate - truth).abs(),
    ])
}

pub fn table(data: &Path, sets: &[String], draws: usize) -> Result<()> {
    row(
        "Set | Shifts",
        [
            "error",
            "covered",
            "width",
            "no second opinion",
            "no change",
            "the line",
        ]
        .map(String::from),
    );
    for set in sets {
        let mut subject = open(data, set)?;
        let mut positions = halves(&subject, [POOL / 2; 2]).concat();
        positions.sort_unstable();
        subject.probes = true;
        let clean = subject.observe("accuracy clean", positions.clone(), None)?;
        subject.probes = false;
        let classes = Classes::new(&clean.labelled())?;
        let draw = |seed| {
            let samples = shuffled(clean.observations(), draws + seed);
            gather(&clean, &samples[..SAMPLES.min(samples.len() / 2)])
        };
        let references = (0..draws).map(draw).collect::<Result<Vec<_>>>()?;
        for (group, cases) in cases(&subject, &clean, &positions)? {
            let mut results = Vec::new();
            for (seed, reference) in references.iter().enumerate() {
                for case in &cases {
                    results.push(judge(&subject, reference, &classes, case, seed)?);
                }
            }
            let figure = |i: usize| format!("{:.1}", 100.0 * mean(results.iter().map(|it| it[i])));
            row(&format!("{set} | {group}"), (0..6).map(figure));
        }
    }
    Ok(())
}
