//! BatchNorm's stored statistics, and their recovery from a checkpoint where an exporter folded them
//! into the weights.

use bytes::Bytes;
use safetensors::{Dtype, SafeTensors};
use tract_onnx::pb::GraphProto;
use tract_onnx::tract_core::internal::*;

use super::Layer;
use super::operators::Tap;
use crate::Error;
use crate::kernels::Affine;

pub const FILE: &str = "model.safetensors";
/// Checkpoints do not record ε. These are the values that frameworks and model zoos use.
const EPSILONS: [f32; 5] = [1e-5, 1e-3, 1e-4, 2e-5, 1e-6];
/// How much nearer than any other layer the matching one must be.
const MARGIN: f64 = 5.0;

pub struct Statistics {
    pub name: String,
    pub gamma: Vec<f32>,
    pub beta: Vec<f32>,
    mean: Vec<f32>,
    variance: Vec<f32>,
}

impl Statistics {
    pub fn new(name: String, [gamma, beta, mean, variance]: [Vec<f32>; 4]) -> TractResult<Self> {
        ensure!(
            [&beta, &mean, &variance]
                .iter()
                .all(|values| values.len() == gamma.len()),
            "the parameters of the BatchNorm layer {name} differ in length"
        );
        Ok(Self {
            name,
            gamma,
            beta,
            mean,
            variance,
        })
    }

    /// A tap on this layer's input.
    pub fn tap(&self, epsilon: f32) -> TractResult<Tap> {
        let deviation: Vec<f32> = self
            .variance
            .iter()
            .map(|variance| (variance + epsilon).sqrt())
            .collect();
        let all = [&self.gamma, &self.beta, &self.mean, &deviation];
        if all.into_iter().flatten().any(|value| !value.is_finite()) || deviation.contains(&0.0) {
            bail!(Error::new(
                format!("BatchNorm layer {}", self.name),
                "its stored statistics are NaN, infinite or negative, so the model's outputs are too",
                "Export a checkpoint from before the training diverged",
            ));
        }
        let channels = deviation.len();
        let dead = (0..channels)
            .filter(|&channel| self.variance[channel] < epsilon)
            .collect();
        let standardise = Affine {
            scale: deviation.iter().map(|deviation| 1.0 / deviation).collect(),
            offset: self
                .mean
                .iter()
                .zip(&deviation)
                .map(|(mean, deviation)| -mean / deviation)
                .collect(),
        };
        Ok(Tap {
            layer: Layer {
                name: self.name.clone(),
                channels,
                stored: true,
                dead,
            },
            standardise,
            restore: Some(Affine {
                scale: deviation,
                offset: self.mean.clone(),
            }),
            epsilon,
            folded: None,
            keep: None,
            masked: false,
        })
    }

    /// The relative distance from `folded` to the bias that folding this layer would give.
    fn distance(&self, folded: &[f32], bias: Option<&[f32]>, epsilon: f32) -> f64 {
        let (mut error, mut size) = (0.0, f64::MIN_POSITIVE);
        for (c, &found) in folded.iter().enumerate() {
            let centred = bias.map_or(0.0, |bias| bias[c]) - self.mean[c];
            let expected =
                self.beta[c] + centred * self.gamma[c] / (self.variance[c] + epsilon).sqrt();
            error += f64::from(found - expected).powi(2);
            size += f64::from(found).powi(2);
        }
        (error / size).sqrt()
    }
}

pub struct Checkpoint {
    pub layers: Vec<Statistics>,
    /// The biases of other layers, any of which may have been folded along.
    biases: Vec<Vec<f32>>,
    /// How far a folded bias may be from the expected one.
    tolerance: f64,
}

impl Checkpoint {
    /// Reads the checkpoint beside a model, if there is one with BatchNorm layers.
    pub fn find(
        model: &str,
        graph: &GraphProto,
        companion: &dyn Fn(&str) -> Option<Bytes>,
    ) -> crate::Result<Option<Self>> {
        let has = |kind: &str| graph.node.iter().any(|node| node.op_type == kind);
        // A transformer has nothing to restore, and its checkpoint is large.
        if !has("Conv") && has("LayerNormalization") {
            return Ok(None);
        }
        let Some(bytes) = companion(FILE) else {
            return Ok(None);
        };
        let damaged = |cause: String| {
            Error::new(
                FILE,
                format!("the checkpoint is damaged ({cause})"),
                format!("Download it again, or use {model} without it"),
            )
        };
        let tensors =
            SafeTensors::deserialize(&bytes).map_err(|error| damaged(error.to_string()))?;
        let vector = |name: &str| {
            let tensor = tensors
                .tensor(name)
                .ok()
                .filter(|tensor| tensor.shape().len() == 1)?;
            let pairs = tensor.data().as_chunks().0.iter();
            match tensor.dtype() {
                Dtype::F32 => Some(
                    tensor
                        .data()
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&four| f32::from_le_bytes(four))
                        .collect::<Vec<f32>>(),
                ),
                Dtype::F16 => Some(
                    pairs
                        .map(|&two| half::f16::from_le_bytes(two).to_f32())
                        .collect(),
                ),
                Dtype::BF16 => Some(
                    pairs
                        .map(|&two| half::bf16::from_le_bytes(two).to_f32())
                        .collect(),
                ),
                _ => None,
            }
        };
        let mut names = tensors.names();
        names.sort_unstable();
        let mut layers = Vec::new();
        for name in names
            .iter()
            .filter_map(|name| name.strip_suffix(".running_mean"))
        {
            let part = |part: &str| vector(&format!("{name}.{part}"));
            let (mean, variance) = part("running_mean")
                .zip(part("running_var"))
                .ok_or_else(|| damaged(format!("{name} is incomplete")))?;
            let (gamma, beta) = (
                part("weight").unwrap_or(vec![1.0; mean.len()]),
                part("bias").unwrap_or(vec![0.0; mean.len()]),
            );
            layers.push(
                Statistics::new(name.to_owned(), [gamma, beta, mean, variance])
                    .map_err(|error| damaged(error.to_string()))?,
            );
        }
        let is_other = |name: &str| {
            name.strip_suffix(".bias")
                .is_some_and(|owner| layers.iter().all(|layer| layer.name != owner))
        };
        let biases = names
            .iter()
            .filter(|name| is_other(name))
            .filter_map(|name| vector(name))
            .collect();
        // Half precision rounds a bias by up to 5e-4, and quantisation by much more.
        let tolerance = if has("DequantizeLinear") { 5e-2 } else { 2e-3 };
        Ok((!layers.is_empty()).then_some(Self {
            layers,
            biases,
            tolerance,
        }))
    }

    /// The tap for a filter whose bias is `folded`, if exactly one layer explains that bias.
    pub fn restore(&self, folded: &[f32]) -> TractResult<Option<Tap>> {
        let biases = || {
            self.biases
                .iter()
                .filter(|bias| bias.len() == folded.len())
                .map(|bias| Some(&bias[..]))
                .chain([None])
        };
        let nearest = |layer| {
            let choices = biases().flat_map(|bias| {
                EPSILONS.map(|epsilon| {
                    (
                        Statistics::distance(layer, folded, bias, epsilon),
                        layer,
                        bias,
                        epsilon,
                    )
                })
            });
            choices
                .filter(|choice| choice.0.is_finite())
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut choices: Vec<_> = self
            .layers
            .iter()
            .filter(|layer| layer.mean.len() == folded.len())
            .filter_map(nearest)
            .collect();
        choices.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(distance, layer, bias, epsilon)) = choices.first() else {
            return Ok(None);
        };
        if distance > self.tolerance
            || choices
                .get(1)
                .is_some_and(|next| next.0 <= MARGIN * distance)
        {
            return Ok(None);
        }
        // The folded weights give γ/σ times the original product. Where γ is 0, that is lost.
        let mut tap = layer.tap(epsilon)?;
        for (c, &gamma) in layer.gamma.iter().enumerate() {
            let lost = gamma.abs() < 1e-12;
            tap.standardise.offset[c] +=
                bias.map_or(0.0, |bias| bias[c]) * tap.standardise.scale[c];
            tap.standardise.scale[c] = if lost { 0.0 } else { 1.0 / gamma };
            if lost && !tap.layer.dead.contains(&c) {
                tap.layer.dead.push(c);
            }
        }
        tap.layer.dead.sort_unstable();
        tap.folded = Some(folded.into());
        Ok(Some(tap))
    }
}
