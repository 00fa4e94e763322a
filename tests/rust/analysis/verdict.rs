//! The verdict on the inputs that mislead other tools.

use driftloupe::analysis::{Comparison, Setting};
use driftloupe::data::{Body, Pixels};
use driftloupe::evidence::Level;
use driftloupe::observation::{Observation, Pooled};
use driftloupe::observe::{Observer, Precedent, Setup};
use driftloupe::profile::Plan;
use driftloupe::{Options, analysis};
use ndarray::{ArrayD, Axis};
use rand::seq::SliceRandom;

use super::{CLEAN, FASHION, LAB, Lab, draft, mapped, noisy, normal, random};

#[test]
fn the_clearest_drift_has_the_smallest_p_value_and_not_zero() {
    let dark = mapped(&CLEAN[..20], |level| level * 0.1);
    let report = LAB.check(&dark, &mapped(&CLEAN[20..40], |level| 180.0 + level * 0.3));
    assert_eq!(
        (report.verdict.p_value, report.verdict.level),
        (Some(0.001), Some(Level::High))
    );
    assert_eq!(
        (report.target.tested, report.causes[0].property.as_str()),
        (20, "brightness")
    );
    assert!((report.views.iter().map(|view| view.share).sum::<f64>() - 1.0).abs() < 1e-9);
    assert_eq!(
        report.tests[0]
            .permutations
            .as_ref()
            .unwrap()
            .counts
            .iter()
            .sum::<usize>(),
        999
    );
}

#[test]
fn random_splits_alarm_about_one_time_in_twenty() {
    let profile = LAB.profile(&CLEAN);
    let mut samples: Vec<&Observation> = profile.observations().collect();
    let mut random = random(0);
    for (m, n) in [(15, 15), (40, 4)] {
        let alarms = (0..300).filter(|&seed| {
            samples.shuffle(&mut random);
            let pooled = Pooled::new(profile.identity(), &samples[..m], &samples[m..m + n]);
            let options = Options {
                seed,
                permutations: Some(99),
                ..Options::default()
            };
            Comparison::new(pooled, &[], Setting::new(&options))
                .drift()
                .unwrap()
        });
        let alarms = alarms.count();
        assert!((6..=26).contains(&alarms), "{alarms} of 300 at {m} and {n}");
    }
}

#[test]
fn another_machines_rounding_is_no_drift() {
    let profile = LAB.profile(&CLEAN[..80]);
    let samples: Vec<&Observation> = profile.observations().collect();
    let mut random = random(0);
    let biases: Vec<f32> = samples[0]
        .mean
        .iter()
        .map(|_| 1e-5 * normal(&mut random))
        .collect();
    let mut rounded: Vec<Observation> = samples[40..].iter().map(|&it| it.clone()).collect();
    for it in &mut rounded {
        it.mean
            .iter_mut()
            .zip(&biases)
            .for_each(|(mean, bias)| *mean += bias);
        it.variance
            .iter_mut()
            .zip(&biases)
            .for_each(|(variance, bias)| *variance *= 1.0 + bias);
    }
    let [same, other] = [samples[40..].to_vec(), rounded.iter().collect()].map(|target| {
        let pooled = Pooled::new(profile.identity(), &samples[..40], &target);
        analysis::combined(&pooled, &pooled.splits(&LAB.options).unwrap()).p_value
    });
    assert!((same - other).abs() < 0.02, "{same} and {other}");
}

#[test]
fn a_sample_that_gives_no_number_is_skipped_by_name() {
    let mut target = LAB.profile(&CLEAN[..29]);
    let huge = Body::Tensor(ArrayD::from_elem(vec![1, 28, 28], 3e38));
    LAB.add(29, LAB.sample("huge.npy".into(), huge), &mut target);
    let report =
        analysis::check(&target, Some(&LAB.profile(&CLEAN[30..60])), &LAB.options).unwrap();
    assert_eq!(
        (report.target.used, report.target.skipped[0].name.as_str()),
        (29, "huge.npy")
    );
    assert!(
        report
            .verdict
            .summary
            .contains("1 sample of the target could not be used")
    );
    assert!(analysis::check(&LAB.observer.profile(), None, &LAB.options).is_err());
}

#[test]
fn the_level_tells_a_harmless_shift_from_a_harmful_one() {
    let brighter = LAB
        .check(&mapped(&CLEAN[..150], |level| level + 1.0), &CLEAN[150..])
        .verdict;
    assert_eq!(
        (brighter.drift, brighter.level),
        (Some(true), Some(Level::Low))
    );
    let mut flipped = CLEAN[..150].to_vec();
    flipped
        .iter_mut()
        .for_each(|image| image.invert_axis(Axis(0)));
    let flipped: Vec<Pixels> = flipped
        .iter()
        .map(|it| it.as_standard_layout().into_owned())
        .collect();
    assert!(
        LAB.check(&flipped, &CLEAN[150..])
            .verdict
            .harm
            .unwrap()
            .level
            > Level::Low
    );
}

#[test]
fn a_part_that_is_badly_hit_raises_the_level() {
    let target = [&noisy(&CLEAN[..37], 60.0), &CLEAN[37..150]].concat();
    let verdict = LAB.check(&target, &CLEAN[150..]).verdict;
    assert!(
        verdict.level > Some(Level::Low) && !verdict.summary.contains("no sign"),
        "{verdict:?}"
    );
    assert!((0.08..0.3).contains(&verdict.harm.unwrap().accuracy_loss.unwrap()));
}

#[test]
fn no_drift_claims_no_bound_on_what_was_missed() {
    let verdict = LAB.check(&CLEAN[..100], &CLEAN[100..]).verdict;
    assert!(
        verdict.drift == Some(false) && !verdict.summary.contains('%'),
        "{verdict:?}"
    );
}

#[test]
fn one_sample_without_a_reference_is_no_answer() {
    for copies in [1, 2] {
        assert!(
            !LAB.check(&vec![CLEAN[0].clone(); copies], &[])
                .verdict
                .answered
        );
    }
}

#[test]
fn a_moved_embedding_is_a_sign_of_harm_even_where_the_outputs_stay() {
    let harm = |shift: f32| {
        let mut random = random(0);
        let observations: Vec<_> = (0..400)
            .map(|i| Observation {
                summary: vec![0.9, 0.1],
                embedding: (0..256)
                    .map(|_| normal(&mut random) + shift * f32::from(i >= 200))
                    .collect(),
                ..Observation::default()
            })
            .collect();
        let all: Vec<&Observation> = observations.iter().collect();
        let pooled = Pooled::new(&LAB.observer.setup.identity, &all[..200], &all[200..]);
        driftloupe::task::of(pooled.identity).harm(
            &pooled,
            &pooled.splits(&LAB.options).unwrap(),
            None,
        )
    };
    let (still, moved) = (harm(0.0), harm(0.3));
    assert_eq!(
        (still.level, still.embedding_shift),
        (Level::Low, Some(0.0))
    );
    assert_eq!(moved.level, Level::Moderate);
    assert!(
        (moved.embedding_shift.unwrap() - 0.3).abs() < 0.03,
        "{moved:?}"
    );
}

#[test]
fn too_few_samples_get_the_number_needed() {
    let report = LAB.check(&CLEAN[..2], &CLEAN[2..4]);
    assert!(!report.verdict.answered && report.verdict.drift.is_none() && report.tests.is_empty());
    assert!(
        report.verdict.summary.contains("At least 4 on each side"),
        "{}",
        report.verdict.summary
    );
    assert_eq!(
        LAB.check(&noisy(&CLEAN[..3], 20.0), &CLEAN[100..])
            .verdict
            .drift,
        Some(true)
    );
}

#[test]
fn the_drifted_part_of_a_target_is_found() {
    let target = [&noisy(&CLEAN[..30], 25.0), &CLEAN[30..100]].concat();
    let report = LAB.check(&target, &CLEAN[100..]);
    let affected = report.affected.unwrap();
    assert!(
        affected.low < 0.3 && 0.3 < affected.high && affected.high - affected.low < 0.35,
        "{affected:?}"
    );
    assert!(
        report
            .samples
            .iter()
            .all(|it| it.id.position < 30 && it.nearest.is_some())
    );
    let map = report.map.unwrap();
    assert_eq!(
        (map.reference.len(), map.target.len()),
        (report.reference.unwrap().tested, report.target.tested)
    );
}

#[test]
fn every_named_test_finds_a_plain_shift_and_none_in_equal_sets() {
    let views = [
        "attribution",
        "softmax",
        "embedding",
        "pixels",
        "pca",
        "srp",
        "properties",
        "encoder",
    ];
    let tests = views
        .iter()
        .flat_map(|view| ["mmd", "KS"].map(|method| format!("{method}:{view}").parse().unwrap()));
    let options = Options {
        tests: tests.collect(),
        ..Options::default()
    };
    let plan = Plan::check(&options, driftloupe::profile::Against::Samples);
    let setup = Setup::new(draft(FASHION), &options, plan, Precedent::Convention).unwrap();
    let encoder = draft("www/public/samples/shoes.onnx");
    let lab = Lab {
        observer: Observer::new(setup, Some(encoder)).unwrap(),
        options,
    };

    let shifted = lab.check(
        &mapped(&CLEAN[..60], |level| 255.0 - level),
        &CLEAN[60..120],
    );
    assert_eq!(shifted.tests.len(), 17);
    assert!(
        shifted.tests.iter().all(|test| test.drift),
        "{:?}",
        shifted.tests
    );
    assert!(
        lab.check(&CLEAN[..60], &CLEAN[..60])
            .tests
            .iter()
            .all(|test| test.p_value > 0.5)
    );
    assert!("mmd:nothing".parse::<driftloupe::TestName>().is_err());
}

#[test]
fn smoothgrad_is_a_seeded_mean_that_resembles_the_plain_attribution() {
    let smooth = Lab::new(
        FASHION,
        Options {
            smoothgrad: Some(16),
            of: driftloupe::model::Of::Logit,
            ..Options::default()
        },
    );
    let plain = Lab::new(
        FASHION,
        Options {
            smoothgrad: None,
            ..smooth.options.clone()
        },
    );
    let sample = LAB
        .sample("image".into(), Body::Pixels(CLEAN[0].clone()))
        .unwrap();
    let [a, b, c] = [&smooth, &smooth, &plain].map(|lab| {
        ndarray::Array1::from(lab.observer.observation(0, &sample).unwrap().attribution)
    });
    assert_eq!(a, b);
    let cosine = a.dot(&c) / (a.dot(&a) * c.dot(&c)).sqrt();
    assert!((0.1..0.99).contains(&cosine), "{cosine}");
    use base64::Engine;
    let drawing = driftloupe::observe::look(&smooth.observer.setup, &sample)
        .unwrap()
        .drawing;
    let url = drawing.heatmap.unwrap();
    let png = base64::prelude::BASE64_STANDARD
        .decode(url.split_once(',').unwrap().1)
        .unwrap();
    let heatmap = image::load_from_memory(&png).unwrap().into_rgba8();
    assert!(drawing.thumbnail.is_some() && heatmap.dimensions() == (28, 28));
    // Orange speaks for the answer, and blue against it.
    let painted: Vec<_> = heatmap
        .pixels()
        .zip(&a)
        .filter(|(colour, _)| colour[3] > 0)
        .collect();
    assert!(painted.len() > 100);
    assert!(
        painted
            .iter()
            .all(|(colour, value)| (colour[0] > colour[2]) == (**value > 0.0))
    );
}
