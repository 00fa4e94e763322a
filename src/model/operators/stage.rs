//! The main operator: a convolution or dense layer with all that can be fused behind it.

use std::sync::PoisonError;

use tract_onnx::tract_core::internal::*;

use super::{Filter, Operator, Tap, modify, produce, recycle};
use crate::kernels::{Activation, Affine, Finish, Sums};
use crate::model::graph::floats;

/// `activation(affine(filter(x)) + residual)`, where each part is optional.
///
/// Its inputs are `x`, then the number of real tokens if the tap is masked, then the residual. With
/// a tap it has a second output, which [`Tap::read`] understands.
#[derive(Clone)]
pub struct Stage {
    pub filter: Option<Filter>,
    pub tap: Option<Tap>,
    pub affine: Affine,
    pub residual: bool,
    pub activation: Activation,
}

impl Stage {
    pub fn new(filter: Option<Filter>, affine: Affine) -> Self {
        Self {
            filter,
            tap: None,
            affine,
            residual: false,
            activation: Activation::NONE,
        }
    }

    pub fn filtering(filter: Filter) -> Self {
        let affine = Affine::identity(filter.outputs());
        Self::new(Some(filter), affine)
    }

    /// Nothing follows the affine map, so more can be folded into it.
    pub fn is_affine(&self) -> bool {
        !self.residual && self.activation == Activation::NONE
    }
}

impl Operator for Stage {
    const NAME: &str = "Stage";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        let input = &inputs.first().context("the layer has no input")?.shape;
        let channels = self
            .filter
            .as_ref()
            .map_or(self.affine.channels(), Filter::inputs);
        ensure!(
            channels > 0 && input.last() == Some(&channels.to_dim()),
            "the layer takes {channels} channels, and gets {input:?}"
        );
        let output = self
            .filter
            .as_ref()
            .map_or_else(|| input.to_tvec(), |filter| filter.output_shape(input));
        Ok([output]
            .into_iter()
            .chain(self.tap.iter().map(|tap| tvec![tap.len().to_dim()]))
            .collect())
    }

    fn run(&self, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let channels = self.affine.channels();
        let added = if self.residual { inputs.pop() } else { None };
        let residual = added.as_deref().map(floats).transpose()?;
        let finish = || Finish {
            affine: &self.affine,
            residual,
            activation: self.activation,
            sums: None,
        };
        let mut sums = self.tap.as_ref().map(|_| Sums::new(channels));
        let tokens = inputs
            .get(1)
            .map(|count| count.cast_to_scalar::<i64>())
            .transpose()?;
        let batch = inputs[0].shape()[0];
        let mut moments = None;
        // Refinement and masking look at the filter's whole output, so they cannot be fused.
        let apart = self
            .tap
            .as_ref()
            .filter(|tap| tap.masked || tap.refinement().is_some());
        let identity = apart.map(|_| Affine::identity(channels));
        let mut complete = |values: &mut [f32], filter: &dyn Fn(&mut [f32], &mut Finish)| {
            let (Some(tap), Some(affine), Some(sums)) = (apart, &identity, sums.as_mut()) else {
                filter(
                    values,
                    &mut Finish {
                        sums: sums.as_mut(),
                        ..finish()
                    },
                );
                moments = self
                    .tap
                    .as_ref()
                    .zip(sums.as_ref())
                    .map(|(tap, sums)| tap.write(sums, &[]))
                    .transpose()?;
                return Ok(());
            };
            filter(values, &mut Finish::plain(affine));
            let len = tokens.map_or(values.len() / batch, |count| count as usize * channels);
            let sample = values
                .get_mut(..len)
                .context("there are more tokens than positions")?;
            Finish {
                sums: Some(sums),
                ..Finish::plain(affine)
            }
            .apply(0, sample);
            moments = Some(tap.write(sums, sample)?);
            finish().apply(0, values);
            Ok(())
        };
        let mut outputs = match &self.filter {
            Some(filter) => {
                let (kernel, input) = (filter.kernel()?, floats(&inputs[0])?);
                let kernel = kernel.read().unwrap_or_else(PoisonError::into_inner);
                let outputs = produce(&filter.output_shape(inputs[0].shape()), |values| {
                    complete(values, &|values, finish| kernel.run(input, values, finish))
                })?;
                recycle(inputs.remove(0));
                outputs
            }
            None => modify(inputs, |values, _| {
                complete(values, &|values, finish| finish.apply(0, values))
            })?,
        };
        added.into_iter().for_each(recycle);
        outputs.extend(moments.map(TValue::from));
        Ok(outputs)
    }
}
