//! Keeps the nodes that an output needs.

use std::collections::{HashMap, HashSet};

use tract_onnx::pb::{GraphProto, NodeProto};

use super::EXPORT_AGAIN;

use crate::{Error, Result};

pub const MOST_NODES: usize = 30_000;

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

pub fn named(values: &[String]) -> impl Iterator<Item = &str> {
    values
        .iter()
        .map(String::as_str)
        .filter(|name| !name.is_empty())
}

pub fn subgraphs(node: &NodeProto) -> impl Iterator<Item = &GraphProto> {
    node.attribute
        .iter()
        .filter_map(|attribute| attribute.g.as_ref())
}

/// A subgraph may read outer values that its node does not list as inputs.
pub fn inner_reads(node: &NodeProto) -> Vec<&str> {
    let mut reads = Vec::new();
    for graph in subgraphs(node) {
        reads.extend(graph.output.iter().map(|output| &*output.name));
        for inner in &graph.node {
            reads.extend(named(&inner.input).chain(inner_reads(inner)));
        }
    }
    reads
}

/// Drops the weights that no node reads.
pub fn tidy(graph: &mut GraphProto) {
    let nodes = graph.node.iter();
    let reads = nodes.flat_map(|node| named(&node.input).chain(inner_reads(node)));
    let outputs = graph.output.iter().map(|output| &*output.name);
    let read: HashSet<&str> = reads.chain(outputs).collect();
    let unread = graph
        .initializer
        .extract_if(.., |tensor| !read.contains(&*tensor.name));
    let unread: HashSet<String> = unread.map(|tensor| tensor.name).collect();
    graph.input.retain(|input| !unread.contains(&input.name));
}
