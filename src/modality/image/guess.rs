//! Judges how pixels are scaled by the model's stored statistics, since a wrong scaling looks like drift.

use ndarray::{Array3, ArrayD, Axis};

use super::steps::ImageSteps;
use crate::data::{Body, Raw};
use crate::modality::interface::{Prepare, Provenance, Trial};
use crate::modality::options::Scaling;
use crate::model::{Input, Layer, Model};
use crate::stats::scores::Channel;

/// How many times lower a scaling's score must be to displace the convention on a reference.
const REFERENCE_MARGIN: f64 = 1.25;
/// The same on a target, where another scaling may merely undo the drift. On five ImageNet models,
/// noise, darkness and low contrast made a wrong scaling look at most 1.4 times better.
const TARGET_MARGIN: f64 = 2.0;
/// The same for a stated recipe to be called an error.
const ERROR_MARGIN: f64 = 2.5;
/// A wrong scaling may offset real drift, as when a model of white sketches sees photos.
/// It then fits better and still not well, so it must also score below this.
const FITTING: f64 = 0.2;
/// Every pass delays the job, so scalings are first tried on this many samples.
const FIRST_LOOK: usize = 2;
/// A stated recipe that scores below this at first look is left alone. Two clean photos gave 0.10
/// to 0.15 on those models, and over 0.2 when scaled from 0 to 1 by mistake.
const PLAUSIBLE: f64 = 0.2;

const UNCHECKED: &str = "Nothing says how this model's pixels are scaled, so the convention was \
    used. If it is wrong, add the model's config.json or preprocessor_config.json, or set the recipe.";

/// Puts a better guess into the steps, or a warning beside them.
pub(super) fn judge(steps: &mut ImageSteps, recipe: &mut Provenance, trial: Trial) {
    let Trial {
        model,
        examples,
        trusted,
        ..
    } = trial;
    // An unknown processor's scaling is stated, though the rest is a guess.
    if recipe.warning.is_some() {
        return;
    }
    let stated = steps.clone();
    let ready = examples
        .iter()
        .all(|raw| matches!(raw.body, Body::Tensor(_)));
    let mut prepared = prepared(&stated, &examples);
    let mut inputs: Vec<ArrayD<f32>> = prepared.by_ref().take(FIRST_LOOK).collect();
    let first = score(model, inputs.iter().cloned());
    if !recipe.guessed && first.is_none_or(|score| score < PLAUSIBLE) {
        return;
    }
    inputs.extend(prepared);

    // Ready tensors were scaled by someone else, and their range tells how.
    let mut source = steps.clone();
    if ready && (recipe.guessed || !could_give(steps, &inputs)) {
        let mut scalings = candidates(steps).map(|(_, steps)| steps);
        source = scalings
            .find(|steps| could_give(steps, &inputs))
            .unwrap_or(source);
        if recipe.guessed {
            *steps = source.clone();
            recipe.origin = "the range of the tensors".into();
        }
    }
    let open = recipe.guessed && !ready;
    let Some(first) = first else {
        recipe.warning = open.then(|| UNCHECKED.into());
        return;
    };
    let Some(rival) = best_other(model, &source, &inputs, first) else {
        return;
    };
    let gain = rival.gain;
    let times = if gain < 100.0 {
        format!("{gain:.1}")
    } else {
        "over 100".into()
    };
    let finding = format!(
        "pixels scaled {} fit the model's stored statistics {times} times better",
        rival.scaling.describe()
    );
    if open && gain > margin(trusted) {
        *steps = rival.steps;
        recipe.origin = recipe
            .origin
            .replace("convention", "a guess by the stored statistics");
        recipe.warning = (!trusted).then(|| format!(
            "The recipe was guessed on the target: {finding} than the convention. Such a guess can \
             hide a change of brightness, so set the recipe or give a reference."
        ));
    } else if open && gain > REFERENCE_MARGIN {
        recipe.warning = Some(format!("{UNCHECKED} On this target, {finding}."));
    } else if gain > ERROR_MARGIN && rival.score < FITTING {
        let what = if ready {
            "how the tensors were made"
        } else {
            "the recipe's mean and std"
        };
        recipe.warning = Some(format!(
            "Likely preprocessing error: {finding}. Check {what}, since a wrong scaling looks like drift."
        ));
    }
}

/// The inputs that these steps make of the usable examples.
pub(super) fn prepared(steps: &ImageSteps, examples: &[Raw]) -> impl Iterator<Item = ArrayD<f32>> {
    let input = |raw: &Raw| match steps.prepare(&raw.name, raw.body.clone()).ok()?.input {
        Input::Tensor(input) => Some(input),
        Input::Tokens(_) => None,
    };
    examples.iter().filter_map(input)
}

/// How many times better a guess must fit than the convention, on samples that are `trusted` or not.
pub(super) fn margin(trusted: bool) -> f64 {
    if trusted {
        REFERENCE_MARGIN
    } else {
        TARGET_MARGIN
    }
}

/// Another scaling than the recipe's.
struct Rival {
    scaling: Scaling,
    steps: ImageSteps,
    score: f64,
    /// How many times lower that is than the recipe's.
    gain: f64,
}

/// The usual scaling that suits the model best, other than `source`, which gave the inputs. `first` is
/// the inputs' score at first look.
fn best_other(
    model: &Model,
    source: &ImageSteps,
    inputs: &[ArrayD<f32>],
    first: f64,
) -> Option<Rival> {
    let images: Vec<Array3<f32>> = inputs
        .iter()
        .filter_map(|input| unit(source, input))
        .collect();
    let scored = |count: usize, (scaling, steps): (Scaling, ImageSteps)| {
        let inputs = images
            .iter()
            .take(count)
            .map(|image| steps.input_from_unit(image.view()));
        Some((score(model, inputs)?, scaling, steps))
    };
    let others = candidates(source).filter(|(_, other)| other != source);
    let others: Vec<_> = others
        .filter_map(|other| scored(FIRST_LOOK, other))
        .collect();
    let least = others.iter().fold(first, |least, other| least.min(other.0));
    let close = others
        .into_iter()
        .filter(|other| other.0 < first.min(2.0 * least));
    let close = close.filter_map(|(_, scaling, steps)| scored(images.len(), (scaling, steps)));
    let (best, scaling, steps) = close.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Rival {
        scaling,
        steps,
        score: best,
        gain: score(model, inputs.iter().cloned())? / best,
    })
}

/// The usual scalings, from the narrowest range of values to the widest.
fn candidates(steps: &ImageSteps) -> impl Iterator<Item = (Scaling, ImageSteps)> + use<> {
    use Scaling::*;
    let scalings = match steps.channels() {
        1 => [Unit, Signed, Mnist, Imagenet, Bytes],
        _ => [Unit, Signed, Imagenet, Bytes, Caffe],
    };
    let steps = steps.clone();
    scalings.into_iter().map(move |scaling| {
        let (mean, std) = scaling.moments(steps.channels());
        // The statistics hardly tell RGB from BGR, so the order changes only with Caffe's scaling.
        let bgr = steps.bgr || scaling == Caffe;
        (
            scaling,
            ImageSteps {
                mean,
                std,
                bgr,
                ..steps.clone()
            },
        )
    })
}

/// An input with its scaling undone, unclipped.
fn unit(steps: &ImageSteps, input: &ArrayD<f32>) -> Option<Array3<f32>> {
    let mut image = steps.as_image(input.view())?.to_owned();
    for (colour, mut plane) in image.axis_iter_mut(Axis(2)).enumerate() {
        let channel = steps.colour_of(colour);
        plane.mapv_inplace(|value| value * steps.std[channel] + steps.mean[channel]);
    }
    Some(image)
}

/// Whether pixels could give these inputs under this scaling. Resizing may overshoot a little.
fn could_give(steps: &ImageSteps, inputs: &[ArrayD<f32>]) -> bool {
    let values = inputs
        .iter()
        .filter_map(|input| unit(steps, input))
        .flatten();
    let outside = values
        .filter(|value| !(-0.02..=1.02).contains(value))
        .count();
    outside <= inputs.iter().map(ArrayD::len).sum::<usize>() / 100
}

/// The Wasserstein score of inputs as one batch. `None` where the model stores no statistics.
pub(super) fn score(model: &Model, inputs: impl Iterator<Item = ArrayD<f32>>) -> Option<f64> {
    let layers = model.layers().iter().enumerate();
    let layers: Vec<_> = layers
        .filter(|(_, layer)| layer.stored && layer.dead.len() < layer.channels)
        .collect();
    if layers.is_empty() {
        return None;
    }
    let passes: Vec<_> = inputs
        .filter_map(|input| model.forward(&Input::Tensor(input)).ok())
        .collect();
    if passes.is_empty() {
        // A scaling that overflows the model is the worst of all.
        return Some(f64::MAX);
    }
    let of_layer = |&(at, layer): &(usize, &Layer)| {
        let live = layer.live(0);
        let of_channel = |c: usize| {
            let (mut mean, mut square) = (0.0, 0.0);
            for moments in passes.iter().map(|pass| &pass.layers[at]) {
                let (m, variance) = (f64::from(moments.mean[c]), f64::from(moments.variance[c]));
                mean += m / passes.len() as f64;
                square += (variance + m * m) / passes.len() as f64;
            }
            let [_, wasserstein, ..] = Channel::from_raw(mean, square).scores(Channel::STANDARD);
            wasserstein
        };
        live.map(of_channel).sum::<f64>() / (layer.channels - layer.dead.len()) as f64
    };
    Some(layers.iter().map(of_layer).sum::<f64>() / layers.len() as f64)
}
