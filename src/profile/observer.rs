//! Samples to observations: the one step that runs the model, and the one that runs in parallel.

use bytes::Bytes;
use ndarray::{Array3, ArrayD};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::identity::spelt;
use super::observation::{key, top_class};
use super::{Identity, Observation, Place, Plan, Pool, Probe, Profile, Setup, probe};
use crate::data::{Content, Input, Perturbation, Recipe, Sample, properties};
use crate::model::{Model, Onnx, Pass, Settings};
use crate::report::{Look, SampleId};
use crate::stats::project::sketch;
use crate::{Error, Result};

/// The width of a sketch. Attributions and encodings that are no longer than this stay as they are.
const SKETCH: usize = 1_024;
/// Inputs up to this size stay as they are, so that a test on pixels sees those of a small image.
const RAW_PIXELS: usize = 4_096;
/// SmoothGrad's noise, as a share of the input's range (Smilkov et al. advise 10 to 20%).
const SMOOTHGRAD_NOISE: f32 = 0.15;
/// The mean and deviation of the pixels of a noise image.
const NOISE: (f32, f32) = (0.45, 0.225);
/// Noise images are so alike that this many pixels settle their score.
const NOISE_PIXELS: usize = 100_000;

/// A second model, which takes the same input as the first. Its output is a view for named tests.
pub struct Encoder {
    model: Model,
    fingerprint: String,
}

impl Encoder {
    pub fn load(
        name: &str,
        bytes: Bytes,
        companion: &dyn Fn(&str) -> Option<Bytes>,
        recipe: &Recipe,
    ) -> Result<Self> {
        let onnx = Onnx::read(name, bytes, companion)?;
        Ok(Self {
            fingerprint: spelt(onnx.fingerprints().file),
            model: Model::new(onnx, &recipe.shape(), Settings::default())?,
        })
    }
}

pub struct Observer {
    setup: Setup,
    plan: Plan,
    encoder: Option<Encoder>,
    identity: Identity,
    probing: bool,
}

impl Observer {
    /// The setup's model must have been built with [`Plan::settings`].
    pub fn new(setup: Setup, plan: Plan, encoder: Option<Encoder>) -> Self {
        let identity = Identity {
            model: setup.name.clone(),
            fingerprint: spelt(setup.fingerprints.file),
            graph: Some(spelt(setup.fingerprints.graph)),
            recipe: setup.preparer.recipe().clone(),
            layers: setup.model.layers().to_vec(),
            classes: setup.classes.clone(),
            notes: setup.notes.clone(),
            undifferentiable: setup.model.undifferentiable().map(String::from),
            encoder: encoder.as_ref().map(|it| it.fingerprint.clone()),
        };
        Self {
            setup,
            plan: plan.fitted(&identity.recipe),
            encoder,
            identity,
            probing: false,
        }
    }

    /// Says whether the samples that follow are a reference, whose labelled images get a probe.
    pub fn probe(&mut self, reference: bool) {
        self.probing = reference;
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// An empty profile.
    pub fn profile(&self) -> Profile {
        Profile::new(self.identity.clone(), self.plan)
    }

    /// Adds a sample to a profile, or its name to those that were skipped. `position` is its place
    /// in the whole set, in name order.
    pub fn observe(&self, position: usize, sample: Result<Sample>, profile: &mut Profile) {
        let added = sample.and_then(|sample| {
            let added = self.add(position, &sample, profile);
            added.map_err(|error| Error {
                subject: sample.name,
                ..error
            })
        });
        if let Err(error) = added {
            profile.skip(Some(position), &error);
        }
    }

    /// The same, for a caller that reports a failure itself.
    pub fn add(&self, position: usize, sample: &Sample, profile: &mut Profile) -> Result<()> {
        let pass = if profile.wants(sample.hash, position) {
            let pass = self.pass(sample, self.plan.attributed)?;
            profile.keep(Observation {
                probe: self.probed(sample),
                ..self.describe(position, sample, &pass)?
            })?;
            pass
        } else {
            self.setup.model.forward(&sample.input)?
        };
        let truncated = matches!(&sample.content, Content::Text(text) if text.truncated);
        profile.add_labels(sample.label.clone());
        profile.count(position, &pass.layers, truncated);
        Ok(())
    }

    fn probed(&self, sample: &Sample) -> Option<Probe> {
        let wanted = self.probing && sample.label.is_some();
        let steps = self.identity.recipe.image().filter(|_| wanted)?;
        let perturbation = probe::perturbation(sample.hash, steps);
        let copy = self.perturb(sample.clone(), &perturbation).ok()?;
        let pass = self.setup.model.forward(&copy.input).ok()?;
        Some(Probe::new(&self.identity, perturbation, &pass))
    }

    /// One sample's observation, outside any profile.
    pub fn observation(&self, position: usize, sample: &Sample) -> Result<Observation> {
        let pass = self.named_pass(sample, self.plan.attributed)?;
        self.describe(position, sample, &pass)
    }

    /// A sample as the model sees it, with its attribution where the plan allows one.
    pub fn look(&self, sample: &Sample) -> Result<Look> {
        let pass = self.named_pass(sample, true)?;
        Ok(super::look::look(&self.identity, sample, &pass))
    }

    /// A sample after a perturbation. FGSM needs a plan with attributions.
    pub fn perturb(&self, sample: Sample, perturbation: &Perturbation) -> Result<Sample> {
        let pass = (perturbation.needs_gradient(&sample)).then(|| self.named_pass(&sample, true));
        let attribution = pass.transpose()?.and_then(|pass| pass.attribution);
        let gradient = attribution.map(|it| it.direction);
        perturbation.apply(sample, &self.identity.recipe, gradient.as_ref())
    }

    /// Gives a profile the unit of its index. One profile of a job needs it, on either side.
    pub fn noise(&self, profile: &mut Profile) {
        let Some(steps) = self.identity.recipe.image() else {
            return;
        };
        let [height, width] = steps.size;
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut pool = Pool::new(&self.identity, self.plan.keep.is_some());
        for _ in 0..NOISE_PIXELS.div_ceil(height * width).clamp(2, 16) {
            let image = Array3::from_shape_simple_fn((height, width, steps.channels()), || {
                NOISE.0 + NOISE.1 * random.sample::<f32, _>(StandardNormal)
            });
            let input = Input::Tensor(steps.input_from_unit(image.view()));
            // A model that fails on noise leaves the index with its fixed unit.
            if let Ok(pass) = self.setup.model.forward(&input) {
                pool.add(&pass.layers);
            }
        }
        if pool.samples() > 0 {
            profile.set_noise(pool);
        }
    }

    /// A pass with its attribution if one is wanted and can be had. A failed backward pass does not
    /// skip the sample, since whether a sample gets one depends on the order of the work.
    pub fn pass(&self, sample: &Sample, attributed: bool) -> Result<Pass> {
        let model = &self.setup.model;
        let Some(attributions) = self.plan.attributions.filter(|_| attributed) else {
            return model.forward(&sample.input);
        };
        let mut pass = (model.run(&sample.input)).or_else(|_| model.forward(&sample.input))?;
        let class = top_class(&pass.probabilities);
        if let (Some(copies), Input::Tensor(input), Some(attribution)) = (
            attributions.smoothgrad,
            &sample.input,
            &mut pass.attribution,
        ) && let Some(smooth) = self.smoothgrad(input, sample.hash, class, copies)
        {
            attribution.values = smooth;
        }
        Ok(pass)
    }

    fn named_pass(&self, sample: &Sample, attributed: bool) -> Result<Pass> {
        let named = |error| Error {
            subject: sample.name.clone(),
            ..error
        };
        self.pass(sample, attributed).map_err(named)
    }

    /// The input times the mean gradient of noisy copies of it. A copy with another top class has
    /// the gradient of that class, so it is left out, and the later ones get half the noise.
    fn smoothgrad(
        &self,
        input: &ArrayD<f32>,
        hash: u128,
        class: usize,
        copies: usize,
    ) -> Option<ArrayD<f32>> {
        let (least, most) = input.fold((f32::MAX, f32::MIN), |(a, b), &it| (a.min(it), b.max(it)));
        let mut deviation = SMOOTHGRAD_NOISE * (most - least);
        let mut random = ChaCha8Rng::seed_from_u64(key(hash, None, self.plan.seed) as u64);
        let (mut sum, mut counted) = (ArrayD::zeros(input.raw_dim()), 0.0);
        for _ in 0..copies {
            let noisy = input.mapv(|it| it + deviation * random.sample::<f32, _>(StandardNormal));
            let pass = self.setup.model.run(&Input::Tensor(noisy.clone()));
            let agreeing = pass
                .ok()
                .filter(|pass| top_class(&pass.probabilities) == class);
            let Some(attribution) = agreeing.and_then(|pass| pass.attribution) else {
                deviation /= 2.0;
                continue;
            };
            let gradient = attribution.values / noisy;
            sum += &gradient.mapv(|it| if it.is_finite() { it } else { 0.0 });
            counted += 1.0;
        }
        (counted > 0.0).then(|| sum * input / counted)
    }

    fn describe(&self, position: usize, sample: &Sample, pass: &Pass) -> Result<Observation> {
        let layers = || pass.layers.iter();
        let input = match &sample.input {
            Input::Tensor(input) => Some(input),
            Input::Tokens(_) => None,
        };
        let attribution =
            (self.plan.attributed && self.identity.undifferentiable.is_none()).then(|| {
                let values = pass.attribution.iter().flat_map(|it| &it.values);
                // Texts differ in length, so theirs are always sketched.
                compact(values, input.map_or(usize::MAX, ArrayD::len), SKETCH)
            });
        // The numbers of a feature row are what a cause can name.
        let pixels = input.filter(|_| self.plan.pixels || self.identity.recipe.is_row());
        let encoded = self
            .encoder
            .as_ref()
            .map(|it| it.model.forward(&sample.input));
        let encoding = encoded
            .transpose()?
            .map(|pass| pass.logits)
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
                .map(|it| it.max(0.0))
                .collect(),
            logits: pass.logits.clone(),
            probabilities: pass.probabilities.clone(),
            embedding: pass.embedding.clone(),
            sparsity: pass.sparsity,
            properties: if self.plan.scores_only {
                Vec::new()
            } else {
                properties::measure(sample)
            },
            attribution: attribution.unwrap_or_default(),
            pixels: pixels.map_or_else(Vec::new, |it| compact(it.iter(), it.len(), RAW_PIXELS)),
            encoding: compact(encoding.iter(), encoding.len(), SKETCH),
            words: match &sample.content {
                Content::Text(text) if !self.plan.scores_only => text.words.clone(),
                _ => Vec::new(),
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
        .filter(|it| !it.is_finite())
        .for_each(|it| *it = 0.0);
    row
}
