//! The model's main output: which one it is, and how it is handed to the task.

use ndarray::{ArrayView3, ArrayViewMut3, s};
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::cnn::{Conv, Deconv};
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::nn::{Sigmoid, Softmax};

use super::graph::{ancestors, dependents, floats, unary};
use super::operators::Operator;
use super::{Of, Readout, Summarised};
use crate::model::Port;

/// Output names that mark the main output, the most telling first.
const NAMES: [&str; 4] = ["logit", "score", "prob", "class"];

/// How to read the main output.
#[derive(Clone, Copy)]
pub struct Head {
    pub channel_axis: usize,
    pub of: Of,
    pub readout: &'static dyn Readout,
}

/// The main output before any final softmax or sigmoid, and its channel axis.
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
    let mut main = *usable
        .min_by_key(rank_by_name)
        .context("no output is a tensor of real numbers computed from the input")?;
    let mut channel_axis = None;
    loop {
        let node = model.node(main.node);
        if let Some(softmax) = node
            .op_as::<Softmax>()
            .filter(|softmax| softmax.axes.len() == 1)
        {
            channel_axis = Some(softmax.axes[0]);
        } else if !node.op_is::<Identity>()
            && !node.op_is::<Cast>()
            && unary::<Sigmoid>(node).is_none()
            || !computed.contains(&node.inputs[0])
        {
            break;
        }
        main = node.inputs[0];
    }
    let rank = model.outlet_fact(main)?.rank();
    let convolves = |node: &&TypedNode| node.op_is::<Conv>() || node.op_is::<Deconv>();
    let last_layer = ancestors(model, main)?
        .into_iter()
        .rfind(|node| convolves(node) || node.op_is::<EinSum>());
    let channels_first = last_layer.as_ref().is_some_and(convolves)
        && !matches!(port, Port::Image(image) if image.channels_last);
    Ok((
        main,
        channel_axis.unwrap_or(if channels_first && rank > 2 {
            1
        } else {
            rank - 1
        }),
    ))
}

/// One sample's output as positions before the channel axis × channels × positions after it.
fn by_channel<'a>(
    head: &Head,
    output: &'a Tensor,
    tokens: Option<usize>,
) -> TractResult<ArrayView3<'a, f32>> {
    let shape = output.shape();
    // An output of rank 1 is one number for each sample.
    let channels = if head.channel_axis == 0 {
        1
    } else {
        shape[head.channel_axis]
    };
    let before: usize = shape[..head.channel_axis].iter().skip(1).product();
    let after: usize = shape[head.channel_axis + 1..].iter().product();
    ensure!(output.len() > 0, "the model's output is empty");
    let all = ArrayView3::from_shape(
        (before, channels, after),
        &floats(output)?[..before * channels * after],
    )?;
    Ok(all.slice_move(s![
        ..tokens.map_or(before, |count| count.min(before)),
        ..,
        ..
    ]))
}

impl Head {
    pub fn read(&self, output: &Tensor, tokens: Option<usize>) -> TractResult<Summarised> {
        Ok(self.readout.read(by_channel(self, output, tokens)?))
    }

    /// The gradient of the explained number with respect to the output, and the factor that it lacks.
    pub fn seed(&self, output: &Tensor, tokens: Option<usize>) -> TractResult<(Tensor, f64)> {
        let sample = by_channel(self, output, tokens)?;
        let mut seed = vec![0.0; output.len()];
        let gradient = ArrayViewMut3::from_shape(sample.dim(), &mut seed[..sample.len()])?;
        let factor = self.readout.seed(sample, self.of, gradient);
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
