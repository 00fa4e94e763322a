//! Brings every tensor of a graph into the file's own memory, and every float to 32 bits.

use std::collections::HashMap;

use bytes::Bytes;
use tract_onnx::data_resolver::FopenDataResolver;
use tract_onnx::pb::tensor_proto::{DataLocation, DataType};
use tract_onnx::pb::{GraphProto, TensorProto};
use tract_onnx::tensor::load_tensor;

use super::{EXPORT_AGAIN, check_size};
use crate::{Error, Result};

pub fn is_other_float(code: i32) -> bool {
    [DataType::Float16, DataType::Double]
        .iter()
        .any(|&kind| kind as i32 == code)
}

pub fn gather(
    model: &str,
    graph: &mut GraphProto,
    companion: &dyn Fn(&str) -> Option<Bytes>,
    on_external: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    let tensors = tensors(graph);
    let counts = tensors
        .iter()
        .map(|tensor| count(tensor).ok_or_else(|| damaged(model, tensor)));
    let counts: Vec<u64> = counts.collect::<Result<_>>()?;
    // The shapes tell the size, so a model that is too large is refused before any file is read.
    let values = counts.iter().copied().fold(0, u64::saturating_add);
    check_size(model, values.saturating_mul(4))?;
    let mut gatherer = Gatherer::new(model, companion);
    for (tensor, count) in tensors.into_iter().zip(counts) {
        gatherer.tensor(tensor, count, on_external)?;
    }
    Ok(())
}

/// Those of subgraphs too. On the way, casts to other floats become casts to 32 bits.
fn tensors(graph: &mut GraphProto) -> Vec<&mut TensorProto> {
    let mut found: Vec<_> = graph.initializer.iter_mut().collect();
    for node in &mut graph.node {
        for attribute in &mut node.attribute {
            if node.op_type == "Cast"
                && attribute.name == "to"
                && is_other_float(attribute.i as i32)
            {
                attribute.i = DataType::Float as i64;
            }
            found.extend(&mut attribute.t);
            found.extend(attribute.g.iter_mut().flat_map(tensors));
        }
    }
    found
}

fn count(tensor: &TensorProto) -> Option<u64> {
    let mut sizes = tensor.dims.iter().map(|&size| u64::try_from(size).ok());
    sizes.try_fold(1u64, |count, size| count.checked_mul(size?))
}

fn damaged(model: &str, tensor: &TensorProto) -> Error {
    let cause = format!("the tensor “{}” is damaged", tensor.name);
    Error::new(model, cause, EXPORT_AGAIN)
}

pub(super) struct Gatherer<'a> {
    model: &'a str,
    companion: &'a dyn Fn(&str) -> Option<Bytes>,
    files: HashMap<String, Bytes>,
}

impl<'a> Gatherer<'a> {
    pub fn new(model: &'a str, companion: &'a dyn Fn(&str) -> Option<Bytes>) -> Self {
        Self {
            model,
            companion,
            files: HashMap::new(),
        }
    }

    fn tensor(
        &mut self,
        tensor: &mut TensorProto,
        count: u64,
        on_external: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        if tensor.data_location == Some(DataLocation::External as i32) {
            tensor.raw_data = self.external(tensor)?.to_vec();
            on_external(&tensor.raw_data);
        }
        tensor.data_location = None;
        tensor.external_data.clear();
        let size = match DataType::try_from(tensor.data_type) {
            Ok(DataType::Double | DataType::Int64 | DataType::Uint64) => Some(8),
            Ok(DataType::Float | DataType::Int32 | DataType::Uint32) => Some(4),
            Ok(DataType::Float16 | DataType::Int16 | DataType::Uint16) => Some(2),
            Ok(DataType::Int8 | DataType::Uint8 | DataType::Bool) => Some(1),
            // Strings have a field of their own.
            Ok(DataType::String) => Some(0),
            _ => None,
        };
        if !tensor.raw_data.is_empty()
            && size.is_some_and(|size| tensor.raw_data.len() as u64 != count * size)
        {
            return Err(damaged(self.model, tensor));
        }
        if is_other_float(tensor.data_type) {
            let loaded = load_tensor(&FopenDataResolver, tensor, None)
                .map_err(|_| damaged(self.model, tensor))?;
            tensor.raw_data = loaded
                .cast_to::<f32>()
                .map_err(|_| damaged(self.model, tensor))?
                .as_bytes()
                .to_vec();
            tensor.data_type = DataType::Float as i32;
        }
        Ok(())
    }

    pub fn external(&mut self, tensor: &TensorProto) -> Result<Bytes> {
        let field = |key| {
            tensor
                .external_data
                .iter()
                .find(|entry| entry.key == key)
                .map(|entry| &*entry.value)
        };
        let location = field("location").unwrap_or_default().replace('\\', "/");
        let location = location.trim_start_matches("./");
        if location.contains(':')
            || location
                .split('/')
                .any(|part| part.is_empty() || part == "..")
        {
            let cause = format!(
                "its weights are said to be at “{location}”, which is not inside the model's folder"
            );
            return Err(Error::new(
                self.model,
                cause,
                "Save the model with its data file beside it",
            ));
        }
        if !self.files.contains_key(location) {
            let file = (self.companion)(location).ok_or_else(|| {
                let remedy = format!("Put {location} beside the model, or drop the two together");
                Error::new(
                    self.model,
                    format!("its weights are in {location}, which is missing"),
                    remedy,
                )
            })?;
            self.files.insert(location.to_owned(), file);
        }
        let file = &self.files[location];
        let range = || {
            let start = field("offset").map_or(Some(0), |text| text.parse().ok())?;
            let end = field("length").map_or(Some(file.len()), |text| {
                usize::checked_add(start, text.parse().ok()?)
            })?;
            (start <= end && end <= file.len()).then_some(start..end)
        };
        range().map(|range| file.slice(range)).ok_or_else(|| {
            Error::new(
                location,
                "the weights file is truncated, or belongs to another model",
                "Download or export it again",
            )
        })
    }
}
