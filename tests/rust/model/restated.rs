//! New BatchNorm statistics, against the file that is written with them.

use std::fs;

use bytes::Bytes;
use driftloupe::model::{Input, Model, Onnx, Pass, Port, Restated, Settings, rewrite};
use driftloupe::task::classes::reading;
use ndarray::ArrayD;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn file(case: &str, name: &str) -> Option<Bytes> {
    let path = format!(
        "{}/tests/fixtures/models/{case}/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    fs::read(path).ok().map(Bytes::from)
}

fn built(bytes: Bytes, companion: &dyn Fn(&str) -> Option<Bytes>) -> (Model, Vec<usize>) {
    let onnx = Onnx::read("model.onnx", bytes, companion).unwrap();
    let shape = match onnx.port() {
        Port::Image(port) => port
            .size
            .map_or(vec![port.channels, 32, 32], |(height, width)| {
                vec![port.channels, height, width]
            }),
        Port::Tensor { shape } => shape.into_iter().flatten().collect(),
        other => panic!("{other:?}"),
    };
    (
        Model::new(onnx, &shape, Settings::default(), &mut |outputs| {
            Ok(reading(outputs))
        })
        .unwrap(),
        shape,
    )
}

fn restated(case: &str) -> (Vec<Input>, [(Restated, Vec<Pass>); 2]) {
    let (model, shape) = built(file(case, "model.onnx").unwrap(), &|name| file(case, name));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let inputs = Vec::from_iter((0..24).map(|at| {
        Input::Tensor(ArrayD::from_shape_simple_fn(&*shape, || {
            0.1 * at as f32 + 3.0 * random.random::<f32>()
        }))
    }));
    let each = |count: usize, work: &(dyn Fn(usize) + Sync)| (0..count).rev().for_each(work);
    let both = model.restate(&Vec::from_iter(&inputs), &[0.5, 1.0], &each);
    let both: [_; 2] = both.unwrap().try_into().unwrap();
    let again = model
        .forward_with(&both[0].0, &[&inputs[3]], &each)
        .unwrap();
    assert!(distance(&again[0], &both[0].1[3]) < 1e-4, "{case}");
    assert!(
        distance(&model.forward(&inputs[3]).unwrap(), &both[1].1[3]) > 0.03,
        "{case}"
    );
    (inputs, both)
}

fn distance(a: &Pass, b: &Pass) -> f32 {
    let errors = a.output.iter().zip(&b.output).map(|(a, b)| (a - b).abs());
    errors.fold(0.0, f32::max) / a.output.iter().fold(0.0, |most, it| it.abs().max(most))
}

#[test]
fn the_written_file_answers_as_the_trial_did_and_differs_in_few_bytes() {
    for (case, tolerance) in [
        ("residual", 1e-3),
        ("mobile", 1e-3),
        ("folded", 1e-3),
        ("half", 2e-2),
    ] {
        let (old, (inputs, both)) = (file(case, "model.onnx").unwrap(), restated(case));
        assert!(both[0].0.layers.len() < both[1].0.layers.len(), "{case}");
        for (statistics, passes) in both {
            let new = rewrite("model.onnx", &old, &|name| file(case, name), &statistics).unwrap();
            let changed = old.iter().zip(&new).filter(|(old, new)| old != new).count();
            assert!(
                case != "residual" || new.len() == old.len() && changed < old.len() / 5,
                "{case}"
            );
            let (model, _) = built(new.into(), &|_| None);
            for (input, pass) in inputs.iter().zip(&passes) {
                let distance = distance(&model.forward(input).unwrap(), pass);
                assert!(distance < tolerance, "{case}: {distance}");
            }
        }
    }
}

#[test]
fn every_layer_of_the_new_file_has_the_statistics_of_the_samples() {
    let (inputs, [_, (statistics, _)]) = restated("residual");
    let new = rewrite(
        "model.onnx",
        &file("residual", "model.onnx").unwrap(),
        &|_| None,
        &statistics,
    );
    let (model, _) = built(new.unwrap().into(), &|_| None);
    let passes = Vec::from_iter(inputs.iter().map(|input| model.forward(input).unwrap()));
    let stored = Vec::from_iter(
        model
            .layers()
            .iter()
            .enumerate()
            .filter(|(_, layer)| layer.stored),
    );
    assert_eq!(stored.len(), statistics.layers.len());
    for (at, layer) in stored {
        let changed = layer.live(0).filter(|&channel| {
            let moments = passes.iter().map(|pass| {
                (
                    pass.layers[at].mean[channel],
                    pass.layers[at].variance[channel],
                )
            });
            let (mean, square) = moments.fold((0.0, 0.0), |sums, (mean, variance)| {
                (
                    sums.0 + mean / 24.0,
                    sums.1 + (variance + mean * mean) / 24.0,
                )
            });
            mean.abs() < 1e-3 && (square - 1.0f32).abs() < 0.05
        });
        // A channel that was dead keeps its statistics.
        assert!(
            changed.count() + 2 >= layer.live(0).count(),
            "{}",
            layer.name
        );
    }
}
