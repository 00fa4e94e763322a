//! False alarms, levels, causes and speed.

use std::collections::BTreeMap;
use std::time::Instant;

use driftloupe::Options;
use driftloupe::analysis::{self, named};
use driftloupe::data::Shift;
use driftloupe::profile::{Observation, Profile};
use driftloupe::report::Level;
use driftloupe::stats::mmd;
use driftloupe::stats::splits::{Splits, p_value};
use ndarray::Array2;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Result;
use crate::power::{fgsm, verdict};
use crate::set::{Case, REFERENCE, Set, Trial, class};

/// The percentage of trials that pass a test.
fn rate(
    set: &Set,
    case: &Case,
    sizes: [usize; 2],
    trials: u32,
    test: impl Fn(&Trial) -> bool,
) -> f64 {
    let passed =
        (0..trials).filter(|&seed| set.trial(case, sizes, seed).is_some_and(|it| test(&it)));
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
            cases.push((
                [50, 50],
                Case::new("observed in WebAssembly", profile.observations()),
            ));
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
    for (shift, strength) in shifts {
        let case = set.shift(shift, strength)?;
        let clean: Vec<_> = set
            .clean
            .observations()
            .filter(|it| case.samples.contains_key(&it.hash))
            .collect();
        let loss = accuracy(clean.into_iter()) - accuracy(case.samples.values());
        let (mut raised, mut means) = (0, [0.0; 4]);
        for trial in (0..TRIALS).filter_map(|seed| set.trial(&case, [REFERENCE; 2], seed)) {
            let index = analysis::index(&trial.pooled, set.clean.noise(), &set.options);
            let harm = analysis::harm(&trial.pooled, &trial.splits);
            let level = analysis::level(index.and_then(|it| it.interval), &harm);
            raised += u32::from(level > Level::Low && verdict(&trial));
            let signs = [
                index.map_or(0.0, |it| it.value),
                harm.confidence_drop,
                harm.class_shift,
                harm.embedding_shift,
            ];
            means = std::array::from_fn(|i| means[i] + signs[i] / f64::from(TRIALS));
        }
        let [index, confidence, classes, embedding] = means;
        println!(
            "{:14} loses {loss:5.1} points, above low {raised:2}/{TRIALS}: index {index:.3}, \
             confidence drop {confidence:.2}, class shift {classes:.2}, embedding shift {embedding:.2}",
            case.name
        );
    }
    Ok(())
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
        let mut first = BTreeMap::<String, u32>::new();
        for trial in (0..TRIALS).filter_map(|seed| set.trial(&case, [REFERENCE, 50], seed)) {
            let named = match verdict(&trial) {
                true => {
                    analysis::causes(&trial.pooled, &trial.splits)
                        .remove(0)
                        .property
                }
                false => "no drift".into(),
            };
            *first.entry(named).or_default() += 100 / TRIALS;
        }
        let right = first.remove(property).unwrap_or_default();
        println!("{:24} {right}%, else {first:?}", case.name);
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
            let trial = set.pool(&old, &new, seed).ok_or("too few samples")?;
            let [a, b] = singles.map(|name| {
                named(&trial.pooled, &trial.splits, name, &set.options).is_ok_and(|it| it.drift)
            });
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
        mmd::kernel(rows.view()).map(|kernel| p_value(&mmd::statistic(kernel.view(), &splits)))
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
