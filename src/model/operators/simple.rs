//! Operators that call one kernel each.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::Gather;

use super::{Operator, modify, produce, recycle, windowed};
use crate::kernels;
use crate::kernels::{Activation, Resampling, Window};
use crate::model::graph::floats;

pub struct Activate(pub Activation);

impl Operator for Activate {
    const NAME: &str = "Activate";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        modify(inputs, |values, _| {
            self.0.apply(values);
            Ok(())
        })
    }
}

/// Takes the gradient, and the value that [`Activation::chain`] needs.
pub struct ActivateGradient(pub Activation);

impl Operator for ActivateGradient {
    const NAME: &str = "ActivateGradient";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        modify(inputs, |gradient, rest| {
            self.0.chain(gradient, floats(&rest[0])?);
            Ok(())
        })
    }
}

pub struct MaxPool(pub Window);

impl Operator for MaxPool {
    const NAME: &str = "MaxPool";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![windowed(&inputs[0].shape, &self.0, false)])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let input = &inputs[0];
        let pooled = produce(&windowed(input.shape(), &self.0, false), |output| {
            kernels::max_pool(&self.0, width(input), floats(input)?, output);
            Ok(())
        });
        inputs.into_iter().for_each(recycle);
        pooled
    }
}

/// Takes the pooling's input and output, and the gradient at the output.
pub struct MaxPoolGradient(pub Window);

impl Operator for MaxPoolGradient {
    const NAME: &str = "MaxPoolGradient";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let values = [
            floats(&inputs[0])?,
            floats(&inputs[1])?,
            floats(&inputs[2])?,
        ];
        produce(inputs[0].shape(), |result| {
            kernels::max_pool_gradient(&self.0, width(&inputs[0]), values, result);
            Ok(())
        })
    }
}

pub struct Resample {
    pub axis: usize,
    pub map: Resampling,
}

impl Resample {
    fn shape<D: DimLike>(&self, input: &[D]) -> TVec<D> {
        let mut shape: TVec<D> = input.into();
        shape[self.axis] = self.map.outputs().into();
        shape
    }
}

impl Operator for Resample {
    const NAME: &str = "Resample";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![self.shape(&inputs[0].shape)])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let inner = inputs[0].shape()[self.axis + 1..].iter().product();
        produce(&self.shape(inputs[0].shape()), |output| {
            self.map.apply(inner, floats(&inputs[0])?, output);
            Ok(())
        })
    }
}

/// The gradient through an operator that copies values. Running that operator on the values' own
/// positions shows where each came from. Takes its inputs, then the gradient at its output.
pub struct Unselect(pub Box<dyn TypedOp>);

impl Operator for Unselect {
    const NAME: &str = "Unselect";

    fn run(&self, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let gradient = inputs.pop().context("there is no gradient")?;
        let shape = inputs[0].shape().to_vec();
        inputs[0] =
            Tensor::from_shape(&shape, &(0..inputs[0].len() as i32).collect::<Vec<i32>>())?.into();
        let sources = self.0.eval(&EvalContext::out_of_plan(), inputs)?.remove(0);
        produce(&shape, |sums| {
            sums.fill(0.0);
            for (&source, part) in sources
                .try_as_plain_ram()?
                .as_slice::<i32>()?
                .iter()
                .zip(floats(&gradient)?)
            {
                sums[source as usize] += part;
            }
            Ok(())
        })
    }
}

/// tract's `Gather`, which panics or reads another row where an index is out of range. Token ids are,
/// with the wrong tokenizer, and positions are where a text is too long for the model.
pub struct Lookup(pub Gather);

impl Operator for Lookup {
    const NAME: &str = "Lookup";

    fn kind(&self, inputs: &[&TypedFact]) -> DatumType {
        inputs[0].datum_type
    }

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![self.0.compute_output_shape(
            &inputs[0].shape,
            &inputs[1].shape
        )?])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let indices = inputs[1].try_as_plain_ram()?.as_slice()?;
        check_indices(indices, inputs[0].shape()[self.0.axis])?;
        self.0.eval(&EvalContext::out_of_plan(), inputs)
    }
}

/// A negative index counts from the end.
pub fn check_indices(indices: &[i64], rows: usize) -> TractResult<()> {
    let allowed = -(rows as i64)..rows as i64;
    match indices.iter().find(|index| !allowed.contains(index)) {
        Some(index) => bail!("it looks up row {index} of a table that has {rows}"),
        None => Ok(()),
    }
}

/// A normalisation along the last axis.
pub enum RowWise {
    LayerNorm { epsilon: f32 },
    Softmax,
}

impl Operator for RowWise {
    const NAME: &str = "RowWise";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let width = width(&inputs[0]).max(1);
        modify(inputs, |values, _| {
            match *self {
                Self::LayerNorm { epsilon } => kernels::normalise_rows(values, width, epsilon),
                Self::Softmax => kernels::softmax_rows(values, width),
            }
            Ok(())
        })
    }
}

fn width(tensor: &Tensor) -> usize {
    tensor.shape().last().copied().unwrap_or(1)
}
