//! Arithmetic and choice between tensors. tract walks most broadcasts one element at a time.

use tract_onnx::tract_core::broadcast::multi_broadcast;
use tract_onnx::tract_core::internal::*;

use super::{Operator, modify, produce};
use crate::kernels::{Arithmetic, replace_where};
use crate::model::graph::floats;

fn joint_fact(inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
    Ok(tvec![multi_broadcast(
        &inputs
            .iter()
            .map(|fact| &fact.shape[..])
            .collect::<Vec<_>>()
    )?])
}

/// Stretches the first input to the joint shape, which is returned. With `may_swap`, the second takes
/// its place if that spares a copy, and the flag says so.
fn stretch_first(inputs: &mut TVec<TValue>, may_swap: bool) -> TractResult<(TVec<usize>, bool)> {
    let shape = multi_broadcast(&inputs.iter().map(|input| input.shape()).collect::<Vec<_>>())?;
    let fitness = |input: &TValue| (*input.shape() == *shape, input.is_exclusive());
    let swap = may_swap && fitness(&inputs[1]) > fitness(&inputs[0]);
    if swap {
        inputs.swap(0, 1);
    }
    if *inputs[0].shape() != *shape {
        let fill = |values: &mut [f32]| {
            Arithmetic::Copy.apply(values, &shape, (floats(&inputs[0])?, inputs[0].shape()));
            Ok(())
        };
        inputs[0] = produce(&shape, fill)?.remove(0);
    }
    Ok((shape, swap))
}

impl Operator for Arithmetic {
    const NAME: &str = "Arithmetic";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        joint_fact(inputs)
    }

    fn run(&self, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let (shape, _) = stretch_first(&mut inputs, matches!(self, Self::Add | Self::Multiply))?;
        modify(inputs, |left, right| {
            self.apply(left, &shape, (floats(&right[0])?, right[0].shape()));
            Ok(())
        })
    }
}

/// Takes the value where a condition holds, the value elsewhere, and the condition.
pub struct Choice;

impl Operator for Choice {
    const NAME: &str = "Choice";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        joint_fact(inputs)
    }

    fn run(&self, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let (shape, swapped) = stretch_first(&mut inputs, true)?;
        modify(inputs, |values, rest| {
            let condition = (rest[1].try_as_plain_ram()?.as_slice()?, rest[1].shape());
            replace_where(
                values,
                &shape,
                condition,
                swapped,
                (floats(&rest[0])?, rest[0].shape()),
            );
            Ok(())
        })
    }
}
