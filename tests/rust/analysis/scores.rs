//! Scores, their weights and batches, and the index.

use driftloupe::evidence::Level;
use driftloupe::profile::Profile;
use driftloupe::report::Baseline;
use driftloupe::stats::scores::Channel;
use driftloupe::{Options, analysis};
use serde_json::Value;

use super::{CLEAN, FASHION, LAB, Lab, in_project, mapped};

fn close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-3 * expected.abs()
}

#[test]
fn a_channel_has_the_papers_scores() {
    let channel = Channel {
        mean: 7.0,
        variance: 64.0,
    };
    let [cosine, wasserstein, kl, z] = channel.scores(Channel {
        mean: 1.0,
        variance: 4.0,
    });
    // m = 3 and s = 4.
    assert!(close(cosine, 0.1) && close(wasserstein, 18.0) && close(z, 3.0));
    assert!(close(kl, 4f64.ln() + 10.0 / 32.0 - 0.5));
    let constant = Channel {
        mean: 0.0,
        variance: 0.0,
    };
    assert!(
        constant
            .scores(Channel::STANDARD)
            .iter()
            .all(|it| it.is_finite())
    );
}

#[test]
fn a_reports_layers_equal_pytorchs() {
    let folder = "tests/fixtures/models/residual";
    let expected = std::fs::read(in_project(&format!("{folder}/expected.json"))).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    for (svd, key) in [
        (None, "plain"),
        (Some(0.75), "keep_0.75"),
        (Some(0.5), "keep_0.5"),
    ] {
        let lab = Lab::new(
            &format!("{folder}/model.onnx"),
            Options {
                svd,
                ..Options::default()
            },
        );
        let mut profile = lab.observer.profile();
        for (position, sample) in lab
            .read(&format!("{folder}/input.npy"))
            .into_iter()
            .enumerate()
        {
            lab.add(position, Ok(sample), &mut profile);
        }
        let report = analysis::check(&profile, None, &lab.options).unwrap();
        assert!(!report.layers.is_empty());
        for layer in &report.layers {
            let mut layers = expected["layers"].as_array().unwrap().iter();
            let scores = &layers.find(|it| it["name"] == layer.name.as_str()).unwrap()["scores"];
            let same =
                |found, key: &str, score: &str| close(found, scores[key][score].as_f64().unwrap());
            assert!(
                same(layer.scores.cosine, key, "cosine"),
                "{} at {key}",
                layer.name
            );
            assert!(
                same(layer.scores.wasserstein, key, "wasserstein"),
                "{} at {key}",
                layer.name
            );
            assert!(same(
                layer.unrefined.unwrap_or(layer.scores).cosine,
                "plain",
                "cosine"
            ));
        }
    }
}

#[test]
fn mini_batches_give_the_mean_of_their_own_scores() {
    let batched = Lab::new(
        FASHION,
        Options {
            batch_size: Some(4),
            ..Options::default()
        },
    );
    let cosine = |lab: &Lab, images| lab.check(images, &[]).scores.unwrap().scores.cosine;
    let mean = CLEAN[..10]
        .chunks(4)
        .map(|batch| cosine(&LAB, batch))
        .sum::<f64>()
        / 3.0;
    assert!(close(cosine(&batched, &CLEAN[..10]), mean));
    assert!(mean > cosine(&LAB, &CLEAN[..10]));
}

#[test]
fn layer_weights_weigh_the_mean_and_must_name_layers() {
    let profile = LAB.profile(&CLEAN[..8]);
    let check = |layer_weights| {
        analysis::check(
            &profile,
            None,
            &Options {
                layer_weights,
                ..Options::default()
            },
        )
    };
    let layers = check([].into()).unwrap().layers;
    let sum: f64 = layers.iter().map(|layer| layer.scores.z).sum();
    let weighted = check([(layers[0].name.clone(), 3.0)].into())
        .unwrap()
        .scores
        .unwrap()
        .scores
        .z;
    assert!(close(
        weighted,
        (sum + 2.0 * layers[0].scores.z) / (layers.len() + 2) as f64
    ));
    assert_eq!(
        check([("bn99".into(), 1.0)].into()).unwrap_err().subject,
        "bn99"
    );
    assert!(
        check(
            layers
                .iter()
                .map(|layer| (layer.name.clone(), 0.0))
                .collect()
        )
        .is_err()
    );
}

#[test]
fn the_index_does_not_grow_as_samples_get_fewer() {
    let scores: Vec<_> = CLEAN[..120]
        .chunks(4)
        .map(|few| LAB.check(few, &[]).scores.unwrap())
        .collect();
    let many = LAB.check(&CLEAN[..120], &[]).scores.unwrap();
    assert!(
        scores.iter().map(|it| it.scores.cosine).sum::<f64>() / 30.0 > 5.0 * many.scores.cosine
    );
    assert!(scores.iter().map(|it| it.index.unwrap()).sum::<f64>() / 30.0 < 0.05);
    assert!(
        scores
            .iter()
            .all(|it| it.interval.unwrap().level == Level::Low)
    );
}

#[test]
fn without_a_reference_drift_is_shown_but_never_ruled_out() {
    let clean = LAB.check(&CLEAN[..40], &[]);
    assert_eq!(
        (
            clean.verdict.drift,
            clean.verdict.p_value,
            clean.verdict.level
        ),
        (None, None, Some(Level::Low))
    );
    assert!(clean.not_run.iter().any(|it| it.what == "mmd:attribution"));
    assert_eq!(clean.scores.unwrap().baseline, Baseline::Stored);
    let inverted = LAB
        .check(&mapped(&CLEAN[..40], |level| 255.0 - level), &[])
        .verdict;
    assert_eq!(
        (inverted.drift, inverted.level),
        (Some(true), Some(Level::High))
    );
    let one = LAB.check(&CLEAN[..1], &[]);
    assert_eq!(
        (
            one.verdict.drift,
            one.verdict.level,
            one.scores.unwrap().index
        ),
        (None, None, None)
    );
}

#[test]
fn a_reference_takes_the_place_of_the_stored_statistics() {
    let inverted: Profile = LAB.profile(&mapped(&CLEAN[..30], |level| 255.0 - level));
    let scores = analysis::check(&inverted, Some(&inverted), &LAB.options)
        .unwrap()
        .scores
        .unwrap();
    assert_eq!(
        (scores.baseline, scores.scores.cosine, scores.index),
        (Baseline::Reference, 0.0, Some(0.0))
    );
    assert!(scores.stored.unwrap().cosine > 0.05);
}
