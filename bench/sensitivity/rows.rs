//! False alarms, levels, causes and speed.

use std::collections::BTreeMap;
use std::time::Instant;

use driftloupe::analysis::{Comparison, Explanation, Setting};
use driftloupe::evidence::Level;
use driftloupe::modality::image::Shift;
use driftloupe::observation::{Observation, Pooled};
use driftloupe::profile::Profile;
use driftloupe::stats::mmd;
use driftloupe::stats::splits::{Splits, p_value};
use driftloupe::task::classes::Calibration;
use driftloupe::task::classes::Classified;
use driftloupe::{Options, analysis};
use ndarray::Array2;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Result;
use crate::power::{fgsm, named_test, verdict};
use crate::set::{Case, REFERENCE, Set, Trial, class};

/// The percentage of trials that pass a test.
fn rate(
    set: &Set,
    case: &Case,
    sizes: [usize; 2],
    trials: u32,
    test: impl Fn(&Trial) -> bool,
) -> f64 {
    let passed = (0..trials).filter(|&seed| test(&set.trial(case, sizes, seed)));
    100.0 * passed.count() as f64 / f64::from(trials)
}

pub fn alarms(set: &Set) -> Result<()> {
    let mut cases = vec![
        ([50, 50], set.classes("clean", |_| true)),
        ([100, 10], set.classes("clean", |_| true)),
    ];
    match std::fs::read(set.folder.join("wasm.profile")) {
        Ok(bytes) => {
            let profile = Profile::from_bytes("wasm.profile", &bytes)?;
            profile
                .identity()
                .require("wasm.profile", set.clean.identity())?;
            let other = || Case::new(set, "observed elsewhere", profile.observations());
            cases.extend([([50, 50], other()), ([200, 200], other())]);
        }
        Err(_) => println!("not run: the set has no wasm.profile"),
    }
    for (sizes, case) in cases {
        println!(
            "{} {sizes:?}: {:.1}%",
            case.name,
            rate(set, &case, sizes, 1_000, verdict)
        );
    }
    Ok(())
}

fn accuracy<'a>(samples: impl ExactSizeIterator<Item = &'a Observation>) -> f64 {
    let count = samples.len() as f64;
    100.0
        * samples
            .filter(|it| class(it) == Some(it.prediction()))
            .count() as f64
        / count
}

pub fn level(set: &Set) -> Result<()> {
    const TRIALS: u32 = 10;
    let shifts = [
        (Shift::Brightness, 1.0),
        (Shift::Darkness, 0.2),
        (Shift::Brightness, 25.0),
        (Shift::Jpeg, 40.0),
        (Shift::Noise, 10.0),
        (Shift::Blur, 0.6),
        (Shift::Contrast, 0.25),
        (Shift::Cutout, 0.25),
        (Shift::Affine, 10.0),
        (Shift::Affine, 30.0),
        (Shift::Rotation, 90.0),
        (Shift::Flip, 1.0),
        fgsm(set),
    ];
    // On one camera of four.
    let parts = [
        (Shift::Darkness, 0.85),
        (Shift::Noise, 60.0),
        (Shift::Blur, 2.0),
        (Shift::Jpeg, 20.0),
    ];
    let shifts = shifts
        .into_iter()
        .chain([(Shift::Jpeg, 20.0)])
        .map(|shift| (shift, 1.0));
    for ((shift, strength), share) in shifts.chain(parts.map(|shift| (shift, 0.25))) {
        let case = Case {
            share,
            ..set.shift(shift, strength)?
        };
        let clean: Vec<_> = set
            .clean
            .observations()
            .filter(|it| case.samples.contains_key(&it.hash))
            .collect();
        let loss = share * (accuracy(clean.into_iter()) - accuracy(case.samples.values()));
        let (mut raised, mut means) = ([0; 2], [0.0; 5]);
        for trial in (0..TRIALS).map(|seed| set.trial(&case, [REFERENCE; 2], seed)) {
            let index = analysis::index(&trial.comparison.pooled, set.clean.noise(), &set.options);
            let found = [
                trial.comparison.explain(index),
                with_labels(set, &trial.comparison.pooled)?,
            ];
            for (count, explanation) in raised.iter_mut().zip(&found) {
                *count += u32::from(explanation.level > Level::Low);
            }
            let harm = found[0].harm.as_ref().ok_or("too few samples")?;
            let signs = [
                index.map_or(0.0, |it| it.value),
                harm.confidence_drop.unwrap_or_default(),
                harm.class_shift.unwrap_or_default(),
                harm.embedding_shift.unwrap_or_default(),
                harm.accuracy_loss.unwrap_or_default(),
            ];
            means = std::array::from_fn(|i| means[i] + signs[i] / f64::from(TRIALS));
        }
        let ([index, confidence, classes, embedding, lost], [plain, labelled]) = (means, raised);
        println!(
            "{:14} on {share:4} loses {loss:5.1} points, above low {plain:2}/{TRIALS}, with a labelled \
             reference {labelled:2}/{TRIALS}: index {index:.3}, confidence {confidence:.2}, classes \
             {classes:.2}, embedding {embedding:.2}, loss {lost:.3}",
            case.name
        );
    }
    Ok(())
}

/// The same trial where the reference has its labels, and the target has none.
fn with_labels(set: &Set, pooled: &Pooled) -> Result<Explanation> {
    let [old, new] = pooled.sides();
    let mut reference = set.observer().profile();
    old.iter()
        .try_for_each(|&sample| reference.keep(sample.clone()))?;
    let calibration = Calibration::new(&reference.labelled())?;
    let unlabelled = new.iter().map(|&sample| Observation {
        label: None,
        ..sample.clone()
    });
    let unlabelled: Vec<Observation> = unlabelled.collect();
    let pooled = Pooled::new(pooled.identity, old, &Vec::from_iter(&unlabelled));
    let setting = Setting {
        estimator: Some(&calibration),
        ..Setting::new(&set.options)
    };
    let comparison = Comparison::new(pooled, &[], setting);
    Ok(comparison.explain(analysis::index(
        &comparison.pooled,
        set.clean.noise(),
        &set.options,
    )))
}

pub fn causes(set: &Set) -> Result<()> {
    const TRIALS: u32 = 50;
    let count = set.class_count();
    let mut cases = vec![
        ("brightness", set.shift(Shift::Darkness, 0.2)?),
        ("brightness", set.shift(Shift::Brightness, 25.0)?),
        ("contrast", set.shift(Shift::Contrast, 0.25)?),
        ("sharpness", set.shift(Shift::Blur, 0.6)?),
        ("noise", set.shift(Shift::Noise, 10.0)?),
    ];
    cases.extend((0..5).map(|fifth| {
        let name = format!("fifth {} of the classes", fifth + 1);
        (
            "class mix",
            set.classes(&name, |class| 5 * class / count == fifth),
        )
    }));
    if !set.grey() {
        cases.push(("colour", set.shift(Shift::Colour, 0.1)?));
    }
    for (property, case) in cases {
        let (mut first, mut others) = (BTreeMap::<String, u32>::new(), 0);
        for trial in (0..TRIALS).map(|seed| set.trial(&case, [REFERENCE, 50], seed)) {
            let causes = trial.comparison.explain(None).causes;
            others += 100 / TRIALS
                * u32::from(causes.iter().skip(1).any(|it| it.property != "class mix"));
            let named = causes
                .first()
                .map_or("no drift".into(), |it| it.property.clone());
            *first.entry(named).or_default() += 100 / TRIALS;
        }
        let right = first.remove(property).unwrap_or_default();
        println!(
            "{:24} {right}%, else {first:?}; a second property in {others}%",
            case.name
        );
    }
    Ok(())
}

pub fn shifted(set: &Set) -> Result<()> {
    const TRIALS: u32 = 50;
    let Some(shifted) = set.given_shift()? else {
        println!("not run: the set has no shifted/");
        return Ok(());
    };
    let singles = ["mmd:attribution".parse()?, "mmd:embedding".parse()?];
    for size in [10, 20, 50] {
        let mut found = [0; 3];
        for seed in 0..TRIALS {
            let mut random = ChaCha8Rng::seed_from_u64(seed.into());
            let [old, new] = [(&set.clean, REFERENCE), (&shifted, size)].map(|(profile, size)| {
                let mut samples: Vec<_> = profile.observations().collect();
                samples.shuffle(&mut random);
                samples.truncate(size);
                samples
            });
            let trial = set.pool(&old, &new, seed);
            let [a, b] = singles.map(|name| named_test(&trial, name, set));
            found
                .iter_mut()
                .zip([verdict(&trial), a, b])
                .for_each(|(sum, it)| *sum += 100 / TRIALS * u32::from(it));
        }
        println!(
            "{size} samples: verdict {}%, {} {}%, {} {}%",
            found[0], singles[0], found[1], singles[1], found[2]
        );
    }
    Ok(())
}

fn seconds<T>(work: impl Fn() -> T) -> f64 {
    let times = (0..3).map(|_| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed().as_secs_f64()
    });
    times.fold(f64::MAX, f64::min)
}

pub fn speed(set: &Set) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let rows = Array2::from_shape_simple_fn((2_000, 784), || random.random::<f32>());
    let test = || {
        let splits = Splits::new(1_000, 1_000, 1_000, 0);
        mmd::kernel(rows.view()).map(|kernel| p_value(&splits.distances(&kernel.into())))
    };
    println!(
        "MMD, 1,000 + 1,000 × 784, 1,000 permutations: {:.3} s",
        seconds(test)
    );
    for subset in [REFERENCE, set.clean.observations().len().min(1_000)] {
        let options = Options {
            subset,
            ..Options::default()
        };
        let check = || analysis::check(&set.clean, Some(&set.clean), &options);
        println!(
            "a check's statistics, {subset} + {subset}: {:.3} s",
            seconds(check)
        );
    }
}
