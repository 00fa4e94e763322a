//! Labels to classes, the measures of quality, and the estimate of accuracy.

use driftloupe::analysis::check;
use driftloupe::data::{Body, Pixels};
use driftloupe::evidence::Level;
use driftloupe::modality::Sample;
use driftloupe::modality::image::{Perturbation, Shift};
use driftloupe::observation::Observation;
use driftloupe::profile::{Contents, Profile};
use driftloupe::stats::line::fit;
use driftloupe::task::Doubts;
use driftloupe::task::classes::{Calibration, Classes, accuracy, quality};
use driftloupe::words::percent;
use driftloupe::{
    observe::{perturb, probe},
    task::{Estimator, classes::Classified},
};

use super::{CLEAN, LAB, LABELLED, Lab, QUICK, array, mapped, noisy};

const NAMES: [&str; 10] = [
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle-boot",
];

fn sample(position: usize) -> Sample {
    let (pixels, label) = LABELLED[position].clone();
    Sample {
        label: Some(label),
        ..LAB
            .sample(format!("{position}.png"), Body::Pixels(pixels))
            .unwrap()
    }
}

fn observe(lab: &Lab, samples: impl Iterator<Item = Sample>) -> Profile {
    let mut profile = lab.observer.profile();
    for sample in samples {
        let position = sample.name.trim_end_matches(".png").parse().unwrap();
        lab.observer
            .add(position, &sample, || None, None, &mut profile)
            .unwrap();
    }
    profile
}

/// The same observations with other labels, given by the true class and a running number.
fn relabelled(profile: &Profile, label: impl Fn(usize, usize) -> String) -> Profile {
    let mut other = profile.blank();
    for (number, it) in profile.observations().enumerate() {
        let class = NAMES
            .iter()
            .position(|name| Some(*name) == it.label.as_deref());
        let label = Some(label(class.unwrap(), number));
        other
            .keep(Observation {
                label,
                ..it.clone()
            })
            .unwrap();
    }
    other
}

fn measured(profile: &Profile) -> Result<f64, String> {
    Classes::new(&profile.labelled())
        .map(|classes| accuracy(&classes.label(profile.observations())))
}

#[test]
fn labels_match_by_name_by_number_or_in_sorted_order() {
    let profile = observe(&LAB, (0..200).map(sample));
    let right = profile
        .observations()
        .filter(|it| it.label.as_deref() == Some(NAMES[it.prediction()]));
    let truth = right.count() as f64 / 200.0;
    assert!(truth > 0.8);
    let spellings: [fn(usize, usize) -> String; 6] = [
        |class, _| NAMES[class].into(),
        |class, _| NAMES[class].to_uppercase().replace('-', " "),
        |class, _| class.to_string(),
        |class, _| format!("{class:03}"),
        |class, _| (class + 1).to_string(),
        |class, _| format!("n0{}", 1_440 + 7 * class),
    ];
    for spelling in spellings {
        assert_eq!(
            measured(&relabelled(&profile, spelling)),
            Ok(truth),
            "{}",
            spelling(9, 0)
        );
    }
}

#[test]
fn an_evidently_wrong_mapping_is_refused() {
    let profile = observe(&LAB, (0..200).map(sample));
    let refusal =
        |label: fn(usize, usize) -> String| measured(&relabelled(&profile, label)).unwrap_err();
    let swapped = refusal(|class, _| NAMES[[0, 8, 2, 3, 4, 5, 6, 7, 1, 9][class]].into());
    assert!(
        swapped.contains("bag") && swapped.contains("trouser"),
        "{swapped}"
    );
    assert!(refusal(|class, _| format!("my {}", NAMES[class])).contains("in sorted order"));
    assert!(refusal(|_, number| (number % 10).to_string()).contains("no better than chance"));
    assert!(
        refusal(|_, number| format!("day {}", number % 3)).contains("not the model's 10 classes")
    );
}

#[test]
fn quality_equals_its_definitions() {
    let samples = [[0.9, 0.1], [0.9, 0.1], [0.3, 0.7]].map(|it| Observation {
        summary: it.into(),
        ..Observation::default()
    });
    let found = quality(&[(&samples[0], 0), (&samples[1], 1), (&samples[2], 1)]).unwrap();
    let expected = [
        2.0,
        -(0.9f64 * 0.1 * 0.7).ln(),
        0.02 + 1.62 + 0.18,
        2.0 * 0.4 + 0.3,
    ];
    for (found, sum) in [found.accuracy, found.nll, found.brier, found.ece]
        .into_iter()
        .zip(expected)
    {
        assert!((found - sum / 3.0).abs() < 1e-6, "{found} {sum}");
    }
    assert_eq!(quality(&[]), None);
}

#[test]
fn a_line_is_fitted_unless_it_would_be_upright() {
    assert_eq!(fit(&[(0.0, 2.0), (1.0, 2.0), (2.0, 8.0)]), Some((1.0, 3.0)));
    assert_eq!(fit(&[(1.0, 2.0), (1.0, 3.0)]), None);
}

#[test]
fn the_estimate_follows_damage_and_ignores_a_new_mix_of_classes() {
    let calibration = Calibration::new(&observe(&LAB, (0..150).map(sample)).labelled()).unwrap();
    let estimate = |samples: &mut dyn Iterator<Item = Sample>| {
        let target = observe(&LAB, samples);
        let found = calibration
            .estimate(
                &target.observations().collect::<Vec<_>>(),
                Doubts::default(),
            )
            .unwrap();
        let truth = found.measured.unwrap();
        assert!((found.low..=found.high).contains(&truth), "{found:?}");
        assert!((found.estimate - truth).abs() < 0.12, "{found:?}");
        found
    };
    assert!(estimate(&mut (150..300).map(sample)).estimate > 0.8);
    let shoes =
        |it: &Sample| ["sandal", "sneaker", "ankle-boot"].contains(&it.label.as_deref().unwrap());
    assert!(estimate(&mut (150..300).map(sample).filter(shoes)).estimate > 0.8);
    for (shift, strength) in [(Shift::Noise, 60.0), (Shift::Contrast, 0.7)] {
        let damage = Perturbation {
            shift,
            strength,
            share: 1.0,
            seed: 0,
        };
        let damaged = |position| perturb(&LAB.observer.setup, sample(position), &damage).unwrap();
        assert!(estimate(&mut (150..300).map(damaged)).estimate < 0.6);
    }
}

#[test]
fn the_targets_own_labels_do_not_enter_the_estimate() {
    let calibration = Calibration::new(&observe(&LAB, (0..100).map(sample)).labelled()).unwrap();
    let target = observe(&LAB, (100..140).map(sample));
    let [right, wrong] = [&target, &relabelled(&target, |_, _| "bag".into())].map(|it| {
        calibration
            .estimate(&it.observations().collect::<Vec<_>>(), Doubts::default())
            .unwrap()
    });
    assert_eq!(right.estimate, wrong.estimate);
    assert!(right.measured > wrong.measured);
}

/// The images in a folder for each label.
fn foldered(images: &[Pixels], label: impl Fn(usize) -> String) -> Profile {
    let files = images.iter().enumerate().map(|(i, image)| {
        array(
            &format!("set/{}/{i}.npy", label(i)),
            std::slice::from_ref(image),
        )
    });
    QUICK.files(files.collect())
}

#[test]
fn numbered_days_are_no_classes_and_a_collapse_is_not_hidden() {
    let number = |i: usize| {
        NAMES
            .iter()
            .position(|name| *name == LABELLED[i].1)
            .unwrap()
    };
    let reference = foldered(&CLEAN[..150], |i| number(i).to_string());
    let accuracy = |target: Profile| QUICK.report(&target, Some(&reference)).accuracy.unwrap();
    let days = accuracy(foldered(&mapped(&CLEAN[150..], |level| 0.9 * level), |i| {
        (1 + i % 7).to_string()
    }));
    assert!(days.measured.is_none() && days.estimate > 0.8, "{days:?}");
    assert!(days.summary.contains("no better than chance"), "{days:?}");
    let collapse = accuracy(foldered(&noisy(&CLEAN[150..], 200.0), |i| {
        number(150 + i).to_string()
    }));
    assert!(collapse.measured.is_some_and(|it| it < 0.2), "{collapse:?}");
}

#[test]
fn wrong_answers_to_unchanged_samples_are_drift() {
    let target = (150..300).map(|position| Sample {
        label: Some(LABELLED[position - position % 2].1.clone()),
        ..sample(position)
    });
    let report = LAB.report(
        &observe(&LAB, target),
        Some(&observe(&LAB, (0..150).map(sample))),
    );
    assert_eq!(
        (report.verdict.level, &report.causes[0].property[..]),
        (Some(Level::High), "accuracy")
    );
}

#[test]
fn saved_and_merged_parts_carry_the_calibration_and_the_line() {
    let lab = &*LAB;
    let target = observe(lab, (200..230).map(sample));
    let probed = |range: std::ops::Range<usize>| {
        let mut profile = lab.observer.profile();
        for position in range {
            let sample = sample(position);
            lab.observer
                .add(
                    position,
                    &sample,
                    || probe(&lab.observer.setup, &sample),
                    None,
                    &mut profile,
                )
                .unwrap();
        }
        profile
    };
    let saved = |range: std::ops::Range<usize>| {
        let bytes = probed(range).to_bytes(Contents::Saved).unwrap();
        Profile::from_bytes("part", &bytes).unwrap()
    };
    let mut merged = saved(60..120);
    merged.merge("part", saved(0..60)).unwrap();
    let [direct, merged] = [probed(0..120), merged].map(|reference| {
        check(&target, Some(&reference), &lab.options)
            .unwrap()
            .accuracy
            .unwrap()
    });
    assert_eq!(direct, merged);
    let line = direct.line.unwrap();
    assert!(line.slope > 0.0 && line.points.len() == 8, "{line:?}");
}

#[test]
fn the_summary_gives_the_cost_in_accuracy() {
    let reference = observe(&LAB, (0..200).map(sample));
    let noise = Perturbation {
        shift: Shift::Noise,
        strength: 40.0,
        share: 1.0,
        seed: 0,
    };
    let report = |labelled: bool| {
        let samples = (200..300).map(|position| {
            let mut sample = perturb(&LAB.observer.setup, sample(position), &noise).unwrap();
            sample.label = sample.label.filter(|_| labelled);
            sample
        });
        let report = check(&observe(&LAB, samples), Some(&reference), &LAB.options).unwrap();
        (report.verdict.summary, report.accuracy.unwrap())
    };
    let (summary, accuracy) = report(false);
    let likely = format!(
        "between {} and {},",
        percent(accuracy.low),
        percent(accuracy.high)
    );
    assert!(
        accuracy.high - accuracy.low > 0.15 && summary.contains(&likely),
        "{summary}"
    );
    let (summary, accuracy) = report(true);
    let measured = format!("accuracy is {},", percent(accuracy.measured.unwrap()));
    assert!(summary.contains(&measured), "{summary}");
}

#[test]
fn numbers_in_the_target_are_read_against_names_in_the_reference() {
    let reference = observe(&QUICK, (0..200).map(sample));
    let labelled = |label: &dyn Fn(usize) -> usize| {
        let samples = (200..300).map(sample).map(|it| {
            let class = NAMES
                .iter()
                .position(|name| Some(*name) == it.label.as_deref());
            let label = Some(label(class.unwrap()).to_string());
            Sample { label, ..it }
        });
        observe(&QUICK, samples)
    };
    let measured = |label: &dyn Fn(usize) -> usize| {
        QUICK
            .report(&labelled(label), Some(&reference))
            .accuracy
            .unwrap()
            .measured
    };
    let target = observe(&QUICK, (200..300).map(sample));
    let named = QUICK.report(&target, Some(&reference)).accuracy.unwrap();
    assert!(named.measured > Some(0.8));
    assert_eq!(measured(&|class| class), named.measured);
    assert_eq!(measured(&|class| class + 1), None, "they count from 1");
}
