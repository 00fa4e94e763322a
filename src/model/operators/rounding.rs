//! The rounding in quantised models.

use tract_onnx::tract_core::internal::*;

use super::{Operator, modify};
use crate::kernels::vectorised;
use crate::model::graph::floats;

/// Replaces each value with a function of it, in vectors.
fn map(inputs: TVec<TValue>, function: impl Fn(f32) -> f32) -> TractResult<TVec<TValue>> {
    modify(inputs, |values, _| {
        vectorised(
            #[inline(always)]
            || values.iter_mut().for_each(|it| *it = function(*it)),
        );
        Ok(())
    })
}

/// To the nearest whole number, and from a tie to the even one.
pub struct Round;

impl Operator for Round {
    const NAME: &str = "Round";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        map(inputs, f32::round_ties_even)
    }
}

/// Dynamic quantisation, which takes its 256 levels from the range of each tensor.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Each value at its nearest level.
    Values,
    /// The distance between levels.
    Step,
    /// The level of 0.
    Zero,
}

/// The step and the level of 0.
fn levels(values: &[f32]) -> [f32; 2] {
    // In lanes, so that it is vectorised.
    let (mut least, mut most) = ([0f32; 16], [0f32; 16]);
    for chunk in values.chunks(16) {
        for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(chunk) {
            *least = if value < *least { value } else { *least };
            *most = if value > *most { value } else { *most };
        }
    }
    let least = least.into_iter().fold(0.0, f32::min);
    let most = most.into_iter().fold(0.0, f32::max);
    let step = if most > least {
        (most - least) / 255.0
    } else {
        1.0
    };
    [step, (-least / step).clamp(0.0, 255.0).round_ties_even()]
}

impl Operator for Rounding {
    const NAME: &str = "Rounding";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![match self {
            Self::Values => inputs[0].shape.to_tvec(),
            Self::Step | Self::Zero => tvec![],
        }])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let [step, zero] = levels(floats(&inputs[0])?);
        match self {
            Self::Step => Ok(tvec![tensor0(step).into()]),
            Self::Zero => Ok(tvec![tensor0(zero).into()]),
            Self::Values => map(inputs, move |value| {
                let level = (value / step).round_ties_even();
                let level = if level < -zero { -zero } else { level };
                step * if 255.0 - zero < level {
                    255.0 - zero
                } else {
                    level
                }
            }),
        }
    }
}
