//! The operators that onnxruntime's optimiser makes of several plain ones.

use tract_onnx::tract_hir::internal::*;

use super::integers::operand;
use super::writer::{Writer, list, real, whole};
use crate::model::import::own;

const EPSILON: f32 = 1e-12;
const PAST: &str = "the keys of earlier tokens";

/// Batch × tokens × width, as batch × heads × tokens × width of a head.
fn split(w: &mut Writer, value: &str, order: &[i64]) -> TractResult<String> {
    let value = w.reshape(value, &[0, 0, w.node.get_attr("num_heads")?, -1]);
    Ok(w.op_with("Transpose", &[&value], [list("perm", order)]))
}

fn attend(
    w: &mut Writer,
    [q, k, v]: &[String; 3],
    mask: usize,
    bias: Option<&str>,
) -> TractResult<()> {
    let by_head = [0, 2, 1, 3];
    let (q, v) = (split(w, q, &by_head)?, split(w, v, &by_head)?);
    let k = split(w, k, &[0, 2, 3, 1])?;
    let q = match w.node.get_attr_opt::<f32>("scale")? {
        Some(scale) if scale != 0.0 => {
            let scale = w.floats(&[scale]);
            w.op("Mul", &[&q, &scale])
        }
        _ => {
            let shape = w.op("Shape", &[&q]);
            let width = w.slice(&shape, 0, [3, 4]);
            let width = w.float(&width);
            let root = w.op("Sqrt", &[&width]);
            w.op("Div", &[&q, &root])
        }
    };
    let scores = w.op("MatMul", &[&q, &k]);
    let scores = w.maybe("Add", scores, bias);
    let mask = w.optional(mask).unwrap_or("");
    let scores = w.op_with(own::MASKED, &[&scores, mask], w.node.attribute.clone());
    let weights = w.op_with("Softmax", &[&scores], [whole("axis", 3)]);
    let y = w.op("MatMul", &[&weights, &v]);
    let y = w.op_with("Transpose", &[&y], [list("perm", &by_head)]);
    w.reshape(&y, &[0, 0, -1]);
    w.done()
}

/// Self-attention, with the weights for queries, keys and values side by side.
pub fn attention(w: &mut Writer) -> TractResult<()> {
    ensure!(
        w.node.get_attr_opt::<i64>("do_rotary")?.unwrap_or(0) == 0,
        "it turns its queries and keys"
    );
    let table = w.around.constant(w.input(1)?);
    let width = table.and_then(|table| table.dims.last());
    let width = *width.context("its weights are not constant")?;
    let sizes = w.node.get_attr_opt_vec::<i64>("qkv_hidden_sizes")?;
    let [q, k, v] = sizes.unwrap_or(vec![width / 3; 3])[..] else {
        bail!("it does not have three sizes");
    };
    let quantised = w.node.op_type == "QAttention";
    w.refuse([if quantised { 8 } else { 4 }], PAST)?;
    let (x, weights) = match quantised {
        true => (operand(w, [0, 3, 6], -2)?, operand(w, [1, 4, 7], -1)?),
        false => (w.input(0)?.into(), w.input(1)?.into()),
    };
    let (keys, values) = (q.saturating_add(k), q.saturating_add(k).saturating_add(v));
    let parts = [[0, q], [q, keys], [keys, values]].map(|span| {
        let weights = w.slice(&weights, 1, span);
        let bias = w.optional(2).map(|bias| w.slice(bias, 0, span));
        let part = w.op("MatMul", &[&x, &weights]);
        w.maybe("Add", part, bias.as_deref())
    });
    match quantised {
        true => attend(w, &parts, 5, None),
        false => attend(w, &parts, 3, w.optional(5)),
    }
}

/// Attention over given queries, keys and values.
pub fn heads(w: &mut Writer) -> TractResult<()> {
    w.refuse(6..10, PAST)?;
    let mut parts = [w.input(0)?, w.input(1)?, w.input(2)?].map(String::from);
    if let Some(bias) = w.optional(3) {
        let length = w.around.constant(bias).and_then(|bias| bias.dims.last());
        let third = length.context("its bias is not constant")? / 3;
        for (part, at) in parts.iter_mut().zip(0..) {
            let bias = w.slice(bias, 0, [at * third, (at + 1) * third]);
            *part = w.op("Add", &[part, &bias]);
        }
    }
    attend(w, &parts, 4, w.optional(5))
}

/// The sum of the embeddings of words, positions and segments, normalised.
pub fn embedding(w: &mut Writer) -> TractResult<()> {
    let (ids, table) = (w.input(0)?, w.input(3)?);
    let words = w.op("Gather", &[w.input(2)?, ids]);
    let positions = match w.optional(8) {
        Some(positions) => w.op("Gather", &[table, positions]),
        None => {
            let (shape, zero) = (w.op("Shape", &[ids]), w.wholes(&[0]));
            let length = w.slice(&shape, 0, [1, 2]);
            w.op("Slice", &[table, &zero, &length, &zero])
        }
    };
    let segments = w.optional(4).zip(w.optional(1));
    let segments = segments.map(|(table, segments)| w.op("Gather", &[table, segments]));
    let sum = w.op("Add", &[&words, &positions]);
    let sum = w.maybe("Add", sum, segments.as_deref());
    w.give(2, &sum);
    // Attention takes the mask itself as well as the number of its ones.
    if let Some(mask) = w.optional(7) {
        w.give(1, mask);
    }
    let epsilon = real(
        "epsilon",
        w.node.get_attr_opt("epsilon")?.unwrap_or(EPSILON),
    );
    w.op_with(
        "LayerNormalization",
        &[&sum, w.input(5)?, w.input(6)?],
        [epsilon],
    );
    w.done()
}

/// tract has another default for ε.
pub fn skip(w: &mut Writer) -> TractResult<()> {
    if w.node.get_attr_opt::<f32>("epsilon")?.is_none() {
        w.keep(|node| node.attribute.push(real("epsilon", EPSILON)));
    }
    Ok(())
}

pub fn product(w: &mut Writer) -> TractResult<()> {
    let node = w.node;
    let is = |name| TractResult::Ok(node.get_attr_opt::<i64>(name)?.unwrap_or(0) != 0);
    ensure!(
        !is("transBatchA")? && !is("transBatchB")?,
        "it transposes its batch axes"
    );
    let mut operand = |slot, transposed| match is(transposed)? {
        true => TractResult::Ok(w.op(own::TRANSPOSED, &[w.input(slot)?])),
        false => Ok(w.input(slot)?.into()),
    };
    let (a, b) = (operand(0, "transA")?, operand(1, "transB")?);
    let y = w.op("MatMul", &[&a, &b]);
    let alpha = w.floats(&[node.get_attr_opt("alpha")?.unwrap_or(1.0)]);
    w.op("Mul", &[&y, &alpha]);
    w.done()
}

/// A convolution or a dense layer with its activation.
pub fn activated(w: &mut Writer) -> TractResult<()> {
    let node = w.node;
    let inputs = [w.input(0)?, w.input(1)?, w.optional(2).unwrap_or("")];
    let kind = node.op_type.trim_start_matches("Fused");
    let y = w.op_with(kind, &inputs, node.attribute.clone());
    let y = w.maybe("Add", y, w.optional(3));
    let mut given = node
        .get_attr_opt_vec("activation_params")?
        .unwrap_or_default();
    for name in ["activation_alpha", "activation_beta"] {
        given.extend(node.get_attr_opt::<f32>(name)?);
    }
    match (node.get_attr_opt::<&str>("activation")?, &given[..]) {
        (None, _) => {}
        (Some("Clip"), &[low, high]) => {
            let [low, high] = [low, high].map(|bound| w.floats(&[bound]));
            let y = w.op("Max", &[&y, &low]);
            w.op("Min", &[&y, &high]);
        }
        (Some(kind @ ("Relu" | "Tanh" | "Sigmoid" | "LeakyRelu" | "HardSigmoid")), _) => {
            let named = ["alpha", "beta"].into_iter().zip(given);
            w.op_with(kind, &[&y], named.map(|(name, value)| real(name, value)));
        }
        (Some(other), _) => bail!("it has the activation {other}"),
    }
    w.done()
}
