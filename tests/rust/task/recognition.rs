use driftloupe::TaskName::*;
use driftloupe::model::Input;
use ndarray::ArrayD;

use super::*;
use crate::model::graphs::noise;

const ROW: &[usize] = &[1, 4];
const IMAGE: &[usize] = &[1, 3, 8, 8];

fn on_image(rest: &str) -> String {
    format!("p = GlobalAveragePool(x); f = Flatten(p); {rest}")
}

#[test]
fn the_evidence_decides_and_thin_evidence_claims_least() {
    let (named, regression) = (
        r#"{"id2label": {"0": "a", "1": "b", "2": "c"}}"#,
        r#"{"problem_type": "regression"}"#,
    );
    for (shape, graph, config, task) in [
        (
            ROW,
            "a = MatMul(x, w:4x3); y = Softmax(a)".into(),
            "{}",
            Classes,
        ),
        (
            ROW,
            "a = MatMul(x, w:4x1); y = Sigmoid(a)".into(),
            "{}",
            Classes,
        ),
        (
            ROW,
            "a = MatMul(x, w:4x3); y = ArgMax(a) axis=1".into(),
            "{}",
            Classes,
        ),
        (ROW, "logits = MatMul(x, w:4x1)".into(), "{}", Classes),
        (ROW, "y = MatMul(x, w:4x3)".into(), named, Classes),
        (IMAGE, on_image("y = MatMul(f, w:3x10)"), "{}", Classes),
        (IMAGE, on_image("y = MatMul(f, w:3x1000)"), "{}", Classes),
        (
            ROW,
            "a = MatMul(x, w:4x3); y = Sigmoid(a)".into(),
            named,
            Labels,
        ),
        (
            ROW,
            "logits = MatMul(x, w:4x3)".into(),
            r#"{"problem_type": "multi_label_classification"}"#,
            Labels,
        ),
        (ROW, "y = MatMul(x, w:4x1)".into(), "{}", Numbers),
        (ROW, "y = MatMul(x, w:4x3)".into(), "{}", Numbers),
        (ROW, "logits = MatMul(x, w:4x3)".into(), regression, Numbers),
        (
            ROW,
            "logits = MatMul(x, w:4x1)".into(),
            r#"{"id2label": {"0": "LABEL_0"}}"#,
            Numbers,
        ),
        (IMAGE, "y = Conv(x, w:3x3x1x1)".into(), "{}", Numbers),
        (
            IMAGE,
            "depth = ReduceMean(x) axes=1, keepdims=0".into(),
            "{}",
            Numbers,
        ),
        (IMAGE, "y = Conv(x, w:3x3x1x1)".into(), named, Pixels),
        (IMAGE, "y = Conv(x, w:5x3x1x1)".into(), "{}", Pixels),
        (
            IMAGE,
            "c = Conv(x, w:1x3x1x1); y = Sigmoid(c)".into(),
            "{}",
            Pixels,
        ),
        (
            IMAGE,
            "c = Conv(x, w:3x3x1x1); y = ArgMax(c) axis=1 keepdims=0".into(),
            "{}",
            Pixels,
        ),
        (
            IMAGE,
            "y = Conv(x, w:16x3x4x4) strides=4,4".into(),
            "{}",
            Embedding,
        ),
        (IMAGE, on_image("y = MatMul(f, w:3x384)"), "{}", Embedding),
        (
            IMAGE,
            on_image("image_embeds = MatMul(f, w:3x10)"),
            "{}",
            Embedding,
        ),
        (IMAGE, "y = Reshape(x, [1 16 12])".into(), "{}", Embedding),
    ] {
        let identity = setup(program(shape, &graph), config, None)
            .unwrap()
            .identity;
        assert_eq!(identity.task(), task, "{graph}: {:?}", identity.recognition);
    }
}

#[test]
fn a_task_that_the_outputs_cannot_have_is_refused() {
    for task in [Boxes, Pixels] {
        let error = setup(program(ROW, "y = MatMul(x, w:4x3)"), "{}", Some(task))
            .err()
            .unwrap();
        assert!(
            error.to_string().contains(&format!(
                "--task: outputs of shape 1×3 cannot be read as {task}"
            )),
            "{error}"
        );
    }
}

#[test]
fn each_task_attributes_the_number_that_it_says() {
    type Explained = fn(&[f32]) -> f32;
    let wide = "c = Conv(x, w:4x3x3x3); y = Tanh(c)";
    let cases: [(&str, TaskName, Explained); 5] = [
        (&on_image("y = MatMul(f, w:3x3)"), Labels, |summary| {
            summary.iter().copied().fold(0.0, f32::max)
        }),
        (wide, Numbers, |summary| summary[0]),
        (wide, Embedding, |summary| {
            summary.iter().map(|value| value.abs()).sum()
        }),
        (wide, Pixels, |summary| summary[0]),
        ("y = Conv(x, w:1x3x3x3)", Pixels, |summary| summary[0]),
    ];
    for (graph, task, explained) in cases {
        let (model, x) = (
            setup(program(IMAGE, graph), "{}", Some(task))
                .unwrap()
                .model
                .unwrap(),
            noise(&IMAGE[1..], 5),
        );
        let found = model
            .run(&Input::Tensor(x.clone()))
            .unwrap()
            .attribution
            .unwrap()
            .values;
        let expected = ArrayD::from_shape_fn(x.raw_dim(), |at| {
            let [up, down] = [1.01, 0.99].map(|factor| {
                let mut moved = x.clone();
                moved[&at] *= factor;
                explained(&model.forward(&Input::Tensor(moved)).unwrap().summary)
            });
            (up - down) / 0.02
        });
        let error = ((&found - &expected).pow2().sum() / expected.pow2().sum()).sqrt();
        assert!(error < 0.08, "{task} of {graph}: off by {error}");
    }
}

#[test]
fn probabilities_without_a_softmax_are_not_squashed_again() {
    let model = setup(program(ROW, "probabilities = Abs(x)"), "{}", None)
        .unwrap()
        .model
        .unwrap();
    let given = [0.1, 0.7, 0.0, 0.2];
    let pass = model
        .forward(&Input::Tensor(ndarray::arr1(&given).into_dyn()))
        .unwrap();
    assert!(
        pass.summary
            .iter()
            .zip(given)
            .all(|(a, b)| (a - b).abs() < 1e-3),
        "{:?}",
        pass.summary
    );
}

#[test]
fn a_graph_that_scales_its_pixels_gets_levels() {
    let std = |first: &str| {
        let graph = format!("{first}; c = Conv(s, w:4x3x8x8); logits = Flatten(c)");
        setup(program(IMAGE, &graph), "{}", None)
            .unwrap()
            .identity
            .recipe
            .image()
            .unwrap()
            .std[0]
    };
    for first in [
        "s = Mul(x, 0.00392)",
        "i = Identity(x); s = Div(i, 127.5)",
        "s = Sub(x, 104.0)",
    ] {
        assert_eq!(std(first), 1.0 / 255.0, "{first}");
    }
    for first in ["s = Mul(x, 255.0)", "s = Sub(x, 0.45)", "s = Div(x, 0.2)"] {
        assert_eq!(std(first), 0.229, "{first}");
    }
}
