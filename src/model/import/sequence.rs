//! tract has no sequences. PyTorch's unoptimised export writes `chunk`, `split` and `unbind` as a
//! sequence that is indexed at once, and that is only a slice.

use tract_onnx::model::ParsingContext;
use tract_onnx::pb::{GraphProto, NodeProto};
use tract_onnx::tract_core::ops::array::Slice;
use tract_onnx::tract_hir::internal::*;

use super::Translated;
use crate::model::graph::{Graph, constant};

pub const PART: &str = "SequencePart";

/// Makes each `SequenceAt` read the tensor that was split: its inputs become that tensor, the index
/// and the sizes.
pub fn bypass(graph: &mut GraphProto) {
    let splits = graph
        .node
        .iter()
        .filter(|node| node.op_type == "SplitToSequence" && !node.input.is_empty());
    let splits: HashMap<String, NodeProto> = splits
        .filter_map(|node| Some((node.output.first()?.clone(), node.clone())))
        .collect();
    for node in graph
        .node
        .iter_mut()
        .filter(|node| node.op_type == "SequenceAt")
    {
        if let Some(split) = node.input.first().and_then(|sequence| splits.get(sequence)) {
            node.op_type = PART.to_owned();
            node.input[0].clone_from(&split.input[0]);
            node.input.extend(split.input.get(1).cloned());
            node.attribute.clone_from(&split.attribute);
        }
    }
}

pub fn translate(_: &ParsingContext, node: &NodeProto) -> Translated {
    let keeps_axis = node.input.len() > 2 || node.get_attr_opt("keepdims")?.unwrap_or(true);
    Ok((
        expand(Part {
            axis: node.get_attr_opt("axis")?.unwrap_or(0),
            keeps_axis,
        }),
        vec![],
    ))
}

#[derive(Debug, Clone)]
struct Part {
    axis: i64,
    keeps_axis: bool,
}

impl Part {
    fn slice(&self, shape: &[TDim], index: &Tensor, sizes: &Tensor) -> TractResult<Slice> {
        let axis = self
            .axis
            .checked_rem_euclid(shape.len() as i64)
            .context("a scalar cannot be split")? as usize;
        let mut lengths = sizes
            .cast_to::<i64>()?
            .try_as_plain_ram()?
            .as_slice::<i64>()?
            .to_vec();
        if sizes.rank() == 0 {
            let (whole, step) = (shape[axis].to_i64()?, lengths[0].max(1));
            lengths = (0..whole)
                .step_by(step as usize)
                .map(|start| step.min(whole - start))
                .collect();
        }
        let index = index
            .cast_to_scalar::<i64>()?
            .checked_rem_euclid(lengths.len() as i64)
            .context("the sequence is empty")? as usize;
        let start: i64 = lengths[..index].iter().sum();
        Ok(Slice::new(axis, start, start + lengths[index]))
    }
}

impl Expansion for Part {
    fn name(&self) -> StaticName {
        PART.into()
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        ensure!(
            inputs.len() >= 2 && outputs.len() == 1,
            "SequenceAt takes a sequence and an index"
        );
        solver.equals(&outputs[0].datum_type, &inputs[0].datum_type)?;
        let sizes = &inputs[inputs.len() - 1].value;
        solver.given_3(
            &inputs[0].shape,
            &inputs[1].value,
            sizes,
            move |solver, mut shape, index, sizes| {
                let slice = self.slice(
                    &shape,
                    &index,
                    &if inputs.len() > 2 {
                        sizes.into_tensor()
                    } else {
                        tensor0(1i64)
                    },
                )?;
                shape[slice.axis] = slice.end - slice.start;
                if !self.keeps_axis {
                    shape.remove(slice.axis);
                }
                solver.equals(&outputs[0].shape, shape)
            },
        )
    }

    fn wire(
        &self,
        name: &str,
        model: &mut TypedModel,
        inputs: &[OutletId],
    ) -> TractResult<TVec<OutletId>> {
        let known = |slot: usize| {
            inputs
                .get(slot)
                .map_or(Some(rctensor0(1i64)), |&input| constant(model, input))
                .context("a sequence is split or indexed by computed values")
        };
        let slice = self.slice(
            &model.outlet_fact(inputs[0])?.shape,
            &*known(1)?,
            &*known(2)?,
        )?;
        let (axis, graph) = (slice.axis, &mut Graph::new(model, name));
        let part = graph.wire(slice, &inputs[..1])?;
        if self.keeps_axis {
            Ok(tvec![part])
        } else {
            graph.wire_all(AxisOp::Rm(axis), &[part])
        }
    }
}
