//! Refuses the nodes that cannot be run, or that tract would run wrongly.

use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto};

use super::EXPORT_AGAIN;
use super::nodes::{named, subgraphs};
use crate::model::import;
use crate::model::spell::{self, MICROSOFT, ML};
use crate::{Error, Result};

pub fn check(model: &str, graph: &GraphProto) -> Result<()> {
    let translatable = import::translatable();
    let mut pending = vec![graph];
    while let Some(graph) = pending.pop() {
        for node in &graph.node {
            let known = ["", "ai.onnx", ML, MICROSOFT].contains(&&*node.domain);
            let known = known && translatable(&node.op_type) || spell::is_known(node);
            if let Some((cause, remedy)) = objection(node, known) {
                return Err(Error::new(model, cause, remedy));
            }
            pending.extend(subgraphs(node));
        }
    }
    Ok(())
}

/// A cause and its remedy.
fn objection(node: &NodeProto, known: bool) -> Option<(String, &'static str)> {
    let kind = node.op_type.as_str();
    // A node need not have a name.
    let mut names = named(std::slice::from_ref(&node.name)).chain(named(&node.output));
    let name = names.next().unwrap_or(kind);
    let order = node.attribute.iter().find(|it| it.name == "perm");
    let order = order.map_or(&[][..], |order| &order.ints);
    if (0..order.len() as i64).any(|axis| !order.contains(&axis)) {
        // tract would loop for ever on an axis that is named twice.
        let cause = format!("the {kind} of node “{name}” does not name each axis once");
        return Some((cause, EXPORT_AGAIN));
    }
    if !known || kind == "Loop" {
        let domain = named(std::slice::from_ref(&node.domain)).next();
        let cause = format!(
            "the operator {kind} ({}) of node “{name}” is not supported",
            domain.unwrap_or("ai.onnx")
        );
        return Some((cause, way_out(node)));
    }
    let ignored = node.attribute.iter().find(|it| is_ignored(kind, it))?;
    let cause = format!(
        "the {kind} of node “{name}” sets “{}”, which is not supported",
        ignored.name
    );
    Some((cause, "Export a model that leaves it at its default"))
}

fn way_out(node: &NodeProto) -> &'static str {
    match (node.domain.as_str(), node.op_type.as_str()) {
        (_, "Loop") => "Export the model by tracing it, and without its post-processing",
        (ML, _) => "Check the table against its reference without a model",
        (MICROSOFT | "com.microsoft.nchwc", _) => {
            "Use the model as it was before onnxruntime optimised or quantised it"
        }
        _ => "Export the model without the layer that needs it",
    }
}

/// Whether an attribute changes the result, although tract does not read it.
fn is_ignored(kind: &str, attribute: &AttributeProto) -> bool {
    let other_than = |usual: &[&str]| {
        let mut pairs = attribute.strings.iter().zip(usual.iter().cycle());
        pairs.any(|(given, usual)| !given.eq_ignore_ascii_case(usual.as_bytes()))
    };
    match (kind, attribute.name.as_str()) {
        ("RNN", "activations") => other_than(&["tanh"]),
        ("GRU", "activations") => other_than(&["sigmoid", "tanh"]),
        ("LSTM", "activations") => other_than(&["sigmoid", "tanh", "tanh"]),
        ("RNN" | "GRU" | "LSTM", "clip") => true,
        ("LSTM", "input_forget") => attribute.i != 0,
        ("Attention", "left_window_size" | "right_window_size") => attribute.i >= 0,
        ("SpaceToDepth", "mode") => attribute.s != b"DCR",
        ("Scan", "directions") => attribute.ints.contains(&1),
        _ => false,
    }
}
