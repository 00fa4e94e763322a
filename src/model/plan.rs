//! Plans that free each layer's output as soon as it has been read.
//!
//! tract keeps all values of a node that gives an output of the graph. A measured layer gives its
//! moments, so they pass through a node of their own, which runs before the layer's readers.

use std::collections::HashSet;

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::model::order::eval_order_for_nodes;
use tract_onnx::tract_core::ops::identity::Identity;

use super::graph::Graph;
use super::operators::{Stage, own};

/// For a graph that will not be simplified again.
pub fn detach_moments(graph: &mut TypedModel) -> TractResult<()> {
    for place in 0..graph.outputs.len() {
        let output = graph.outputs[place];
        if output.slot == 1 && own::<Stage>(graph.node(output.node)).is_some() {
            graph.outputs[place] = Graph::new(graph, "moments").wire(Identity, &[output])?;
        }
    }
    Ok(())
}

/// Computes the first `count` outputs, without a copy of the graph.
pub fn plan(graph: &Arc<TypedModel>, count: usize) -> TractResult<Arc<TypedSimplePlan>> {
    let outputs = &graph.outputs[..count];
    let nodes = |outlets: &[OutletId]| Vec::from_iter(outlets.iter().map(|it| it.node));
    let needed = eval_order_for_nodes(&graph.nodes, &nodes(&graph.inputs), &nodes(outputs), &[])?;
    let needed: HashSet<usize> = needed.into_iter().collect();
    let detached = outputs.iter().map(|output| graph.node(output.node));
    let detached = detached.filter(|node| node.op_is::<Identity>() && node.inputs[0].slot == 1);
    let waits = detached.flat_map(|moments| {
        let readers = graph.node(moments.inputs[0].node).outputs[0]
            .successors
            .iter();
        let readers = readers.filter(|reader| needed.contains(&reader.node));
        readers.map(|reader| (reader.node, moments.id))
    });
    // tract's undeprecated way to choose outputs would copy the graph.
    #[allow(deprecated)]
    SimplePlan::new_for_outputs_and_deps(graph.clone(), outputs, &Vec::from_iter(waits))
}
