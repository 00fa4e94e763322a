//! Integer, fused and classical operators against onnxruntime. `tests/fixtures/operators/make.py` writes
//! the cases.

use std::path::Path;
use std::sync::Arc;

use driftloupe::model::{
    Input, Model, Of, Onnx, Pass, Port, Reading, Readout, Settings, Summarised,
};
use ndarray::{ArrayD, ArrayView3, ArrayViewMut3};
use serde::Deserialize;

use super::graphs::{load, proto};

#[derive(Deserialize)]
struct Case {
    name: String,
    shape: Vec<usize>,
    inputs: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
}

/// Every value as it is, and the gradient of the first.
struct Whole;

impl Readout for Whole {
    fn read(&self, main: ArrayView3<f32>, _: &[ArrayD<f32>]) -> Summarised {
        Summarised {
            output: main.iter().copied().collect(),
            ..Summarised::default()
        }
    }

    fn seed(&self, _: ArrayView3<f32>, _: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        gradient[(0, 0, 0)] = 1.0;
        1.0
    }
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/operators")
            .join(name),
    )
    .unwrap()
}

fn cases() -> Vec<Case> {
    let lines = String::from_utf8(file("cases.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn run(name: &str, case: &Case) -> driftloupe::Result<Vec<Pass>> {
    let onnx = Onnx::read(name, file(&format!("{name}.onnx")).into(), &|_| None)?;
    let text = matches!(onnx.port(), Port::Text { .. });
    let settings = Settings {
        attribution: Some(Of::Logit),
        ..Settings::default()
    };
    let model = Model::new(onnx, &case.shape, settings, &mut |outputs| {
        let (main, readout) = (outputs.usual(), Arc::new(Whole));
        Ok(Reading {
            main,
            bare: false,
            channel_axis: 0,
            others: Vec::new(),
            readout,
        })
    })?;
    let inputs = case.inputs.iter().map(|values| match text {
        true => Input::Tokens(Vec::from_iter(values.iter().map(|&id| id as u32)).into()),
        false => Input::Tensor(ArrayD::from_shape_vec(&*case.shape, values.clone()).unwrap()),
    });
    inputs.map(|input| model.run(&input)).collect()
}

#[test]
fn outputs_equal_onnxruntimes() {
    let cases = cases();
    assert!(cases.len() > 40);
    let failures = cases.iter().filter_map(|case| {
        let passes = match run(&case.name, case) {
            Ok(passes) => passes,
            Err(error) => return Some(error.to_string()),
        };
        let differs = |(pass, expected): &(&Pass, &Vec<f32>)| {
            // The last rounding is left out on purpose, and means of whole numbers often tie.
            let rounded = case.name.ends_with("static") || case.name.ends_with("channels");
            let close = |(a, b): (&f32, &f32)| {
                (a - b).abs()
                    < if rounded {
                        0.015
                    } else {
                        2e-4 * (1.0 + b.abs())
                    }
            };
            pass.output.len() != expected.len() || !pass.output.iter().zip(*expected).all(close)
        };
        let (pass, expected) = passes.iter().zip(&case.outputs).find(differs)?;
        Some(format!(
            "{}: {:.4?}, not {expected:.4?}",
            case.name, pass.output
        ))
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_quantised_model_has_the_layers_and_about_the_attributions_of_its_float_twin() {
    let cases = cases();
    let twins = cases
        .iter()
        .filter_map(|case| Some((case, case.name.split_once('-')?.0)));
    assert_eq!(twins.clone().count(), 5);
    for (case, twin) in twins {
        let [ours, float] = [&case.name, twin].map(|name| run(name, case).unwrap().remove(0));
        assert_eq!(ours.layers.len(), float.layers.len(), "{}", case.name);
        // Fixed scales only change the unit.
        for (ours, float) in ours.layers[0]
            .mean
            .iter()
            .zip(&float.layers[0].mean)
            .filter(|_| case.name.ends_with("dynamic"))
        {
            assert!(
                (ours - float).abs() < 0.03,
                "{}: {ours} and {float}",
                case.name
            );
        }
        let [a, b] = [ours, float].map(|pass| pass.attribution.expect(&case.name).values);
        let error = ((&a - &b).pow2().sum() / b.pow2().sum()).sqrt();
        assert!(error < 0.2, "{}: off by {error}", case.name);
    }
}

#[test]
fn an_attribute_that_tract_would_ignore_is_refused_by_name() {
    let refusal = |program: &str, activations: &[&str]| {
        let mut proto = proto(&[1, 1, 2], 17, program);
        let attributes = &mut proto.graph.as_mut().unwrap().node[0].attribute;
        attributes.push(tract_onnx::pb::AttributeProto {
            name: "activations".into(),
            strings: activations.iter().map(|&name| name.into()).collect(),
            ..Default::default()
        });
        load(&proto, &[1, 2], Settings::default())
            .err()
            .map(|error| error.cause)
    };
    let (rnn, lstm) = (
        "y = RNN(x, w:1x3x2, r:1x3x3)",
        "y = LSTM(x, w:1x12x2, r:1x12x3)",
    );
    assert_eq!(refusal(rnn, &["Tanh"]), None);
    assert_eq!(refusal(lstm, &["Sigmoid", "Tanh", "Tanh"]), None);
    for (program, activations, named) in [
        (rnn.into(), &["Relu"][..], "activations"),
        (lstm.into(), &["HardSigmoid", "Tanh", "Tanh"], "activations"),
        (format!("{lstm} clip=0.5"), &[], "clip"),
        (format!("{lstm} input_forget=1"), &[], "input_forget"),
    ] {
        assert!(refusal(&program, activations).unwrap().contains(named));
    }
}
