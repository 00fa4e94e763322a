//! Gradient rules for arithmetic on single values, and for reductions.

use std::f32::consts::FRAC_2_SQRT_PI;

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::binary::{BinMiniOp, TypedBinOp};
use tract_onnx::tract_core::ops::cast::cast;
use tract_onnx::tract_core::ops::element_wise::ElementWiseOp;
use tract_onnx::tract_core::ops::logic::{Iff, comp_eq, comp_gt};
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_core::ops::nn::{LeakyRelu, Reduce, Reducer};

use super::{Gradient, Step};
use crate::model::graph::Graph;

/// 1 where the comparison holds, else 0.
fn indicator(
    graph: &mut Graph,
    comparison: Box<dyn BinMiniOp>,
    a: OutletId,
    b: OutletId,
) -> Gradient {
    let holds = graph.wire(TypedBinOp(comparison, None), &[a, b])?;
    graph.wire(cast(DatumType::F32), &[holds])
}

pub fn unary(step: &mut Step, op: &ElementWiseOp) -> Gradient {
    let (x, y, g, graph) = (step.input(), step.output(), step.gradient, &mut step.graph);
    let slope = match op.0.name().as_str() {
        // Rounding passes the gradient straight through, as in quantisation-aware training.
        "Round" | "RoundHalfToEven" => return Ok(g),
        "Floor" | "Ceil" | "Sign" => return graph.times(g, 0.0),
        "Neg" => return graph.times(g, -1.0),
        "Ln" => return graph.div(g, x),
        "Abs" => graph.wire(math::sign(), &[x])?,
        "Exp" => y,
        "Square" => graph.times(x, 2.0)?,
        "Sin" => graph.wire(math::cos(), &[x])?,
        "Cos" => scaled(graph, math::sin(), x, -1.0)?,
        "Sinh" => graph.wire(math::cosh(), &[x])?,
        "Cosh" => graph.wire(math::sinh(), &[x])?,
        "Recip" => scaled(graph, math::square(), y, -1.0)?,
        "Rsqrt" => scaled(graph, math::pow_const(3.0), y, -0.5)?,
        "Sqrt" => {
            // The slope is infinite at 0, where a norm's is taken to be 0.
            let floor = graph.plus(y, 1e-20)?;
            scaled(graph, math::recip(), floor, 0.5)?
        }
        "Tanh" => {
            let squared = scaled(graph, math::square(), y, -1.0)?;
            graph.plus(squared, 1.0)?
        }
        "Erf" => {
            let exponent = scaled(graph, math::square(), x, -1.0)?;
            scaled(graph, math::exp(), exponent, FRAC_2_SQRT_PI)?
        }
        _ => {
            if let Some(&math::PowConst { exponent }) = op.0.downcast_ref() {
                scaled(graph, math::pow_const(exponent - 1.0), x, exponent)?
            } else {
                let &LeakyRelu { alpha } = op.0.downcast_ref().context("no rule")?;
                let zero = graph.scalar(0.0, x)?;
                let positive = indicator(graph, comp_gt(), x, zero)?;
                let rise = graph.times(positive, 1.0 - alpha)?;
                graph.plus(rise, alpha)?
            }
        }
    };
    graph.mul(g, slope)
}

fn scaled(graph: &mut Graph, function: ElementWiseOp, x: OutletId, factor: f32) -> Gradient {
    let value = graph.wire(function, &[x])?;
    graph.times(value, factor)
}

pub fn binary(step: &mut Step, op: &TypedBinOp) -> Gradient {
    let (x, other, y, g) = (
        step.input(),
        step.node.inputs[1 - step.slot],
        step.output(),
        step.gradient,
    );
    let graph = &mut step.graph;
    // tract's `SubF` and `DivF` take their operands the other way round.
    match (op.0.name(), step.slot) {
        ("Add", _) | ("Sub", 0) | ("SubF", 1) => Ok(g),
        ("Sub" | "SubF", _) => graph.times(g, -1.0),
        ("Mul", _) => graph.mul(g, other),
        ("Div", 0) | ("DivF", 1) => graph.div(g, other),
        ("Div" | "DivF", _) => {
            let ratio = graph.div(y, x)?;
            let slope = graph.times(ratio, -1.0)?;
            graph.mul(g, slope)
        }
        ("Max" | "Min", slot) => {
            // A tie goes to the second operand.
            let mut chosen = indicator(graph, comp_eq(), y, step.node.inputs[1])?;
            if slot == 0 {
                let one = graph.scalar(1.0, y)?;
                chosen = graph.sub(one, chosen)?;
            }
            graph.mul(g, chosen)
        }
        ("Pow", 0) => {
            let exponent = graph.wire(cast(DatumType::F32), &[other])?;
            let lower = graph.plus(exponent, -1.0)?;
            let power = graph.wire(math::pow(), &[x, lower])?;
            let slope = graph.mul(power, exponent)?;
            graph.mul(g, slope)
        }
        ("Pow", _) => {
            let logarithm = graph.wire(math::ln(), &[other])?;
            let slope = graph.mul(y, logarithm)?;
            graph.mul(g, slope)
        }
        _ => bail!("no rule"),
    }
}

pub fn choice(step: &mut Step, _: &Iff) -> Gradient {
    let zero = step.graph.scalar(0.0, step.gradient)?;
    let mut inputs = [step.node.inputs[0], zero, zero];
    inputs[step.slot] = step.gradient;
    step.graph.wire(Iff, &inputs)
}

pub fn reduce(step: &mut Step, op: &Reduce) -> Gradient {
    let (x, y, g, graph) = (step.input(), step.output(), step.gradient, &mut step.graph);
    let shape = graph.shape(x)?;
    // The count is computed as the model runs, since a text's length is not known before.
    let averaged = |graph: &mut Graph| {
        let count: TDim = op.axes.iter().map(|&axis| &shape[axis]).product();
        let count = graph.constant(tensor0(count).broadcast_into_rank(shape.len())?)?;
        let count = graph.wire(cast(DatumType::F32), &[count])?;
        graph.div(g, count)
    };
    match op.reducer {
        Reducer::Sum => Ok(g),
        Reducer::Mean => averaged(graph),
        Reducer::MeanOfSquares => {
            let share = averaged(graph)?;
            let share = graph.times(share, 2.0)?;
            graph.mul(x, share)
        }
        Reducer::Max | Reducer::Min => {
            let chosen = indicator(graph, comp_eq(), x, y)?;
            let ties = graph.reduce(Reducer::Sum, &op.axes, chosen)?;
            let share = graph.div(g, ties)?;
            graph.mul(chosen, share)
        }
        _ => bail!("no rule"),
    }
}
