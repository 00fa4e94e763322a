//! A transposed convolution may state its output's size in place of its padding, and tract then pads
//! otherwise than ONNX does.

use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::{AttributeProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

/// The same node with its padding stated, unless it is already. The sizes are those of the spatial axes.
pub fn padded(node: &NodeProto, input: &[i64], kernel: &[i64]) -> TractResult<Option<NodeProto>> {
    let mode = node.get_attr_opt("auto_pad")?.unwrap_or("NOTSET");
    let shape = node.get_attr_opt_vec::<i64>("output_shape")?;
    if shape.is_none() && !mode.starts_with("SAME") {
        return Ok(None);
    }
    let rank = input.len();
    let each =
        |name, usual| TractResult::Ok(node.get_attr_opt_vec(name)?.unwrap_or(vec![usual; rank]));
    let (strides, dilations) = (each("strides", 1i64)?, each("dilations", 1)?);
    let (mut extra, mut pads) = (each("output_padding", 0)?, vec![0; 2 * rank]);
    for axis in 0..rank {
        let [size, stride, taps, dilation] =
            [input, &strides, kernel, &dilations].map(|list| i128::from(list[axis]));
        let whole = stride * (size - 1) + i128::from(extra[axis]) + (taps - 1) * dilation + 1;
        let wanted = match &shape {
            Some(shape) => {
                let first = shape
                    .len()
                    .checked_sub(rank)
                    .context("output_shape is too short")?;
                shape[first + axis].into()
            }
            // As in onnxruntime, a window that is smaller than its stride is not made up for.
            None => whole.min(size * stride),
        };
        let cut = i64::try_from(whole - wanted)?;
        extra[axis] = extra[axis].saturating_sub(cut.min(0));
        let halves = [cut.max(0) / 2, cut.max(0) - cut.max(0) / 2];
        let first = usize::from(mode != "SAME_UPPER");
        (pads[axis], pads[rank + axis]) = (halves[first], halves[1 - first]);
    }
    let mut node = node.clone();
    let replaced = ["auto_pad", "output_shape", "output_padding", "pads"];
    node.attribute
        .retain(|attribute| !replaced.contains(&&*attribute.name));
    node.attribute.extend(
        [("pads", pads), ("output_padding", extra)].map(|(name, ints)| AttributeProto {
            name: name.into(),
            r#type: AttributeType::Ints as i32,
            ints,
            ..AttributeProto::default()
        }),
    );
    Ok(Some(node))
}
