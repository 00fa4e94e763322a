//! Decides which layers are measured. BatchNorm inputs already are; this adds the layers that an
//! exporter folded, and those with no stored statistics.

use std::collections::HashSet;

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::cnn::Conv;
use tract_onnx::tract_core::ops::nn::{GroupNorm, LayerNorm, RmsNorm};

use super::Layer;
use super::checkpoint::{self, Checkpoint};
use super::graph::{Graph, layer_name};
use super::operators::{Own, Stage, Tap, own};
use crate::Error;
use crate::kernels::Affine;

pub struct Request<'a> {
    pub checkpoint: Option<&'a Checkpoint>,
    pub keep: Option<f64>,
    /// For a padded text: the input that gives the number of real tokens, and the padded length.
    pub tokens: Option<(OutletId, usize)>,
}

pub struct Taps {
    pub layers: Vec<Layer>,
    /// Each layer's moments.
    pub outlets: Vec<OutletId>,
    pub notes: Vec<String>,
}

pub fn place(model: &mut TypedModel, request: &Request) -> TractResult<Taps> {
    let order = model.eval_order()?;
    let is_convolution = |node: &TypedNode| {
        own::<Stage>(node)
            .and_then(|stage| stage.filter.as_ref())
            .is_some_and(|filter| filter.window.is_some())
    };
    // Dense layers are many and say little beside these, but they are all that a perceptron has.
    let only_dense = !model
        .nodes
        .iter()
        .any(|node| is_convolution(node) || normalised_axis(node).is_some());
    let mut taps = Taps {
        layers: Vec::new(),
        outlets: Vec::new(),
        notes: Vec::new(),
    };
    let mut maybe_folded = 0;
    for id in order {
        let node = model.node(id).clone();
        let (id, mut stage) = if let Some(stage) = own::<Stage>(&node) {
            let mut stage = stage.clone();
            if let (None, Some(filter)) = (&stage.tap, &stage.filter)
                && !feeds_batch_norm(model, &node)
            {
                let bias = filter.bias.as_ref().unwrap_or(&stage.affine.offset);
                stage.tap = match request.checkpoint {
                    // A frozen BatchNorm is exported as a product and a sum behind a layer with no bias.
                    Some(checkpoint) if bias.iter().all(|&bias| bias == 0.0) => {
                        checkpoint.restore(&stage.affine.offset)?.map(|mut tap| {
                            let scales = tap.standardise.scale.iter_mut().zip(&stage.affine.scale);
                            scales.for_each(|(scale, frozen)| *scale *= frozen);
                            tap
                        })
                    }
                    Some(checkpoint) => checkpoint.restore(bias)?,
                    None => None,
                };
                if stage.tap.is_none() && (only_dense || is_convolution(&node)) {
                    // The gates of squeeze-and-excitation have one position, and a bias of their own.
                    let spatial = filter.window.is_some_and(|window| window.outputs() > 1);
                    maybe_folded += usize::from(spatial && bias.iter().any(|&bias| bias != 0.0));
                    stage.tap = Some(Tap {
                        standardise: stage.affine.clone(),
                        ..Tap::plain(filter.name.clone(), filter.outputs())
                    });
                }
            }
            (id, stage)
        } else if let Some(axis) = normalised_axis(&node) {
            let Some(found) = insert(model, &node, node.inputs[0], axis)? else {
                continue;
            };
            found
        } else if let Some(axis) = node
            .op_as::<Conv>()
            .filter(|_| !feeds_batch_norm(model, &node))
            .map(|_| 1)
        {
            let Some(found) = insert(model, &node, id.into(), axis)? else {
                continue;
            };
            found
        } else {
            continue;
        };
        let Some(tap) = &mut stage.tap else { continue };
        tap.keep = request.keep;
        let shape = &model.node(id).outputs[0].fact.shape;
        if let Some((count, _)) = request.tokens.filter(|&(_, length)| {
            shape.len() >= 3 && shape[shape.len() - 2] == length.to_dim()
                || shape[0] == length.to_dim()
        }) {
            tap.masked = true;
            model.add_edge(count, InletId::new(id, 1))?;
        }
        taps.layers.push(tap.layer.clone());
        taps.outlets.push(OutletId::new(id, 1));
        let op = Own::new(stage);
        let moments = op.output_facts(&model.node_input_facts(id)?)?.remove(1);
        let node = model.node_mut(id);
        node.op = op.into();
        node.outputs.truncate(1);
        node.outputs.push(Outlet {
            fact: moments,
            successors: tvec![],
        });
    }
    make_names_unique(&mut taps.layers);
    taps.notes.extend(account(
        &taps.layers,
        request.checkpoint,
        maybe_folded,
        model
            .nodes
            .iter()
            .any(|node| normalised_axis(node).is_some()),
    )?);
    Ok(taps)
}

/// The channel axis of a normalisation that keeps no statistics.
fn normalised_axis(node: &TypedNode) -> Option<usize> {
    let layer = node.op_as::<LayerNorm>().map(|op| op.axis);
    layer
        .or(node.op_as::<RmsNorm>().map(|op| op.axis))
        .or(node.op_as::<GroupNorm>().map(|op| op.axis))
}

fn feeds_batch_norm(model: &TypedModel, node: &TypedNode) -> bool {
    node.outputs[0]
        .successors
        .iter()
        .map(|reader| model.node(reader.node))
        .any(|reader| match own::<Stage>(reader) {
            Some(stage) => stage.filter.is_none() && stage.tap.is_some(),
            None => reader.op_is::<AxisOp>() && feeds_batch_norm(model, reader),
        })
}

/// Routes all readers of `outlet` through a new stage that only measures.
fn insert(
    model: &mut TypedModel,
    owner: &TypedNode,
    outlet: OutletId,
    axis: usize,
) -> TractResult<Option<(usize, Stage)>> {
    let readers = model.outlet_successors(outlet).to_vec();
    let fact = model.outlet_fact(outlet)?;
    let (Ok(channels @ 1..), DatumType::F32, last) = (
        fact.shape[axis].to_usize(),
        fact.datum_type,
        fact.rank() - 1,
    ) else {
        return Ok(None);
    };
    let graph = &mut Graph::new(model, &owner.name);
    let stage = Stage::new(None, Affine::identity(channels));
    let turned = if axis == last {
        outlet
    } else {
        graph.wire(AxisOp::Move(axis, last), &[outlet])?
    };
    let measured = graph.wire(Own::new(stage.clone()), &[turned])?;
    // A transposed copy is measured on the side, which saves transposing it back.
    if axis == last {
        for reader in readers {
            model.add_edge(measured, reader)?;
        }
    }
    Ok(Some((
        measured.node,
        Stage {
            tap: Some(Tap::plain(layer_name(&owner.name), channels)),
            ..stage
        },
    )))
}

fn make_names_unique(layers: &mut [Layer]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for layer in layers {
        let count = counts.entry(layer.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            layer.name = format!("{} ({count})", layer.name);
        }
    }
}

/// Refuses a checkpoint that is not this model's, and says which layers lack stored statistics.
fn account(
    layers: &[Layer],
    checkpoint: Option<&Checkpoint>,
    maybe_folded: usize,
    other_norms: bool,
) -> TractResult<Option<String>> {
    let stored: HashSet<&str> = layers
        .iter()
        .filter(|layer| layer.stored)
        .map(|layer| &*layer.name)
        .collect();
    let file = checkpoint::FILE;
    if let Some(checkpoint) = checkpoint.filter(|_| maybe_folded > 0) {
        let known = checkpoint.layers.len();
        // A checkpoint may hold layers that were never exported, such as an auxiliary head.
        if 2 * stored.len() <= known {
            let cause = format!(
                "the checkpoint is not this model's: only {} of its {known} BatchNorm layers match",
                stored.len()
            );
            bail!(Error::new(
                file,
                cause,
                "Use the checkpoint that the model was exported from, or take this one away"
            ));
        }
    }
    let remedy = format!(
        "add the {file} that it was exported from, or export it again with scripts/export.py"
    );
    Ok(if checkpoint.is_some() || layers.is_empty() {
        None
    } else if stored.is_empty() && maybe_folded > 0 && !other_norms {
        Some(format!(
            "The model holds no BatchNorm statistics, probably because its exporter folded them. For scores without a reference, {remedy}."
        ))
    } else if !stored.is_empty() && 2 * maybe_folded >= stored.len() + 2 {
        Some(format!(
            "Only {} of the {} layers hold BatchNorm statistics. If the exporter folded the others, {remedy}.",
            stored.len(),
            layers.len()
        ))
    } else {
        None
    })
}
