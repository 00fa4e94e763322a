//! Turns a parsed model into the graph that one run evaluates.

use tract_onnx::tract_core::ops::array::Gather;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::konst::Const;
use tract_onnx::tract_hir::internal::*;

use super::checkpoint::Checkpoint;
use super::file::{Feed, Inputs};
use super::gradient::differentiate;
use super::graph::{Graph, ancestors, is_float};
use super::head::{self, Head};
use super::import::{self, Parsed};
use super::operators::{Activate, Own, Stage, own};
use super::{Layer, Settings, lower, taps};
use super::{Port, Readout};

/// Texts are padded to this length where neither the model nor the recipe sets one.
const DEFAULT_LENGTH: usize = 512;

/// The places of the graph's outputs. The layers' moments follow, and then the gradient if any.
pub const MAIN: usize = 0;
/// The input, or a text's word embeddings.
pub const POINT: usize = 1;
pub const EMBEDDING: usize = 2;
pub const FEATURES: usize = 3;
pub const MOMENTS: usize = 4;

/// How samples enter the graph.
#[derive(Clone)]
pub struct Entry {
    /// Above 1 where the file insists on it. The sample is then repeated.
    pub batch: usize,
    /// One sample's shape. Nothing for texts that each run at their own length.
    pub shape: Option<Vec<usize>>,
}

pub struct Built {
    pub graph: TypedModel,
    pub entry: Entry,
    pub head: Head,
    pub layers: Vec<Layer>,
    pub notes: Vec<String>,
    pub undifferentiable: Option<String>,
}

pub fn build(
    parsed: Parsed,
    inputs: &Inputs,
    shape: &[usize],
    checkpoint: Option<&Checkpoint>,
    settings: Settings,
    readout: &'static dyn Readout,
) -> TractResult<Built> {
    let (mut graph, entry) = give_shapes(parsed, inputs, shape)?;
    let sample = graph.inputs[inputs
        .feeds
        .iter()
        .position(|(feed, _)| *feed == Feed::Sample)
        .context("no input takes the sample")?];
    let is_text = matches!(inputs.port, Port::Text { .. });
    let point = if is_text {
        word_embeddings(&graph, sample)?
    } else {
        sample
    };
    let (main, channel_axis) = head::find(&graph, point, &inputs.port)?;
    let head = Head {
        channel_axis,
        of: settings.attribution.unwrap_or_default(),
        readout,
    };
    // The other outputs stay until their layers have been tapped.
    graph.outputs.splice(0..0, [main, point]);
    let mut graph = lower::lower(graph)?;

    let length = entry
        .shape
        .as_ref()
        .filter(|_| is_text)
        .map(|shape| shape[0]);
    let tokens = length
        .map(|length| {
            graph
                .add_source("#tokens", i64::scalar_fact())
                .map(|count| (count, length))
        })
        .transpose()?;
    let taps = taps::place(
        &mut graph,
        &taps::Request {
            checkpoint,
            keep: settings.keep,
            tokens,
        },
    )?;
    graph.outputs.truncate(EMBEDDING);
    let (main, point) = (graph.outputs[MAIN], graph.outputs[POINT]);
    let inner = inner_outputs(&graph, main)?;
    graph.outputs.extend(inner.into_iter().chain(taps.outlets));

    let mut undifferentiable = None;
    if settings.attribution.is_some() {
        let per_token = tokens.filter(|&(_, length)| {
            graph
                .outlet_fact(main)
                .is_ok_and(|fact| fact.rank() > 2 && fact.shape[1] == length.to_dim())
        });
        let seed_inputs: Vec<OutletId> = [main]
            .into_iter()
            .chain(per_token.map(|(count, _)| count))
            .collect();
        let seed = Graph::new(&mut graph, "seed").wire(Own::new(head), &seed_inputs)?;
        match differentiate(&mut graph, main, seed, point) {
            Ok(gradient) => graph.outputs.push(gradient),
            Err(error) => undifferentiable = Some(error.to_string()),
        }
    }
    lower::fuse_and_pack(&mut graph)?;
    Ok(Built {
        graph,
        entry,
        head,
        layers: taps.layers,
        notes: taps.notes,
        undifferentiable,
    })
}

/// Types the graph for the cheapest way of feeding it that it accepts.
fn give_shapes(
    Parsed {
        model: mut parsed,
        nodes,
    }: Parsed,
    inputs: &Inputs,
    shape: &[usize],
) -> TractResult<(TypedModel, Entry)> {
    let shapes = match inputs.port {
        Port::Text {
            length: Some(length),
        } => vec![Some(vec![length])],
        Port::Text { length: None } => vec![
            None,
            Some(vec![shape.first().copied().unwrap_or(DEFAULT_LENGTH)]),
        ],
        _ => vec![Some(shape.to_vec())],
    };
    let batches = [1]
        .into_iter()
        .chain(inputs.batch.filter(|&batch| batch > 1));
    let mut failure = None;
    for entry in batches.flat_map(|batch| {
        shapes.iter().map(move |shape| Entry {
            batch,
            shape: shape.clone(),
        })
    }) {
        let length = parsed.symbols.new_with_prefix("tokens");
        parsed.symbols.add_assertion(format!("{length} >= 1"))?;
        let sample: TVec<TDim> = entry.shape.as_ref().map_or(tvec![length.into()], |shape| {
            shape.iter().map(ToDim::to_dim).collect()
        });
        for (slot, &(feed, kind)) in inputs.feeds.iter().enumerate() {
            let rest = if feed == Feed::PixelMask {
                &sample[1..]
            } else {
                &sample[..]
            };
            parsed.set_input_fact(
                slot,
                kind.fact([entry.batch.to_dim()].iter().chain(rest)).into(),
            )?;
        }
        let mut attempt = parsed.clone();
        if let Some(fixed) = inputs.batch.filter(|&fixed| fixed != entry.batch) {
            release_batch(&mut attempt, fixed)?;
        }
        let keeps_batch = |graph: &TypedModel| {
            graph.outputs.iter().any(|&output| {
                graph
                    .outlet_fact(output)
                    .is_ok_and(|fact| fact.shape.first() == Some(&entry.batch.to_dim()))
            })
        };
        match import::into_typed(attempt, &nodes) {
            Ok(graph)
                if inputs.batch.is_none_or(|fixed| fixed == entry.batch) || keeps_batch(&graph) =>
            {
                return Ok((graph, entry));
            }
            Ok(_) => {}
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| anyhow!("no output has a batch axis")))
}

/// Exporters write a fixed batch size into the shape that flattens the features.
fn release_batch(model: &mut InferenceModel, fixed: usize) -> TractResult<()> {
    for id in 0..model.nodes.len() {
        let node = model.node(id);
        let Some(shape) = node
            .inputs
            .get(1)
            .filter(|_| node.op.name() == "Reshape")
            .and_then(|shape| model.node(shape.node).op_as::<Const>())
        else {
            continue;
        };
        if let Ok(&[batch, rest]) = shape.val().try_as_plain_ram()?.as_slice::<i64>()
            && batch == fixed as i64
        {
            let released = model.add_const(format!("{}#batch", node.name), tensor1(&[1, rest]))?;
            model.add_edge(released, InletId::new(id, 1))?;
        }
    }
    Ok(())
}

/// The rows that the token ids look up in the largest table.
fn word_embeddings(graph: &TypedModel, ids: OutletId) -> TractResult<OutletId> {
    let reads_ids = |node: &TypedNode| {
        let mut source = graph.node(node.inputs[1].node);
        while source.op_is::<AxisOp>() || source.op_is::<Cast>() || source.op_is::<Identity>() {
            source = graph.node(source.inputs[0].node);
        }
        source.id == ids.node
    };
    let lookups = graph.nodes.iter().filter(|node| {
        node.op_is::<Gather>() && is_float(graph, node.id.into()) && reads_ids(node)
    });
    let size = |node: &&TypedNode| {
        graph
            .outlet_fact(node.inputs[0])
            .ok()
            .and_then(|table| table.shape.volume().as_i64())
    };
    Ok(lookups
        .max_by_key(size)
        .context("the model takes whole numbers, but looks up no word embeddings with them")?
        .id
        .into())
}

/// The input of the last layer with weights, and the last activation that still has positions.
fn inner_outputs(graph: &TypedModel, main: OutletId) -> TractResult<[OutletId; 2]> {
    let nodes = ancestors(graph, main)?;
    let last_layer = nodes
        .iter()
        .rfind(|node| own::<Stage>(node).is_some_and(|stage| stage.filter.is_some()));
    let embedding = last_layer.map_or(main, |node| node.inputs[0]);
    let has_positions = |node: &TypedNode| {
        node.outputs[0]
            .fact
            .shape
            .iter()
            .skip(1)
            .filter(|size| !size.is_one())
            .count()
            > 1
    };
    let activations = nodes.iter().filter(|node| own::<Activate>(node).is_some());
    let features = activations
        .max_by_key(|node| has_positions(node))
        .map_or(embedding, |node| node.id.into());
    Ok([embedding, features])
}
