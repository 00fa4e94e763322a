//! Perturbed copies of a sample, for the stress test and for probes.

use super::setup::Setup;
use crate::modality::Sample;
use crate::modality::image::{Perturbation, Shift};
use crate::observation::{Probe, probed_channels};
use crate::{Error, Result, task};

/// The perturbations of Lee et al.'s Figure 2.
const SHIFTS: [Shift; 4] = [
    Shift::Rotation,
    Shift::Brightness,
    Shift::Noise,
    Shift::Cutout,
];
/// As shares of a severe strength.
const STRENGTHS: [f64; 2] = [0.2, 0.5];

/// FGSM needs a plan with attributions.
pub fn perturb(setup: &Setup, sample: Sample, perturbation: &Perturbation) -> Result<Sample> {
    let Some(steps) = setup.identity.recipe.image() else {
        let cause = "is not an image, and only images can be perturbed";
        return Err(Error::new(sample.name, cause, "Use a model of images"));
    };
    let mut gradient = None;
    if perturbation.needs_gradient(&sample) {
        gradient = setup
            .attributed(&sample)?
            .attribution
            .map(|attribution| attribution.direction);
    }
    perturbation.apply(sample, steps, gradient.as_ref())
}

/// Of a labelled image. Its content decides which perturbation it gets.
pub fn probe(setup: &Setup, sample: &Sample) -> Option<Probe> {
    let identity = &setup.identity;
    let steps = identity
        .recipe
        .image()
        .filter(|_| sample.label.is_some() && identity.has_model())?;
    let draw = sample.hash as u16 as usize;
    let shift = SHIFTS[draw % SHIFTS.len()];
    let strength = STRENGTHS[draw / SHIFTS.len() % STRENGTHS.len()] * shift.severe(steps);
    let perturbation = Perturbation {
        shift,
        strength: (100.0 * strength).round() / 100.0,
        share: 1.0,
        seed: 0,
    };
    let copy = perturb(setup, sample.clone(), &perturbation).ok()?;
    let pass = setup.forward(&copy).ok()?;
    let all: Vec<_> = pass
        .layers
        .iter()
        .flat_map(|layer| layer.mean.iter().zip(&layer.variance))
        .collect();
    let channels = probed_channels(identity)
        .into_iter()
        .flatten()
        .map(|channel| all[channel]);
    Some(Probe {
        shift,
        strength: perturbation.strength,
        prediction: task::of(identity).answer(&pass.summary).choice,
        moments: channels
            .flat_map(|(&mean, variance)| [mean, variance.max(0.0)])
            .collect(),
    })
}
