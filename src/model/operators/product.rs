//! A batched matrix product of two computed tensors, as in attention.

use ndarray::ArrayView3;
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::change_axes::perm_to_ops;

use super::{Operator, produce};
use crate::kernels::matmul;
use crate::model::graph::floats;

/// An Einstein sum with a letter for each axis. An axis of length 1 broadcasts.
#[derive(Clone)]
pub struct Product {
    pub inputs: [Vec<char>; 2],
    pub output: Vec<char>,
}

impl Product {
    /// Nothing where an input repeats a letter, or where a sum runs over one input alone.
    pub fn new(axes: &AxesMapping, shapes: [&[TDim]; 2]) -> Option<Self> {
        let (inputs, outputs) = axes.to_strs();
        let letters = |text: &String| text.chars().collect::<Vec<char>>();
        let product = Self {
            inputs: [letters(inputs.first()?), letters(inputs.get(1)?)],
            output: letters(outputs.first()?),
        };
        let repeats = axes
            .iter_all_axes()
            .any(|axis| axis.inputs.iter().any(|at| at.len() > 1));
        let mut summed = product
            .inputs
            .iter()
            .flatten()
            .filter(|letter| !product.output.contains(letter));
        let paired = summed.all(|&letter| {
            product.size(0, shapes[0], letter) == product.size(1, shapes[1], letter)
        });
        (inputs.len() == 2 && paired && !repeats).then_some(product)
    }

    fn size<D: DimLike>(&self, input: usize, shape: &[D], letter: char) -> D {
        let at = self.inputs[input].iter().position(|&other| other == letter);
        at.map_or_else(D::one, |at| shape[at].clone())
    }

    fn shape<D: DimLike>(&self, a: &[D], b: &[D]) -> TVec<D> {
        let size = |&letter: &char| {
            Some(self.size(0, a, letter))
                .filter(|size| !size.is_one())
                .unwrap_or_else(|| self.size(1, b, letter))
        };
        self.output.iter().map(size).collect()
    }
}

/// The axes of `letters` in the order of `groups`, followed by those of length 1 that no group has.
fn order(letters: &[char], groups: [&[char]; 3]) -> Vec<usize> {
    let grouped = groups.concat();
    let mut axes: Vec<usize> = (0..letters.len()).collect();
    axes.sort_by_key(|&axis| {
        grouped
            .iter()
            .position(|&letter| letter == letters[axis])
            .unwrap_or(usize::MAX)
    });
    axes
}

/// One axis at a time, since tract has a fast copy for that.
fn permuted(value: TValue, axes: &[usize]) -> TractResult<TValue> {
    perm_to_ops(axes).iter().try_fold(value, |value, op| {
        Ok(op
            .eval(&EvalContext::out_of_plan(), tvec![value])?
            .remove(0))
    })
}

impl Operator for Product {
    const NAME: &str = "Product";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![self.shape(&inputs[0].shape, &inputs[1].shape)])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let size = |input: usize, letter| self.size(input, inputs[input].shape(), letter);
        let kept = |in_a: bool, in_b: bool| -> Vec<char> {
            let fits =
                |&letter: &char| (size(0, letter) != 1, size(1, letter) != 1) == (in_a, in_b);
            self.output.iter().copied().filter(fits).collect()
        };
        let (batch, rows, columns) = (kept(true, true), kept(true, false), kept(false, true));
        let summed: Vec<char> = self.inputs[0]
            .iter()
            .copied()
            .filter(|letter| !self.output.contains(letter))
            .collect();
        let total = |input: usize, letters: &[char]| {
            letters
                .iter()
                .map(|&letter| size(input, letter))
                .product::<usize>()
        };
        let (count, m, k, n) = (
            total(0, &batch),
            total(0, &rows),
            total(0, &summed),
            total(1, &columns),
        );
        // The product takes any strides, so a matrix may stay transposed.
        let stack = |input: usize, groups: [&[char]; 2], sizes: [usize; 2]| {
            let letters = &self.inputs[input];
            let place = |group: &[char]| {
                letters
                    .iter()
                    .rposition(|&letter| group.contains(&letter) && size(input, letter) > 1)
            };
            let turned = place(groups[0]) > place(groups[1]);
            let [outer, inner] = if turned { [1, 0] } else { [0, 1] };
            let value = permuted(
                inputs[input].clone(),
                &order(letters, [&batch, groups[outer], groups[inner]]),
            )?;
            TractResult::Ok((
                value,
                [count, sizes[outer], sizes[inner]],
                [0, outer + 1, inner + 1],
            ))
        };
        let stacks = [
            stack(0, [&rows, &summed], [m, k])?,
            stack(1, [&summed, &columns], [k, n])?,
        ];
        let [a, b] = stacks.each_ref().map(|(value, shape, axes)| {
            TractResult::Ok(ArrayView3::from_shape(*shape, floats(value)?)?.permuted_axes(*axes))
        });
        let (shape, axes) = (
            self.shape(inputs[0].shape(), inputs[1].shape()),
            order(&self.output, [&batch, &rows, &columns]),
        );
        let product = produce(
            &axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>(),
            |output| {
                for ((a, b), output) in a?
                    .outer_iter()
                    .zip(b?.outer_iter())
                    .zip(output.chunks_mut((m * n).max(1)))
                {
                    output.copy_from_slice(
                        matmul(a, b)
                            .as_slice()
                            .context("a product is not contiguous")?,
                    );
                }
                Ok(())
            },
        );
        let mut inverse: Vec<usize> = (0..axes.len()).collect();
        inverse.sort_by_key(|&at| axes[at]);
        Ok(tvec![permuted(product?.remove(0), &inverse)?])
    }
}
