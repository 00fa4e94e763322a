//! One small graph for each rule. Its output must equal stock tract's, and its gradient must equal
//! finite differences.

use driftloupe::model::{Input, Of, Settings};
use ndarray::{ArrayD, Axis};
use tract_onnx::prelude::*;
use tract_onnx::tract_core::internal::{bail, ensure};

use super::graphs::{load, noise, proto};

pub const IMAGE: &[usize] = &[4, 7, 6];

/// Each computes `y` from an image of shape [`IMAGE`].
pub const ON_IMAGES: &[&str] = &[
    "y = Conv(x, w:5x4x3x3, b:5) pads=1,1,1,1",
    "y = Conv(x, w:6x2x3x2) strides=2,3 pads=0,1,2,0 dilations=2,1 group=2",
    "y = Conv(x, w:4x1x5x5) strides=2,2 auto_pad=SAME_UPPER group=4",
    "y = Conv(x, w:8x1x1x1) pads=2,2,2,2 group=4",
    "y = ConvTranspose(x, w:4x3x3x3, b:6) strides=2,2 pads=1,1,1,1 output_padding=1,1 group=2",
    "y = ConvTranspose(x, w:4x5x2x2)",
    "y = BatchNormalization(x, g:4, b:4, m:4, v:+4)",
    "c = Conv(x, w:4x4x3x3) pads=1,1,1,1; n = BatchNormalization(c, g:4, b:4, m:4, v:+4); s = Add(n, x); y = Relu(s)",
    "c = Conv(x, w:4x4x1x1); r = Relu(c); s = Add(c, c); y = Add(r, s)",
    "y = MaxPool(x) kernel_shape=3,3 strides=2,2 pads=1,1,1,1 ceil_mode=1",
    "y = AveragePool(x) kernel_shape=3,2 strides=2,2 pads=1,0,1,1",
    "y = AveragePool(x) kernel_shape=3,3 strides=2,2 pads=1,1,1,1 count_include_pad=1",
    "c = Conv(x, w:4x4x1x1); p = GlobalAveragePool(c); s = Sigmoid(p); y = Mul(c, s)",
    "y = GlobalMaxPool(x)",
    "y = Resize(x, _, [1.0 1.0 2.0 1.5]) mode=linear",
    "y = Resize(x, _, _, [1 4 5 9]) mode=cubic coordinate_transformation_mode=align_corners",
    "y = Resize(x, _, [1.0 1.0 2.0 2.0]) mode=nearest nearest_mode=floor coordinate_transformation_mode=asymmetric",
    "c = Conv(x, w:4x4x1x1); y = Pad(c, [0 1 1 2 0 0 2 0])",
    "y = Pad(x, [0 0 2 1 0 0 1 3]) mode=reflect",
    "y = Pad(x, [0 0 2 1 0 0 1 3]) mode=edge",
    "c = Conv(x, w:4x4x1x1); a b = Split(c, [1 3]) axis=1; y = Concat(b, x, a) axis=1",
    "y = Slice(x, [1 5], [6 0], [2 3], [2 -2])",
    "y = Gather(x, [3 0 -1]) axis=2",
    "y = Gather(x, 2) axis=1",
    "i = Reshape([2 0 0 5], [1 1 2 2]); y = GatherElements(x, i) axis=3",
    "i = Reshape([0 1 0 3 0 1], [1 3 2]); y = GatherND(x, i)",
    "s = Slice(x, [0 0], [7 6], [2 3], [2 2]); y = Conv(s, w:4x4x1x1)",
    "t = Tanh(x); y = Attention(x, t, x)",
    "y = Tile(x, [1 2 1 2])",
    "y i = TopK(x, [1]) axis=1",
    "s = Slice(x, [0], [2], [3]); g = Mul(s, 1.1); y = GridSample(x, g)",
    "g = Slice(x, [0], [2], [3]); y = GridSample(x, g) align_corners=1",
    "m = ReduceMean(x) axes=1,; y = Expand(m, [1 3 7 6])",
    "r = Reshape(x, [1 2 2 42]); y = Transpose(r) perm=0,3,2,1",
    "y = DepthToSpace(x) blocksize=2",
    "y = MatMul(x, w:6x5)",
    "y = MatMul(w:3x7, x)",
    "t = Transpose(x) perm=0,1,3,2; s = MatMul(x, t); p = Softmax(s); y = MatMul(p, x)",
    "m = ReduceSum(x, [1]); t = Transpose(m) perm=0,1,3,2; y = MatMul(x, t)",
    "s = Softmax(x) axis=1; y = Mul(s, x)",
    "s = LogSoftmax(x) axis=2; y = Mul(s, x)",
    "y = LayerNormalization(x, g:6, b:6)",
    "y = LayerNormalization(x, g:7x6, b:7x6) axis=2",
    "y = InstanceNormalization(x, g:4, b:4)",
    "r = Reshape(x, [1 2 -1]); n = InstanceNormalization(r, [1.0 1.0], [0.0 0.0]); y = Reshape(n, [1 4 7 6])",
    "s = Pow(x, 2.0); m = ReduceMean(s) axes=3,; e = Add(m, 0.001); r = Sqrt(e); y = Div(x, r)",
    "n = ReduceL2(x) axes=1,; y = Div(x, n)",
    "y = ReduceMin(x) axes=2,",
    "y = Clip(x, -0.3, 0.5)",
    "s = Sigmoid(x); y = Mul(x, s)",
    "t = Mul(x, 5.0); y = HardSwish(t)",
    "t = Mul(x, 5.0); y = HardSigmoid(t)",
    "y = Gelu(x)",
    "y = Gelu(x) approximate=tanh",
    "y = LeakyRelu(x) alpha=0.2",
    "y = PRelu(x, s:4x1x1)",
    "y = Elu(x)",
    "y = Selu(x)",
    "y = Mish(x)",
    "y = Softplus(x)",
    "s = Sinh(x); y = Cosh(s)",
    "e = Erf(x); t = Tanh(x); y = Sub(e, t)",
    "s = Sin(x); c = Cos(x); y = Max(s, c)",
    "a = Abs(x); p = Add(a, 0.5); r = Reciprocal(p); l = Log(p); y = Min(r, l)",
    "p = Exp(x); q = Pow(p, 1.7); y = Pow(q, x)",
    "n = Neg(x); p = Exp(n); q = Div(2.0, p); y = Sub(1.0, q)",
    "c = Greater(x, 0.0); s = Mul(x, x); y = Where(c, s, x)",
];

const ON_OTHERS: &[(&[usize], &str)] = &[
    (&[5], "y = Gemm(x, w:3x5, b:3) transB=1 alpha=0.5"),
    (
        &[2, 19],
        "c = Conv(x, w:3x2x3) strides=2, dilations=2,; y = MaxPool(c) kernel_shape=2,",
    ),
    (
        &[2, 5, 6, 4],
        "c = Conv(x, w:3x2x3x3x2) strides=2,2,1 pads=1,1,0,1,1,0; y = BatchNormalization(c, g:3, b:3, m:3, v:+3)",
    ),
    (&[9, 10, 11], "y = Conv(x, w:8x9x3x3) pads=1,1,1,1"),
];

fn stock(shape: &[usize], program: &str, x: &ArrayD<f32>) -> TractResult<Vec<f32>> {
    let plan = tract_onnx::onnx()
        .model_for_proto_model(&proto(shape, 17, program))?
        .into_typed()?
        .into_runnable()?;
    let output = plan
        .run(tvec![x.clone().insert_axis(Axis(0)).into_tvalue()])?
        .remove(0);
    Ok(output
        .to_plain_array_view::<f32>()?
        .iter()
        .copied()
        .collect())
}

fn check(sample: &[usize], program: &str, of: Of) -> TractResult<()> {
    let (shape, x) = ([&[1], sample].concat(), noise(sample, 99));
    let width = stock(&shape, program, &x)?.len();
    // A dense layer on top makes the result depend on every value and on its place.
    let program = format!(
        "{program}; flat = Flatten(y); sum = MatMul(flat, top:{width}x3); out = Mul(sum, {:.3})",
        (width as f32).powf(-0.5)
    );
    let model = load(
        &proto(&shape, 17, &program),
        sample,
        Settings {
            attribution: Some(of),
            ..Settings::default()
        },
    )?;
    let pass = model.run(&Input::Tensor(x.clone()))?;
    for (found, expected) in pass.output.iter().zip(stock(&shape, &program, &x)?) {
        ensure!(
            (found - expected).abs() < 1e-4 * (1.0 + expected.abs()),
            "output {found}, not {expected}"
        );
    }
    let explained = |x: ArrayD<f32>| {
        let pass = model.forward(&Input::Tensor(x)).unwrap();
        (if of == Of::Logit {
            pass.output
        } else {
            pass.summary
        })
        .into_iter()
        .fold(f32::MIN, f32::max)
    };
    let Some(attribution) = pass.attribution else {
        bail!("{:?}", model.undifferentiable())
    };
    // Scaling one value by 1 ± h moves the result by ± h times its attribution.
    let expected = ArrayD::from_shape_fn(sample, |at| {
        let [up, down] = [1.002, 0.998].map(|factor| {
            let mut moved = x.clone();
            moved[&at] *= factor;
            explained(moved)
        });
        (up - down) / 0.004
    });
    let error = ((&attribution.values - &expected).pow2().sum() / expected.pow2().sum()).sqrt();
    ensure!(error < 0.02, "gradient off by {error}");
    Ok(())
}

#[test]
fn outputs_equal_stock_tracts_and_gradients_equal_finite_differences() {
    let cases = ON_IMAGES
        .iter()
        .map(|program| (IMAGE, *program))
        .chain(ON_OTHERS.iter().copied());
    let failures: Vec<String> = cases
        .filter_map(|(shape, program)| {
            Some(format!(
                "{program}: {:#}",
                check(shape, program, Of::Logit).err()?
            ))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_indexed_sequence_is_a_slice() {
    let logits = |program| {
        load(&proto(&[1, 5], 17, program), &[5], Settings::default())
            .unwrap()
            .run(&Input::Tensor(noise(&[5], 0)))
            .unwrap()
            .output
    };
    let x = noise(&[5], 0).into_raw_vec_and_offset().0;
    assert_eq!(
        logits("s = SplitToSequence(x, 2) axis=1; y = SequenceAt(s, -1)"),
        x[4..]
    );
    assert_eq!(
        logits("s = SplitToSequence(x, [1 3 1]) axis=-1; y = SequenceAt(s, 1)"),
        x[1..4]
    );
    assert_eq!(
        logits("s = SplitToSequence(x) axis=1 keepdims=0; y = SequenceAt(s, 2)"),
        x[2..3]
    );
}

#[test]
fn a_quantised_output_is_read_before_it_saturates() {
    let program = "q = QuantizeLinear(x, 0.001); d = DequantizeLinear(q, 0.001); y = Softmax(d)";
    let model = load(&proto(&[1, 2], 17, program), &[2], Settings::default()).unwrap();
    assert_eq!(
        model
            .run(&Input::Tensor(ndarray::arr1(&[-1.0, 7.0]).into_dyn()))
            .unwrap()
            .output,
        [-1.0, 7.0]
    );
}

#[test]
fn a_batch_norm_that_standardises_weights_is_no_layer() {
    let program = "n = BatchNormalization(w:1x2x5, [1.0 1.0], [0.0 0.0], [0.0 0.0], [1.0 1.0]) training_mode=1; r = Reshape(n, [2 5]); y = Gemm(x, r, [0.0 0.0]) transB=1";
    let model = load(&proto(&[1, 5], 17, program), &[5], Settings::default()).unwrap();
    assert!(model.layers().iter().all(|layer| !layer.stored));
    // Standardised rows sum to zero.
    assert!(
        model
            .run(&Input::Tensor(ArrayD::ones(vec![5])))
            .unwrap()
            .output
            .iter()
            .all(|sum| sum.abs() < 1e-5)
    );
}

#[test]
fn the_top_probability_has_its_own_gradient() {
    check(IMAGE, "y = Tanh(x)", Of::Probability).unwrap();
}

#[test]
fn a_missing_rule_names_its_operator_and_the_model_still_runs() {
    let settings = Settings {
        attribution: Some(Of::Logit),
        ..Settings::default()
    };
    let model = load(
        &proto(&[1, 5], 17, "a = Atan(x); y = MatMul(a, w:5x3)"),
        &[5],
        settings,
    )
    .unwrap();
    assert!(model.undifferentiable().unwrap().contains("Atan"));
    assert_eq!(
        model
            .run(&Input::Tensor(noise(&[5], 0)))
            .unwrap()
            .attribution,
        None
    );
}

#[test]
fn a_single_score_is_two_classes_and_a_final_sigmoid_is_undone() {
    let model = load(
        &proto(&[1, 2], 17, "s = ReduceSum(x, [1]); y = Sigmoid(s)"),
        &[2],
        Settings::default(),
    )
    .unwrap();
    let pass = model
        .run(&Input::Tensor(ndarray::arr1(&[0.0, 3f32.ln()]).into_dyn()))
        .unwrap();
    assert_eq!(pass.output, [3f32.ln()]);
    assert!((pass.summary[0] - 0.25).abs() < 1e-6 && (pass.summary[1] - 0.75).abs() < 1e-6);
}

#[test]
fn a_fixed_batch_gives_the_same_as_a_batch_of_one() {
    let (x, settings) = (
        Input::Tensor(noise(IMAGE, 1)),
        Settings {
            attribution: Some(Of::Logit),
            ..Settings::default()
        },
    );
    let run = |batch: usize, reshape: &str| {
        let program = format!(
            "n = BatchNormalization(x, g:4, b:4, m:4, v:+4); r = Reshape(n, [{batch} {reshape}]); f = Flatten(r); y = MatMul(f, w:168x3)"
        );
        let pass = load(&proto(&[batch, 4, 7, 6], 17, &program), IMAGE, settings)
            .unwrap()
            .run(&x)
            .unwrap();
        ndarray::Array1::from_iter(
            pass.output
                .into_iter()
                .chain(pass.layers[0].mean.clone())
                .chain(pass.attribution.unwrap().values),
        )
    };
    // The first shape can be rewritten for one sample; the second makes the model repeat it.
    for reshape in ["168", "4 42"] {
        assert!(
            (run(3, reshape) - run(1, reshape))
                .abs()
                .iter()
                .all(|&gap| gap < 1e-5)
        );
    }
}
