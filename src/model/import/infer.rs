//! Types a graph, once each node has been checked against what is known of its inputs. tract trusts
//! axes, indices and sizes: wrong ones make it panic, hang or run out of memory, and WebAssembly can
//! catch none of that.

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::{ModelProto, NodeProto};
use tract_onnx::tract_core::ops::konst::Const;
use tract_onnx::tract_hir::infer::*;
use tract_onnx::tract_hir::internal::*;

use super::transposed;
use crate::model::operators::check_indices;

/// The most values in any one tensor: 1 GiB of floats.
const MOST_VALUES: f64 = (1 << 28) as f64;

/// `nodes` are those of the file, by name.
pub fn into_typed(
    mut model: InferenceModel,
    nodes: &HashMap<String, NodeProto>,
) -> TractResult<TypedModel> {
    for id in model.eval_order()? {
        if let Some(node) = nodes.get(&model.node(id).name) {
            infer(&mut model, id, node).with_context(|| format!("in node {}", node.name))?;
        }
    }
    let typed = model.into_typed()?;
    // One node of the file may have become several, with larger tensors between them.
    for node in typed.nodes.iter().filter(|node| !node.op_is::<Const>()) {
        for output in &node.outputs {
            check_sizes(&output.fact.shape).with_context(|| format!("in node {}", node.name))?;
        }
    }
    Ok(typed)
}

fn infer(model: &mut InferenceModel, id: usize, proto: &NodeProto) -> TractResult<()> {
    let inputs: TVec<InferenceFact> = model.node_input_facts(id)?.into_iter().cloned().collect();
    let operands = Operands {
        node: proto,
        facts: &inputs,
    };
    operands.check()?;
    if let Some(op) = operands.restated()? {
        model.node_mut(id).op = op;
    }
    let Node { op, outputs, .. } = model.node_mut(id);
    let count = op.nboutputs()?;
    ensure!(
        outputs.len() == count,
        "it has {} outputs in place of {count}",
        outputs.len()
    );
    let known = || outputs.iter().map(|output| &output.fact).collect();
    let mut facts = op.infer_facts(inputs.iter().collect(), known(), tvec![])?.1;
    if !inputs.is_empty() {
        for shape in facts.iter().filter_map(|fact| fact.shape.concretize()) {
            check_sizes(&shape)?;
        }
        // This computes a node whose inputs are constants, so the sizes are checked first.
        if inputs.iter().all(|fact| fact.value.is_concrete()) {
            facts = op.infer(inputs.iter().collect(), known(), tvec![])?.1;
        }
    }
    for (output, fact) in outputs.iter_mut().zip(facts) {
        output.fact = fact;
    }
    Ok(())
}

fn check_sizes(shape: &[TDim]) -> TractResult<()> {
    let sizes = || shape.iter().filter_map(|size| size.as_i64());
    ensure!(
        sizes().all(|size| size >= 0),
        "a tensor would have a negative size"
    );
    let values: f64 = sizes().map(|size| size as f64).product();
    ensure!(
        values <= MOST_VALUES,
        "a tensor would have {values} values, and the limit is {MOST_VALUES}"
    );
    Ok(())
}

/// A node of the file, with a fact for each input that it does not leave out.
pub struct Operands<'a> {
    pub node: &'a NodeProto,
    pub facts: &'a [InferenceFact],
}

impl Operands<'_> {
    pub fn check(&self) -> TractResult<()> {
        check(self)
    }

    /// The operator to use instead, where tract's translation needed the sizes and did not have them.
    fn restated(&self) -> TractResult<Option<Box<dyn InferenceOp>>> {
        let sizes = |slot| {
            let shape = self.input(slot)?.shape.concretize()?;
            shape
                .iter()
                .skip(2)
                .map(TDim::as_i64)
                .collect::<Option<Vec<i64>>>()
        };
        let ("ConvTranspose", Some(input), Some(kernel)) =
            (&*self.node.op_type, sizes(0), sizes(1))
        else {
            return Ok(None);
        };
        let Some(node) = transposed::padded(self.node, &input, &kernel)? else {
            return Ok(None);
        };
        let context = ParsingContext {
            onnx_operator_set_version: 11,
            framework: &tract_onnx::onnx(),
            model: &ModelProto::default(),
            parent_graphs: Vec::new(),
            model_dir: None,
            template: InferenceModel::default(),
        };
        Ok(Some(
            context.framework.op_register.0["ConvTranspose"](&context, &node)?.0,
        ))
    }

    pub fn input(&self, slot: usize) -> Option<&InferenceFact> {
        let given = |name: &&String| !name.is_empty();
        self.node.input.get(slot).filter(given)?;
        self.facts
            .get(self.node.input[..slot].iter().filter(given).count())
    }

    fn rank(&self, slot: usize) -> Option<i64> {
        self.input(slot)?.shape.rank().concretize()
    }

    /// The whole numbers that an input is known to hold.
    fn constant(&self, slot: usize) -> Option<Vec<i64>> {
        let value = self.input(slot)?.value.concretize()?;
        let whole = value.cast_to::<i64>().ok()?;
        Some(whole.try_as_plain_ram().ok()?.as_slice().ok()?.to_vec())
    }

    fn list(&self, name: &str) -> Option<Vec<i64>> {
        self.node.get_attr_opt_vec(name).ok()?
    }
}

fn check(operands: &Operands) -> TractResult<()> {
    let kind = operands.node.op_type.as_str();
    let required = match kind {
        "Constant" | "RandomNormal" | "RandomUniform" => 0,
        "Conv" | "ConvTranspose" | "Gather" => 2,
        _ => 1,
    };
    if let Some(slot) = (0..required).find(|&slot| operands.input(slot).is_none()) {
        bail!("input {} is missing", slot + 1);
    }
    let Some(rank) = operands.rank(0) else {
        return Ok(());
    };
    check_axes(operands, rank)?;
    match kind {
        "Conv" | "ConvTranspose" | "MaxPool" | "AveragePool" => check_window(operands, rank)?,
        "MatMul" => ensure!(
            rank > 0 && operands.rank(1) != Some(0),
            "a scalar is no matrix"
        ),
        "Pad" => check_padding(operands)?,
        "Resize" | "Upsample" => ensure!(!is_empty(&operands.facts[0]), "an input is empty"),
        "DepthToSpace" | "SpaceToDepth" => ensure!(
            operands.node.get_attr::<i64>("blocksize")? > 0,
            "a block is empty"
        ),
        "Split" => {
            let parts = operands.list("split").or_else(|| operands.constant(1));
            ensure!(
                parts.is_none_or(|parts| parts.len() == operands.node.output.len()),
                "its parts and its outputs differ in number"
            );
        }
        "Slice" => ensure!(
            !operands.constant(4).unwrap_or_default().contains(&0),
            "a step is 0"
        ),
        "Gather" | "GatherElements" => {
            let axis = operands.node.get_attr_opt::<i64>("axis")?.unwrap_or(0);
            let axis = axis
                .checked_rem_euclid(rank)
                .context("a scalar has no rows")?;
            let size = operands.facts[0].shape.dim(axis as usize);
            let size = size.and_then(|size| size.concretize()?.to_usize().ok());
            if let Some((indices, size)) = operands.constant(1).zip(size) {
                check_indices(&indices, size)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_axes(operands: &Operands, rank: i64) -> TractResult<()> {
    let kind = operands.node.op_type.as_str();
    let slot = match kind {
        // With a single scale, the axis means nothing.
        "QuantizeLinear" | "DequantizeLinear" => return Ok(()),
        "Slice" | "Pad" => Some(3),
        "Squeeze" | "Unsqueeze" | "CumSum" => Some(1),
        _ => kind.starts_with("Reduce").then_some(1),
    };
    let axes = (operands.node.get_attr_opt("axis")?.map(|axis| vec![axis]))
        .or_else(|| operands.list("axes"))
        .or_else(|| operands.constant(slot?))
        .unwrap_or_default();
    let allowed = match kind {
        "Unsqueeze" => -rank - axes.len() as i64..rank + axes.len() as i64,
        "OneHot" => -rank - 1..rank + 1,
        "Flatten" => -rank..rank + 1,
        _ => -rank..rank,
    };
    match axes.iter().find(|axis| !allowed.contains(axis)) {
        Some(axis) => bail!("a tensor of rank {rank} has no axis {axis}"),
        None => Ok(()),
    }
}

fn check_window(operands: &Operands, rank: i64) -> TractResult<()> {
    ensure!(
        rank >= 3 && operands.rank(1).is_none_or(|weights| weights == rank),
        "the window does not fit an input of rank {rank}"
    );
    for (name, per_axis, least) in [
        ("kernel_shape", 1, 1),
        ("strides", 1, 1),
        ("dilations", 1, 1),
        ("pads", 2, 0),
        ("output_padding", 1, 0),
    ] {
        let count = per_axis * (rank - 2);
        if let Some(list) = operands.list(name) {
            ensure!(
                list.len() as i64 == count && list.iter().all(|&number| number >= least),
                "{name} is {list:?}, and must be {count} numbers of at least {least}"
            );
        }
    }
    let groups: Option<i64> = operands.node.get_attr_opt("group")?;
    ensure!(
        groups.is_none_or(|groups| groups > 0),
        "there must be at least one group"
    );
    ensure!(!operands.facts.iter().any(is_empty), "an input is empty");
    Ok(())
}

fn is_empty(fact: &InferenceFact) -> bool {
    fact.shape
        .dims()
        .any(|size| size.concretize() == Some(0.to_dim()))
}

/// A reflection must lie within the input.
fn check_padding(operands: &Operands) -> TractResult<()> {
    let pads = operands
        .list("pads")
        .or_else(|| operands.constant(1))
        .unwrap_or_default();
    let shape = &operands.facts[0].shape;
    let rank = shape.dims().count();
    let axes = operands
        .constant(3)
        .unwrap_or_else(|| (0..rank as i64).collect());
    if operands.node.get_attr_opt("mode")? != Some("reflect") || rank == 0 {
        return Ok(());
    }
    for (pad, axis) in pads.iter().zip(axes.iter().cycle()) {
        let size = shape.dim(axis.rem_euclid(rank as i64) as usize);
        if let Some(size) = size.and_then(|size| size.concretize()?.as_i64()) {
            ensure!(
                (0..size).contains(pad),
                "an axis of {size} cannot be reflected by {pad}"
            );
        }
    }
    Ok(())
}
