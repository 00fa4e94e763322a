//! Gradient rules for operators that only move values about.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::Downsample;
use tract_onnx::tract_core::ops::array::{
    Gather, MultiBroadcastTo, Pad, PadMode, Slice, Tile, TypedConcat,
};
use tract_onnx::tract_core::ops::cast::Cast;

use super::Step;
use super::rules::Gradient;
use crate::kernels::Resampling;
use crate::model::graph::constant;
use crate::model::operators::{Own, Resample};

pub fn axes(step: &mut Step, op: &AxisOp) -> Gradient {
    step.graph.wire(op.recip(), &[step.gradient])
}

pub fn cast(step: &mut Step, _: &Cast) -> Gradient {
    Ok(step.gradient)
}

pub fn broadcast(step: &mut Step, op: &MultiBroadcastTo) -> Gradient {
    let mut gradient = step.gradient;
    for _ in step.graph.shape(step.input())?.len()..op.shape.rank() {
        gradient = step.graph.reduce(
            tract_onnx::tract_core::ops::nn::Reducer::Sum,
            &[0],
            gradient,
        )?;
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

/// The gradient through an operator whose output `at` along `axis` copies input `source(at, inputs)`.
fn unselect(
    step: &mut Step,
    gradient: OutletId,
    axis: usize,
    source: impl Fn(isize, isize) -> isize,
) -> Gradient {
    let (inputs, outputs) = (
        step.graph.size(step.input(), axis)?,
        step.graph.size(gradient, axis)?,
    );
    let sources = (0..outputs).map(|at| {
        usize::try_from(source(at as isize, inputs as isize))
            .ok()
            .filter(|&at| at < inputs)
    });
    step.graph.wire(
        Own::new(Resample {
            axis,
            map: Resampling::selecting(inputs, sources).adjoint(),
        }),
        &[gradient],
    )
}

pub fn downsample(step: &mut Step, op: &Downsample) -> Gradient {
    let first = |len: isize| {
        if op.stride > 0 {
            op.modulo as isize
        } else {
            len - 1 - op.modulo as isize
        }
    };
    unselect(step, step.gradient, op.axis, |at, len| {
        first(len) + at * op.stride
    })
}

pub fn pad(step: &mut Step, op: &Pad) -> Gradient {
    let mut gradient = step.gradient;
    for (axis, &(before, _)) in op
        .pads
        .iter()
        .enumerate()
        .filter(|(_, pads)| **pads != (0, 0))
    {
        gradient = unselect(step, gradient, axis, |at, len| {
            let at = at - before as isize;
            match op.mode {
                PadMode::Constant(_) => at,
                PadMode::Edge => at.clamp(0, len - 1),
                PadMode::Reflect => len - 1 - (len - 1 - at.abs()).abs(),
            }
        })?;
    }
    Ok(gradient)
}

pub fn tile(step: &mut Step, op: &Tile) -> Gradient {
    let mut gradient = step.gradient;
    for (axis, _) in op
        .multipliers
        .iter()
        .enumerate()
        .filter(|(_, count)| !count.is_one())
    {
        gradient = unselect(step, gradient, axis, |at, len| at % len)?;
    }
    Ok(gradient)
}

pub fn gather(step: &mut Step, op: &Gather) -> Gradient {
    let indices =
        constant(step.graph.model, step.node.inputs[1]).context("the indices are not constant")?;
    let indices = indices.cast_to::<i64>()?;
    let spread = indices.shape().iter().map(|size| size.to_dim()).collect();
    let flat = step.graph.wire(
        AxisOp::Reshape(op.axis, spread, tvec![indices.len().to_dim()]),
        &[step.gradient],
    )?;
    let indices = indices.try_as_plain_ram()?.as_slice::<i64>()?;
    unselect(step, flat, op.axis, |at, len| {
        (indices[at as usize] as isize).rem_euclid(len)
    })
}
