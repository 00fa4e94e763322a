//! The weights of a convolution or dense layer, in either direction.

use std::sync::{PoisonError, RwLock};

use ndarray::{ArrayView5, Axis};
use tract_onnx::tract_core::internal::*;

use super::windowed;
use crate::kernels::{Convolution, Window};
use crate::model::graph::floats;

#[derive(Clone)]
pub struct Filter {
    pub name: String,
    /// A convolution's bias as the file has it, which tells what was folded into it. The stage's
    /// affine map already includes it.
    pub bias: Option<Vec<f32>>,
    weights: Weights,
    /// Groups × outputs × inputs × height × width of the convolution that this is, or is the adjoint of.
    shape: [usize; 5],
    /// Nothing for a dense layer, which takes any shape.
    pub window: Option<Window>,
    adjoint: bool,
}

#[derive(Clone)]
enum Weights {
    Plain(Arc<Tensor>),
    Packed(Arc<RwLock<Convolution>>),
}

impl Filter {
    pub fn new(
        name: String,
        weights: Arc<Tensor>,
        shape: [usize; 5],
        window: Option<Window>,
        adjoint: bool,
    ) -> TractResult<Self> {
        ensure!(
            floats(&weights)?.len() == shape.iter().product::<usize>() && weights.len() > 0,
            "the weights do not fit the layer"
        );
        let channels = shape[0] * shape[1].max(shape[2]);
        ensure!(
            window.is_none_or(|window| window.is_sound(channels)),
            "the window does not fit its input"
        );
        Ok(Self {
            name,
            bias: None,
            weights: Weights::Plain(weights),
            shape,
            window,
            adjoint,
        })
    }

    pub fn inputs(&self) -> usize {
        self.shape[0] * self.shape[if self.adjoint { 1 } else { 2 }]
    }

    pub fn outputs(&self) -> usize {
        self.shape[0] * self.shape[if self.adjoint { 2 } else { 1 }]
    }

    fn view(&self) -> TractResult<ArrayView5<'_, f32>> {
        let Weights::Plain(tensor) = &self.weights else {
            bail!("the weights are already packed")
        };
        Ok(ArrayView5::from_shape(self.shape, floats(tensor)?)?)
    }

    /// The adjoint of this filter followed by a scale for each channel.
    pub fn backward(&self, scale: &[f32]) -> TractResult<Self> {
        let mut backward = Self {
            adjoint: !self.adjoint,
            ..self.clone()
        };
        if scale.iter().any(|&factor| factor != 1.0) {
            let mut scaled = self.view()?.to_owned();
            let mut factors = scale.iter();
            for mut group in scaled.outer_iter_mut() {
                for (mut weights, &factor) in group
                    .axis_iter_mut(Axis(usize::from(self.adjoint)))
                    .zip(&mut factors)
                {
                    weights *= factor;
                }
            }
            backward.weights = Weights::Plain(scaled.into_arc_tensor());
        }
        Ok(backward)
    }

    /// See [`Convolution::narrow`]. It holds for every copy of a packed filter.
    pub fn narrow(&self, trial: Option<&[f32]>) -> TractResult<bool> {
        let kernel = self.kernel()?;
        let mut kernel = kernel.write().unwrap_or_else(PoisonError::into_inner);
        Ok(kernel.narrow(trial))
    }

    pub(super) fn kernel(&self) -> TractResult<Arc<RwLock<Convolution>>> {
        if let Weights::Packed(kernel) = &self.weights {
            return Ok(kernel.clone());
        }
        let pack = if self.adjoint {
            Convolution::adjoint
        } else {
            Convolution::new
        };
        let window = self.window.unwrap_or(Window::pointwise(1));
        Ok(Arc::new(pack(self.view()?, window).into()))
    }

    /// Trades the plain weights for ones that the kernels read directly.
    pub fn packed(&self) -> TractResult<Self> {
        Ok(Self {
            weights: Weights::Packed(self.kernel()?),
            ..self.clone()
        })
    }

    pub(super) fn output_shape<D: DimLike>(&self, input: &[D]) -> TVec<D> {
        let mut shape = self.window.map_or_else(
            || input.into(),
            |window| windowed(input, &window, self.adjoint),
        );
        shape[input.len() - 1] = self.outputs().into();
        shape
    }
}
