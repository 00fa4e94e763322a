//! Models that cannot be used, or only in part, must say why.

use std::cell::RefCell;

use driftloupe::model::{Input, Model, Onnx, Settings};
use prost::Message;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tract_onnx::pb::StringStringEntryProto;

use super::cases::{fixture, inputs, read};
use super::graphs::{load, noise, proto};

const NORMALISED: &str =
    "n = BatchNormalization(x, g:2, b:2, stem.running_mean:2, v:+2); y = MatMul(n, w:2x3)";

fn refusal(program: &str, shape: &[usize]) -> String {
    load(&proto(shape, 17, program), &shape[1..], Settings::default())
        .err()
        .unwrap()
        .to_string()
}

#[test]
fn the_usual_wrong_files_are_recognised() {
    let whole = std::fs::read(fixture("residual/model.onnx")).unwrap();
    let checkpoint = std::fs::read(fixture("folded/model.safetensors")).unwrap();
    let files: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (&whole[..whole.len() / 2], "truncated"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
            "LFS",
        ),
        (b"\n<!DOCTYPE html><title>model.onnx</title>", "web page"),
        (b"PK\x03\x04\0\0archive/data.pkl", "PyTorch"),
        (&checkpoint, "safetensors"),
    ];
    for (bytes, cause) in files {
        let error = Onnx::read("net.onnx", bytes.to_vec().into(), &|_| None)
            .err()
            .unwrap();
        assert!(
            error.subject == "net.onnx" && error.cause.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn unusable_graphs_name_their_cause() {
    assert!(refusal("y = Frobnicate(x)", &[1, 2]).contains("Frobnicate"));
    assert!(refusal("y = QLinearConv(x, x)", &[1, 2]).contains("QLinearConv"));
    assert!(refusal("y = Transpose(x) perm=1,2,1", &[1, 2, 2]).contains("each axis once"));
    assert!(refusal("y = Loop(x)", &[1, 2]).contains("Loop (ai.onnx) of node “y”"));
    assert!(refusal("y = Add(x, ghost)", &[1, 2]).contains("ghost"));
    assert!(refusal("y = Expand(x, [1 100000 100000 2])", &[1, 1, 1, 2]).contains("limit"));
    assert!(refusal(&vec!["y = Relu(x)"; 30_001].join(";"), &[1, 2]).contains("limit"));
}

/// tract panics, hangs or runs out of memory on each of these, and WebAssembly cannot catch that.
#[test]
fn malformed_nodes_are_refused_before_tract_sees_them() {
    for (program, cause) in [
        ("m = Softmax(_); y = Add(m, x)", "input 1 is missing"),
        ("y = Conv(x, _, b:2)", "input 2 is missing"),
        (
            "y = BatchNormalization(x, g:2, b:2, _, v:+2)",
            "input number",
        ),
        ("y = Conv(x, w:2x2x1x1) strides=2,", "strides is [2]"),
        (
            "y = Conv(x, w:2x2x1x1) dilations=0,1",
            "dilations is [0, 1]",
        ),
        ("y = ConvTranspose(x, w:2x2x1x1) pads=0,0,0", "pads is"),
        ("y = MaxPool(x) kernel_shape=0,3", "kernel_shape is"),
        (
            "c = Conv(x, w:2x2x5x5); y = MaxPool(c) kernel_shape=1,1",
            "empty",
        ),
        ("y = Flatten(x) axis=5", "no axis 5"),
        ("y = LayerNormalization(x, g:3, b:3) axis=-5", "no axis -5"),
        ("y = ReduceSum(x, [4])", "no axis 4"),
        ("y = Slice(x, [0], [2], [2], [0])", "step is 0"),
        ("y = Gather(x, 3) axis=2", "row 3 of a table that has 3"),
        ("y = Tile(x, [1 1 1 -5])", "negative size"),
        (
            "c = ConstantOfShape([100000 100000 100000 1]); y = Add(x, c)",
            "limit",
        ),
    ] {
        let message = refusal(program, &[1, 2, 3, 3]);
        assert!(message.contains(cause), "{program}: {message}");
    }
}

#[test]
fn a_token_or_a_position_past_its_table_is_named() {
    let model = Model::new(
        read(&fixture("text")).unwrap(),
        &[],
        Settings::default(),
        &mut |outputs| Ok(driftloupe::task::classes::reading(outputs)),
    )
    .unwrap();
    for (ids, cause) in [(vec![1, 30], "row 30 of"), (vec![1; 17], "row 16 of")] {
        let error = model.run(&Input::Tokens(ids.into())).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}

#[test]
fn an_optional_input_may_be_left_out_at_the_end() {
    let logits = |program| {
        let model = load(
            &proto(&[1, 2, 3], 17, program),
            &[2, 3],
            Settings::default(),
        );
        model
            .unwrap()
            .run(&Input::Tensor(noise(&[2, 3], 0)))
            .unwrap()
            .output
    };
    assert_eq!(
        logits("y = Conv(x, w:4x2x1, _)"),
        logits("y = Conv(x, w:4x2x1)")
    );
}

#[test]
fn the_only_input_is_the_sample_whatever_its_name() {
    let mut model = proto(&[1, 2], 17, "y = MatMul(masked, w:2x3)");
    model.graph.as_mut().unwrap().input[0].name = "masked".into();
    assert_eq!(
        load(&model, &[2], Settings::default())
            .unwrap()
            .layers()
            .len(),
        1
    );
}

#[test]
fn weights_past_the_limit_are_refused_before_any_is_read() {
    let mut model = proto(&[1, 2], 17, "a = MatMul(x, v:2x2); y = MatMul(a, w:2x2)");
    for tensor in &mut model.graph.as_mut().unwrap().initializer {
        (tensor.dims, tensor.data_location) = (vec![50_000, 50_000], Some(1));
        tensor.external_data.push(StringStringEntryProto {
            key: "location".into(),
            value: tensor.name.clone(),
        });
    }
    let error = Onnx::read("net.onnx", model.encode_to_vec().into(), &|path| {
        panic!("{path} is read")
    });
    assert_eq!(
        error.err().unwrap().cause,
        "takes 18.63 GiB, and the limit for a model is 16 GiB"
    );
}

#[test]
fn resizing_a_very_long_axis_needs_no_square_matrix() {
    let model = load(
        &proto(
            &[1, 1, 300_000],
            17,
            "r = Resize(x, _, _, [1 1 4]); y = Flatten(r)",
        ),
        &[1, 300_000],
        Settings::default(),
    );
    assert_eq!(
        model
            .unwrap()
            .run(&Input::Tensor(noise(&[1, 300_000], 0)))
            .unwrap()
            .output
            .len(),
        4
    );
}

#[test]
fn external_data_is_named_when_missing_and_never_read_from_outside() {
    for (location, allowed) in [
        ("net.onnx.data", true),
        ("../secret", false),
        ("/etc/passwd", false),
        ("a\\..\\..\\b", false),
        ("C:b", false),
    ] {
        let mut model = proto(&[1, 2], 17, "y = MatMul(x, w:2x3)");
        let tensor = &mut model.graph.as_mut().unwrap().initializer[0];
        tensor.data_location = Some(1);
        tensor.external_data.push(StringStringEntryProto {
            key: "location".into(),
            value: location.into(),
        });
        let asked = RefCell::new(Vec::new());
        let error = Onnx::read("net.onnx", model.encode_to_vec().into(), &|path| {
            asked.borrow_mut().push(path.to_owned());
            None
        });
        assert!(
            error
                .err()
                .unwrap()
                .cause
                .contains(&location.replace('\\', "/"))
        );
        assert_eq!(asked.into_inner().is_empty(), !allowed);
    }
}

#[test]
fn a_nan_statistic_names_its_layer_and_a_zero_variance_is_dead() {
    let with_variance = |variance: f32| {
        let mut model = proto(&[1, 2], 17, NORMALISED);
        model.graph.as_mut().unwrap().initializer[3].float_data[1] = variance;
        load(&model, &[2], Settings::default())
    };
    assert!(
        with_variance(f32::NAN)
            .err()
            .unwrap()
            .to_string()
            .contains("layer stem")
    );
    assert_eq!(with_variance(0.0).unwrap().layers()[0].dead, [1]);
}

#[test]
fn a_sample_that_gives_nan_or_has_another_shape_is_an_error() {
    let model = load(&proto(&[1, 2], 17, NORMALISED), &[2], Settings::default()).unwrap();
    assert!(
        model
            .run(&Input::Tensor(ndarray::arr1(&[1.0, f32::NAN]).into_dyn()))
            .unwrap_err()
            .cause
            .contains("NaN")
    );
    assert!(
        model
            .run(&Input::Tensor(noise(&[3], 0)))
            .unwrap_err()
            .cause
            .contains("shape")
    );
}

#[test]
fn a_frozen_batch_norm_is_measured_as_the_layer_that_it_was() {
    let (gamma, beta) = ([0.5f32, 2.0, 1.5, -1.0], [0.3f32, -0.7, 1.1, 0.2]);
    let (mean, variance) = ([0.4f32, -0.2, 0.9, 0.1], [0.8f32, 2.5, 1.2, 0.3]);
    let scale = [0, 1, 2, 3].map(|c| gamma[c] / (variance[c] + 1e-5).sqrt());
    let offset = [0, 1, 2, 3].map(|c| beta[c] - mean[c] * scale[c]);
    let list = |values: [f32; 4]| format!("{values:?}").replace(',', "");
    let parts = [
        ("weight", &gamma),
        ("bias", &beta),
        ("running_mean", &mean),
        ("running_var", &variance),
    ];
    let views = parts.map(|(name, values)| {
        let view = TensorView::new(Dtype::F32, vec![4], bytemuck::cast_slice(values));
        (format!("bn.{name}"), view.unwrap())
    });
    let checkpoint = safetensors::serialize(views, None).unwrap();
    let moments = |middle: String| {
        let program =
            format!("c = Conv(x, w:4x3x3x3); {middle}; p = GlobalAveragePool(n); y = Flatten(p)")
                .replace("; ", ";");
        let bytes = proto(&[1, 3, 8, 8], 17, &program).encode_to_vec();
        let onnx = Onnx::read("model.onnx", bytes.into(), &|_| {
            Some(checkpoint.clone().into())
        });
        let model = Model::new(
            onnx.unwrap(),
            &[3, 8, 8],
            Settings::default(),
            &mut |outputs| Ok(driftloupe::task::classes::reading(outputs)),
        )
        .unwrap();
        assert!(model.layers()[0].stored);
        let layer = model
            .run(&Input::Tensor(noise(&[3, 8, 8], 1)))
            .unwrap()
            .layers
            .remove(0);
        [layer.mean, layer.variance].concat()
    };
    let whole = moments(format!(
        "n = BatchNormalization(c, {})",
        [gamma, beta, mean, variance].map(list).join(", ")
    ));
    let frozen = moments(format!(
        "s = Reshape({}, [1 4 1 1]); o = Reshape({}, [1 4 1 1]); m = Mul(c, s); n = Add(m, o)",
        list(scale),
        list(offset)
    ));
    for (whole, frozen) in whole.iter().zip(frozen) {
        assert!((whole - frozen).abs() < 1e-4, "{whole} and {frozen}");
    }
}

#[test]
fn a_folded_model_is_tapped_says_how_to_get_scores_and_refuses_another_checkpoint() {
    let build = |checkpoint: Option<&str>| {
        let file = |path: &str| std::fs::read(fixture(path)).unwrap().into();
        let onnx = Onnx::read("model.onnx", file("folded/model.onnx"), &|_| {
            checkpoint.map(file)
        })?;
        Model::new(onnx, &[3, 20, 18], Settings::default(), &mut |outputs| {
            Ok(driftloupe::task::classes::reading(outputs))
        })
    };
    let bare = build(None).unwrap();
    assert!(bare.layers().len() >= 4 && bare.layers().iter().all(|layer| !layer.stored));
    assert!(bare.notes()[0].contains("model.safetensors"));
    assert!(
        build(Some("folded/other.safetensors"))
            .err()
            .unwrap()
            .cause
            .contains("not this model's")
    );
}

#[test]
fn only_a_bias_over_many_positions_hints_at_folded_statistics() {
    let notes = |rest: &str| {
        let program = format!("c = Conv(x, w:4x2x3x3); r = Relu(c); {rest}; y = Flatten(g)");
        let model = load(
            &proto(&[1, 2, 6, 6], 17, &program),
            &[2, 6, 6],
            Settings::default(),
        );
        model.unwrap().notes().concat()
    };
    let layer = "s = Conv(r, v:4x4x1x1, b:4); g = GlobalAveragePool(s)";
    assert!(notes(layer).contains("folded"));
    let gate = "s = GlobalAveragePool(r); g = Conv(s, v:4x4x1x1, b:4)";
    assert_eq!(notes(gate), "");
}

#[test]
fn padding_changes_nothing_that_is_measured() {
    let run = |name: &str| {
        let onnx = read(&fixture(name)).unwrap();
        let short = inputs(&fixture(name), &onnx.port()).remove(1);
        let pass = Model::new(onnx, &[], Settings::default(), &mut |outputs| {
            Ok(driftloupe::task::classes::reading(outputs))
        })
        .unwrap()
        .run(&short)
        .unwrap();
        let moments = pass
            .layers
            .into_iter()
            .flat_map(|layer| [vec![layer.positions as f32], layer.mean, layer.variance]);
        ndarray::Array1::from_iter(
            moments
                .flatten()
                .chain(pass.embedding)
                .chain([pass.sparsity]),
        )
    };
    assert!(
        (run("text") - run("text-fixed"))
            .abs()
            .iter()
            .all(|&gap| gap < 1e-4)
    );
}
