//! Quantised values are whole numbers held in floats, so the graph rounds and saturates exactly
//! where the file does while all arithmetic stays in `f32`. tract's translation ignores per-channel
//! scales.

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::tract_core::ops::array::Gather;
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_hir::internal::*;

use super::Translated;
use crate::kernels::{Activation, Arithmetic};
use crate::model::graph::{Graph, constant};
use crate::model::operators::{Activate, Own};

/// Rounding the outputs only loses detail, and a top logit that saturates would have no gradient.
pub fn unquantise_outputs(graph: &mut GraphProto) {
    let mut values: Vec<String> = graph
        .output
        .iter()
        .map(|output| output.name.clone())
        .collect();
    let maker = |graph: &GraphProto, value: &String| {
        graph
            .node
            .iter()
            .position(|node| node.output.contains(value) && !node.input.is_empty())
    };
    for _ in 0..graph.node.len() {
        let Some(value) = values.pop() else { break };
        let Some(mut last) = maker(graph, &value) else {
            continue;
        };
        if graph.node[last].op_type == "DequantizeLinear" {
            let quantises = |&at: &usize| graph.node[at].op_type == "QuantizeLinear";
            let Some(first) = maker(graph, &graph.node[last].input[0]).filter(quantises) else {
                continue;
            };
            graph.node[last].op_type = "Identity".to_owned();
            graph.node[last].input = graph.node[first].input[..1].to_vec();
            last = first;
        } else if !["Softmax", "LogSoftmax", "Sigmoid"].contains(&graph.node[last].op_type.as_str())
        {
            continue;
        }
        values.push(graph.node[last].input[0].clone());
    }
}

pub fn translate(_: &ParsingContext, node: &NodeProto) -> Translated {
    let output = node.get_attr_opt("output_dtype")?.unwrap_or(DatumType::U8);
    let quantisation = Quantisation {
        axis: node.get_attr_opt("axis")?.unwrap_or(1),
        block: node.get_attr_opt("block_size")?.unwrap_or(0),
        quantise_to: (node.op_type == "QuantizeLinear").then_some(output),
    };
    Ok((expand(quantisation), vec![]))
}

#[derive(Debug, Clone)]
struct Quantisation {
    axis: i64,
    /// How many neighbours along the axis share a scale. At 0, each place along it has its own.
    block: usize,
    /// The type to saturate to where no zero point gives one. Nothing for the way back.
    quantise_to: Option<DatumType>,
}

impl Expansion for Quantisation {
    fn name(&self) -> StaticName {
        match self.quantise_to {
            Some(_) => "QuantizeLinear".into(),
            None => "DequantizeLinear".into(),
        }
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        ensure!(inputs.len() >= 2, "the scale is missing");
        check_output_arity(outputs, 1)?;
        solver.equals(&outputs[0].datum_type, f32::datum_type())?;
        solver.equals(&inputs[0].shape, &outputs[0].shape)
    }

    fn wire(
        &self,
        name: &str,
        model: &mut TypedModel,
        inputs: &[OutletId],
    ) -> TractResult<TVec<OutletId>> {
        let (graph, axis) = (&mut Graph::new(model, name), self.axis);
        let x = graph.wire(tract_core::ops::cast::cast(DatumType::F32), &inputs[..1])?;
        let shape = graph.shape(x)?;
        let mut along_axis = |outlet: Option<&OutletId>| {
            let Some(&outlet) = outlet else {
                return graph.scalar(0.0, x);
            };
            let values =
                constant(graph.model, outlet).context("a scale or zero point is not constant")?;
            let values = values.cast_to::<f32>()?.into_owned();
            let mut target = vec![1; shape.len()];
            if values.len() > 1 {
                let at = usize::try_from(if axis < 0 {
                    axis + shape.len() as i64
                } else {
                    axis
                })
                .ok();
                let length = at.and_then(|at| shape.get(at)?.to_usize().ok());
                let count =
                    at.and_then(|at| values.shape().get(if self.block > 0 { at } else { 0 }));
                let (at, length) = (at.zip(length))
                    .filter(|(_, length)| count == Some(&length.div_ceil(self.block.max(1))))
                    .context("the scales do not fit their axis")?;
                if self.block > 0 {
                    let blocks: Vec<i64> = (0..length)
                        .map(|place| (place / self.block) as i64)
                        .collect();
                    let inputs = [graph.constant(values)?, graph.constant(tensor1(&blocks))?];
                    return graph.wire(Gather::new(at), &inputs);
                }
                target[at] = length;
            }
            graph.constant(values.into_shape(&target)?)
        };
        let (scale, zero) = (along_axis(inputs.get(1))?, along_axis(inputs.get(2))?);
        let Some(output) = self.quantise_to else {
            // Weights are computed here and now, which takes tract's arithmetic seconds.
            if constant(graph.model, x).is_some() {
                let centred = graph.wire(Own::new(Arithmetic::Subtract), &[x, zero])?;
                return graph.wire_all(Own::new(Arithmetic::Multiply), &[centred, scale]);
            }
            let centred = graph.wire(math::sub(), &[x, zero])?;
            return Ok(tvec![graph.mul(centred, scale)?]);
        };
        let (low, high) = match inputs.get(2).map_or(Ok(output), |&zero| {
            graph.model.outlet_fact(zero).map(|fact| fact.datum_type)
        })? {
            DatumType::U8 => (0.0, 255.0),
            DatumType::I8 => (-128.0, 127.0),
            DatumType::U16 => (0.0, 65535.0),
            DatumType::I16 => (-32768.0, 32767.0),
            other => bail!("QuantizeLinear to {other:?} is not supported"),
        };
        let steps = graph.wire(math::div(), &[x, scale])?;
        // Quantisers drop a ReLU and let the saturation do its work. Clamping before rounding keeps
        // the gradient of values that merely round to the bound.
        let clamp = |zero: f32| {
            let (low, high) = (low - zero, high - zero);
            Own::new(Activate(Activation::Clamp { low, high }))
        };
        let centred = match constant(graph.model, zero).filter(|zero| zero.len() == 1) {
            Some(zero) => graph.wire(clamp(zero.cast_to_scalar()?), &[steps])?,
            None => {
                let shifted = graph.add(steps, zero)?;
                let held = graph.wire(clamp(0.0), &[shifted])?;
                graph.wire(math::sub(), &[held, zero])?
            }
        };
        let whole = graph.wire(math::round_half_to_even(), &[centred])?;
        Ok(tvec![graph.add(whole, zero)?])
    }
}
