//! Samples to observations.

use ndarray::ArrayD;

use super::draft::Draft;
use super::setup::Setup;
use crate::modality::Sample;
use crate::model::{Input, Model, Pass, Settings};
use crate::observation::{
    Identity, Observation, Place, Probe, SampleId, hexadecimal, is_attributed,
};
use crate::profile::{MomentSums, Profile, Scoring};
use crate::stats::project::sketch;
use crate::{Error, Result, task};

/// The width of a sketch. Attributions and encodings that are no longer than this stay as they are.
const SKETCH: usize = 1_024;
/// Inputs up to this size stay as they are, so that a test on pixels sees those of a small image.
const RAW_PIXELS: usize = 4_096;

pub struct Observer {
    pub setup: Setup,
    /// A second model, which takes the same input. Its output is a view for named tests.
    encoder: Option<Model>,
}

impl Observer {
    pub fn new(mut setup: Setup, encoder: Option<Draft>) -> Result<Self> {
        let Identity {
            recipe,
            encoder: fingerprint,
            ..
        } = &mut setup.identity;
        *fingerprint = encoder
            .as_ref()
            .map(|draft| hexadecimal(draft.onnx.fingerprints().file));
        if let Some(encoder) = encoder.as_ref().filter(|_| setup.model.is_none()) {
            return Err(Error::new(
                &encoder.name,
                "is an encoder, which goes beside a model",
                "Give it as the model",
            ));
        }
        let build = |draft: Draft| {
            Model::new(
                draft.onnx,
                &recipe.steps.shape(),
                Settings::default(),
                &mut |outputs| Ok(task::classes::reading(outputs)),
            )
        };
        let encoder = encoder.map(build).transpose()?;
        Ok(Self { setup, encoder })
    }

    /// An empty profile.
    pub fn profile(&self) -> Profile {
        Profile::new(self.setup.identity.clone(), self.setup.plan)
    }

    /// Adds a sample to a profile. `position` is its place in the whole set, in name order, and
    /// `probe` is called only if the profile keeps its observation.
    pub fn add(
        &self,
        position: usize,
        sample: &Sample,
        probe: impl FnOnce() -> Option<Probe>,
        scoring: Option<&Scoring>,
        profile: &mut Profile,
    ) -> Result<()> {
        let drawn = is_attributed(sample.hash, Some(position), self.setup.plan.thinning);
        let pass = match drawn && profile.wants(sample.hash, position) {
            true => self.pass(sample)?,
            false => self.setup.forward(sample)?,
        };
        self.record((position, sample, &pass), probe, scoring, profile)
    }

    /// The same, for a pass that has been made.
    pub fn record(
        &self,
        (position, sample, pass): (usize, &Sample, &Pass),
        probe: impl FnOnce() -> Option<Probe>,
        scoring: Option<&Scoring>,
        profile: &mut Profile,
    ) -> Result<()> {
        let kept = profile.wants(sample.hash, position);
        if kept || scoring.is_some() {
            let mut observation = self.describe(position, sample, pass)?;
            scoring.inspect(|scoring| profile.score(scoring, &observation));
            if kept {
                observation.probe = probe();
                profile.keep(observation)?;
            }
        }
        profile.add_labels(sample.label.clone());
        profile.count(position, &pass.layers, sample.content.flaws());
        Ok(())
    }

    /// One sample's observation, outside any profile.
    pub fn observation(&self, position: usize, sample: &Sample) -> Result<Observation> {
        self.describe(position, sample, &self.pass(sample)?)
    }

    /// What gives the index its scale. A model that fails on noise leaves it with a fixed one.
    pub fn noise(&self) -> Option<MomentSums> {
        let Setup { identity, plan, .. } = &self.setup;
        let mut sums = MomentSums::new(identity, plan.keep.is_some());
        for input in identity.recipe.steps.noise() {
            if let Ok(pass) = self.setup.run(&input) {
                sums.add(&pass.layers);
            }
        }
        (sums.samples() > 0).then_some(sums)
    }

    fn pass(&self, sample: &Sample) -> Result<Pass> {
        match self.setup.plan.attributed {
            true => self.setup.attributed(sample),
            false => self.setup.forward(sample),
        }
    }

    fn describe(&self, position: usize, sample: &Sample, pass: &Pass) -> Result<Observation> {
        let layers = || pass.layers.iter();
        let input = match &sample.input {
            Input::Tensor(input) => Some(input),
            Input::Tokens(_) => None,
        };
        let attribution = (self.setup.plan.attributed
            && self.setup.identity.undifferentiable.is_none())
        .then(|| {
            let values = pass
                .attribution
                .iter()
                .flat_map(|attribution| &attribution.values);
            // Texts differ in length, so theirs are always sketched.
            compact(values, input.map_or(usize::MAX, ArrayD::len), SKETCH)
        });
        // The numbers of a feature row are what a cause can name.
        let pixels = input
            .filter(|_| self.setup.plan.pixels || self.setup.identity.recipe.steps.traits().row);
        let encoded = self.encoder.as_ref().map(|encoder| {
            encoder
                .forward(&sample.input)
                .map_err(|error| error.about(&sample.name))
        });
        let encoding = encoded
            .transpose()?
            .map(|pass| pass.output)
            .unwrap_or_default();
        Ok(Observation {
            hash: sample.hash,
            copies: 1,
            place: Place::new(position, &sample.origin),
            id: Some(SampleId {
                name: sample.name.clone(),
                position,
            }),
            label: sample.label.clone(),
            positions: layers().map(|layer| layer.positions as u32).collect(),
            mean: layers().flat_map(|layer| &layer.mean).copied().collect(),
            variance: layers()
                .flat_map(|layer| &layer.variance)
                .map(|variance| variance.max(0.0))
                .collect(),
            output: pass.output.clone(),
            summary: pass.summary.clone(),
            embedding: pass.embedding.clone(),
            sparsity: pass.sparsity,
            properties: if self.setup.plan.scores_only {
                Vec::new()
            } else {
                sample.properties()
            },
            attribution: attribution.unwrap_or_default(),
            pixels: pixels.map_or_else(Vec::new, |input| {
                compact(input.iter(), input.len(), RAW_PIXELS)
            }),
            encoding: compact(encoding.iter(), encoding.len(), SKETCH),
            words: if self.setup.plan.scores_only {
                Vec::new()
            } else {
                sample.content.words().into()
            },
            probe: None,
        })
    }
}

/// `length` values as they are if that is at most `raw`, or else their sketch. Missing ones are zero.
fn compact<'a>(values: impl Iterator<Item = &'a f32>, length: usize, raw: usize) -> Vec<f32> {
    let mut row = match length <= raw {
        true => values
            .copied()
            .chain(std::iter::repeat(0.0))
            .take(length)
            .collect(),
        false => sketch(values.copied(), SKETCH),
    };
    row.iter_mut()
        .filter(|value| !value.is_finite())
        .for_each(|value| *value = 0.0);
    row
}
