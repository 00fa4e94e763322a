//! Reverse-mode differentiation. tract has none, so the backward pass is built as more graph.

mod rules;
mod shapes;
mod slopes;

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::nn::Reducer;

use super::graph::{Graph, ancestors, dependents, layer_name};

/// One question to a rule: the gradient at input `slot` of `node`, given the one at its output.
pub struct Step<'a> {
    pub graph: Graph<'a>,
    pub node: &'a TypedNode,
    pub slot: usize,
    pub gradient: OutletId,
}

impl Step<'_> {
    pub fn input(&self) -> OutletId {
        self.node.inputs[self.slot]
    }

    pub fn output(&self) -> OutletId {
        self.node.id.into()
    }
}

/// Extends `model` with the gradient at `at`, given `seed` as the gradient at `of`.
pub fn differentiate(
    model: &mut TypedModel,
    of: OutletId,
    seed: OutletId,
    at: OutletId,
) -> TractResult<OutletId> {
    let active = dependents(model, at);
    let nodes: Vec<TypedNode> = ancestors(model, of)?.into_iter().cloned().collect();
    let mut gradients = HashMap::from([(of, seed)]);
    for node in nodes.iter().rev().filter(|node| node.id != at.node) {
        let missing = || {
            format!(
                "the operator {} ({}) has no gradient rule",
                node.op.name(),
                layer_name(&node.name)
            )
        };
        ensure!(
            (1..node.outputs.len())
                .all(|slot| !gradients.contains_key(&OutletId::new(node.id, slot))),
            missing()
        );
        let Some(gradient) = gradients.remove(&node.id.into()) else {
            continue;
        };
        for (slot, &input) in node
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, input)| active.contains(input))
        {
            let mut step = Step {
                graph: Graph::new(model, &node.name),
                node,
                slot,
                gradient,
            };
            let part = rules::RULES
                .iter()
                .find_map(|rule| rule(&mut step))
                .with_context(missing)?
                .with_context(missing)?;
            let part = fit(&mut step.graph, part, input)?;
            let total = gradients
                .get(&input)
                .map_or(Ok(part), |&earlier| step.graph.add(earlier, part))?;
            gradients.insert(input, total);
        }
    }
    gradients
        .remove(&at)
        .context("the output does not depend smoothly on the input")
}

/// Undoes broadcasting: sums where the input was stretched, and stretches where it was summed.
fn fit(graph: &mut Graph, gradient: OutletId, input: OutletId) -> TractResult<OutletId> {
    let (found, wanted) = (graph.shape(gradient)?, graph.shape(input)?);
    ensure!(
        found.len() == wanted.len(),
        "a gradient has shape {found:?} in place of {wanted:?}"
    );
    let stretched: Vec<usize> = (0..found.len())
        .filter(|&axis| wanted[axis].is_one() && !found[axis].is_one())
        .collect();
    let summed = graph.reduce(Reducer::Sum, &stretched, gradient)?;
    graph.broadcast(summed, &wanted)
}

/// What a rule returns.
type Gradient = TractResult<OutletId>;
