//! Rewrites a file's compound operators as plain ones, before tract sees them. Each then has the taps,
//! kernels and gradients of its parts.

mod classical;
mod functions;
mod fused;
mod integers;
mod writer;

use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

pub use classical::class_names;
pub use functions::inline;
pub use writer::Surroundings;
use writer::Writer;

pub const MICROSOFT: &str = "com.microsoft";
pub const ML: &str = "ai.onnx.ml";

/// A rule that writes nothing leaves its node as it is.
type Rule = fn(&mut Writer) -> TractResult<()>;

/// One name can mean different operators in different domains, as `Attention` does.
fn rule(node: &NodeProto) -> Option<Rule> {
    Some(match (node.domain.as_str(), node.op_type.as_str()) {
        ("" | "ai.onnx", kind) => match kind {
            "DequantizeLinear" => integers::four_bits,
            "DynamicQuantizeLinear" => integers::dynamic,
            "ConvInteger" | "MatMulInteger" => integers::unscaled,
            "Mul" | "Add" => integers::rescaled,
            "QLinearConv" => integers::convolution,
            "QLinearMatMul" => integers::binary,
            _ => return None,
        },
        (MICROSOFT, kind) => match kind {
            "DequantizeLinear" => integers::four_bits,
            "QLinearConv" => integers::convolution,
            "QLinearAdd" | "QLinearMul" => integers::binary,
            "QLinearSigmoid"
            | "QLinearLeakyRelu"
            | "QLinearSoftmax"
            | "QLinearAveragePool"
            | "QLinearGlobalAveragePool" => integers::unary,
            "QLinearConcat" => integers::concat,
            "QLinearWhere" => integers::choice,
            "QGemm" => integers::gemm,
            "DynamicQuantizeMatMul" | "MatMulIntegerToFloat" => integers::to_floats,
            "MatMulNBits" => integers::packed,
            "Attention" | "QAttention" => fused::attention,
            "MultiHeadAttention" => fused::heads,
            "EmbedLayerNormalization" => fused::embedding,
            "SkipLayerNormalization" | "SkipSimplifiedLayerNormalization" => fused::skip,
            "FusedMatMul" => fused::product,
            "FusedConv" | "FusedGemm" => fused::activated,
            _ => return None,
        },
        (ML, kind) => match kind {
            "ZipMap" => classical::unzipped,
            "Scaler" => classical::scaler,
            "Imputer" => classical::imputer,
            "Binarizer" => classical::binarizer,
            "TreeEnsembleClassifier" | "TreeEnsembleRegressor" => classical::trees,
            _ => return None,
        },
        _ => return None,
    })
}

pub fn is_known(node: &NodeProto) -> bool {
    rule(node).is_some()
}

/// The nodes that a rule passes over are left for pruning.
pub fn rewrite(graph: &mut GraphProto) -> TractResult<()> {
    let attributes = graph.node.iter_mut().flat_map(|node| &mut node.attribute);
    for inner in attributes.filter_map(|attribute| attribute.g.as_mut()) {
        rewrite(inner)?;
    }
    let surroundings = Surroundings::of(graph);
    let mut changes = Vec::with_capacity(graph.node.len());
    for node in &graph.node {
        let mut writer = Writer::new(node, &surroundings);
        if let Some(rule) = rule(node) {
            rule(&mut writer).with_context(|| format!("{} “{}”", node.op_type, node.name))?;
        }
        changes.push(writer.finish());
    }
    for (node, (nodes, tensors)) in std::mem::take(&mut graph.node).into_iter().zip(changes) {
        graph.node.extend(nodes.is_empty().then_some(node));
        graph.node.extend(nodes);
        graph.initializer.extend(tensors);
    }
    Ok(())
}
