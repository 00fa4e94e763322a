//! The vote, LEEP, and the rule that orders models.

use driftloupe::analysis::{Candidate, rank, rank_positions};
use driftloupe::data::Pixels;
use driftloupe::job::{Contender, RankJob};
use driftloupe::observation::{Observation, SampleId};
use driftloupe::report::{Purpose, Rule};
use driftloupe::stats::logme::logme;
use driftloupe::task::classes::leep;
use driftloupe::task::{Votes, agreement};
use driftloupe::{Error, Options};

use super::{CLEAN, FASHION, Lab, noisy, quick};

fn answers<const N: usize>(rows: &[([f32; N], &str)]) -> Vec<Observation> {
    let rows = rows
        .iter()
        .enumerate()
        .map(|(position, (probabilities, label))| Observation {
            id: Some(SampleId {
                name: String::new(),
                position,
            }),
            label: Some(label.to_string()),
            summary: probabilities.into(),
            ..Observation::default()
        });
    rows.collect()
}

#[test]
fn one_model_that_knows_a_class_outvotes_several_that_do_not() {
    let votes = |row: [f32; 3]| Votes::new(&[], &answers(&[(row, "")]).iter().collect::<Vec<_>>());
    let (guessing, knowing) = (votes([0.6, 0.4, 0.0]), votes([0.0, 0.0, 1.0]));
    let shares = agreement(&[&guessing, &guessing, &guessing, &knowing]).unwrap();
    let total = 0.6f64.powi(3) + 0.4f64.powi(3) + 1.0;
    assert!((shares[3] - 1.0 / total).abs() < 1e-6, "{shares:?}");
    assert!(
        (shares[0] - 0.6f64.powi(3) / total).abs() < 1e-6,
        "{shares:?}"
    );
}

#[test]
fn leep_equals_its_definition() {
    let samples = answers(&[([0.8, 0.2], "a"), ([0.6, 0.4], "a"), ([0.1, 0.9], "b")]);
    // Each class holds 1.5 of the probability, of which "a" has 1.4 and 0.6.
    let likelihoods = [
        0.8 * 1.4 + 0.2 * 0.6,
        0.6 * 1.4 + 0.4 * 0.6,
        0.1 * 0.1 + 0.9 * 0.9,
    ];
    let expected = likelihoods
        .map(|it: f64| (it / 1.5).ln())
        .iter()
        .sum::<f64>()
        / 3.0;
    assert!((leep(&samples.iter().collect::<Vec<_>>()).unwrap() - expected).abs() < 1e-6);
    assert_eq!(leep(&[&samples[0], &samples[1]]), None);
}

/// A candidate of the sample model that saw these images, and calls its classes by this prefix.
fn candidate(name: &str, images: &[Pixels], prefix: &str) -> Candidate {
    let mut lab = Lab::new(FASHION, quick());
    lab.observer.setup.identity.classes = (0..10).map(|class| format!("{prefix}{class}")).collect();
    Candidate::new(name, &lab.profile(images), &lab.options).unwrap()
}

#[test]
fn models_vote_only_with_those_that_have_their_classes() {
    let clean = &CLEAN[..40];
    let (rough, ruined) = (noisy(clean, 25.0), noisy(clean, 120.0));
    let order = |prefixes: [&str; 3]| {
        let ranking = rank(
            &[
                candidate("ruined", &ruined, prefixes[0]),
                candidate("clean", clean, prefixes[1]),
                candidate("rough", &rough, prefixes[2]),
            ],
            &[],
            Purpose::Answers,
        )
        .unwrap();
        assert_eq!(ranking.models[2].name, "ruined");
        let voters = ranking.models.iter().filter(|it| it.agreement.is_some());
        (ranking.rule, voters.count())
    };
    assert_eq!(order(["a", "a", "a"]), (Rule::Agreement, 3));
    assert_eq!(order(["a", "b", "c"]), (Rule::Index, 0));
    assert_eq!(order(["a", "b", "b"]), (Rule::Mixed, 2));
}

#[test]
fn without_a_model_that_ran_there_is_no_ranking() {
    let job = RankJob::new(
        Options::default(),
        vec![Contender {
            name: "a.onnx".into(),
            recipe: None,
        }],
    );
    let error = Error::new("a.onnx", "is empty", "Copy it again");
    let outcome = driftloupe::native::run(job, |_| Err(error.clone()), &());
    assert_eq!(outcome.err(), Some(error));
    assert!(rank(&[], &[], Purpose::Answers).is_err());
}

#[test]
fn a_large_target_is_sampled_from_end_to_end() {
    let positions = rank_positions(50_000, &Options::default());
    assert!(positions.len() == 1_000 && positions.is_sorted_by(|a, b| a < b));
    assert!((400..600).contains(&positions.partition_point(|&it| it < 25_000)));
    assert_eq!(rank_positions(3, &Options::default()), [0, 1, 2]);
}

#[test]
fn a_twin_is_a_near_tie_and_a_ruined_model_is_none() {
    let clean = &CLEAN[..40];
    let twins = [
        candidate("a", clean, ""),
        candidate("b", clean, ""),
        candidate("c", &noisy(clean, 120.0), ""),
    ];
    let ranking = rank(&twins, &[], Purpose::Answers).unwrap();
    assert_eq!(
        (ranking.tied, &*ranking.shown.headline),
        (1, "Near tie, led by a")
    );
    assert_eq!(rank(&twins[1..], &[], Purpose::Answers).unwrap().tied, 0);
}

#[test]
fn logme_is_the_greatest_evidence_of_a_ridge_regression() {
    // With one feature, the covariance of the labels is σ²(I + ffᵀ/λ), whose inverse is known.
    let (feature, classes) = ([0.2, 1.1, 0.1, 0.9, 0.4, 1.4, 0.8], [0, 1, 0, 1, 0, 1, 0]);
    let (count, length) = (7.0, feature.iter().map(|it| it * it).sum::<f64>());
    let greatest = |class| {
        let own = Vec::from_iter(
            feature
                .iter()
                .zip(classes)
                .filter(|(_, of)| *of == class)
                .map(|(it, _)| *it),
        );
        let evidence = |step: i32| {
            let ridge = (f64::from(step) / 100.0).exp();
            let noise =
                (own.len() as f64 - own.iter().sum::<f64>().powi(2) / (length + ridge)) / count;
            -0.5 * (1.0 + (std::f64::consts::TAU * noise).ln() + (length / ridge).ln_1p() / count)
        };
        (-1_000..1_500).map(evidence).fold(f64::MIN, f64::max)
    };
    // More columns than rows take the other Gram matrix.
    for width in [1, 9] {
        let rows = ndarray::Array2::from_shape_fn((7, width), |(row, _)| feature[row] as f32);
        let found = logme(rows.view(), &classes).unwrap();
        assert!(
            (found - (greatest(0) + greatest(1)) / 2.0).abs() < 1e-3,
            "{found}"
        );
        assert_eq!(logme(rows.view(), &[0; 7]), None);
    }
}

#[test]
fn confidence_counts_as_far_as_the_vote_bears_it_out() {
    let merit = |agreement, confidence| {
        driftloupe::analysis::merit(agreement, Some(confidence), Some(0.01))
    };
    // A late checkpoint that the early ones outvote, and an expert that is sure of unknown classes.
    assert!(merit(0.905, 0.899) > merit(0.927, 0.874));
    assert!(merit(0.227, 0.658) > merit(0.213, 0.684));
}
