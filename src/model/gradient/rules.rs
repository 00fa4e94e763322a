//! The table of gradient rules, and the rules for layers and normalisations.
//!
//! A rule may return a gradient that still has to be broadcast or summed to its input's shape. To add
//! an operator, write its rule, list it here, and give it a case in the finite-difference test.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::Downsample;
use tract_onnx::tract_core::ops::array::{Gather, GatherElements, GatherNd, Tile};
use tract_onnx::tract_core::ops::cnn::{Conv, Deconv, KernelFormat, PaddingSpec, PoolSpec};
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_core::ops::nn::grid_sample::{GridSample, InterpolationMode, PaddingMode};
use tract_onnx::tract_core::ops::nn::{
    GroupNorm, LayerNorm, Reducer, RmsNorm, Softmax, SoftmaxKind,
};

use super::{Gradient, Step, shapes, slopes};
use crate::kernels::{Affine, Span};
use crate::model::graph::Graph;
use crate::model::lower::spans;
use crate::model::operators::{
    Activate, ActivateGradient, Mask, MaxPool, MaxPoolGradient, Own, Product, Resample, Rounding,
    SamplingGradient, Stage,
};

/// Pairs each operator type with its rule.
macro_rules! table {
    ($($rule:path),* $(,)?) => {
        &[$(|step| { let node = step.node; node.op_as().map(|op| $rule(step, op)) }),*]
    };
}

pub const RULES: &[fn(&mut Step) -> Option<Gradient>] = table![
    stage,
    activate,
    max_pool,
    resample,
    product,
    rounding,
    mask,
    grid_sample,
    volume_convolution,
    softmax,
    layer_norm,
    rms_norm,
    group_norm,
    slopes::unary,
    slopes::binary,
    slopes::choice,
    slopes::reduce,
    shapes::axes,
    shapes::broadcast,
    shapes::cast,
    shapes::concat,
    shapes::pad,
    shapes::slice,
    shapes::largest,
    shapes::selection::<Downsample>,
    shapes::selection::<Gather>,
    shapes::selection::<GatherElements>,
    shapes::selection::<GatherNd>,
    shapes::selection::<Tile>,
];

fn stage(step: &mut Step, op: &Own<Stage>) -> Gradient {
    ensure!(
        op.is_affine(),
        "a stage is differentiated before its activation is fused"
    );
    let scale = &op.affine.scale;
    let backward = match &op.filter {
        Some(filter) => Stage::filtering(filter.backward(scale)?),
        None if scale.iter().all(|&factor| factor == 1.0) => return Ok(step.gradient),
        None => Stage::new(
            None,
            Affine {
                scale: scale.clone(),
                ..Affine::identity(scale.len())
            },
        ),
    };
    step.graph.wire(Own::new(backward), &[step.gradient])
}

fn activate(step: &mut Step, op: &Own<Activate>) -> Gradient {
    let at = if op.0.slope_from_output() {
        step.output()
    } else {
        step.input()
    };
    step.graph
        .wire(Own::new(ActivateGradient(op.0)), &[step.gradient, at])
}

fn max_pool(step: &mut Step, op: &Own<MaxPool>) -> Gradient {
    step.graph.wire(
        Own::new(MaxPoolGradient(op.0)),
        &[step.input(), step.output(), step.gradient],
    )
}

fn resample(step: &mut Step, op: &Own<Resample>) -> Gradient {
    step.graph.wire(
        Own::new(Resample {
            axis: op.axis,
            map: op.map.adjoint(),
        }),
        &[step.gradient],
    )
}

fn product(step: &mut Step, op: &Own<Product>) -> Gradient {
    let other = 1 - step.slot;
    let backward = Product {
        inputs: [op.output.clone(), op.inputs[other].clone()],
        output: op.inputs[step.slot].clone(),
    };
    // An axis that this input lacks is summed, so the other input must not be broadcast along it.
    let mut shape = step.graph.shape(step.node.inputs[other])?;
    for (size, letter) in shape.iter_mut().zip(&op.inputs[other]) {
        if let Some(axis) = op
            .output
            .iter()
            .position(|made| made == letter && !backward.output.contains(letter))
        {
            *size = step.node.outputs[0].fact.shape[axis].clone();
        }
    }
    let other = step.graph.broadcast(step.node.inputs[other], &shape)?;
    step.graph.wire(Own::new(backward), &[step.gradient, other])
}

/// Straight through, with the levels held still.
fn rounding(step: &mut Step, op: &Own<Rounding>) -> Gradient {
    match **op {
        Rounding::Values => Ok(step.gradient),
        Rounding::Step | Rounding::Zero => step.graph.scalar(0.0, step.input()),
    }
}

fn mask(step: &mut Step, _: &Own<Mask>) -> Gradient {
    ensure!(step.slot == 0);
    Ok(step.gradient)
}

fn grid_sample(step: &mut Step, op: &GridSample) -> Gradient {
    ensure!(op.mode == InterpolationMode::Bilinear && op.padding_mode == PaddingMode::Zeros);
    ensure!(step.graph.shape(step.output())?.len() == 4);
    let backward = SamplingGradient {
        align_corners: op.align_corners,
        slot: step.slot,
    };
    let inputs = [step.node.inputs[0], step.node.inputs[1], step.gradient];
    step.graph.wire(Own::new(backward), &inputs)
}

/// The convolutions that stay with tract are those of volumes.
fn volume_convolution(step: &mut Step, op: &Conv) -> Gradient {
    ensure!(step.slot == 0 && op.group == 1 && op.kernel_fmt == KernelFormat::OIHW);
    let (spec, input) = (
        &op.pool_spec,
        step.graph
            .model
            .outlet_fact(step.input())?
            .shape
            .as_concrete(),
    );
    let spans = input
        .and_then(|input| spans(spec, input, None))
        .context("the shape is not fixed")?;
    let unread = |(span, after): &(Span, usize)| {
        (span.pad + span.input + after).saturating_sub(span.reach(span.output))
    };
    let backward = Deconv {
        pool_spec: PoolSpec {
            padding: PaddingSpec::Explicit(
                spans.iter().map(|(span, _)| span.pad).collect(),
                spans.iter().map(|(_, after)| *after).collect(),
            ),
            input_channels: spec.output_channels,
            output_channels: spec.input_channels,
            ..spec.clone()
        },
        kernel_format: KernelFormat::OIHW,
        adjustments: spans.iter().map(unread).collect(),
        group: 1,
        compute_dt: op.compute_dt,
        out_dt: op.out_dt,
    };
    let weights = step
        .graph
        .wire(AxisOp::Move(0, 1), &[step.node.inputs[1]])?;
    let bias = step.graph.constant(tensor0(0.0f32))?;
    step.graph.wire(backward, &[step.gradient, weights, bias])
}

fn softmax(step: &mut Step, op: &Softmax) -> Gradient {
    let (y, g, graph) = (step.output(), step.gradient, &mut step.graph);
    let (weighted, probabilities) = match op.kind {
        SoftmaxKind::Softmax => (graph.mul(g, y)?, y),
        SoftmaxKind::LogSoftmax => (g, graph.wire(math::exp(), &[y])?),
    };
    let total = graph.reduce(Reducer::Sum, &op.axes, weighted)?;
    let shared = graph.mul(probabilities, total)?;
    graph.sub(weighted, shared)
}

/// The gradient through y = x/√(mean(x²) + ε) over `axes`, with x first centred if so asked.
fn normalisation(
    graph: &mut Graph,
    [x, y, g]: [OutletId; 3],
    axes: &[usize],
    epsilon: &Tensor,
    centred: bool,
) -> Gradient {
    let centre = |graph: &mut Graph, value| {
        if !centred {
            return Ok(value);
        }
        let mean = graph.reduce(Reducer::Mean, axes, value)?;
        graph.sub(value, mean)
    };
    let x = centre(graph, x)?;
    let squares = graph.wire(math::square(), &[x])?;
    let variance = graph.reduce(Reducer::Mean, axes, squares)?;
    let variance = graph.plus(variance, epsilon.cast_to_scalar()?)?;
    let scale = graph.wire(math::rsqrt(), &[variance])?;
    let aligned = graph.mul(g, y)?;
    let aligned = graph.reduce(Reducer::Mean, axes, aligned)?;
    let radial = graph.mul(y, aligned)?;
    let g = centre(graph, g)?;
    let tangent = graph.sub(g, radial)?;
    graph.mul(tangent, scale)
}

fn layer_norm(step: &mut Step, op: &LayerNorm) -> Gradient {
    ensure!(step.node.inputs.len() == 1);
    let values = [step.input(), step.output(), step.gradient];
    normalisation(&mut step.graph, values, &[op.axis], &op.eps, true)
}

fn rms_norm(step: &mut Step, op: &RmsNorm) -> Gradient {
    let values = [step.input(), step.output(), step.gradient];
    normalisation(&mut step.graph, values, &[op.axis], &op.eps, false)
}

fn group_norm(step: &mut Step, op: &GroupNorm) -> Gradient {
    let channels = step.graph.size(step.input(), op.axis)?;
    let split = AxisOp::Reshape(
        op.axis,
        tvec![channels.to_dim()],
        tvec![op.groups.to_dim(), (channels / op.groups).to_dim()],
    );
    let mut values = [step.input(), step.output(), step.gradient];
    for value in &mut values {
        *value = step.graph.wire(split.clone(), &[*value])?;
    }
    let mut axes: Vec<usize> = op
        .reduced_axes
        .iter()
        .map(|&axis| axis + usize::from(axis > op.axis))
        .chain([op.axis + 1])
        .collect();
    axes.sort_unstable();
    let grouped = normalisation(&mut step.graph, values, &axes, &op.eps, true)?;
    step.graph.wire(split.recip(), &[grouped])
}
