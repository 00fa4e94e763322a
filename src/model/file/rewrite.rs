//! A model's file with new BatchNorm statistics. All other bytes are copied, so that fields which
//! are unknown here survive.

use std::collections::HashMap;

use bytes::Bytes;
use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};
use tract_onnx::data_resolver::FopenDataResolver;
use tract_onnx::pb::tensor_proto::{DataLocation, DataType};
use tract_onnx::pb::{GraphProto, ModelProto, NodeProto, TensorProto};
use tract_onnx::tensor::load_tensor;
use tract_onnx::tract_core::internal::*;

use super::weights::{Gatherer, gather};
use crate::files::limits;
use crate::model::graph::floats;
use crate::model::restate::{Change, Restated, Site};
use crate::{Error, Result};

// The numbers of the fields in onnx.proto.
const GRAPH: u32 = 7;
const NODE: u32 = 1;
const INITIALIZER: u32 = 5;
const ATTRIBUTE: u32 = 5;
const TENSOR: u32 = 5;
const RAW_DATA: u32 = 9;
/// The other ways to give a tensor's floats: as numbers, or in another file.
const OTHER_DATA: [u32; 5] = [4, 5, 10, 13, 14];

/// External weights move into the file, which then stands alone.
pub fn rewrite(
    name: &str,
    bytes: &[u8],
    companion: &dyn Fn(&str) -> Option<Bytes>,
    restated: &Restated,
) -> Result<Vec<u8>> {
    let refuse = |cause: TractError| {
        let remedy =
            "Repair a float export that keeps its BatchNorm layers, as scripts/export.py makes";
        Error::new(name, format!("cannot take new statistics: {cause}"), remedy)
    };
    let mut graph = ModelProto::decode(bytes)
        .ok()
        .and_then(|model| model.graph)
        .unwrap_or_default();
    gather(name, &mut graph, companion, &mut |_| {})?;
    let (constants, mut edits) = (Constants::new(&graph), HashMap::new());
    for change in &restated.layers {
        edits.extend(constants.edits(change).map_err(refuse)?);
    }
    drop(graph);
    let mut gatherer = Gatherer::new(name, companion);
    let mut tensor = |known_as: Option<&str>, bytes: &[u8]| {
        let tensor = TensorProto::decode(bytes)?;
        let data = match edits.get(known_as.unwrap_or(&tensor.name)) {
            Some(values) => encoded(values, tensor.data_type)?,
            None if tensor.data_location == Some(DataLocation::External as i32) => {
                gatherer.external(&tensor)?.into()
            }
            None => return Ok(None),
        };
        let mut data = Some(data);
        let mut copy = copied(bytes, &mut |field, _| match field {
            RAW_DATA => Ok(data.take()),
            _ => Ok(OTHER_DATA.contains(&field).then(Vec::new)),
        })?;
        data.inspect(|data| encoding::bytes::encode(RAW_DATA, data, &mut copy));
        Ok(Some(copy))
    };
    let file = within(bytes, GRAPH, &mut |graph| {
        let graph = copied(graph, &mut |field, bytes| match field {
            INITIALIZER => tensor(None, bytes),
            NODE => {
                let node = NodeProto::decode(bytes)?;
                let output = node.output.first().map(String::as_str);
                within(bytes, ATTRIBUTE, &mut |bytes| {
                    within(bytes, TENSOR, &mut |bytes| tensor(output, bytes))
                })
            }
            _ => Ok(None),
        });
        graph.map(Some)
    });
    let file = file.map_err(refuse)?.unwrap_or_default();
    match file.len() as u64 {
        size if size > limits::MODEL_BYTES => {
            Err(limits::too_large(name, size, limits::MODEL_BYTES))
        }
        _ => Ok(file),
    }
}

/// A field's new content, which is empty to take it out, or `None` to leave it.
type Edit = TractResult<Option<Vec<u8>>>;

fn copied(mut message: &[u8], edit: &mut dyn FnMut(u32, &[u8]) -> Edit) -> TractResult<Vec<u8>> {
    let mut copy = Vec::with_capacity(message.len());
    while !message.is_empty() {
        let start = message;
        let (field, kind) = encoding::decode_key(&mut message)?;
        let mut content = message;
        encoding::skip_field(kind, field, &mut message, DecodeContext::default())?;
        if kind == WireType::LengthDelimited {
            encoding::decode_varint(&mut content)?;
        }
        match edit(field, &content[..content.len() - message.len()])? {
            None => copy.extend_from_slice(&start[..start.len() - message.len()]),
            Some(content) if content.is_empty() => {}
            Some(content) => encoding::bytes::encode(field, &content, &mut copy),
        }
    }
    Ok(copy)
}

fn within(message: &[u8], wanted: u32, edit: &mut dyn FnMut(&[u8]) -> Edit) -> Edit {
    copied(message, &mut |field, bytes| {
        if field == wanted {
            edit(bytes)
        } else {
            Ok(None)
        }
    })
    .map(Some)
}

fn encoded(values: &[f32], kind: i32) -> TractResult<Vec<u8>> {
    let kind = match DataType::try_from(kind)? {
        DataType::Float16 => DatumType::F16,
        DataType::Double => DatumType::F64,
        _ => DatumType::F32,
    };
    let tensor = tensor1(values).cast_to_dt(kind)?.into_owned();
    let finite = floats(&*tensor.cast_to::<f32>()?)?
        .iter()
        .all(|value| value.is_finite());
    ensure!(finite, "they are too large for its precision");
    Ok(tensor.as_bytes().into())
}

/// The graph's tensors, under every name that they get on the way to their readers.
struct Constants<'a> {
    graph: &'a GraphProto,
    tensors: HashMap<&'a str, (&'a str, &'a TensorProto)>,
    readers: HashMap<&'a str, usize>,
}

impl<'a> Constants<'a> {
    fn new(graph: &'a GraphProto) -> Self {
        let mut tensors: HashMap<_, _> = graph
            .initializer
            .iter()
            .map(|it| (&*it.name, (&*it.name, it)))
            .collect();
        let mut readers = HashMap::new();
        for node in graph.node.iter().filter(|node| !node.output.is_empty()) {
            let read = Vec::from_iter(
                node.input
                    .iter()
                    .filter_map(|name| tensors.get(&**name).copied()),
            );
            let output = &*node.output[0];
            match &*node.op_type {
                "Constant" => tensors.extend(
                    node.attribute
                        .iter()
                        .filter_map(|it| Some((output, (output, it.t.as_ref()?)))),
                ),
                "Identity" | "Cast" => tensors.extend(read.first().map(|&tensor| (output, tensor))),
                _ => read
                    .iter()
                    .for_each(|(name, _)| *readers.entry(*name).or_default() += 1),
            }
        }
        Self {
            graph,
            tensors,
            readers,
        }
    }

    /// One of a node's inputs, if no other node has it too.
    fn input(&self, node: &NodeProto, slot: usize) -> Option<(String, Vec<f32>)> {
        let (name, tensor) = self.tensors.get(&**node.input.get(slot)?)?;
        let tensor = load_tensor(&FopenDataResolver, tensor, None).ok()?;
        (self.readers.get(name) == Some(&1))
            .then_some(((*name).into(), floats(&tensor).ok()?.into()))
    }

    /// Two tensors by name, with their new values.
    fn edits(&self, change: &Change) -> TractResult<[(String, Vec<f32>); 2]> {
        let (kinds, [key, other], old): (&[&str], _, _) = match &change.site {
            Site::Norm(mean, _) => (&["BatchNormalization"], [3, 4], mean),
            Site::Folded(bias) => (&["Conv", "Gemm"], [2, 1], bias),
        };
        let nodes = self
            .graph
            .node
            .iter()
            .filter(|node| kinds.contains(&&*node.op_type));
        let mut found = nodes.filter_map(|node| {
            let first = self.input(node, key).filter(|(_, values)| values == old)?;
            Some((node, first, self.input(node, other)?))
        });
        let (Some((node, mut first, mut second)), None) = (found.next(), found.next()) else {
            bail!(
                "its layer {} has no float numbers of its own in the file",
                change.name
            );
        };
        if let Site::Norm(_, fresh) = &change.site {
            for ((mean, variance), fresh) in first.1.iter_mut().zip(&mut second.1).zip(fresh) {
                [*mean, *variance] = fresh.unwrap_or([*mean, *variance]);
            }
            return Ok([first, second]);
        }
        first
            .1
            .iter_mut()
            .zip(&change.offset)
            .for_each(|(bias, offset)| *bias += offset);
        let outputs_last = node.op_type == "Gemm" && node.get_attr_opt("transB")? != Some(true);
        let run = if outputs_last {
            1
        } else {
            second.1.len() / old.len().max(1)
        };
        for (weights, scale) in second
            .1
            .chunks_mut(run.max(1))
            .zip(change.scale.iter().cycle())
        {
            weights.iter_mut().for_each(|weight| *weight *= scale);
        }
        Ok([first, second])
    }
}
