//! Folds what follows a stage into it, so that each tensor is written once.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::binary::TypedBinOp;
use tract_onnx::tract_core::ops::math;

use super::{Patch, adopt};
use crate::kernels::Activation;
use crate::model::graph::{has_one_reader, is_binary};
use crate::model::operators::{Activate, Own, Stage, Tap, own};

/// The fusions that keep every value which a gradient needs.
pub fn fuse_affine(model: &mut TypedModel) -> TractResult<()> {
    Rewriter::default()
        .with_rule_for("affine", affine)
        .with_rule_for("bounds", bounds)
        .rewrite(&(), model)
}

/// Readies a finished graph to run.
pub fn fuse_and_pack(model: &mut TypedModel) -> TractResult<()> {
    model.compact()?;
    adopt::elementwise(model)?;
    adopt::after_gradient(model)?;
    fuse_affine(model)?;
    Rewriter::default()
        .with_rule_for("residual", residual)
        .with_rule_for("activation", activation)
        .rewrite(&(), model)?;
    adopt::arithmetic(model)?;
    model.optimize()?;
    for node in &mut model.nodes {
        if let Some(
            stage @ Stage {
                filter: Some(filter),
                ..
            },
        ) = own::<Stage>(node)
        {
            node.op = Own::new(Stage {
                filter: Some(filter.packed()?),
                ..stage.clone()
            })
            .into();
        }
    }
    Ok(())
}

/// The stage that computes `outlet` for one reader alone.
fn feeding(model: &TypedModel, outlet: OutletId) -> Option<(&TypedNode, &Stage)> {
    let node = model.node(outlet.node);
    own::<Stage>(node)
        .filter(|_| outlet.slot == 0 && has_one_reader(model, outlet))
        .map(|stage| (node, stage))
}

/// Replaces `first` and its reader `second` with one stage, which also takes the `extra` inputs.
fn merge(
    model: &TypedModel,
    [first, second]: [&TypedNode; 2],
    extra: &[OutletId],
    stage: Stage,
) -> Patch {
    let mut patch = TypedModelPatch::default();
    let inputs = patch.taps(model, first.inputs.iter().chain(extra))?;
    let outputs = patch.wire_node(&first.name, Own::new(stage), &inputs)?;
    patch.shunt_outside(model, second.id.into(), outputs[0])?;
    for tapped in [first, second]
        .into_iter()
        .filter(|node| node.outputs.len() == 2)
    {
        patch.shunt_outside(model, OutletId::new(tapped.id, 1), outputs[1])?;
    }
    Ok(Some(patch))
}

fn affine(_: &(), model: &TypedModel, node: &TypedNode, _: &str, second: &Own<Stage>) -> Patch {
    let Some((before, first)) = feeding(model, node.inputs[0]) else {
        return Ok(None);
    };
    if !first.is_affine()
        || !second.is_affine()
        || second.filter.is_some()
        || first.tap.is_some() && second.tap.is_some()
    {
        return Ok(None);
    }
    let moved = second.tap.as_ref().map(|tap| Tap {
        standardise: first.affine.then(&tap.standardise),
        ..tap.clone()
    });
    let stage = Stage {
        affine: first.affine.then(&second.affine),
        tap: moved.or_else(|| first.tap.clone()),
        ..first.clone()
    };
    merge(model, [before, node], &node.inputs[1..], stage)
}

/// A lower and an upper bound are one clamp.
fn bounds(_: &(), model: &TypedModel, node: &TypedNode, _: &str, second: &Own<Activate>) -> Patch {
    let before = model.node(node.inputs[0].node);
    let (Some(&Activate(Activation::Clamp { low: a, high: b })), Activation::Clamp { low, high }) =
        (own(before), second.0)
    else {
        return Ok(None);
    };
    if !has_one_reader(model, node.inputs[0]) {
        return Ok(None);
    }
    let both = Activation::Clamp {
        low: a.max(low).min(high),
        high: b.max(low).min(high),
    };
    TypedModelPatch::replace_single_op(model, node, &before.inputs, Own::new(Activate(both)))
        .map(Some)
}

fn residual(_: &(), model: &TypedModel, node: &TypedNode, _: &str, _: &TypedBinOp) -> Patch {
    let facts = model.node_input_facts(node.id)?;
    if !is_binary::<math::Add>(node)
        || facts[0].shape != facts[1].shape
        || facts[0].datum_type != facts[1].datum_type
    {
        return Ok(None);
    }
    let open = |side: usize| {
        Some((
            side,
            feeding(model, node.inputs[side]).filter(|(_, stage)| stage.is_affine())?,
        ))
    };
    let Some((side, (before, stage))) = open(0).or_else(|| open(1)) else {
        return Ok(None);
    };
    merge(
        model,
        [before, node],
        &[node.inputs[1 - side]],
        Stage {
            residual: true,
            ..stage.clone()
        },
    )
}

fn activation(_: &(), model: &TypedModel, node: &TypedNode, _: &str, op: &Own<Activate>) -> Patch {
    let Some((before, stage)) =
        feeding(model, node.inputs[0]).filter(|(_, stage)| stage.activation == Activation::NONE)
    else {
        return Ok(None);
    };
    merge(
        model,
        [before, node],
        &[],
        Stage {
            activation: op.0,
            ..stage.clone()
        },
    )
}
