//! Integer operators as float operators between `DequantizeLinear` and `QuantizeLinear`. Values then
//! round where the file rounds them, layers are measured in their real units, and the weights stay the
//! file's whole numbers.

use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{AttributeProto, NodeProto};
use tract_onnx::tract_hir::internal::*;

use super::writer::{Writer, input, list, optional, whole};
use crate::model::import::own;

const DYNAMIC: &str = "DynamicQuantizeLinear";

/// The real values that a dynamically quantised tensor stands for.
fn rounded(quantised: &str) -> String {
    format!("{quantised}#rounded")
}

/// The real values of a tensor. Scales for each channel lie along `axis`.
pub fn real_values(w: &mut Writer, [value, scale, zero]: [&str; 3], axis: i64) -> String {
    if w.around.maker(value, DYNAMIC).is_some() {
        return rounded(value);
    }
    w.op_with(
        "DequantizeLinear",
        &[value, scale, zero],
        [whole("axis", axis)],
    )
}

/// By the slots of a value, its scale and its zero point.
pub fn operand(w: &mut Writer, slots: [usize; 3], axis: i64) -> TractResult<String> {
    let [value, scale, zero] = slots;
    let names = [
        w.input(value)?,
        w.input(scale)?,
        w.optional(zero).unwrap_or(""),
    ];
    Ok(real_values(w, names, axis))
}

fn triple(w: &mut Writer, first: usize, axis: i64) -> TractResult<String> {
    operand(w, [first, first + 1, first + 2], axis)
}

fn quantise(w: &mut Writer, value: &str, scale: usize) -> TractResult<()> {
    let zero = w.optional(scale + 1).unwrap_or("");
    w.op("QuantizeLinear", &[value, w.input(scale)?, zero]);
    w.done()
}

/// The node's attributes, for its float twin.
fn attributes(node: &NodeProto) -> TractResult<Vec<AttributeProto>> {
    ensure!(
        node.get_attr_opt::<i64>("channels_last")?.unwrap_or(0) == 0,
        "it has its channels last"
    );
    Ok(node.attribute.clone())
}

/// A bias of whole numbers counts in the product of two scales.
fn bias(w: &mut Writer, slot: usize, scales: [usize; 2]) -> TractResult<String> {
    let Some(bias) = w.optional(slot) else {
        return Ok(String::new());
    };
    let step = w.op("Mul", &[w.input(scales[0])?, w.input(scales[1])?]);
    let bias = w.float(bias);
    Ok(w.op("Mul", &[&bias, &step]))
}

pub fn convolution(w: &mut Writer) -> TractResult<()> {
    let (x, weights) = (triple(w, 0, 1)?, triple(w, 3, 0)?);
    let bias = bias(w, 8, [1, 4])?;
    let y = w.op_with("Conv", &[&x, &weights, &bias], attributes(w.node)?);
    quantise(w, &y, 6)
}

pub fn gemm(w: &mut Writer) -> TractResult<()> {
    let transposed = w.node.get_attr_opt::<i64>("transB")?.unwrap_or(0) != 0;
    let (a, b) = (triple(w, 0, 1)?, triple(w, 3, i64::from(!transposed))?);
    let bias = bias(w, 6, [1, 4])?;
    // The bias is added before the factor is applied.
    let beta = super::writer::real("beta", w.node.get_attr_opt("alpha")?.unwrap_or(1.0));
    let attributes = attributes(w.node)?.into_iter().chain([beta]);
    let y = w.op_with("Gemm", &[&a, &b, &bias], attributes);
    match w.optional(7) {
        Some(_) => quantise(w, &y, 7),
        None => w.done(),
    }
}

fn twin(node: &NodeProto) -> &str {
    node.op_type.trim_start_matches("QLinear")
}

pub fn unary(w: &mut Writer) -> TractResult<()> {
    let x = triple(w, 0, 1)?;
    let y = w.op_with(twin(w.node), &[&x], attributes(w.node)?);
    quantise(w, &y, 3)
}

pub fn binary(w: &mut Writer) -> TractResult<()> {
    let (a, b) = (triple(w, 0, -2)?, triple(w, 3, -1)?);
    let y = w.op(twin(w.node), &[&a, &b]);
    quantise(w, &y, 6)
}

pub fn choice(w: &mut Writer) -> TractResult<()> {
    let (a, b) = (triple(w, 1, 1)?, triple(w, 4, 1)?);
    let y = w.op("Where", &[w.input(0)?, &a, &b]);
    quantise(w, &y, 7)
}

pub fn concat(w: &mut Writer) -> TractResult<()> {
    let firsts = (2..w.node.input.len()).step_by(3);
    let parts = firsts.map(|first| triple(w, first, 1));
    let parts = parts.collect::<TractResult<Vec<_>>>()?;
    let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
    let y = w.op_with("Concat", &parts, attributes(w.node)?);
    quantise(w, &y, 0)
}

pub fn dynamic(w: &mut Writer) -> TractResult<()> {
    let x = w.input(0)?;
    let [real, step, zero] = [own::ROUNDED, own::STEP, own::ZERO].map(|kind| w.op(kind, &[x]));
    w.name(
        &real,
        &rounded(w.node.output.first().context("it has no output")?),
    );
    w.give(1, &step);
    w.give(2, &zero);
    let steps = w.op("Div", &[&real, &step]);
    let steps = w.op("Round", &[&steps]);
    w.op("Add", &[&steps, &zero]);
    w.done()
}

/// A product whose scales are not known, so its sums stay whole numbers.
pub fn unscaled(w: &mut Writer) -> TractResult<()> {
    let convolves = w.node.op_type == "ConvInteger";
    let (one, x) = (w.floats(&[1.0]), w.float(w.input(0)?));
    let zero = w.optional(2).map(|zero| w.float(zero));
    let x = w.maybe("Sub", x, zero.as_deref());
    let weights = [w.input(1)?, &one, w.optional(3).unwrap_or("")];
    let weights = match w.around.constant(weights[0]) {
        Some(_) => real_values(w, weights, if convolves { 0 } else { -1 }),
        None => {
            let (values, zero) = (w.float(weights[0]), w.optional(3).map(|zero| w.float(zero)));
            w.maybe("Sub", values, zero.as_deref())
        }
    };
    let kind = w.node.op_type.trim_end_matches("Integer");
    w.op_with(kind, &[&x, &weights], w.node.attribute.clone());
    w.done()
}

/// An integer product, and the scale of its weights, where `node` multiplies it by its two scales.
fn scaled_product<'a>(w: &Writer<'a>, node: &'a NodeProto) -> Option<(&'a NodeProto, &'a str)> {
    let around = w.around;
    let sums = optional(around.maker(optional(node, 0)?, "Cast")?, 0)?;
    let product = (around.maker(sums, "MatMulInteger")).or(around.maker(sums, "ConvInteger"))?;
    let quantiser = around.maker(optional(product, 0)?, DYNAMIC)?;
    let [first, second] = &around.maker(optional(node, 1)?, "Mul")?.input[..] else {
        return None;
    };
    let step = quantiser.output.get(1)?;
    let scale = [(first, second), (second, first)].into_iter();
    let mut scale = scale.filter_map(|(ours, other)| (ours == step).then_some(other.as_str()));
    let scale = scale
        .next()
        .filter(|scale| around.constant(scale).is_some())?;
    let centred = optional(product, 2) == quantiser.output.get(2).map(String::as_str);
    (node.op_type == "Mul" && centred).then_some((product, scale))
}

/// Dynamic quantisation scales a product by a `Mul`, and adds a convolution's bias by an `Add`.
pub fn rescaled(w: &mut Writer) -> TractResult<()> {
    let biased = || {
        let (product, scale) = scaled_product(w, w.around.maker(w.optional(0)?, "Mul")?)?;
        let bias = optional(w.around.maker(w.optional(1)?, "Reshape")?, 0)?;
        let outputs = w.around.constant(optional(product, 1)?)?.dims.first()?;
        let fits = w.around.constant(bias)?.dims == [*outputs];
        let adds = w.node.op_type == "Add" && product.op_type == "ConvInteger";
        (fits && adds).then_some((product, scale, bias))
    };
    let plain = || scaled_product(w, w.node).map(|(product, scale)| (product, scale, ""));
    let Some((product, scale, bias)) = biased().or_else(plain) else {
        return Ok(());
    };
    let kind = product.op_type.trim_end_matches("Integer");
    let weights = [
        input(product, 1)?,
        scale,
        optional(product, 3).unwrap_or(""),
    ];
    let weights = real_values(w, weights, if kind == "Conv" { 0 } else { -1 });
    let x = rounded(input(product, 0)?);
    w.op_with(kind, &[&x, &weights, bias], product.attribute.clone());
    w.done()
}

pub fn to_floats(w: &mut Writer) -> TractResult<()> {
    let (a, b, bias) = match w.node.op_type == "DynamicQuantizeMatMul" {
        true => (w.op(own::ROUNDED, &[w.input(0)?]), triple(w, 1, -1)?, 4),
        false => (operand(w, [0, 2, 4], -2)?, operand(w, [1, 3, 5], -1)?, 6),
    };
    let y = w.op("MatMul", &[&a, &b]);
    w.maybe("Add", y, w.optional(bias));
    w.done()
}

/// The first `kept` values of each row of `bytes`, where each byte holds several, the lowest first.
fn unpack(bytes: &[u8], bits: usize, rows: usize, kept: usize) -> TractResult<Vec<u8>> {
    let (each, width) = (8 / bits, bytes.len() / rows.max(1));
    ensure!(
        width > 0 && width * rows == bytes.len() && kept <= width * each,
        "its weights do not fit their shape"
    );
    let value = |row: &[u8], at: usize| row[at / each] >> (at % each * bits) & (255 >> (8 - bits));
    let rows = bytes.chunks(width);
    Ok(rows
        .flat_map(|row| (0..kept).map(move |at| value(row, at)))
        .collect())
}

fn bytes(w: &Writer, slot: usize) -> TractResult<Vec<u8>> {
    let tensor = w.around.constant(w.input(slot)?);
    let tensor = tensor.context("its weights are not constant")?;
    let listed = tensor.int32_data.iter().map(|&byte| byte as u8);
    Ok(tensor.raw_data.iter().copied().chain(listed).collect())
}

/// Weights of a few bits, with a scale for each block.
pub fn packed(w: &mut Writer) -> TractResult<()> {
    w.refuse([4], "a group index")?;
    let size = |name| w.node.get_attr::<usize>(name);
    let (k, n, block) = (size("K")?, size("N")?, size("block_size")?);
    let bits = w.node.get_attr_opt("bits")?.unwrap_or(4);
    ensure!([2, 4, 8].contains(&bits) && block > 0, "it has {bits} bits");
    let (blocks, weights) = (k.div_ceil(block), unpack(&bytes(w, 1)?, bits, n, k)?);
    let shape = [n as i64, blocks as i64];
    let weights = w.tensor(DataType::Uint8, &[n as i64, k as i64], weights);
    let given = w.optional(3).and_then(|zero| w.around.constant(zero));
    let zero = match given {
        None => w.tensor(DataType::Uint8, &[], vec![1 << (bits - 1)]),
        Some(zero) if zero.data_type == DataType::Uint8 as i32 => w.tensor(
            DataType::Uint8,
            &shape,
            unpack(&bytes(w, 3)?, bits, n, blocks)?,
        ),
        Some(_) => w.reshape(w.input(3)?, &shape),
    };
    let scale = w.reshape(w.input(2)?, &shape);
    let by_blocks = [whole("axis", 1), whole("block_size", block as i64)];
    let weights = w.op_with("DequantizeLinear", &[&weights, &scale, &zero], by_blocks);
    let weights = w.op_with("Transpose", &[&weights], [list("perm", &[1, 0])]);
    let y = w.op("MatMul", &[w.input(0)?, &weights]);
    w.maybe("Add", y, w.optional(5));
    w.done()
}

/// tract reads no tensors of 4 bits.
pub fn four_bits(w: &mut Writer) -> TractResult<()> {
    let mut inputs = w.node.input.clone();
    for (slot, name) in inputs.iter_mut().enumerate() {
        let Some(tensor) = w.around.constant(name) else {
            continue;
        };
        let sign = match DataType::try_from(tensor.data_type) {
            Ok(DataType::Int4) => 8,
            Ok(DataType::Uint4) => 0,
            _ => continue,
        };
        let count = tensor.dims.iter().product::<i64>() as usize;
        let values = unpack(&bytes(w, slot)?, 4, 1, count)?.into_iter();
        let values = values.map(|value| (value ^ sign).wrapping_sub(sign));
        *name = w.tensor(DataType::Int8, &tensor.dims, values.collect());
    }
    w.keep(|node| node.input = inputs);
    Ok(())
}
