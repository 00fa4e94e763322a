//! One perturbed copy of a labelled image. Over a reference, probes show what a score costs in
//! accuracy. Each belongs to its observation, so they merge and are saved like the rest.

use serde::{Deserialize, Serialize};

use super::{Identity, live};
use crate::data::{ImageSteps, Perturbation, Shift};
use crate::model::Pass;

/// The perturbations of Lee et al.'s Figure 2.
const SHIFTS: [Shift; 4] = [
    Shift::Rotation,
    Shift::Brightness,
    Shift::Noise,
    Shift::Cutout,
];
/// As shares of a severe strength.
const STRENGTHS: [f64; 2] = [0.2, 0.5];
/// A layer's score is a mean over channels, which this many settle.
const CHANNELS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub shift: Shift,
    pub strength: f64,
    /// The copy's top class.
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
        live(layer, span).step_by(step).collect::<Vec<_>>()
    });
    spaced.filter(|channels| !channels.is_empty()).collect()
}

/// A sample's content decides which perturbation it gets.
pub(super) fn perturbation(hash: u128, steps: &ImageSteps) -> Perturbation {
    let draw = hash as u16 as usize;
    let shift = SHIFTS[draw % SHIFTS.len()];
    let strength = STRENGTHS[draw / SHIFTS.len() % STRENGTHS.len()] * shift.severe(steps);
    Perturbation {
        shift,
        strength: (100.0 * strength).round() / 100.0,
        share: 1.0,
        seed: 0,
    }
}

impl Probe {
    pub(super) fn new(identity: &Identity, perturbation: Perturbation, pass: &Pass) -> Self {
        let layers = pass.layers.iter();
        let all: Vec<_> = layers
            .flat_map(|it| it.mean.iter().zip(&it.variance))
            .collect();
        let channels = probed_channels(identity).into_iter().flatten();
        Self {
            shift: perturbation.shift,
            strength: perturbation.strength,
            prediction: super::observation::top_class(&pass.probabilities),
            moments: channels
                .flat_map(|c| [*all[c].0, all[c].1.max(0.0)])
                .collect(),
        }
    }
}
