//! From ONNX to tract's typed graph. BatchNorm and quantisation get our own translations, since
//! tract's would lose the stored statistics and ignore per-channel scales.

use std::collections::HashSet;

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::{GraphProto, ModelProto, NodeProto};
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_hir::internal::*;

use super::graph::{Graph, constant};
use super::operators::{Activate, Operator, Own};
use super::sequence;
use crate::kernels::Activation;

/// Integer arithmetic cannot be tapped or differentiated faithfully.
const INTEGER_OPERATORS: [&str; 4] = ["QLinear", "Integer", "DynamicQuantize", "NBits"];

fn framework() -> tract_onnx::Onnx {
    let mut onnx = tract_onnx::onnx()
        .with_ignore_output_shapes(true)
        .with_ignore_value_info(true)
        .with_ignore_output_types(true);
    onnx.op_register.insert("BatchNormalization", batch_norm);
    onnx.op_register.insert(sequence::PART, sequence::part);
    onnx.op_register.insert("QuantizeLinear", quantisation);
    onnx.op_register.insert("DequantizeLinear", quantisation);
    onnx
}

pub fn check_operators(model: &str, graph: &GraphProto) -> crate::Result<()> {
    let known = framework().op_register.0;
    for node in &graph.node {
        for inner in node
            .attribute
            .iter()
            .filter_map(|attribute| attribute.g.as_ref())
        {
            check_operators(model, inner)?;
        }
        let (kind, domain) = (&node.op_type, node.domain.as_str());
        if INTEGER_OPERATORS.iter().any(|part| kind.contains(part)) {
            let cause = format!(
                "the model is quantised with the integer operator {kind}, which cannot be inspected"
            );
            return Err(crate::Error::new(
                model,
                cause,
                "Use the float model, or one quantised in the QDQ format",
            ));
        }
        // tract would loop for ever on an axis that is named twice.
        let order = node
            .attribute
            .iter()
            .find(|attribute| kind == "Transpose" && attribute.name == "perm");
        if order.is_some_and(|order| {
            (0..order.ints.len() as i64).any(|axis| !order.ints.contains(&axis))
        }) {
            let cause = format!(
                "the Transpose of node “{}” does not name each axis once",
                node.name
            );
            return Err(crate::Error::new(model, cause, "Export the model again"));
        }
        // The engine leaves out the FFT library, which would be a fifteenth of its download.
        if cfg!(target_arch = "wasm32") && ["DFT", "STFT"].contains(&kind.as_str()) {
            let cause = format!("the operator {kind} is not available in the browser or in Node");
            return Err(crate::Error::new(
                model,
                cause,
                "Use the driftloupe command-line program",
            ));
        }
        if !known.contains_key(kind)
            || !["", "ai.onnx", "ai.onnx.ml", "com.microsoft"].contains(&domain)
        {
            let domain = if domain.is_empty() { "ai.onnx" } else { domain };
            let cause = format!(
                "the operator {kind} ({domain}) of node “{}” is not supported",
                node.name
            );
            return Err(crate::Error::new(
                model,
                cause,
                "Export the model with standard operators, without a runtime's optimiser",
            ));
        }
    }
    Ok(())
}

/// Takes the file apart, so that its weights are not held twice for long.
pub fn parse(mut proto: ModelProto) -> TractResult<InferenceModel> {
    proto.graph.iter_mut().for_each(unquantise_outputs);
    proto.graph.iter_mut().for_each(standardise_weights);
    let nodes = proto.graph.iter_mut().flat_map(|graph| &mut graph.node);
    for (index, node) in nodes.enumerate() {
        // Names need not be unique in ONNX, and must be in tract.
        node.name = format!(
            "{}#{index}",
            if node.name.is_empty() {
                &node.op_type
            } else {
                &node.name
            }
        );
        // A model exported in training mode is run as it would be deployed.
        if node.op_type == "BatchNormalization" {
            node.output.truncate(1);
        }
    }
    Ok(framework().parse(&proto, None)?.model)
}

/// NFNet and BiT standardise their weights with a BatchNorm in training mode, on a batch of one. That
/// is an InstanceNorm, and no layer to measure.
fn standardise_weights(graph: &mut GraphProto) {
    let is_weight = |name: &String| graph.initializer.iter().any(|tensor| tensor.name == *name);
    let mut computed: HashSet<String> = graph
        .input
        .iter()
        .map(|input| input.name.clone())
        .filter(|name| !is_weight(name))
        .collect();
    for node in &mut graph.node {
        if node.input.iter().any(|input| computed.contains(input)) {
            computed.extend(node.output.iter().cloned());
        } else if node.op_type == "BatchNormalization"
            && node
                .get_attr_opt("training_mode")
                .is_ok_and(|mode| mode == Some(true))
        {
            node.op_type = "InstanceNormalization".to_owned();
            node.input.truncate(3);
            node.output.truncate(1);
        }
    }
}

/// Rounding the outputs only loses detail, and a top logit that saturates would have no gradient.
fn unquantise_outputs(graph: &mut GraphProto) {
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

type Built = TractResult<(Box<dyn InferenceOp>, Vec<String>)>;

/// Holds a BatchNorm's place until its parameters are constants.
#[derive(Debug, Clone)]
pub struct BatchNorm {
    pub name: String,
    pub epsilon: f32,
}

fn batch_norm(_: &ParsingContext, node: &NodeProto) -> Built {
    ensure!(
        node.input.len() == 5,
        "BatchNormalization takes five inputs"
    );
    let name = node.input[3]
        .split_once(".running_mean")
        .map_or_else(|| layer_name(&node.name), |(name, _)| name.to_owned());
    let epsilon = node.get_attr_opt("epsilon")?.unwrap_or(1e-5);
    Ok((
        expand(Translation::BatchNorm(BatchNorm { name, epsilon })),
        vec![],
    ))
}

/// A readable name from a node's: `/blocks.0/conv/Conv#7` gives `blocks.0.conv`.
pub fn layer_name(node: &str) -> String {
    let name = node.split('#').next().unwrap_or(node);
    match name
        .strip_prefix('/')
        .and_then(|path| path.rsplit_once('/'))
    {
        Some((module, _)) => {
            let parts: Vec<&str> = module.split('/').collect();
            let repeated = |at: usize| {
                parts
                    .get(at + 1)
                    .is_some_and(|next| next.starts_with(&format!("{}.", parts[at])))
            };
            (0..parts.len())
                .filter(|&at| !repeated(at))
                .map(|at| parts[at])
                .collect::<Vec<_>>()
                .join(".")
        }
        // tract appends its own steps to a name, after a dot.
        None => name
            .trim_start_matches("node_")
            .split('.')
            .next()
            .unwrap_or(name)
            .to_owned(),
    }
}

impl Operator for BatchNorm {
    const NAME: &str = "BatchNormalization";

    fn run(&self, _: TVec<TValue>) -> TractResult<TVec<TValue>> {
        bail!(
            "the statistics of {} are not constants of the main graph",
            self.name
        )
    }
}

fn quantisation(_: &ParsingContext, node: &NodeProto) -> Built {
    ensure!(node.input.len() >= 2, "{} needs a scale", node.op_type);
    ensure!(
        node.get_attr_opt::<i64>("block_size")?.unwrap_or(0) == 0,
        "{} by blocks is not supported",
        node.op_type
    );
    let axis = node.get_attr_opt("axis")?.unwrap_or(1);
    let translation = if node.op_type == "QuantizeLinear" {
        let output = node
            .get_attr_opt::<DatumType>("output_dtype")?
            .unwrap_or(DatumType::U8);
        Translation::Quantise { axis, output }
    } else {
        Translation::Dequantise { axis }
    };
    Ok((expand(translation), vec![]))
}

/// Quantised values are whole numbers held in floats, so the graph rounds and saturates exactly
/// where the file does while all arithmetic stays in `f32`.
#[derive(Debug, Clone)]
enum Translation {
    BatchNorm(BatchNorm),
    Quantise { axis: i64, output: DatumType },
    Dequantise { axis: i64 },
}

impl Expansion for Translation {
    fn name(&self) -> StaticName {
        match self {
            Self::BatchNorm(_) => BatchNorm::NAME.into(),
            Self::Quantise { .. } => "QuantizeLinear".into(),
            Self::Dequantise { .. } => "DequantizeLinear".into(),
        }
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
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
        let graph = &mut Graph::new(model, name);
        let (Self::Quantise { axis, .. } | Self::Dequantise { axis }) = *self else {
            let Self::BatchNorm(op) = self else {
                unreachable!()
            };
            return Ok(tvec![graph.wire(Own::new(op.clone()), inputs)?]);
        };
        let x = graph.wire(tract_core::ops::cast::cast(DatumType::F32), &inputs[..1])?;
        let shape = graph.shape(x)?;
        let mut along_axis = |outlet: Option<&OutletId>| {
            let Some(&outlet) = outlet else {
                return graph.scalar(0.0, x);
            };
            let values =
                constant(graph.model, outlet).context("a scale or zero point is not constant")?;
            let mut target = vec![1; shape.len()];
            if values.len() > 1 {
                let at = if axis < 0 {
                    axis + shape.len() as i64
                } else {
                    axis
                };
                let at = usize::try_from(at)
                    .ok()
                    .filter(|&at| shape.get(at) == Some(&values.len().to_dim()));
                target[at.context("the scales do not fit their axis")?] = values.len();
            }
            graph.constant(values.cast_to::<f32>()?.into_owned().into_shape(&target)?)
        };
        let (scale, zero) = (along_axis(inputs.get(1))?, along_axis(inputs.get(2))?);
        let Self::Quantise { output, .. } = *self else {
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
        let shifted = graph.add(steps, zero)?;
        // Quantisers drop a ReLU and let the saturation do its work. Clamping before rounding keeps
        // the gradient of values that merely round to the bound.
        let held = graph.wire(
            Own::new(Activate(Activation::Clamp { low, high })),
            &[shifted],
        )?;
        let centred = graph.wire(math::sub(), &[held, zero])?;
        let whole = graph.wire(math::round_half_to_even(), &[centred])?;
        Ok(tvec![graph.add(whole, zero)?])
    }
}
