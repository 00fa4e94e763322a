//! From ONNX to tract's typed graph, with our own translations where tract's would not do.

mod batch_norm;
mod infer;
pub mod own;
mod quantisation;
pub mod sequence;
mod transposed;

use tract_onnx::pb::{ModelProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

pub use batch_norm::BatchNorm;
pub use infer::{Operands, into_typed};

/// An operator, and the outer values that its subgraphs read.
type Translated = TractResult<(Box<dyn InferenceOp>, Vec<String>)>;

fn framework() -> tract_onnx::Onnx {
    let mut onnx = tract_onnx::onnx()
        .with_ignore_output_shapes(true)
        .with_ignore_value_info(true)
        .with_ignore_output_types(true);
    onnx.op_register
        .insert("BatchNormalization", batch_norm::translate);
    onnx.op_register.insert(sequence::PART, sequence::translate);
    onnx.op_register
        .insert("QuantizeLinear", quantisation::translate);
    onnx.op_register
        .insert("DequantizeLinear", quantisation::translate);
    for kind in own::ALL {
        onnx.op_register.insert(kind, own::translate);
    }
    onnx
}

/// Whether there is a translation for an operator of this name.
pub fn translatable() -> impl Fn(&str) -> bool {
    let known = framework().op_register.0;
    move |kind| known.contains_key(kind)
}

pub struct Parsed {
    pub model: InferenceModel,
    /// The file's nodes by their names in the model, without their tensors.
    pub nodes: HashMap<String, NodeProto>,
    /// The values that the graph reads and does not have. Each has become one of its inputs.
    pub unresolved: Vec<String>,
}

/// Takes the file apart, so that its weights are not held twice for long.
pub fn parse(mut proto: ModelProto) -> TractResult<Parsed> {
    let graph = proto.graph.as_mut().context("there is no graph")?;
    quantisation::unquantise_outputs(graph);
    batch_norm::standardise_weights(graph);
    for (index, node) in graph.node.iter_mut().enumerate() {
        // Names need not be unique in ONNX, and must be in tract.
        node.name = format!(
            "{}#{index}",
            if node.name.is_empty() {
                &node.op_type
            } else {
                &node.name
            }
        );
        // tract lets `pads` overrule `auto_pad`, where onnxruntime does the reverse.
        if node
            .get_attr_opt::<&str>("auto_pad")
            .is_ok_and(|mode| mode.is_some_and(|mode| mode.starts_with("SAME") || mode == "VALID"))
        {
            node.attribute.retain(|attribute| attribute.name != "pads");
        }
        // A model exported in training mode is run as it would be deployed.
        if node.op_type == "BatchNormalization" {
            node.output.truncate(1);
        }
    }
    let parsed = framework().parse(&proto, None)?;
    let nodes = proto.graph.into_iter().flat_map(|graph| graph.node);
    let nodes = nodes.map(|mut node| {
        node.attribute
            .retain(|attribute| attribute.t.is_none() && attribute.g.is_none());
        (node.name.clone(), node)
    });
    Ok(Parsed {
        model: parsed.model,
        nodes: nodes.collect(),
        unresolved: parsed.unresolved_inputs,
    })
}
