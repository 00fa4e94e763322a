//! Keeps the nodes that an output needs, and refuses those that cannot be run.

use std::collections::{HashMap, HashSet};

use tract_onnx::pb::{GraphProto, NodeProto};

use super::EXPORT_AGAIN;
use crate::model::import;
use crate::{Error, Result};

const MOST_NODES: usize = 30_000;
/// Parts of the names of integer operators, which cannot be tapped or differentiated faithfully.
const INTEGER_OPERATORS: [&str; 4] = ["QLinear", "Integer", "DynamicQuantize", "NBits"];
const DOMAINS: [&str; 4] = ["", "ai.onnx", "ai.onnx.ml", "com.microsoft"];

/// Drops the nodes that no output needs, which may well be ones that cannot run.
pub fn prune(model: &str, graph: &mut GraphProto) -> Result<()> {
    let count = graph.node.len();
    if count > MOST_NODES {
        let cause = format!("the graph has {count} nodes, and the limit is {MOST_NODES}");
        return Err(Error::new(
            model,
            cause,
            "Export the model without unrolling its loops",
        ));
    }
    let mut given: HashSet<&str> = graph.input.iter().map(|input| &*input.name).collect();
    given.extend(graph.initializer.iter().map(|tensor| &*tensor.name));
    let mut makers = HashMap::new();
    for (at, node) in graph.node.iter().enumerate() {
        makers.extend(named(&node.output).map(|output| (output, at)));
    }
    let mut kept = vec![false; count];
    let mut pending: Vec<&str> = graph.output.iter().map(|output| &*output.name).collect();
    while let Some(value) = pending.pop() {
        match makers.get(value) {
            Some(&at) if !kept[at] => {
                kept[at] = true;
                pending.extend(named(&graph.node[at].input));
                pending.extend(
                    inner_reads(&graph.node[at])
                        .into_iter()
                        .filter(|name| makers.contains_key(name)),
                );
            }
            None if !given.contains(value) => {
                let cause = format!("the graph reads “{value}”, which nothing computes");
                return Err(Error::new(model, cause, EXPORT_AGAIN));
            }
            _ => {}
        }
    }
    let mut kept = kept.into_iter();
    graph.node.retain(|_| kept.next() == Some(true));
    for node in &mut graph.node {
        // An empty name leaves out an optional input, but tract counts those at the end.
        while node.input.pop_if(|name| name.is_empty()).is_some() {}
    }
    Ok(())
}

fn named(values: &[String]) -> impl Iterator<Item = &str> {
    values
        .iter()
        .map(String::as_str)
        .filter(|name| !name.is_empty())
}

fn subgraphs(node: &NodeProto) -> impl Iterator<Item = &GraphProto> {
    node.attribute
        .iter()
        .filter_map(|attribute| attribute.g.as_ref())
}

/// A subgraph may read outer values that its node does not list as inputs.
fn inner_reads(node: &NodeProto) -> Vec<&str> {
    let mut reads = Vec::new();
    for graph in subgraphs(node) {
        reads.extend(graph.output.iter().map(|output| &*output.name));
        for inner in &graph.node {
            reads.extend(named(&inner.input).chain(inner_reads(inner)));
        }
    }
    reads
}

pub fn check(model: &str, graph: &GraphProto) -> Result<()> {
    let translatable = import::translatable();
    let mut pending = vec![graph];
    while let Some(graph) = pending.pop() {
        for node in &graph.node {
            if let Some((cause, remedy)) = objection(node, translatable(&node.op_type)) {
                return Err(Error::new(model, cause, remedy));
            }
            pending.extend(subgraphs(node));
        }
    }
    Ok(())
}

/// A cause and its remedy.
fn objection(node: &NodeProto, translatable: bool) -> Option<(String, &'static str)> {
    let kind = node.op_type.as_str();
    // A node need not have a name.
    let name = Some(&*node.name)
        .filter(|name| !name.is_empty())
        .or(named(&node.output).next())
        .unwrap_or(kind);
    let order = node
        .attribute
        .iter()
        .find(|attribute| attribute.name == "perm");
    let order = order.map_or(&[][..], |order| &order.ints);
    Some(
        if INTEGER_OPERATORS.iter().any(|part| kind.contains(part)) {
            (
                format!(
                    "the model is quantised with the integer operator {kind}, which cannot be inspected"
                ),
                "Use the float model, or one quantised in the QDQ format",
            )
        } else if (0..order.len() as i64).any(|axis| !order.contains(&axis)) {
            // tract would loop for ever on an axis that is named twice.
            (
                format!("the {kind} of node “{name}” does not name each axis once"),
                EXPORT_AGAIN,
            )
        } else if kind == "Loop" {
            (
                format!("the operator Loop of node “{name}” is not supported"),
                "Export the model by tracing it, which unrolls its loops",
            )
        } else if !translatable || !DOMAINS.contains(&node.domain.as_str()) {
            let domain = if node.domain.is_empty() {
                "ai.onnx"
            } else {
                &node.domain
            };
            (
                format!("the operator {kind} ({domain}) of node “{name}” is not supported"),
                "Export the model with standard operators, without a runtime's optimiser",
            )
        } else {
            return None;
        },
    )
}
