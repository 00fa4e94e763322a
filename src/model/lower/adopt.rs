//! Swaps single operators of tract's for ours. A rule returns a patch or nothing.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::Gather;
use tract_onnx::tract_core::ops::binary::TypedBinOp;
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::element_wise::ElementWiseOp;
use tract_onnx::tract_core::ops::logic::Iff;
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_core::ops::nn::{self, LayerNorm, Reduce, Reducer, Softmax, SoftmaxKind};

use super::Patch;
use crate::kernels::{Activation, Affine, Arithmetic, Resampling};
use crate::model::graph::{Graph, floats, is_binary, is_float, unary};
use crate::model::operators::{
    Activate, Choice, Lookup, Operator, Own, Product, Resample, Round, RowWise, Stage,
};

/// The rules that the gradient builds on.
pub fn elementwise(model: &mut TypedModel) -> TractResult<()> {
    Rewriter::default()
        .with_rule_for("curve", curve)
        .with_rule_for("constant operand", constant_operand)
        .with_rule_for("product", product)
        .with_rule_for("sum", sum)
        .rewrite(&(), model)
}

/// The rules for operators whose gradient is written for tract's form.
pub fn after_gradient(model: &mut TypedModel) -> TractResult<()> {
    Rewriter::default()
        .with_rule_for("layer norm", layer_norm)
        .with_rule_for("softmax", softmax)
        .with_rule_for("lookup", lookup)
        .with_rule_for("round", round)
        .rewrite(&(), model)
}

/// Comes last, since the other rules and tract's own recognise only tract's arithmetic.
pub fn arithmetic(model: &mut TypedModel) -> TractResult<()> {
    Rewriter::default()
        .with_rule_for("binary", binary)
        .with_rule_for("choice", choice)
        .rewrite(&(), model)
}

fn replace(model: &TypedModel, node: &TypedNode, inputs: &[OutletId], op: impl Operator) -> Patch {
    if !inputs.iter().all(|&input| is_float(model, input)) || !is_float(model, node.id.into()) {
        return Ok(None);
    }
    TypedModelPatch::replace_single_op(model, node, inputs, Own::new(op)).map(Some)
}

fn curve(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &ElementWiseOp) -> Patch {
    let activation = if op.0.is::<nn::Sigmoid>() {
        Activation::Sigmoid
    } else if op.0.is::<nn::Silu>() {
        Activation::Silu
    } else if op.0.is::<nn::HardSwish>() {
        Activation::HardSwish
    } else if op.0.is::<nn::GeluExact>() {
        Activation::Gelu
    } else if unary::<nn::GeluApproximate>(node).is_some_and(|gelu| !gelu.fast_impl) {
        Activation::GeluTanh
    } else {
        return Ok(None);
    };
    replace(model, node, &node.inputs, Activate(activation))
}

/// A bound is a clamp, and a factor or term for each channel is an affine map.
fn constant_operand(
    _: &(),
    model: &TypedModel,
    node: &TypedNode,
    _: &str,
    _: &TypedBinOp,
) -> Patch {
    let facts = model.node_input_facts(node.id)?;
    let Some(side) = facts.iter().position(|fact| fact.konst.is_some()) else {
        return Ok(None);
    };
    let (operand, input) = (
        facts[side].konst.as_deref().context("checked above")?,
        &node.inputs[1 - side..][..1],
    );
    let (Ok(values), shape) = (floats(operand), &facts[1 - side].shape) else {
        return Ok(None);
    };
    if *shape != node.outputs[0].fact.shape {
        return Ok(None);
    }
    let (low, high) = match *values {
        [low] if is_binary::<math::Max>(node) => (low, f32::INFINITY),
        [high] if is_binary::<math::Min>(node) => (f32::NEG_INFINITY, high),
        _ => {
            let Some(channels @ 4..) = shape.last().and_then(|size| size.to_usize().ok()) else {
                return Ok(None);
            };
            if operand.shape().last() != Some(&values.len()) {
                return Ok(None);
            }
            let each = |map: fn(f32) -> f32| {
                values
                    .iter()
                    .copied()
                    .cycle()
                    .take(channels)
                    .map(map)
                    .collect()
            };
            let mut affine = Affine::identity(channels);
            if is_binary::<math::Mul>(node) {
                affine.scale = each(|factor| factor);
            } else if is_binary::<math::Add>(node) {
                affine.offset = each(|term| term);
            } else if is_binary::<math::Sub>(node) && side == 1 {
                affine.offset = each(|term| -term);
            } else {
                return Ok(None);
            }
            return replace(model, node, input, Stage::new(None, affine));
        }
    };
    replace(
        model,
        node,
        input,
        Activate(Activation::Clamp { low, high }),
    )
}

fn binary(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &TypedBinOp) -> Patch {
    let arithmetic = match op.0.name() {
        "Add" => Arithmetic::Add,
        "Sub" => Arithmetic::Subtract,
        "Mul" => Arithmetic::Multiply,
        "Div" => Arithmetic::Divide,
        _ => return Ok(None),
    };
    replace(model, node, &node.inputs, arithmetic)
}

fn choice(_: &(), model: &TypedModel, node: &TypedNode, _: &str, _: &Iff) -> Patch {
    let inputs = [node.inputs[1], node.inputs[2], node.inputs[0]];
    let float = is_float(model, node.id.into());
    float
        .then(|| TypedModelPatch::replace_single_op(model, node, &inputs, Own::new(Choice)))
        .transpose()
}

fn lookup(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &Gather) -> Patch {
    let op = Own::new(Lookup(op.clone()));
    [DatumType::F32, DatumType::U8, DatumType::I8]
        .contains(&node.outputs[0].fact.datum_type)
        .then(|| TypedModelPatch::replace_single_op(model, node, &node.inputs, op))
        .transpose()
}

fn product(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &EinSum) -> Patch {
    let [a, b] = model.node_input_facts(node.id)?[..] else {
        return Ok(None);
    };
    Product::new(&op.axes, [&a.shape, &b.shape]).map_or(Ok(None), |product| {
        replace(model, node, &node.inputs, product)
    })
}

/// Sums over positions, as in global pooling, add whole rows at a time.
fn sum(_: &(), model: &TypedModel, node: &TypedNode, name: &str, op: &Reduce) -> Patch {
    let fact = model.outlet_fact(node.inputs[0])?;
    let Some(shape) = fact
        .shape
        .as_concrete()
        .filter(|shape| !shape.contains(&0) && is_float(model, node.inputs[0]))
    else {
        return Ok(None);
    };
    if !matches!(op.reducer, Reducer::Sum | Reducer::Mean)
        || op
            .axes
            .iter()
            .any(|&axis| shape[axis + 1..].iter().product::<usize>() < 4)
    {
        return Ok(None);
    }
    TypedModelPatch::rewire(model, &node.inputs, &[node.id.into()], &|patch, inputs| {
        let mut value = inputs[0];
        for &axis in &op.axes {
            let weight = if op.reducer == Reducer::Mean {
                1.0 / shape[axis] as f32
            } else {
                1.0
            };
            let map = Resampling::new(
                shape[axis],
                vec![(0..shape[axis]).map(|at| (at, weight)).collect()],
            );
            value = Graph::new(patch, name).wire(Own::new(Resample { axis, map }), &[value])?;
        }
        Ok(tvec![value])
    })
    .map(Some)
}

fn layer_norm(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &LayerNorm) -> Patch {
    if node.inputs.len() > 1 || op.axis + 1 != node.outputs[0].fact.rank() {
        return Ok(None);
    }
    replace(
        model,
        node,
        &node.inputs,
        RowWise::LayerNorm {
            epsilon: op.eps.cast_to_scalar()?,
        },
    )
}

/// Along any one axis, which goes last meanwhile. Detectors have theirs in the middle.
fn softmax(_: &(), model: &TypedModel, node: &TypedNode, name: &str, op: &Softmax) -> Patch {
    let (SoftmaxKind::Softmax, &[axis], true) =
        (op.kind, &op.axes[..], is_float(model, node.inputs[0]))
    else {
        return Ok(None);
    };
    let last = node.outputs[0].fact.rank() - 1;
    if axis == last {
        return replace(model, node, &node.inputs, RowWise::Softmax);
    }
    TypedModelPatch::rewire(model, &node.inputs, &[node.id.into()], &|patch, inputs| {
        let graph = &mut Graph::new(patch, name);
        let rows = graph.wire(AxisOp::Move(axis, last), inputs)?;
        let rows = graph.wire(Own::new(RowWise::Softmax), &[rows])?;
        graph.wire_all(AxisOp::Move(last, axis), &[rows])
    })
    .map(Some)
}

fn round(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &ElementWiseOp) -> Patch {
    if !op.0.is::<math::RoundHalfToEven>() {
        return Ok(None);
    }
    replace(model, node, &node.inputs, Round)
}
