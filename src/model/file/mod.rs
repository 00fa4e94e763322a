//! An ONNX file, read and checked, with all its weights in hand.

mod impostor;
mod inputs;
mod nodes;
mod rewrite;
mod scaling;
mod support;
mod weights;

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use tract_onnx::pb::ModelProto;
use xxhash_rust::xxh3::Xxh3;

pub(super) use inputs::{Feed, Inputs, declared_shape};
pub(super) use nodes::{inner_reads, named, tidy};
pub use rewrite::rewrite;

use super::checkpoint::Checkpoint;
use super::import::sequence;
use super::spell;
use super::{Estimator, Settings};
use crate::files::limits;
use crate::model::{ImagePort, Port};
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
    /// What its classical operators say that it is.
    pub(super) estimator: Option<Estimator>,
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
        spell::inline(&mut proto, nodes::MOST_NODES).map_err(|error| {
            let cause = format!("its functions cannot be run: {error}");
            Error::new(name, cause, "Inline them with onnx.inliner")
        })?;
        let graph = proto.graph.as_mut().expect("checked above");
        sequence::bypass(graph);
        nodes::prune(name, graph)?;
        support::check(name, graph)?;
        weights::gather(name, graph, companion, &mut |external| {
            file.update(external);
            computation.update(external);
        })?;
        let estimator = graph
            .node
            .iter()
            .rev()
            .find_map(|node| match &node.op_type {
                kind if kind.ends_with("Classifier") || kind == "ZipMap" => {
                    Some(Estimator::Classifier)
                }
                kind => kind.ends_with("Regressor").then_some(Estimator::Regressor),
            });
        let names = Some(spell::class_names(graph)).filter(|names| !names.is_empty());
        let names =
            names.map(|names| ("classes".into(), serde_json::Value::from(names).to_string()));
        spell::rewrite(graph).map_err(|error| {
            let cause = format!(
                "the operator {error} is not supported as it is used: {}",
                error.root_cause()
            );
            Error::new(
                name,
                cause,
                "Use the model as it was before it was optimised or quantised",
            )
        })?;
        nodes::prune(name, graph)?;
        nodes::tidy(graph);
        let inputs = Inputs::read(name, graph)?;
        let checkpoint = Checkpoint::find(name, graph, companion)?;
        let stated = proto
            .metadata_props
            .drain(..)
            .map(|entry| (entry.key, entry.value));
        let metadata = names.into_iter().chain(stated).collect();
        Ok(Self {
            name: name.to_owned(),
            proto,
            inputs,
            checkpoint,
            estimator,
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

    /// Makes a model that takes height × width, or any number of bands of that, take images and not
    /// arrays of numbers.
    pub fn take_images(&mut self) {
        let Port::Tensor { shape } = &self.inputs.port else {
            return;
        };
        let (channels, size, channels_last) = match shape[..] {
            [Some(height), Some(width)] => (1, Some((height, width)), false),
            [Some(bands), height, width] if width.is_none_or(|width| bands <= width) => {
                (bands, height.zip(width), false)
            }
            [height, width, Some(bands)] => (bands, height.zip(width), true),
            _ => return,
        };
        self.inputs.flat = shape.len() == 2;
        self.inputs.port = Port::Image(ImagePort {
            channels,
            size,
            channels_last,
            levels: self.inputs.levels,
            masked: false,
        });
    }

    pub fn output_names(&self) -> impl Iterator<Item = &str> {
        let outputs = self.proto.graph.iter().flat_map(|graph| &graph.output);
        outputs.map(|output| &*output.name)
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
