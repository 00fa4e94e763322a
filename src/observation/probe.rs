//! One perturbed copy of a labelled image. Over a reference, probes show what a score costs in
//! accuracy. Each belongs to its observation, so they merge and are saved like the rest.

use serde::{Deserialize, Serialize};

use super::identity::Identity;
use crate::modality::image::Shift;

/// A layer's score is a mean over channels, which this many settle.
const CHANNELS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub shift: Shift,
    pub strength: f64,
    /// The model's answer to the copy.
    pub prediction: usize,
    /// The mean and the variance of each of the [`probed_channels`].
    #[serde(skip)]
    pub moments: Vec<f32>,
}

/// Some live channels of each layer that has any, counted through all layers.
pub fn probed_channels(identity: &Identity) -> Vec<Vec<usize>> {
    let layers = identity.layers.iter().zip(identity.spans());
    let spaced = layers.map(|(layer, span)| {
        let step = layer.channels.div_ceil(CHANNELS).max(1);
        layer.live(span.start).step_by(step).collect::<Vec<_>>()
    });
    spaced.filter(|channels| !channels.is_empty()).collect()
}
