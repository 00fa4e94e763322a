//! An ONNX file, read and checked, with all its weights in hand.

mod impostor;
mod inputs;
mod nodes;
mod weights;

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use tract_onnx::pb::ModelProto;
use xxhash_rust::xxh3::Xxh3;

pub(super) use inputs::{Feed, Inputs};

use super::Settings;
use super::checkpoint::Checkpoint;
use super::import::sequence;
use crate::files::limits;
use crate::model::Port;
use crate::{Error, Result};

/// The most bytes of a model's weights as 32-bit floats, and of each of its files. In WebAssembly the
/// file, the graph and the packed weights must fit in 4 GiB together.
const MOST_BYTES: u64 = if cfg!(target_arch = "wasm32") {
    1 << 30
} else {
    limits::WEIGHT_BYTES
};
const EXPORT_AGAIN: &str = "Export the model again";

pub struct Onnx {
    pub(super) name: String,
    pub(super) proto: ModelProto,
    pub(super) inputs: Inputs,
    pub(super) checkpoint: Option<Checkpoint>,
    metadata: BTreeMap<String, String>,
    fingerprints: Fingerprints,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fingerprints {
    /// Of the file's bytes and its external weights.
    pub file: u128,
    /// Of what it computes: the operators and the weights, without metadata and remarks.
    pub graph: u128,
}

impl Onnx {
    /// `companion` gives a file by its path from the model's folder. It is asked for external data
    /// and for the checkpoint, never for a path that leaves the folder.
    pub fn read(
        name: &str,
        bytes: Bytes,
        companion: &dyn Fn(&str) -> Option<Bytes>,
    ) -> Result<Self> {
        check_size(name, bytes.len() as u64)?;
        let mut file = Xxh3::new();
        file.update(&bytes);
        let mut proto = ModelProto::decode(bytes.clone())
            .ok()
            .filter(|proto| {
                proto
                    .graph
                    .as_ref()
                    .is_some_and(|graph| !graph.output.is_empty())
            })
            .ok_or_else(|| impostor::explain(name, &bytes))?;
        drop(bytes);
        let mut computation = computation(&mut proto);
        let graph = proto.graph.as_mut().expect("checked above");
        sequence::bypass(graph);
        nodes::prune(name, graph)?;
        nodes::check(name, graph)?;
        weights::gather(name, graph, companion, &mut |external| {
            file.update(external);
            computation.update(external);
        })?;
        let inputs = Inputs::read(name, graph)?;
        let checkpoint = Checkpoint::find(name, graph, companion)?;
        let metadata = proto
            .metadata_props
            .drain(..)
            .map(|entry| (entry.key, entry.value))
            .collect();
        Ok(Self {
            name: name.to_owned(),
            proto,
            inputs,
            checkpoint,
            metadata,
            fingerprints: Fingerprints {
                file: file.digest128(),
                graph: computation.digest128(),
            },
        })
    }

    pub fn port(&self) -> Port {
        self.inputs.port.clone()
    }

    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    pub fn fingerprints(&self) -> Fingerprints {
        self.fingerprints
    }

    /// An estimate of the bytes that one built model needs.
    pub fn memory(&self, settings: Settings) -> u64 {
        const ENGINE_AND_ACTIVATIONS: u64 = 64 << 20;
        let weights = self.proto.graph.iter().flat_map(|graph| &graph.initializer);
        let (raw, packed) = weights.fold((0, 0), |(raw, packed), tensor| {
            let bytes = 4 * tensor.dims.iter().product::<i64>() as u64;
            // Winograd's weights are four times as large.
            (
                raw + bytes,
                packed
                    + if tensor.dims.ends_with(&[3, 3]) {
                        4 * bytes
                    } else {
                        bytes
                    },
            )
        });
        let directions = if settings.attribution.is_some() { 2 } else { 1 };
        directions * ENGINE_AND_ACTIVATIONS + (directions * packed).max(2 * raw)
    }
}

/// Hashes all of a model that bears on its results, but for external weights. Saved profiles hold
/// the hash, so what goes into it is fixed.
fn computation(proto: &mut ModelProto) -> Xxh3 {
    let mut hash = Xxh3::new();
    for opset in &proto.opset_import {
        hash.update(&opset.encode_to_vec());
    }
    for graph in proto.graph.iter_mut() {
        for node in &mut graph.node {
            node.doc_string.clear();
            hash.update(&node.encode_to_vec());
        }
        for tensor in &mut graph.initializer {
            tensor.doc_string.clear();
            // Spares a copy of the weights.
            let weights = std::mem::take(&mut tensor.raw_data);
            hash.update(&tensor.encode_to_vec());
            hash.update(&weights);
            tensor.raw_data = weights;
        }
        for value in graph.input.iter_mut().chain(&mut graph.output) {
            value.doc_string.clear();
            hash.update(&value.encode_to_vec());
        }
    }
    for function in &proto.functions {
        hash.update(&function.encode_to_vec());
    }
    hash
}

/// Refuses a model, or one file of it, that has this many bytes.
pub fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let cause = format!(
        "takes {:.2} GiB, and the limit for a model is {} GiB",
        (bytes as f64 / f64::from(1 << 30) * 100.0).ceil() / 100.0,
        MOST_BYTES >> 30
    );
    let remedy = if cfg!(target_arch = "wasm32") {
        "Use the command line, which takes larger models"
    } else {
        "Check a smaller model"
    };
    Err(Error::new(name, cause, remedy))
}
