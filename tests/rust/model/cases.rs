//! Whole models against answers from PyTorch in float64. `scripts/fixtures.py` writes the cases;
//! `DRIFTLOUPE_CASES` names another folder of the same form.

use std::path::{Path, PathBuf};

use driftloupe::model::{Input, Model, Of, Onnx, Pass, Port, Settings};
use ndarray::{ArrayD, Axis};
use serde_json::Value;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/models")
        .join(name)
}

pub fn read(folder: &Path) -> driftloupe::Result<Onnx> {
    let file = |name: &str| std::fs::read(folder.join(name)).ok().map(Into::into);
    Onnx::read("model.onnx", file("model.onnx").unwrap(), &file)
}

fn array(folder: &Path, name: &str) -> ArrayD<f32> {
    let bytes = std::fs::read(folder.join(format!("{name}.npy"))).unwrap();
    let file = || npyz::NpyFile::new(&bytes[..]).unwrap();
    let values = (file().into_vec::<f32>())
        .or_else(|_| {
            file()
                .into_vec::<u8>()
                .map(|all| all.into_iter().map(f32::from).collect())
        })
        .or_else(|_| {
            file()
                .into_vec::<i64>()
                .map(|all| all.into_iter().map(|id| id as f32).collect())
        });
    ArrayD::from_shape_vec(
        file()
            .shape()
            .iter()
            .map(|&size| size as usize)
            .collect::<Vec<_>>(),
        values.unwrap(),
    )
    .unwrap()
}

pub fn inputs(folder: &Path, port: &Port) -> Vec<Input> {
    let all = array(folder, "input");
    let input = |row: ndarray::ArrayViewD<f32>| match port {
        Port::Text { .. } => Input::Tokens(
            row.iter()
                .map(|&id| id as u32)
                .take_while(|&id| id != 0)
                .collect::<Vec<_>>()
                .into(),
        ),
        _ => Input::Tensor(row.to_owned()),
    };
    all.outer_iter().map(input).collect()
}

/// A layer's cosine and Wasserstein scores, with all samples as one batch.
fn scores(passes: &[Pass], layer: usize, live: &[usize]) -> [f64; 2] {
    let channel = |&c: &usize| {
        let mut sums = [0.0; 5];
        for moments in passes.iter().map(|pass| &pass.layers[layer]) {
            let (m, v) = (moments.mean[c], moments.variance[c]);
            let cut = moments.refined.as_ref().map_or([m, v, v], |cut| {
                [cut.mean[c], cut.variance[c], cut.covariance[c]]
            });
            let [m, v, rm, rv, joint] = [m, v, cut[0], cut[1], cut[2]].map(f64::from);
            for (sum, term) in sums
                .iter_mut()
                .zip([m, v + m * m, rm, rv + rm * rm, joint + m * rm])
            {
                *sum += term / passes.len() as f64;
            }
        }
        let [mean, square, refined, refined_square, joint] = sums;
        let deviation = (refined_square - refined * refined).max(0.0).sqrt();
        let cosine = if deviation == 0.0 {
            0.0
        } else {
            (joint - mean * refined) / (deviation * square.sqrt())
        };
        [
            (1.0 - cosine) / 2.0,
            refined * refined + (deviation - 1.0).powi(2),
        ]
    };
    [0, 1].map(|kind| {
        live.iter().map(channel).map(|both| both[kind]).sum::<f64>() / live.len() as f64
    })
}

fn check(folder: &Path, expected: &Value) -> Result<String, String> {
    let load = |settings| {
        let onnx = read(folder)?;
        let inputs = inputs(folder, &onnx.port());
        let model = Model::new(
            onnx,
            &array(folder, "input").shape()[1..],
            settings,
            &mut |outputs| Ok(driftloupe::task::classes::reading(outputs)),
        )?;
        let passes: Vec<Pass> = inputs
            .iter()
            .map(|input| model.run(input))
            .collect::<Result<_, _>>()?;
        assert_eq!(
            model.forward(&inputs[0])?,
            Pass {
                attribution: None,
                ..passes[0].clone()
            }
        );
        driftloupe::Result::Ok((model, passes))
    };
    if let Some(words) = expected["error"]["message_contains_one_of"].as_array() {
        let message = read(folder)
            .err()
            .ok_or("a broken model loads")?
            .to_string();
        let named = words
            .iter()
            .any(|word| message.contains(word.as_str().unwrap()));
        return if named { Ok(message) } else { Err(message) };
    }
    // A quantised model is held to the float model's answers only loosely.
    let rough = expected["operators"].get("DequantizeLinear").is_some();
    let (mut score_error, mut logit_error, mut similarity) = (0f64, 0f32, 1f64);
    let mut narrow_error = 0f64;
    for (view, keep, narrow) in [
        ("plain", None, false),
        ("plain", None, true),
        ("keep_0.75", Some(0.75), false),
        ("keep_0.5", Some(0.5), false),
    ] {
        if keep.is_some() && expected["scores"].get(view).is_none() {
            continue;
        }
        let attribution = keep.is_none().then_some(Of::Logit);
        let (model, passes) = load(Settings {
            attribution,
            keep,
            narrow,
        })
        .map_err(|error| error.to_string())?;
        for layer in expected["layers"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|layer| layer["scores"].get(view).is_some())
        {
            let at = model
                .layers()
                .iter()
                .position(|found| found.stored && layer["name"] == found.name.as_str());
            let at = at.ok_or(format!("{} is not scored", layer["name"]))?;
            let live: Vec<usize> = (0..model.layers()[at].channels)
                .filter(|c| !model.layers()[at].dead.contains(c))
                .collect();
            for (found, kind) in scores(&passes, at, &live)
                .into_iter()
                .zip(["cosine", "wasserstein"])
            {
                let worst = if narrow {
                    &mut narrow_error
                } else {
                    &mut score_error
                };
                *worst =
                    worst.max((found / layer["scores"][view][kind].as_f64().unwrap() - 1.0).abs());
            }
        }
        if keep.is_some() || narrow {
            continue;
        }
        if let Some(why) = model.undifferentiable() {
            return Err(why.to_owned());
        }
        let (logits, products) = (array(folder, "logits"), array(folder, "gradient_x_input"));
        for ((pass, logits), product) in passes
            .iter()
            .zip(logits.outer_iter())
            .zip(products.outer_iter())
        {
            let means = logits.axis_iter(Axis(0)).map(|class| class.mean().unwrap());
            logit_error = means
                .zip(&pass.output)
                .fold(logit_error, |worst, (a, b)| worst.max((a - b).abs()));
            // Quantisation can change the top class, and with it what is explained.
            let top =
                |values: &[f32]| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
            if rough && top(&pass.output) != top(logits.as_slice().unwrap()) {
                continue;
            }
            let values = &pass.attribution.as_ref().unwrap().values;
            let (values, product) = (values.mapv(f64::from), product.mapv(f64::from));
            let dot: f64 = values.iter().zip(&product).map(|(a, b)| a * b).sum();
            // The larger norm twice, so that a wrong scale counts too.
            similarity = similarity.min(dot / values.pow2().sum().max(product.pow2().sum()));
        }
    }
    let summary = format!(
        "scores within {score_error:.1e} ({narrow_error:.1e} in 16 bits), logits within {logit_error:.1e}, attribution similarity {similarity:.5}"
    );
    let limits = if rough {
        (1.0, 4.0, 0.0)
    } else {
        (1e-3, 1e-3, 0.999)
    };
    if narrow_error <= 3.0 * limits.0
        && score_error < limits.0
        && logit_error < limits.1
        && similarity > limits.2
    {
        Ok(summary)
    } else {
        Err(summary)
    }
}

#[test]
fn models_give_pytorchs_scores_logits_and_attributions() {
    let root = std::env::var_os("DRIFTLOUPE_CASES").map_or_else(|| fixture(""), PathBuf::from);
    let mut folders: Vec<PathBuf> = std::fs::read_dir(root)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    folders.retain(|folder| folder.join("expected.json").exists());
    folders.sort();
    assert!(!folders.is_empty());
    folders.retain(|folder| {
        let expected =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let result = check(folder, &expected);
        println!("{}: {result:?}", folder.file_name().unwrap().display());
        result.is_err()
    });
    assert!(folders.is_empty(), "{folders:?}");
}

#[test]
fn a_quantised_model_gives_onnxruntimes_logits() {
    let (folder, onnx) = (fixture("int8"), read(&fixture("int8")).unwrap());
    let inputs = inputs(&folder, &onnx.port());
    let model = Model::new(onnx, &[3, 20, 18], Settings::default(), &mut |outputs| {
        Ok(driftloupe::task::classes::reading(outputs))
    })
    .unwrap();
    for (input, expected) in inputs.iter().zip(array(&folder, "logits").outer_iter()) {
        let found = model.run(input).unwrap().output;
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-5),
            "{found:?}"
        );
    }
}
