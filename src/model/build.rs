//! Turns a parsed model into the graph that one run evaluates.

use tract_onnx::tract_core::ops::array::Gather;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::konst::Const;
use tract_onnx::tract_core::ops::math::{Mul, Sub};
use tract_onnx::tract_hir::internal::*;

use super::feed::Entry;
use super::file::{Feed, Inputs};
use super::gradient::differentiate;
use super::graph::{Graph, ancestors, is_binary};
use super::head::{self, Head};
use super::import::{self, Parsed};
use super::operators::{Activate, Own, Stage, own};
use super::tail::Tail;
use super::{
    Ending, Layer, Onnx, Output, Outputs, Port, Reading, Settings, Suppression, lower, plan, taps,
};

/// Texts are padded to this length where neither the model nor the recipe sets one.
const DEFAULT_LENGTH: usize = 512;

/// The places of the graph's outputs. The layers' moments follow, then those that are read beside the
/// main one, and then the gradient and its factor if there are any.
pub const MAIN: usize = 0;
/// The input, or a text's word embeddings.
pub const POINT: usize = 1;
pub const EMBEDDING: usize = 2;
pub const FEATURES: usize = 3;
pub const MOMENTS: usize = 4;

pub struct Built {
    pub graph: TypedModel,
    pub entry: Entry,
    pub head: Head,
    pub beside: Beside,
    pub layers: Vec<Layer>,
    pub notes: Vec<String>,
    pub undifferentiable: Option<String>,
}

/// The outputs that are read beside the main one.
pub struct Beside {
    /// How many outputs the graph has for them. The tail reads the first ones, and adds its own.
    pub count: usize,
    pub tail: Option<Tail>,
    /// The place of each among all those.
    pub places: Vec<usize>,
}

/// Says what to read of a graph's outputs.
pub type Choose<'a> = &'a mut dyn FnMut(&Outputs) -> crate::Result<Reading>;

pub fn build(
    onnx: Onnx,
    shape: &[usize],
    settings: Settings,
    choose: Choose,
) -> TractResult<Built> {
    let Onnx {
        mut proto,
        inputs,
        checkpoint,
        estimator,
        ..
    } = onnx;
    let tail = Tail::cut(&mut proto)?;
    let declared = proto.graph.iter().flat_map(|graph| &graph.output);
    let names: Vec<String> = declared.map(|output| output.name.clone()).collect();
    let (mut graph, entry) = give_shapes(import::parse(proto)?, &inputs, shape, tail.is_none())?;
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
    let located = head::locate(&graph, &names, point, &inputs.port)?;
    let mut outputs = Outputs {
        all: located.iter().map(|it| it.output.clone()).collect(),
        port: inputs.port.clone(),
        input: shape.into(),
        estimator,
        suppression: None,
    };
    let first_cut = located.len() - tail.as_ref().map_or(0, Tail::inputs);
    if let Some(tail) = &tail {
        let (scores, centred) = (first_cut + tail.scores, tail.centred);
        outputs.suppression = Some(Suppression { scores, centred });
        outputs
            .all
            .extend(tail.outputs.iter().map(|(name, shape)| Output {
                name: name.to_lowercase(),
                shape: shape.clone(),
                ending: Ending::Plain,
                channel_axis: shape.len().saturating_sub(1),
                real: false,
                selected: true,
            }));
    }
    ensure!(
        outputs.all.iter().any(|output| output.real),
        "no output is a tensor of real numbers computed from the input"
    );
    let reading = choose(&outputs)?;
    let main = located.get(reading.main).filter(|it| it.output.real);
    let main = main.context("the scores are not real numbers computed from the input")?;
    let main = if reading.bare { main.bare } else { main.whole };
    let head = Head {
        channel_axis: reading.channel_axis,
        of: settings.attribution.unwrap_or_default(),
        readout: reading.readout,
    };
    let tail = tail.filter(|_| reading.others.iter().any(|&at| at >= located.len()));
    let mut kept: Vec<usize> = (first_cut..located.len())
        .filter(|_| tail.is_some())
        .collect();
    kept.extend(reading.others.iter().filter(|&&at| at < located.len()));
    let place = |at: &usize| {
        kept.iter()
            .position(|known| known == at)
            .unwrap_or_else(|| kept.len() + at - located.len())
    };
    let beside = Beside {
        count: kept.len(),
        places: reading.others.iter().map(place).collect(),
        tail,
    };
    // The other outputs stay until their layers have been tapped.
    let kept = kept.iter().map(|&at| located[at].whole);
    graph
        .outputs
        .splice(0..0, [main, point].into_iter().chain(kept));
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
            checkpoint: checkpoint.as_ref(),
            keep: settings.keep,
            tokens,
        },
    )?;
    let kept: Vec<OutletId> = graph
        .outputs
        .drain(EMBEDDING..)
        .take(beside.count)
        .collect();
    let (main, point) = (graph.outputs[MAIN], graph.outputs[POINT]);
    let inner = inner_outputs(&graph, main)?;
    graph
        .outputs
        .extend(inner.into_iter().chain(taps.outlets).chain(kept));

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
        let seed = Graph::new(&mut graph, "seed").wire_all(Own::new(head.clone()), &seed_inputs)?;
        match differentiate(&mut graph, main, seed[0], point) {
            Ok(gradient) => graph.outputs.extend([gradient, seed[1]]),
            Err(error) => undifferentiable = Some(error.to_string()),
        }
    }
    lower::fuse_and_pack(&mut graph)?;
    plan::detach_moments(&mut graph)?;
    Ok(Built {
        graph,
        entry,
        head,
        beside,
        layers: taps.layers,
        notes: taps.notes,
        undifferentiable,
    })
}

/// Types the graph for the cheapest way of feeding it that it accepts. Only a `whole` graph can show
/// that it accepts a batch of one.
fn give_shapes(
    Parsed {
        model: mut parsed,
        nodes,
        ..
    }: Parsed,
    inputs: &Inputs,
    shape: &[usize],
    whole: bool,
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
    let fixed = inputs.batch.filter(|&batch| batch > 1);
    let batches = (whole || fixed.is_none())
        .then_some(1)
        .into_iter()
        .chain(fixed);
    let mut failure = None;
    for entry in batches.flat_map(|batch| {
        shapes.iter().map(move |shape| Entry {
            feeds: inputs.feeds.clone(),
            batch,
            shape: shape.clone(),
            flat: inputs.flat,
        })
    }) {
        let length = parsed.symbols.new_with_prefix("tokens");
        parsed.symbols.add_assertion(format!("{length} >= 1"))?;
        let sample: TVec<TDim> = entry.shape.as_ref().map_or(tvec![length.into()], |shape| {
            shape.iter().map(ToDim::to_dim).collect()
        });
        for (slot, &(feed, kind)) in inputs.feeds.iter().enumerate() {
            let rest = entry.shape_of(feed, &sample);
            parsed.set_input_fact(
                slot,
                kind.fact([entry.batch.to_dim()].iter().chain(&rest)).into(),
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
        let kinds = [DatumType::F32, DatumType::U8, DatumType::I8];
        node.op_is::<Gather>()
            && kinds.contains(&node.outputs[0].fact.datum_type)
            && reads_ids(node)
    });
    let size = |node: &&TypedNode| {
        graph
            .outlet_fact(node.inputs[0])
            .ok()
            .and_then(|table| table.shape.volume().as_i64())
    };
    let mut node = lookups
        .max_by_key(size)
        .context("the model takes whole numbers, but looks up no word embeddings with them")?;
    // The rows of a quantised table get their zero point and their scale afterwards.
    if node.outputs[0].fact.datum_type != DatumType::F32 {
        while let ([reader], false) = (&node.outputs[0].successors[..], is_binary::<Mul>(node)) {
            let next = graph.node(reader.node);
            if !(next.op_is::<Cast>() || is_binary::<Sub>(next) || is_binary::<Mul>(next)) {
                break;
            }
            node = next;
        }
    }
    Ok(node.id.into())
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
