//! The main operator: a convolution or dense layer with all that can be fused behind it.

use ndarray::{ArrayView2, ArrayView5, Axis};
use tract_onnx::tract_core::internal::*;

use super::{Operator, modify, produce, recycle, windowed};
use crate::kernels::{Activation, Affine, Convolution, Finish, Sums, Window};
use crate::model::graph::floats;
use crate::model::{Layer, Moments, Refined};
use crate::stats::low_rank;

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
    Packed(Arc<Convolution>),
}

#[derive(Clone)]
pub struct Tap {
    pub layer: Layer,
    /// From the filter's output to z.
    pub standardise: Affine,
    /// From z to the BatchNorm's own input, where the layer has stored statistics.
    pub restore: Option<Affine>,
    pub keep: Option<f64>,
    /// Only the leading positions count; the rest are padding.
    pub masked: bool,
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

    fn kernel(&self) -> TractResult<Arc<Convolution>> {
        if let Weights::Packed(kernel) = &self.weights {
            return Ok(kernel.clone());
        }
        let pack = if self.adjoint {
            Convolution::adjoint
        } else {
            Convolution::new
        };
        Ok(Arc::new(pack(
            self.view()?,
            self.window.unwrap_or(Window::pointwise(1)),
        )))
    }

    /// Trades the plain weights for ones that the kernels read directly.
    pub fn packed(&self) -> TractResult<Self> {
        Ok(Self {
            weights: Weights::Packed(self.kernel()?),
            ..self.clone()
        })
    }

    fn output_shape<D: DimLike>(&self, input: &[D]) -> TVec<D> {
        let mut shape = self.window.map_or_else(
            || input.into(),
            |window| windowed(input, &window, self.adjoint),
        );
        shape[input.len() - 1] = self.outputs().into();
        shape
    }
}

impl Tap {
    /// Measures values as they are.
    pub fn plain(name: String, channels: usize) -> Self {
        let layer = Layer {
            name,
            channels,
            stored: false,
            dead: Vec::new(),
        };
        Self {
            layer,
            standardise: Affine::identity(channels),
            restore: None,
            keep: None,
            masked: false,
        }
    }

    fn refinement(&self) -> Option<(&Affine, f64)> {
        self.restore.as_ref().zip(self.keep)
    }

    /// The number of positions, then rows of means, variances and the three refined moments.
    fn len(&self) -> usize {
        1 + self.layer.channels * if self.refinement().is_some() { 5 } else { 2 }
    }

    /// `sample` is one sample's filter output, which refinement alone needs.
    fn write(&self, sums: &Sums, sample: &[f32]) -> TractResult<Tensor> {
        let Affine { scale, offset } = &self.standardise;
        let standard = sums.moments().zip(scale.iter().zip(offset)).map(
            |((mean, variance), (&scale, &offset))| {
                (
                    mean * f64::from(scale) + f64::from(offset),
                    variance * f64::from(scale).powi(2),
                )
            },
        );
        let (mean, variance): (Vec<f64>, Vec<f64>) = standard.unzip();
        let mut rows = vec![sums.count() as f64];
        rows.extend(mean.iter().chain(&variance));
        if let Some((restore, keep)) = self.refinement() {
            let (mut input, affine) = (sample.to_vec(), &self.standardise.then(restore));
            Finish {
                affine,
                residual: None,
                activation: Activation::NONE,
                sums: None,
            }
            .apply(0, &mut input);
            let cut = low_rank::cut(
                ArrayView2::from_shape((input.len() / scale.len(), scale.len()), &input)?,
                keep,
            );
            let mut refined = [(); 3].map(|()| Vec::new());
            for (channel, cut) in cut.iter().enumerate() {
                // With x̂ = x − r, and r orthogonal to x̂; all in stored deviations.
                let deviation = f64::from(restore.scale[channel]);
                let (shift, energy) = (cut.mean / deviation, cut.energy / deviation.powi(2));
                let level = mean[channel] + f64::from(restore.offset[channel]) / deviation;
                let covariance = variance[channel] - (energy - level * shift);
                refined[0].push(mean[channel] - shift);
                refined[1].push((covariance + shift * (level - shift)).max(0.0));
                refined[2].push(covariance);
            }
            rows.extend(refined.concat());
        }
        Ok(tensor1(
            &rows
                .into_iter()
                .map(|value| value as f32)
                .collect::<Vec<f32>>(),
        ))
    }

    pub fn read(values: &[f32], channels: usize) -> Moments {
        let mut rows = values[1..].chunks(channels).map(<[f32]>::to_vec);
        let (mean, variance) = (
            rows.next().unwrap_or_default(),
            rows.next().unwrap_or_default(),
        );
        let mut refined = || {
            Some(Refined {
                mean: rows.next()?,
                variance: rows.next()?,
                covariance: rows.next()?,
            })
        };
        Moments {
            positions: values[0] as usize,
            mean,
            variance,
            refined: refined(),
        }
    }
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
        let input = &inputs[0].shape;
        let channels = self
            .filter
            .as_ref()
            .map_or(self.affine.channels(), |filter| {
                filter.shape[0] * filter.shape[if filter.adjoint { 1 } else { 2 }]
            });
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
        let residual = if self.residual { inputs.pop() } else { None };
        let residual = residual.as_deref().map(floats).transpose()?;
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
            let plain = || Finish {
                affine,
                residual: None,
                activation: Activation::NONE,
                sums: None,
            };
            filter(values, &mut plain());
            let len = tokens.map_or(values.len() / batch, |count| count as usize * channels);
            let sample = values
                .get_mut(..len)
                .context("there are more tokens than positions")?;
            Finish {
                sums: Some(sums),
                ..plain()
            }
            .apply(0, sample);
            moments = Some(tap.write(sums, sample)?);
            finish().apply(0, values);
            Ok(())
        };
        let mut outputs = match &self.filter {
            Some(filter) => {
                let (kernel, input) = (filter.kernel()?, floats(&inputs[0])?);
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
        outputs.extend(moments.map(TValue::from));
        Ok(outputs)
    }
}
