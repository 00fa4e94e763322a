//! The model's main output: which one it is, what stands in for softmax, and what is differentiated.

use ndarray::{ArrayView1, ArrayView3, Axis, s};
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::cnn::{Conv, Deconv};
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::nn::{Sigmoid, Softmax};

use super::Of;
use super::graph::{ancestors, dependents, floats, unary};
use super::operators::Operator;
use crate::data::Port;

/// Output names that mean class scores, the most telling first.
const NAMES: [&str; 4] = ["logit", "score", "prob", "class"];

/// How to read the main output.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    pub class_axis: usize,
    pub of: Of,
}

/// The main output before any final softmax or sigmoid, and its class axis.
pub fn find(model: &TypedModel, sample: OutletId, port: &Port) -> TractResult<(OutletId, usize)> {
    let computed = dependents(model, sample);
    let usable = model.outputs.iter().filter(|output| {
        computed.contains(output)
            && model
                .outlet_fact(**output)
                .is_ok_and(|fact| fact.rank() > 0)
    });
    let rank_by_name = |&&output: &&OutletId| {
        let label = model
            .outlet_label(output)
            .unwrap_or_default()
            .to_ascii_lowercase();
        NAMES
            .iter()
            .position(|name| label.contains(name))
            .unwrap_or(NAMES.len())
    };
    let mut logits = *usable
        .min_by_key(rank_by_name)
        .context("no output is a tensor of real numbers computed from the input")?;
    let mut class_axis = None;
    loop {
        let node = model.node(logits.node);
        if let Some(softmax) = node
            .op_as::<Softmax>()
            .filter(|softmax| softmax.axes.len() == 1)
        {
            class_axis = Some(softmax.axes[0]);
        } else if !node.op_is::<Identity>()
            && !node.op_is::<Cast>()
            && unary::<Sigmoid>(node).is_none()
            || !computed.contains(&node.inputs[0])
        {
            break;
        }
        logits = node.inputs[0];
    }
    let rank = model.outlet_fact(logits)?.rank();
    let convolves = |node: &&TypedNode| node.op_is::<Conv>() || node.op_is::<Deconv>();
    let last_layer = ancestors(model, logits)?
        .into_iter()
        .rfind(|node| convolves(node) || node.op_is::<EinSum>());
    let channels_first = last_layer.as_ref().is_some_and(convolves)
        && !matches!(
            port,
            Port::Image {
                channels_last: true,
                ..
            }
        );
    Ok((
        logits,
        class_axis.unwrap_or(if channels_first && rank > 2 {
            1
        } else {
            rank - 1
        }),
    ))
}

/// One sample's output as positions before the class axis × classes × positions after it.
fn by_class<'a>(
    head: &Head,
    output: &'a Tensor,
    tokens: Option<usize>,
) -> TractResult<ArrayView3<'a, f32>> {
    let shape = output.shape();
    // An output of rank 1 is one number for each sample.
    let classes = if head.class_axis == 0 {
        1
    } else {
        shape[head.class_axis]
    };
    let before: usize = shape[..head.class_axis].iter().skip(1).product();
    let after: usize = shape[head.class_axis + 1..].iter().product();
    ensure!(output.len() > 0, "the model's output is empty");
    let all = ArrayView3::from_shape(
        (before, classes, after),
        &floats(output)?[..before * classes * after],
    )?;
    Ok(all.slice_move(s![
        ..tokens.map_or(before, |count| count.min(before)),
        ..,
        ..
    ]))
}

/// A single score is the log-odds of two classes.
fn softmax(logits: ArrayView1<f32>) -> Vec<f64> {
    let other = (logits.len() == 1).then_some(0.0);
    let mut values: Vec<f64> = other
        .into_iter()
        .chain(logits.iter().copied().map(f64::from))
        .collect();
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    values
        .iter_mut()
        .for_each(|value| *value = (*value - top).exp());
    let total: f64 = values.iter().sum();
    values.iter().map(|value| value / total).collect()
}

impl Head {
    /// The logits and the probabilities, each averaged over positions.
    pub fn read(
        &self,
        output: &Tensor,
        tokens: Option<usize>,
    ) -> TractResult<(Vec<f32>, Vec<f32>)> {
        let output = by_class(self, output, tokens)?;
        let classes = output.len_of(Axis(1));
        let (mut logits, mut probabilities) = (vec![0.0; classes], vec![0.0; classes.max(2)]);
        for position in output.lanes(Axis(1)) {
            logits
                .iter_mut()
                .zip(position)
                .for_each(|(sum, &logit)| *sum += f64::from(logit));
            probabilities
                .iter_mut()
                .zip(softmax(position))
                .for_each(|(sum, probability)| *sum += probability);
        }
        let positions = (output.len() / classes) as f64;
        let mean = |sums: Vec<f64>| {
            sums.into_iter()
                .map(|sum| (sum / positions) as f32)
                .collect()
        };
        Ok((mean(logits), mean(probabilities)))
    }

    /// The gradient of the explained number with respect to the output, as a tensor of order 1 and
    /// a factor. A saturated probability would otherwise underflow on its way back.
    pub fn seed(&self, output: &Tensor, tokens: Option<usize>) -> TractResult<(Tensor, f64)> {
        let logits = by_class(self, output, tokens)?;
        let largest = logits
            .indexed_iter()
            .reduce(|best, next| if next.1 > best.1 { next } else { best });
        let ((before, top, after), _) = largest.context("the model's output is empty")?;
        let (_, classes, stride) = logits.dim();
        let mut seed = vec![0.0; output.len()];
        let mut slots = seed[before * classes * stride + after..]
            .iter_mut()
            .step_by(stride)
            .take(classes);
        let p = softmax(logits.slice(s![before, .., after]));
        let factor = match self.of {
            Of::Logit => {
                *slots.nth(top).context("the top class is one of them")? = 1.0;
                1.0
            }
            Of::Probability if classes == 1 => {
                slots.for_each(|slot| *slot = if p[1] >= p[0] { 1.0 } else { -1.0 });
                p[0] * p[1]
            }
            Of::Probability => {
                let others = p
                    .iter()
                    .enumerate()
                    .filter(|&(class, _)| class != top)
                    .map(|(_, p)| p)
                    .sum::<f64>()
                    .max(f64::MIN_POSITIVE);
                for (class, slot) in slots.enumerate() {
                    let value = if class == top {
                        1.0
                    } else {
                        (-p[class] / others) as f32
                    };
                    *slot = if value.abs() < 1e-12 { 0.0 } else { value };
                }
                p[top] * others
            }
        };
        Ok((Tensor::from_shape(output.shape(), &seed)?, factor))
    }
}

/// As an operator it gives the seed, so that one run goes forward and back. A second input is the
/// number of real tokens.
impl Operator for Head {
    const NAME: &str = "Seed";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let tokens = inputs
            .get(1)
            .map(|count| count.cast_to_scalar::<i64>())
            .transpose()?;
        Ok(tvec![
            self.seed(&inputs[0], tokens.map(|count| count as usize))?
                .0
                .into()
        ])
    }
}
