//! Rebuilds a graph so that channels stay last from one convolution to the next.

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::{Pad, Slice, TypedConcat};
use tract_onnx::tract_core::ops::binary::TypedBinOp;
use tract_onnx::tract_core::ops::cast::Cast;
use tract_onnx::tract_core::ops::element_wise::ElementWiseOp;
use tract_onnx::tract_core::ops::identity::Identity;
use tract_onnx::tract_core::ops::logic::Iff;
use tract_onnx::tract_core::ops::nn::Reduce;

use super::windows::{self, Chain};
use crate::model::graph::Graph;
use crate::model::operators::{Activate, Stage, own};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    /// As the file has it.
    Given,
    /// With axis 1 moved to the end.
    Last,
}

/// Where `axis` of a tensor of this rank is once its channels are last.
pub fn moved(axis: usize, rank: usize) -> usize {
    AxisOp::Move(1, rank - 1)
        .transform_axis(axis)
        .unwrap_or(axis)
}

struct Translation<'a> {
    source: &'a TypedModel,
    target: TypedModel,
    values: HashMap<(OutletId, Layout), OutletId>,
}

/// The outputs of the result are those of `source`, followed by the moments of every tap.
pub fn translate(source: &TypedModel) -> TractResult<TypedModel> {
    let target = TypedModel {
        symbols: source.symbols.clone(),
        ..TypedModel::default()
    };
    let mut translation = Translation {
        source,
        target,
        values: HashMap::new(),
    };
    for &input in &source.inputs {
        let node = source.node(input.node);
        let outlet = translation
            .target
            .add_source(&node.name, node.outputs[0].fact.clone())?;
        translation.values.insert((input, Layout::Given), outlet);
    }
    for node in source.eval_order()?.into_iter().map(|id| source.node(id)) {
        // Constants are copied when something reads them: weights never enter the new graph.
        if !node.inputs.is_empty() {
            translation
                .node(node)
                .with_context(|| format!("in node {}", node.name))?;
        }
    }
    let mut outputs = source
        .outputs
        .iter()
        .map(|&output| translation.value(output, Layout::Given))
        .collect::<TractResult<Vec<_>>>()?;
    let mut target = translation.target;
    let taps = target
        .nodes
        .iter()
        .filter(|node| own::<Stage>(node).is_some_and(|stage| stage.tap.is_some()));
    outputs.extend(taps.map(|node| OutletId::new(node.id, 1)));
    target.select_output_outlets(&outputs)?;
    Ok(target)
}

impl Translation<'_> {
    fn value(&mut self, outlet: OutletId, layout: Layout) -> TractResult<OutletId> {
        if let Some(&found) = self.values.get(&(outlet, layout)) {
            return Ok(found);
        }
        let node = self.source.node(outlet.node);
        let last = node.outputs[outlet.slot].fact.rank().saturating_sub(1);
        let (op, inputs): (Box<dyn TypedOp>, _) =
            match (layout, self.values.get(&(outlet, Layout::Last))) {
                (Layout::Last, _) => (
                    AxisOp::Move(1, last).into(),
                    vec![self.value(outlet, Layout::Given)?],
                ),
                (Layout::Given, Some(&other)) => (AxisOp::Move(last, 1).into(), vec![other]),
                (Layout::Given, None) => (node.op.clone(), vec![]),
            };
        let value = Graph::new(&mut self.target, &node.name).wire(op, &inputs)?;
        self.values.insert((outlet, layout), value);
        Ok(value)
    }

    fn node(&mut self, node: &TypedNode) -> TractResult<()> {
        let rank = self.source.outlet_fact(node.inputs[0])?.rank();
        let has_last = node
            .inputs
            .iter()
            .any(|&input| self.values.contains_key(&(input, Layout::Last)));
        let (layout, ops, inputs) =
            if let Some(Chain { layout, ops }) = windows::take(self.source, node)? {
                (
                    if rank < 3 { Layout::Given } else { layout },
                    ops,
                    &node.inputs[..1],
                )
            } else if let Some(op) = has_last.then(|| with_channels_last(node, rank)).flatten() {
                (Layout::Last, vec![op], &node.inputs[..])
            } else {
                (Layout::Given, vec![node.op.clone()], &node.inputs[..])
            };
        let mut values = inputs
            .iter()
            .map(|&input| self.value(input, layout))
            .collect::<TractResult<TVec<_>>>()?;
        for op in ops {
            values = Graph::new(&mut self.target, &node.name).wire_all(op, &values)?;
        }
        for (slot, &value) in values.iter().enumerate().take(node.outputs.len()) {
            self.values
                .insert((OutletId::new(node.id, slot), layout), value);
        }
        Ok(())
    }
}

/// The operator that does this node's work on channels-last inputs, if it is indifferent to layout.
fn with_channels_last(node: &TypedNode, rank: usize) -> Option<Box<dyn TypedOp>> {
    let elementwise =
        node.op_is::<ElementWiseOp>() || node.op_is::<TypedBinOp>() || node.op_is::<Iff>();
    if elementwise
        || node.op_is::<Cast>()
        || node.op_is::<Identity>()
        || own::<Activate>(node).is_some()
    {
        Some(node.op.clone())
    } else if let Some(op) = node.op_as::<TypedConcat>() {
        Some(TypedConcat::new(moved(op.axis, rank)).into())
    } else if let Some(op) = node.op_as::<Slice>() {
        Some(
            Slice {
                axis: moved(op.axis, rank),
                ..op.clone()
            }
            .into(),
        )
    } else if let Some(op) = node.op_as::<Reduce>() {
        let mut axes: TVec<usize> = op.axes.iter().map(|&axis| moved(axis, rank)).collect();
        axes.sort_unstable();
        Some(Reduce::new(axes, op.reducer).into())
    } else {
        let mut op = node.op_as::<Pad>()?.clone();
        op.pads[1..].rotate_left(1);
        Some(op.into())
    }
}
