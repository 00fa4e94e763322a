//! Our kernels as operators that tract can run. All take `f32`, with channels on the last axis.

mod broadcast;
mod filter;
mod mask;
mod product;
mod rounding;
mod sampling;
mod simple;
mod stage;
mod tap;
mod trees;

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::ops::Deref;

use tract_onnx::tract_core::internal::*;

pub use broadcast::Choice;
pub use filter::Filter;
pub use mask::Mask;
pub use product::Product;
pub use rounding::{Round, Rounding};
pub use sampling::SamplingGradient;
pub use simple::{
    Activate, ActivateGradient, Lookup, MaxPool, MaxPoolGradient, Resample, RowWise, Unselect,
    check_indices,
};
pub use stage::Stage;
pub use tap::Tap;
pub use trees::Trees;

use crate::kernels::Window;

pub trait Operator: Send + Sync + 'static {
    const NAME: &str;

    /// The shape of each output: by default one, like the first input.
    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![inputs[0].shape.to_tvec()])
    }

    /// The type of its outputs.
    fn kind(&self, _inputs: &[&TypedFact]) -> DatumType {
        DatumType::F32
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>>;
}

/// Gives an [`Operator`] all that tract asks of one. Copies share their weights.
pub struct Own<T>(Arc<T>);

impl<T: Operator> Own<T> {
    pub fn new(operator: T) -> Self {
        Self(Arc::new(operator))
    }
}

pub fn own<T: Operator>(node: &TypedNode) -> Option<&T> {
    node.op_as::<Own<T>>().map(Deref::deref)
}

impl<T> Deref for Own<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Own<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Own<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Own<T> {}

impl<T: Operator> Debug for Own<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(T::NAME)
    }
}

impl<T: Operator> Op for Own<T> {
    fn name(&self) -> StaticName {
        T::NAME.into()
    }

    op_as_typed_op!();
}

impl<T: Operator> EvalOp for Own<T> {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        self.0.run(inputs)
    }
}

impl<T: Operator> TypedOp for Own<T> {
    as_op!();

    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        let (kind, shapes) = (self.0.kind(inputs), self.0.shapes(inputs)?);
        Ok(shapes.into_iter().map(|shape| kind.fact(shape)).collect())
    }
}

/// A batch of images or signals, with the window's output size, or its input size if `backward`.
fn windowed<D: DimLike>(shape: &[D], window: &Window, backward: bool) -> TVec<D> {
    let mut shape: TVec<D> = shape.into();
    let spatial = 1..shape.len() - 1;
    for (size, span) in shape[spatial].iter_mut().rev().zip([window.x, window.y]) {
        *size = if backward { span.input } else { span.output }.into();
    }
    shape
}

thread_local! {
    /// Tensors that nothing reads any more, the latest last. Reusing one spares zeroing a new one.
    static SPENT: RefCell<Vec<Tensor>> = const { RefCell::new(Vec::new()) };
}

/// The most floats in [`SPENT`].
const SPENT_FLOATS: usize = 8 << 20;
/// The most of one size. Those that no stage asks for would otherwise crowd out the rest.
const SPENT_ALIKE: usize = 3;

fn recycle(value: TValue) {
    // Small tensors are cheaper to make than to look for.
    if value.is_exclusive() && value.len() >= 4096 {
        SPENT.with_borrow_mut(|spent| {
            if spent.iter().filter(|it| it.len() == value.len()).count() < SPENT_ALIKE {
                spent.push(value.into_tensor());
            }
            while spent.iter().map(Tensor::len).sum::<usize>() > SPENT_FLOATS {
                spent.remove(0);
            }
        });
    }
}

/// A tensor with stale contents, which `fill` overwrites.
fn produce(
    shape: &[usize],
    fill: impl FnOnce(&mut [f32]) -> TractResult<()>,
) -> TractResult<TVec<TValue>> {
    let len: usize = shape.iter().product();
    let spent = SPENT.with_borrow_mut(|spent| {
        Some(spent.remove(spent.iter().rposition(|tensor| tensor.len() == len)?))
    });
    let mut tensor = spent.map_or_else(
        || Tensor::zero::<f32>(shape),
        |tensor| tensor.into_shape(shape),
    )?;
    fill(super::graph::floats_mut(&mut tensor)?)?;
    Ok(tvec![tensor.into()])
}

/// The first input, changed in place unless another node still needs it.
fn modify(
    mut inputs: TVec<TValue>,
    change: impl FnOnce(&mut [f32], &[TValue]) -> TractResult<()>,
) -> TractResult<TVec<TValue>> {
    let mut tensor = inputs.remove(0).into_tensor();
    change(super::graph::floats_mut(&mut tensor)?, &inputs)?;
    Ok(tvec![tensor.into()])
}
