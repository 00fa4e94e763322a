//! Gradient rules for operators that only move values about.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::{
    GatherElements, MultiBroadcastTo, Pad, PadMode, Slice, Topk, TypedConcat,
};
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::nn::Reducer;

use super::{Gradient, Step};
use crate::model::operators::{Own, Unselect};

pub fn axes(step: &mut Step, op: &AxisOp) -> Gradient {
    step.graph.wire(op.recip(), &[step.gradient])
}

pub fn cast(step: &mut Step, _: &Cast) -> Gradient {
    Ok(step.gradient)
}

pub fn broadcast(step: &mut Step, op: &MultiBroadcastTo) -> Gradient {
    let mut gradient = step.gradient;
    for _ in step.graph.shape(step.input())?.len()..op.shape.rank() {
        gradient = step.graph.reduce(Reducer::Sum, &[0], gradient)?;
        gradient = step.graph.wire(AxisOp::Rm(0), &[gradient])?;
    }
    Ok(gradient)
}

pub fn concat(step: &mut Step, op: &TypedConcat) -> Gradient {
    let offsets = op.offsets(&step.graph.model.node_input_facts(step.node.id)?)?;
    step.graph.wire(
        Slice::new(
            op.axis,
            offsets[step.slot].clone(),
            offsets[step.slot + 1].clone(),
        ),
        &[step.gradient],
    )
}

pub fn slice(step: &mut Step, op: &Slice) -> Gradient {
    let mut shape = step.graph.shape(step.input())?;
    let after = shape[op.axis].clone() - &op.end;
    let zero = step.graph.scalar(0.0, step.gradient)?;
    let mut parts = vec![step.gradient];
    for (place, len) in [(1, after), (0, op.start.clone())]
        .into_iter()
        .filter(|(_, len)| *len != 0.to_dim())
    {
        shape[op.axis] = len;
        parts.insert(place, step.graph.broadcast(zero, &shape)?);
    }
    step.graph.wire(TypedConcat::new(op.axis), &parts)
}

pub fn pad(step: &mut Step, op: &Pad) -> Gradient {
    if !matches!(op.mode, PadMode::Constant(_)) {
        return selection(step, op);
    }
    let mut gradient = step.gradient;
    for (axis, &(before, _)) in op
        .pads
        .iter()
        .enumerate()
        .filter(|(_, pads)| **pads != (0, 0))
    {
        let end = step.graph.shape(step.input())?.remove(axis) + before;
        gradient = step
            .graph
            .wire(Slice::new(axis, before, end), &[gradient])?;
    }
    Ok(gradient)
}

/// Its second output says where the values came from.
pub fn largest(step: &mut Step, op: &Topk) -> Gradient {
    let inputs = [step.input(), OutletId::new(step.node.id, 1), step.gradient];
    let gather = Box::new(GatherElements::new(op.axis));
    step.graph.wire(Own::new(Unselect(gather)), &inputs)
}

/// For any operator whose outputs are copies of values of its first input.
pub fn selection<T>(step: &mut Step, _: &T) -> Gradient {
    ensure!(step.slot == 0);
    let inputs: Vec<OutletId> = step
        .node
        .inputs
        .iter()
        .copied()
        .chain([step.gradient])
        .collect();
    step.graph
        .wire(Own::new(Unselect(step.node.op.clone())), &inputs)
}
