//! Judges how pixels are scaled by the model's stored statistics, since a wrong scaling looks like drift.

use ndarray::{Array3, ArrayD, Axis};

use super::live;
use crate::data::{Body, ImageSteps, Input, Preparer, Raw, Recipe, Scaling, Steps};
use crate::model::{Layer, Model};
use crate::stats::scores::Channel;

/// How many times lower a scaling's score must be to displace the convention on a reference.
const REFERENCE_MARGIN: f64 = 1.25;
/// The same on a target, where another scaling may merely undo the drift.
const TARGET_MARGIN: f64 = 2.5;
/// The same for a stated recipe to be called an error.
const ERROR_MARGIN: f64 = 3.0;
/// A stated recipe that scores below this on two samples is not tried against others.
const PLAUSIBLE: f64 = 0.3;

/// The recipe with a better guess in it, or with a warning.
pub(super) fn judge(
    model: &Model,
    preparer: &Preparer,
    examples: Vec<Raw>,
    trusted: bool,
) -> Recipe {
    let mut recipe = preparer.recipe().clone();
    let Steps::Image(steps) = &mut recipe.steps else {
        return recipe;
    };
    let ready = examples
        .iter()
        .all(|raw| matches!(raw.body, Body::Tensor(_)));
    let mut prepared =
        examples
            .into_iter()
            .filter_map(|raw| match preparer.prepare(raw).ok()?.input {
                Input::Tensor(input) => Some(input),
                Input::Tokens(_) => None,
            });
    let mut inputs: Vec<ArrayD<f32>> = prepared.by_ref().take(2).collect();
    let plausible = || score(model, inputs.iter().cloned()).is_none_or(|score| score < PLAUSIBLE);
    if !recipe.guessed && plausible() {
        return recipe;
    }
    inputs.extend(prepared);

    // Ready tensors were scaled by someone else, and their range tells how.
    let mut source = steps.clone();
    if ready && (recipe.guessed || overshoot(steps, &inputs) > 0.01) {
        let scaled = candidates(steps).map(|(_, steps)| steps);
        source = scaled
            .into_iter()
            .find(|steps| overshoot(steps, &inputs) <= 0.01)
            .unwrap_or(source);
        if recipe.guessed {
            *steps = source.clone();
            recipe.origin = "the range of the tensors".into();
        }
    }
    let Some(current) = score(model, inputs.iter().cloned()) else {
        recipe.warning = (recipe.guessed && !ready).then(|| {
            "Nothing says how this model's pixels are scaled, so the convention was used. If it \
             is wrong, add the model's config.json or preprocessor_config.json, or set the recipe."
                .into()
        });
        return recipe;
    };
    let images: Vec<Array3<f32>> = inputs
        .iter()
        .filter_map(|input| unit(&source, input))
        .collect();
    let tried = candidates(steps)
        .filter(|(_, other)| *other != source)
        .filter_map(|(scaling, steps)| {
            let inputs = images
                .iter()
                .map(|image| steps.input_from_unit(image.view()));
            Some((score(model, inputs)?, scaling, steps))
        });
    let Some((best, scaling, better)) = tried.min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return recipe;
    };
    let (gain, how) = (current / best, scaling.describe());
    let margin = if trusted {
        REFERENCE_MARGIN
    } else {
        TARGET_MARGIN
    };
    if recipe.guessed && !ready && gain > margin {
        *steps = better;
        recipe.origin = recipe
            .origin
            .replace("convention", "a guess by the stored statistics");
    } else if gain > ERROR_MARGIN {
        let fit = if gain < 100.0 {
            format!("{gain:.0} times")
        } else {
            "over 100 times".into()
        };
        let what = if ready {
            "how the tensors were made"
        } else {
            "the recipe's mean and std"
        };
        recipe.warning = Some(format!(
            "Likely preprocessing error: pixels scaled {how} fit the model's stored statistics \
             {fit} better. Check {what}, since a wrong scaling looks like drift."
        ));
    }
    recipe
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

/// The share of values that no pixel could give under this scaling.
fn overshoot(steps: &ImageSteps, inputs: &[ArrayD<f32>]) -> f64 {
    let values = inputs
        .iter()
        .filter_map(|input| unit(steps, input))
        .flatten();
    let outside = values
        .filter(|value| !(-0.02..=1.02).contains(value))
        .count();
    outside as f64 / inputs.iter().map(ArrayD::len).sum::<usize>().max(1) as f64
}

/// The Wasserstein score of inputs as one batch. `None` where the model stores no statistics.
fn score(model: &Model, inputs: impl Iterator<Item = ArrayD<f32>>) -> Option<f64> {
    let layers = model.layers().iter().enumerate();
    let layers: Vec<_> = layers
        .filter(|(_, it)| it.stored && it.dead.len() < it.channels)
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
        let live = live(layer, 0..layer.channels);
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
