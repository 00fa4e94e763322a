//! The accuracy estimate against the true accuracy. It is fitted on no shift, so all are held out.

use std::path::Path;

use driftloupe::Options;
use driftloupe::analysis::labels::{self, Classes};
use driftloupe::analysis::{Calibration, check};
use driftloupe::data::Shift;
use driftloupe::profile::{Observation, Profile};

use crate::support::{Result, Subject};
use crate::{everywhere, gather, halves, mean, open, row, shuffled};

/// Of the reference and of the target.
const SAMPLES: usize = 400;
/// How many references are drawn for each set.
const DRAWS: usize = 5;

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

/// Named groups of targets.
fn targets(subject: &Subject, positions: &[usize]) -> Result<Vec<(&'static str, Vec<Profile>)>> {
    let steps = subject
        .observer
        .identity()
        .recipe
        .image()
        .ok_or("the set has no images")?;
    let observe =
        |name: &str, change| subject.observe(name, &subject.data, positions.to_vec(), change);
    let mut targets = Vec::new();
    for (group, cases) in groups(steps.channels() == 1, steps.size[0] > 100) {
        let cases = cases.into_iter().map(|(shift, strength)| {
            observe(
                &format!("accuracy {shift} {strength:.3}"),
                everywhere(shift, strength),
            )
        });
        targets.push((group, cases.collect::<Result<Vec<_>>>()?));
    }
    let clean = observe("accuracy clean", None)?;
    let some_classes = |profile: &Profile, share: f64, seed| {
        let mut kept = shuffled(clean.labels(), seed);
        kept.truncate((share * kept.len() as f64) as usize);
        let chosen =
            |it: &&Observation| it.label.as_ref().is_some_and(|label| kept.contains(&label));
        gather(
            profile,
            &profile.observations().filter(chosen).collect::<Vec<_>>(),
        )
    };
    let mixes = [0.2, 0.5, 0.5, 0.8]
        .into_iter()
        .zip(0..)
        .map(|(share, seed)| some_classes(&clean, share, seed));
    let both = targets[0]
        .1
        .iter()
        .zip(0..)
        .map(|(profile, seed)| some_classes(profile, 0.5, seed));
    let (mixes, both) = (mixes.collect::<Result<_>>()?, both.collect::<Result<_>>()?);
    targets.extend([
        ("class mix", mixes),
        ("six kinds on half the classes", both),
        ("no shift", vec![clean]),
    ]);
    Ok(targets)
}

pub fn table(data: &Path, sets: &[String]) -> Result<()> {
    row(
        "Set | Shifts",
        ["error", "covered", "width", "no change", "the line"].map(String::from),
    );
    for set in sets {
        let mut subject = open(data, set)?;
        let [target, reference] = halves(&subject, [SAMPLES, 3 * SAMPLES]);
        let targets = targets(&subject, &target)?;
        subject.observer.probe(true);
        let pool = subject.observe("accuracy reference", &subject.data, reference, None)?;
        let classes = Classes::new(&pool)?;
        let draw = |seed| {
            let samples = shuffled(pool.observations(), seed);
            gather(&pool, &samples[..SAMPLES.min(samples.len())])
        };
        let references = (0..DRAWS).map(draw).collect::<Result<Vec<_>>>()?;
        let calibrations = references.iter().map(Calibration::new);
        let calibrations = calibrations.collect::<std::result::Result<Vec<_>, _>>()?;
        for (group, profiles) in targets {
            let (mut results, mut line_errors) = (Vec::new(), Vec::new());
            for profile in &profiles {
                let samples: Vec<_> = profile.observations().collect();
                let truth = labels::accuracy(&classes.label(profile.observations()));
                results.extend(
                    calibrations
                        .iter()
                        .filter_map(|it| Some((it.estimate(&samples)?, truth))),
                );
                line_errors.extend(by_line(profile, &references[0])?.map(|it| (it - truth).abs()));
            }
            let each = || results.iter();
            let figures = [
                mean(each().map(|(it, truth)| (it.estimate - truth).abs())),
                mean(each().map(|(it, truth)| f64::from((it.low..=it.high).contains(truth)))),
                mean(each().map(|(it, _)| it.high - it.low)),
                mean(each().map(|(it, truth)| (it.reference - truth).abs())),
                mean(line_errors),
            ];
            row(
                &format!("{set} | {group}"),
                figures.map(|it| format!("{:.1}", 100.0 * it)),
            );
        }
    }
    Ok(())
}

/// What the paper's line gives in a check, whose tests are cut short.
fn by_line(target: &Profile, reference: &Profile) -> Result<Option<f64>> {
    let options = Options {
        permutations: 19,
        subset: 2,
        ..Options::default()
    };
    let accuracy = check(target, Some(reference), &options)?.accuracy;
    Ok(accuracy.and_then(|it| Some(it.line?.estimate)))
}
