//! The few operators that `spell/` writes and ONNX lacks.

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::NodeProto;
use tract_onnx::tract_hir::internal::*;

use super::Translated;
use crate::model::graph::Graph;
use crate::model::operators::{Mask, Own, Rounding, Trees};

pub const ROUNDED: &str = "RoundedValues";
pub const STEP: &str = "RoundingStep";
pub const ZERO: &str = "RoundingZero";
pub const MASKED: &str = "MaskedScores";
pub const TREES: &str = "TreeSums";
/// Swaps the last two axes.
pub const TRANSPOSED: &str = "TransposedMatrix";
pub const ALL: [&str; 6] = [ROUNDED, STEP, ZERO, MASKED, TREES, TRANSPOSED];

pub fn translate(_: &ParsingContext, node: &NodeProto) -> Translated {
    let op: Box<dyn TypedOp> = match node.op_type.as_str() {
        ROUNDED => Own::new(Rounding::Values).into(),
        STEP => Own::new(Rounding::Step).into(),
        ZERO => Own::new(Rounding::Zero).into(),
        TREES => Own::new(Trees::new(node)?).into(),
        MASKED => Own::new(Mask {
            causal: node.get_attr_opt("unidirectional")?.unwrap_or(false),
            fill: node.get_attr_opt("mask_filter_value")?.unwrap_or(-10_000.0),
        })
        .into(),
        _ => return Ok((expand(Typed(None)), vec![])),
    };
    Ok((expand(Typed(Some(op))), vec![]))
}

/// An operator whose float output has a shape that follows from its first input's. Nothing stands for
/// the transposition, which depends on the rank.
#[derive(Debug, Clone)]
struct Typed(Option<Box<dyn TypedOp>>);

impl Typed {
    fn op(&self, rank: usize) -> TractResult<Box<dyn TypedOp>> {
        Ok(match &self.0 {
            Some(op) => op.clone(),
            None => AxisOp::Move(rank.checked_sub(2).context("it is no matrix")?, rank - 1).into(),
        })
    }
}

impl Expansion for Typed {
    fn name(&self) -> StaticName {
        self.0.as_ref().map_or(TRANSPOSED.into(), |op| op.name())
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        check_output_arity(outputs, 1)?;
        solver.equals(&outputs[0].datum_type, f32::datum_type())?;
        solver.given(
            &inputs.first().context("it has no input")?.shape,
            move |solver, shape| {
                let facts = self.op(shape.len())?.output_facts(&[&f32::fact(shape)])?;
                solver.equals(&outputs[0].shape, facts[0].shape.to_tvec())
            },
        )
    }

    fn wire(
        &self,
        name: &str,
        model: &mut TypedModel,
        inputs: &[OutletId],
    ) -> TractResult<TVec<OutletId>> {
        let op = self.op(model.outlet_fact(inputs[0])?.rank())?;
        Graph::new(model, name).wire_all(op, inputs)
    }
}
