//! A measured layer, and the tensor in which its moments leave the graph.

use ndarray::ArrayView2;
use tract_onnx::tract_core::internal::*;

use crate::kernels::{Affine, Finish, Sums};
use crate::model::{Layer, Moments, Refined};
use crate::stats::low_rank;

#[derive(Clone)]
pub struct Tap {
    pub layer: Layer,
    /// From the filter's output to z.
    pub standardise: Affine,
    /// From z to the BatchNorm's own input, where the layer has stored statistics.
    pub restore: Option<Affine>,
    /// That layer's ε, and the bias that it has become a part of, if an exporter folded it.
    pub epsilon: f32,
    pub folded: Option<Vec<f32>>,
    pub keep: Option<f64>,
    /// Only the leading positions count; the rest are padding.
    pub masked: bool,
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
            epsilon: 0.0,
            folded: None,
            keep: None,
            masked: false,
        }
    }

    pub(super) fn refinement(&self) -> Option<(&Affine, f64)> {
        self.restore.as_ref().zip(self.keep)
    }

    /// The number of positions, then rows of means, variances and the three refined moments.
    pub(super) fn len(&self) -> usize {
        1 + self.layer.channels * if self.refinement().is_some() { 5 } else { 2 }
    }

    /// `sample` is one sample's filter output, which refinement alone needs.
    pub(super) fn write(&self, sums: &Sums, sample: &[f32]) -> TractResult<Tensor> {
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
            Finish::plain(affine).apply(0, &mut input);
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
