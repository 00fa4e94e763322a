//! The model's outputs: what they look like, and how they are handed to the task.

use ndarray::{ArrayD, ArrayView3, ArrayViewMut3, Axis, s};
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::cnn::{Conv, Deconv};
use tract_onnx::tract_core::ops::einsum::EinSum;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::nn::{Reduce, Reducer, Sigmoid, Softmax};

use super::graph::{ancestors, dependents, floats, is_float, unary};
use super::operators::Operator;
use super::{Ending, Of, Output, Port, Readout, Summarised};

/// How to read the main output.
#[derive(Clone)]
pub struct Head {
    pub channel_axis: usize,
    pub of: Of,
    pub readout: Arc<dyn Readout>,
}

/// An output, and where it lies with and without its ending.
pub struct Located {
    pub output: Output,
    pub whole: OutletId,
    pub bare: OutletId,
}

/// The scores whose top class an outlet is, and their axis.
fn chosen_from(model: &TypedModel, outlet: OutletId) -> Option<(OutletId, usize)> {
    let mut node = model.node(outlet.node);
    while node.op_is::<AxisOp>() || node.op_is::<Cast>() || node.op_is::<Identity>() {
        node = model.node(node.inputs[0].node);
    }
    let reduce = node.op_as::<Reduce>()?;
    matches!(reduce.reducer, Reducer::ArgMax(_)).then_some((node.inputs[0], *reduce.axes.first()?))
}

/// Each of the graph's outputs, which have these names.
pub fn locate(
    model: &TypedModel,
    names: &[String],
    sample: OutletId,
    port: &Port,
) -> TractResult<Vec<Located>> {
    let computed = dependents(model, sample);
    let is_smooth = |outlet: &OutletId| {
        computed.contains(outlet) && model.outlet_fact(*outlet).is_ok_and(|fact| fact.rank() > 0)
    };
    let only_choices = !model.outputs.iter().any(is_smooth);
    let locate = |(&outlet, name): (&OutletId, &String)| {
        let choice = chosen_from(model, outlet).filter(|_| only_choices);
        let whole = choice.map_or(outlet, |choice| choice.0);
        let (mut bare, mut channel_axis) = (whole, choice.map(|choice| choice.1));
        let mut ending = choice.map_or(Ending::Plain, |_| Ending::Choice);
        loop {
            let node = model.node(bare.node);
            let softmax = node
                .op_as::<Softmax>()
                .filter(|softmax| softmax.axes.len() == 1);
            if !node
                .inputs
                .first()
                .is_some_and(|input| computed.contains(input))
            {
                break;
            } else if let Some(softmax) = softmax {
                (channel_axis, ending) = (Some(softmax.axes[0]), Ending::Softmax);
            } else if unary::<Sigmoid>(node).is_some() {
                ending = Ending::Sigmoid;
            } else if !node.op_is::<Identity>() && !node.op_is::<Cast>() {
                break;
            }
            bare = node.inputs[0];
        }
        let shape = &model.outlet_fact(bare)?.shape;
        // A step without a slope, such as a comparison, may lie on the way.
        let stepped = only_choices
            && shape.rank() > 0
            && is_float(model, whole)
            && ancestors(model, whole)?
                .iter()
                .any(|node| node.id == sample.node);
        let convolves = |node: &&TypedNode| node.op_is::<Conv>() || node.op_is::<Deconv>();
        let mut layers = ancestors(model, bare)?.into_iter();
        let last_layer = layers.rfind(|node| convolves(node) || node.op_is::<EinSum>());
        let channels_first = last_layer.as_ref().is_some_and(convolves)
            && !matches!(port, Port::Image(image) if image.channels_last);
        let usual = match shape.rank() {
            3.. if channels_first => 1,
            rank => rank.saturating_sub(1),
        };
        let output = Output {
            name: name.to_lowercase(),
            shape: shape.iter().map(|size| size.to_usize().ok()).collect(),
            ending,
            channel_axis: channel_axis.unwrap_or(usual),
            real: is_smooth(&whole) || stepped,
            selected: false,
        };
        Ok(Located {
            output,
            whole,
            bare,
        })
    };
    model.outputs.iter().zip(names).map(locate).collect()
}

/// An output for the first sample of a batch.
pub fn first_of(batch: usize, output: &Tensor) -> TractResult<ArrayD<f32>> {
    let mut values = output
        .cast_to::<f32>()?
        .to_plain_array_view::<f32>()?
        .to_owned();
    if batch > 1 && output.shape().first() == Some(&batch) {
        values.collapse_axis(Axis(0), 0);
    }
    Ok(values)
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
    pub fn read(
        &self,
        output: &Tensor,
        others: &[ArrayD<f32>],
        tokens: Option<usize>,
    ) -> TractResult<Summarised> {
        Ok(self.readout.read(by_channel(self, output, tokens)?, others))
    }
}

/// As an operator it gives the gradient of the explained number at the output, and the factor that
/// this lacks, so that one run goes forward and back. A second input is the number of real tokens.
impl Operator for Head {
    const NAME: &str = "Seed";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![inputs[0].shape.to_tvec(), tvec![]])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let tokens = inputs.get(1).map(|count| count.cast_to_scalar::<i64>());
        let tokens = tokens.transpose()?.map(|count| count as usize);
        let sample = by_channel(self, &inputs[0], tokens)?;
        let mut seed = vec![0.0; inputs[0].len()];
        let gradient = ArrayViewMut3::from_shape(sample.dim(), &mut seed[..sample.len()])?;
        let factor = self.readout.seed(sample, self.of, gradient);
        let seed = Tensor::from_shape(inputs[0].shape(), &seed)?;
        Ok(tvec![seed.into(), tensor0(factor as f32).into()])
    }
}
