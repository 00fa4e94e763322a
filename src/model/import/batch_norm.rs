//! BatchNorm stays one node until it is tapped, since tract's translation would lose its statistics.

use std::collections::HashSet;

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

use super::Translated;
use crate::model::graph::{Graph, layer_name};
use crate::model::operators::{Operator, Own};

/// NFNet and BiT standardise their weights with a BatchNorm in training mode, on a batch of one. That
/// is an InstanceNorm, and no layer to measure.
pub fn standardise_weights(graph: &mut GraphProto) {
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

/// Holds a BatchNorm's place until its parameters are constants.
#[derive(Debug, Clone)]
pub struct BatchNorm {
    pub name: String,
    pub epsilon: f32,
}

pub fn translate(_: &ParsingContext, node: &NodeProto) -> Translated {
    let mean = node.input.get(3);
    let name = mean
        .and_then(|mean| mean.split_once(".running_mean"))
        .map_or_else(|| layer_name(&node.name), |(name, _)| name.to_owned());
    let epsilon = node.get_attr_opt("epsilon")?.unwrap_or(1e-5);
    Ok((expand(BatchNorm { name, epsilon }), vec![]))
}

impl Expansion for BatchNorm {
    fn name(&self) -> StaticName {
        Self::NAME.into()
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        check_input_arity(inputs, 5)?;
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
        Graph::new(model, name).wire_all(Own::new(self.clone()), inputs)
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
