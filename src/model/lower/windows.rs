//! Our operators for the nodes that decide the layout: convolution, dense layers, BatchNorm, pooling
//! and resizing. A rule returns nothing for a node that it leaves to tract.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::cnn::{self, KernelFormat, PaddingSpec, PoolSpec};
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::nn::DataFormat;

use super::layout::{Layout, moved};
use crate::kernels::{Affine, Resampling, Span, Window};
use crate::model::checkpoint::Statistics;
use crate::model::graph::{constant, floats, is_float, layer_name};
use crate::model::import::BatchNorm;
use crate::model::operators::{Filter, MaxPool, Own, Resample, Stage, own};

/// Operators that replace a node, applied in turn to its first input.
pub struct Chain {
    pub layout: Layout,
    pub ops: Vec<Box<dyn TypedOp>>,
}

impl Chain {
    fn last(op: impl TypedOp) -> Self {
        Self {
            layout: Layout::Last,
            ops: vec![Box::new(op)],
        }
    }

    /// A map for each of the given axes of a channels-first tensor.
    fn resampling(rank: usize, maps: impl Iterator<Item = (usize, Resampling)>) -> Self {
        let ops = maps.map(|(axis, map)| {
            Own::new(Resample {
                axis: moved(axis, rank),
                map,
            })
            .into()
        });
        Self {
            layout: Layout::Last,
            ops: ops.collect(),
        }
    }
}

pub fn take(model: &TypedModel, node: &TypedNode) -> TractResult<Option<Chain>> {
    if !is_float(model, node.inputs[0]) || node.outputs.len() != 1 {
        return Ok(None);
    }
    if let Some(op) = own::<BatchNorm>(node) {
        return batch_norm(model, node, op).map(Some);
    }
    if let Some(op) = node.op_as::<EinSum>() {
        return dense(model, node, op).transpose();
    }
    let (Some(input), Some(output)) = (
        model.outlet_fact(node.inputs[0])?.shape.as_concrete(),
        node.outputs[0].fact.shape.as_concrete(),
    ) else {
        return Ok(None);
    };
    if input.contains(&0) || output.contains(&0) {
        return Ok(None);
    }
    if let Some(op) = node
        .op_as::<cnn::Conv>()
        .filter(|op| op.kernel_fmt == KernelFormat::OIHW)
    {
        let window = window(&op.pool_spec, input, None);
        window
            .and_then(|window| convolution(model, node, op.group, window, false))
            .transpose()
    } else if let Some(op) = node
        .op_as::<cnn::Deconv>()
        .filter(|op| op.kernel_format == KernelFormat::OIHW)
    {
        let window = window(&op.pool_spec, input, Some(&op.adjustments));
        window
            .and_then(|window| convolution(model, node, op.group, window, true))
            .transpose()
    } else if let Some(op) = node.op_as::<cnn::MaxPool>() {
        let window = window(&op.pool_spec, input, None);
        Ok(window
            .filter(|window| window.is_sound(input[1]))
            .map(|window| Chain::last(Own::new(MaxPool(window)))))
    } else if let Some(op) = node.op_as::<cnn::SumPool>().filter(|op| op.normalize) {
        Ok(average_pool(op, input))
    } else if node.op.name() == "Resize" && input.len() >= 3 {
        Ok(resize(model, node, input, output))
    } else {
        Ok(None)
    }
}

/// The window along each spatial axis, and the padding after it. `adjustments` makes `input` that of
/// a transposed convolution.
pub fn spans(
    spec: &PoolSpec,
    input: &[usize],
    adjustments: Option<&[usize]>,
) -> Option<Vec<(Span, usize)>> {
    let sizes = input
        .get(2..)
        .filter(|_| spec.data_format == DataFormat::NCHW)?;
    let padding = match adjustments {
        Some(extra) => spec
            .padding
            .compute_for_deconv(
                sizes,
                &spec.kernel_shape,
                &spec.dilations(),
                &spec.strides(),
                extra,
            )
            .ok()?,
        None => spec.computed_padding(sizes),
    };
    let spans = padding.iter().enumerate().map(|(axis, dim)| {
        let span = Span {
            input: dim.deconvoluted,
            output: dim.convoluted,
            taps: spec.kernel_shape[axis],
            stride: spec.stride(axis),
            dilation: spec.dilation(axis),
            pad: dim.pad_before,
        };
        (span, dim.pad_after)
    });
    Some(spans.collect())
}

/// A signal is an image of one row. Volumes are left to tract.
fn window(spec: &PoolSpec, input: &[usize], adjustments: Option<&[usize]>) -> Option<Window> {
    match spans(spec, input, adjustments)?[..] {
        [(x, _)] => Some(Window {
            y: Span::pointwise(1),
            x,
        }),
        [(y, _), (x, _)] => Some(Window { y, x }),
        _ => None,
    }
}

/// The parameter's name without `.weight`, if it has one, since node names are often just numbers.
fn filter_name(model: &TypedModel, node: &TypedNode) -> String {
    let weights = &model.node(node.inputs[1].node).name;
    weights
        .split_once(".weight")
        .map_or_else(|| layer_name(&node.name), |(name, _)| name.to_owned())
}

fn convolution(
    model: &TypedModel,
    node: &TypedNode,
    groups: usize,
    window: Window,
    transposed: bool,
) -> Option<TractResult<Chain>> {
    let (weights, bias) = (
        constant(model, node.inputs[1])?,
        constant(model, node.inputs[2])?,
    );
    let build = || {
        let (outputs, inputs) = (weights.shape()[0] / groups.max(1), weights.shape()[1]);
        let (weights, outputs, inputs) = if transposed {
            // tract holds these like a convolution's, with the outputs first.
            let grouped = weights.as_ref().clone().into_shape(&[
                groups,
                outputs,
                inputs,
                window.y.taps * window.x.taps,
            ])?;
            (grouped.move_axis(1, 2)?.into_arc_tensor(), inputs, outputs)
        } else {
            (weights, outputs, inputs)
        };
        let shape = [groups, outputs, inputs, window.y.taps, window.x.taps];
        let mut filter = Filter::new(
            filter_name(model, node),
            weights,
            shape,
            Some(window),
            transposed,
        )?;
        ensure!(
            [1, filter.outputs()].contains(&bias.len()),
            "the bias does not fit the layer"
        );
        let offset: Vec<f32> = floats(&bias)?
            .iter()
            .copied()
            .cycle()
            .take(filter.outputs())
            .collect();
        filter.bias = Some(offset.clone());
        let stage = Stage::new(
            Some(filter),
            Affine {
                scale: vec![1.0; offset.len()],
                offset,
            },
        );
        Ok(Chain::last(Own::new(stage)))
    };
    Some(build())
}

/// A constant matrix applied to the last axis.
fn dense(model: &TypedModel, node: &TypedNode, op: &EinSum) -> Option<TractResult<Chain>> {
    let (inputs, outputs) = op.axes.to_strs();
    let [data, matrix] = &inputs[..] else {
        return None;
    };
    let (summed, made) = (data.chars().last()?, outputs[0].chars().last()?);
    if data.strip_suffix(summed) != outputs[0].strip_suffix(made) || data.contains(made) {
        return None;
    }
    let (summed, made) = (
        matrix.chars().position(|c| c == summed)?,
        matrix.chars().position(|c| c == made)?,
    );
    let weights = constant(model, node.inputs[1])?;
    let (first, second) = (
        weights.shape()[summed.min(made)],
        weights.shape()[summed.max(made)],
    );
    (first * second == weights.len() && weights.len() > 0).then(|| {
        let filter = Filter::new(
            filter_name(model, node),
            weights,
            [1, first, second, 1, 1],
            None,
            summed < made,
        )?;
        Ok(Chain {
            layout: Layout::Given,
            ops: vec![Own::new(Stage::filtering(filter)).into()],
        })
    })
}

fn batch_norm(model: &TypedModel, node: &TypedNode, op: &BatchNorm) -> TractResult<Chain> {
    let parameter = |slot: usize| {
        let tensor = constant(model, node.inputs[slot])
            .with_context(|| format!("the statistics of {} are not constants", op.name))?;
        TractResult::Ok(floats(&tensor)?.to_vec())
    };
    let statistics = Statistics::new(
        op.name.clone(),
        [parameter(1)?, parameter(2)?, parameter(3)?, parameter(4)?],
    )?;
    let tap = statistics.tap(op.epsilon)?;
    let affine = tap.standardise.then(&Affine {
        scale: statistics.gamma,
        offset: statistics.beta,
    });
    Ok(Chain::last(Own::new(Stage {
        tap: Some(tap),
        ..Stage::new(None, affine)
    })))
}

fn average_pool(op: &cnn::SumPool, input: &[usize]) -> Option<Chain> {
    let spec = &op.pool_spec;
    let maps = spans(spec, input, None)?
        .into_iter()
        .enumerate()
        .map(|(axis, (span, after))| {
            // Rounding the output size up adds padding that never counts.
            let after = match &spec.padding {
                PaddingSpec::ExplicitOnnxPool(_, after, _) => after[axis],
                _ => after,
            };
            let padded = Span {
                input: span.pad + span.input + after,
                pad: 0,
                ..span
            };
            let counted = if op.count_include_pad { padded } else { span };
            let terms = (0..span.output).map(|output| {
                let count = (0..span.taps)
                    .filter_map(|tap| counted.source(output, tap))
                    .count();
                (0..span.taps)
                    .filter_map(|tap| Some((span.source(output, tap)?, 1.0 / count as f32)))
                    .collect()
            });
            (axis + 2, Resampling::new(span.input, terms.collect()))
        });
    Some(Chain::resampling(input.len(), maps))
}

/// Resizing is linear along each axis, so resizing an identity matrix with tract's own operator gives
/// the weights for any mode and opset.
fn resize(
    model: &TypedModel,
    node: &TypedNode,
    input: &[usize],
    output: &[usize],
) -> Option<Chain> {
    let rank = input.len();
    let settings: Vec<Arc<Tensor>> = node.inputs[1..]
        .iter()
        .map(|&outlet| constant(model, outlet))
        .collect::<Option<_>>()?;
    if input[0] != output[0]
        || settings
            .iter()
            .any(|tensor| ![0, rank].contains(&tensor.len()))
    {
        return None;
    }
    let probe = |axis: usize| {
        let (from, to) = (input[axis], output[axis]);
        // The identity matrix of a very long axis would not fit in memory.
        from.checked_mul(from.max(to))
            .filter(|&values| values <= 1 << 26)?;
        let shape = |len| {
            (0..rank).map(move |at| {
                if at == 0 {
                    from
                } else if at == axis {
                    len
                } else {
                    1
                }
            })
        };
        let identity = Tensor::from(ndarray::Array2::<f32>::eye(from))
            .into_shape(&shape(from).collect::<Vec<_>>())
            .ok()?;
        let mut inputs = tvec![identity.into_tvalue()];
        for tensor in &settings {
            inputs.push(match floats(tensor) {
                _ if tensor.len() == 0 => tensor.clone().into_tvalue(),
                Ok(scales) => tensor1(
                    &(0..rank)
                        .map(|at| if at == axis { scales[at] } else { 1.0 })
                        .collect::<Vec<f32>>(),
                )
                .into(),
                Err(_) => tensor1(&shape(to).map(|size| size as i64).collect::<Vec<_>>()).into(),
            });
        }
        let response = node.op.eval_out_of_plan(inputs).ok()??.remove(0);
        let response = floats(&response)
            .ok()
            .filter(|_| response.shape().iter().copied().eq(shape(to)))?;
        let terms = (0..to).map(|made| {
            (0..from)
                .map(|at| (at, response[at * to + made]))
                .filter(|term| term.1 != 0.0)
                .collect()
        });
        Some((axis, Resampling::new(from, terms.collect())))
    };
    // A scale a little above 1 keeps the length, and still moves the values.
    let scaled = |axis: usize| {
        let mut scales = settings
            .iter()
            .filter_map(|tensor| floats(tensor).ok()?.get(axis));
        scales.any(|&scale| scale != 1.0)
    };
    let maps: Vec<_> = (1..rank)
        .filter(|&axis| input[axis] != output[axis] || scaled(axis))
        .map(probe)
        .collect::<Option<_>>()?;
    Some(Chain::resampling(rank, maps.into_iter()))
}
