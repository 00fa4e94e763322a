//! A few words for reading and extending tract's typed graph.

use std::collections::HashSet;

use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::ops::array::MultiBroadcastTo;
use tract_onnx::tract_core::ops::binary::{BinMiniOp, TypedBinOp};
use tract_onnx::tract_core::ops::element_wise::{ElementWiseMiniOp, ElementWiseOp};
use tract_onnx::tract_core::ops::math;
use tract_onnx::tract_core::ops::nn::{Reduce, Reducer};

/// Adds nodes to a model, named after the node that they stand for.
pub struct Graph<'a> {
    pub model: &'a mut TypedModel,
    name: &'a str,
}

impl<'a> Graph<'a> {
    pub fn new(model: &'a mut TypedModel, name: &'a str) -> Self {
        Self { model, name }
    }

    pub fn wire_all(
        &mut self,
        op: impl Into<Box<dyn TypedOp>>,
        inputs: &[OutletId],
    ) -> TractResult<TVec<OutletId>> {
        self.model.wire_node(
            format!("{}#{}", self.name, self.model.nodes.len()),
            op,
            inputs,
        )
    }

    pub fn wire(
        &mut self,
        op: impl Into<Box<dyn TypedOp>>,
        inputs: &[OutletId],
    ) -> TractResult<OutletId> {
        Ok(self.wire_all(op, inputs)?[0])
    }

    pub fn shape(&self, outlet: OutletId) -> TractResult<TVec<TDim>> {
        Ok(self.model.outlet_fact(outlet)?.shape.to_tvec())
    }

    pub fn size(&self, outlet: OutletId, axis: usize) -> TractResult<usize> {
        Ok(self.model.outlet_fact(outlet)?.shape[axis].to_usize()?)
    }

    pub fn constant(&mut self, tensor: impl IntoArcTensor) -> TractResult<OutletId> {
        self.model
            .add_const(format!("{}#{}", self.name, self.model.nodes.len()), tensor)
    }

    /// A constant that broadcasts against `like`.
    pub fn scalar(&mut self, value: f32, like: OutletId) -> TractResult<OutletId> {
        self.constant(tensor0(value).broadcast_into_rank(self.model.outlet_fact(like)?.rank())?)
    }

    pub fn add(&mut self, a: OutletId, b: OutletId) -> TractResult<OutletId> {
        self.wire(math::add(), &[a, b])
    }

    pub fn sub(&mut self, a: OutletId, b: OutletId) -> TractResult<OutletId> {
        self.wire(math::sub(), &[a, b])
    }

    pub fn mul(&mut self, a: OutletId, b: OutletId) -> TractResult<OutletId> {
        self.wire(math::mul(), &[a, b])
    }

    pub fn div(&mut self, a: OutletId, b: OutletId) -> TractResult<OutletId> {
        self.wire(math::div(), &[a, b])
    }

    pub fn times(&mut self, a: OutletId, factor: f32) -> TractResult<OutletId> {
        let factor = self.scalar(factor, a)?;
        self.mul(a, factor)
    }

    pub fn plus(&mut self, a: OutletId, term: f32) -> TractResult<OutletId> {
        let term = self.scalar(term, a)?;
        self.add(a, term)
    }

    pub fn reduce(
        &mut self,
        reducer: Reducer,
        axes: &[usize],
        a: OutletId,
    ) -> TractResult<OutletId> {
        if axes.is_empty() {
            Ok(a)
        } else {
            self.wire(Reduce::new(axes.into(), reducer), &[a])
        }
    }

    pub fn broadcast(&mut self, a: OutletId, shape: &[TDim]) -> TractResult<OutletId> {
        if *self.shape(a)? == *shape {
            Ok(a)
        } else {
            self.wire(MultiBroadcastTo::new(shape.into()), &[a])
        }
    }
}

/// The value of an outlet that depends on constants alone. tract folds only those within its budget.
pub fn constant(model: &TypedModel, outlet: OutletId) -> Option<Arc<Tensor>> {
    fn within(model: &TypedModel, outlet: OutletId, depth: usize) -> Option<Arc<Tensor>> {
        let (node, fact) = (model.node(outlet.node), model.outlet_fact(outlet).ok()?);
        if fact.konst.is_some() || node.inputs.is_empty() || depth == 0 {
            return fact.konst.clone();
        }
        let inputs = node
            .inputs
            .iter()
            .map(|&input| Some(within(model, input, depth - 1)?.into_tvalue()));
        let mut outputs = node
            .op
            .eval_out_of_plan(inputs.collect::<Option<_>>()?)
            .ok()??;
        Some(outputs.swap_remove(outlet.slot).into_arc_tensor())
    }
    within(model, outlet, 10)
}

pub fn floats(tensor: &Tensor) -> TractResult<&[f32]> {
    tensor.try_as_plain_ram()?.as_slice()
}

pub fn floats_mut(tensor: &mut Tensor) -> TractResult<&mut [f32]> {
    let view = tensor.to_plain_array_view_mut::<f32>()?;
    view.into_slice().context("a tensor is not contiguous")
}

pub fn is_float(model: &TypedModel, outlet: OutletId) -> bool {
    model
        .outlet_fact(outlet)
        .is_ok_and(|fact| fact.datum_type == DatumType::F32)
}

pub fn unary<T: ElementWiseMiniOp>(node: &TypedNode) -> Option<&T> {
    node.op_as::<ElementWiseOp>()?.0.downcast_ref()
}

pub fn is_binary<T: BinMiniOp>(node: &TypedNode) -> bool {
    node.op_as::<TypedBinOp>().is_some_and(|op| op.0.is::<T>())
}

/// Exactly one node reads this outlet, and the model does not return it.
pub fn has_one_reader(model: &TypedModel, outlet: OutletId) -> bool {
    model.outlet_successors(outlet).len() == 1 && !model.outputs.contains(&outlet)
}

/// The nodes that `outlet` depends on, in the order in which they run.
pub fn ancestors(model: &TypedModel, outlet: OutletId) -> TractResult<Vec<&TypedNode>> {
    let inputs: Vec<usize> = model.inputs.iter().map(|input| input.node).collect();
    let order = tract_onnx::tract_core::model::order::eval_order_for_nodes(
        &model.nodes,
        &inputs,
        &[outlet.node],
        &[],
    )?;
    Ok(order.into_iter().map(|id| model.node(id)).collect())
}

/// The float outlets whose value depends on `source`.
pub fn dependents(model: &TypedModel, source: OutletId) -> HashSet<OutletId> {
    let (mut found, mut pending) = (HashSet::from([source]), vec![source]);
    while let Some(outlet) = pending.pop() {
        for reader in model.outlet_successors(outlet) {
            let outputs = (0..model.node(reader.node).outputs.len())
                .map(|slot| OutletId::new(reader.node, slot));
            pending
                .extend(outputs.filter(|&output| is_float(model, output) && found.insert(output)));
        }
    }
    found
}

/// A readable name from a node's: `/blocks.0/conv/Conv#7` gives `blocks.0.conv`.
pub fn layer_name(node: &str) -> String {
    let name = node.split('#').next().unwrap_or(node);
    match name
        .strip_prefix('/')
        .and_then(|path| path.rsplit_once('/'))
    {
        Some((module, _)) => {
            let parts: Vec<&str> = module.split('/').collect();
            let repeated = |at: usize| {
                parts
                    .get(at + 1)
                    .is_some_and(|next| next.starts_with(&format!("{}.", parts[at])))
            };
            (0..parts.len())
                .filter(|&at| !repeated(at))
                .map(|at| parts[at])
                .collect::<Vec<_>>()
                .join(".")
        }
        // tract appends its own steps to a name, after a dot.
        None => name
            .trim_start_matches("node_")
            .split('.')
            .next()
            .unwrap_or(name)
            .to_owned(),
    }
}
