//! An ONNX file, read and checked, with all its weights in hand.

mod impostor;
mod inputs;
mod weights;

use std::collections::{BTreeMap, HashSet};

use bytes::Bytes;
use prost::Message;
use tract_onnx::pb::{GraphProto, ModelProto};
use xxhash_rust::xxh3::Xxh3;

pub(super) use inputs::{Feed, Inputs};

use super::checkpoint::Checkpoint;
use super::{Settings, import, sequence};
use crate::data::Port;
use crate::{Error, Result};

/// The most bytes of a model, external data included. A WebAssembly instance has 4 GiB in all.
const MOST_BYTES: u64 = if cfg!(target_arch = "wasm32") {
    1 << 30
} else {
    16 << 30
};
const MOST_NODES: usize = 30_000;
const EXPORT_AGAIN: &str = "Export the model again";

pub struct Onnx {
    pub(super) name: String,
    pub(super) proto: ModelProto,
    pub(super) inputs: Inputs,
    pub(super) checkpoint: Option<Checkpoint>,
    metadata: BTreeMap<String, String>,
    fingerprint: u128,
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
        let mut hash = Xxh3::new();
        hash.update(&bytes);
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
        let graph = proto.graph.as_mut().expect("checked above");
        sequence::bypass(graph);
        prune(name, graph)?;
        import::check_operators(name, graph)?;
        weights::gather(name, graph, companion, &mut hash)?;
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
            fingerprint: hash.digest128(),
        })
    }

    pub fn port(&self) -> Port {
        self.inputs.port.clone()
    }

    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// A hash of the graph and its weights.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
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

fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    let remedy = if cfg!(target_arch = "wasm32") {
        "Use the driftloupe command-line program, which takes larger models than a browser can hold"
    } else {
        "Check a smaller model"
    };
    Err(Error::new(
        name,
        format!(
            "the model is larger than the limit of {} GiB",
            MOST_BYTES >> 30
        ),
        remedy,
    ))
}

/// Drops the nodes that no output needs, which may well be ones that cannot run.
fn prune(name: &str, graph: &mut GraphProto) -> Result<()> {
    if graph.node.len() > MOST_NODES {
        let cause = format!(
            "the graph has {} nodes, and the limit is {MOST_NODES}",
            graph.node.len()
        );
        return Err(Error::new(
            name,
            cause,
            "Export the model without unrolling its loops",
        ));
    }
    // Subgraphs read outer values without listing them as inputs.
    if graph
        .node
        .iter()
        .flat_map(|node| &node.attribute)
        .any(|attribute| attribute.g.is_some())
    {
        return Ok(());
    }
    let mut defined: HashSet<&str> = graph.input.iter().map(|input| &*input.name).collect();
    defined.extend(graph.initializer.iter().map(|tensor| &*tensor.name));
    defined.extend(
        graph
            .node
            .iter()
            .flat_map(|node| &node.output)
            .map(|output| &**output),
    );
    let reads = graph
        .node
        .iter()
        .flat_map(|node| &node.input)
        .chain(graph.output.iter().map(|output| &output.name));
    if let Some(value) = reads
        .into_iter()
        .find(|value| !value.is_empty() && !defined.contains(value.as_str()))
    {
        return Err(Error::new(
            name,
            format!("the graph reads “{value}”, which nothing computes"),
            EXPORT_AGAIN,
        ));
    }
    let mut needed: HashSet<String> = graph
        .output
        .iter()
        .map(|output| output.name.clone())
        .collect();
    let mut kept = vec![false; graph.node.len()];
    // One sweep is enough for a sorted graph, but some converters do not sort.
    loop {
        let before = needed.len();
        for (node, keep) in graph.node.iter().zip(&mut kept).rev() {
            if !*keep
                && node
                    .output
                    .iter()
                    .any(|output| !output.is_empty() && needed.contains(output))
            {
                *keep = true;
                needed.extend(node.input.iter().cloned());
            }
        }
        if needed.len() == before {
            break;
        }
    }
    let mut kept = kept.into_iter();
    graph.node.retain(|_| kept.next() == Some(true));
    Ok(())
}
