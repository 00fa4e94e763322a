//! Judges how many bits of its 16-bit files a sensor fills. The files do not say, and with too many
//! the model sees nearly black images.

use super::decode::read;
use super::guess::{margin, prepared, score};
use super::steps::ImageSteps;
use super::stored::Values;
use crate::data::Body;
use crate::modality::interface::Trial;

const FULL: f32 = u16::MAX as f32;
/// The greatest values of 8, 10, 12 and 14 bits.
const SENSORS: [f32; 4] = [255.0, 1_023.0, 4_095.0, 16_383.0];
/// Where no stored statistics can tell, images are brightened only if they would be this dark.
const NEARLY_BLACK: f32 = 1.0 / 16.0;

/// A value of white that suits the model better than the files' greatest, with a note that says so.
pub(super) fn judge(steps: &ImageSteps, trial: &Trial) -> Option<(f32, String)> {
    if steps.white != Some(FULL) || trial.given.white.is_some() {
        return None;
    }
    let peaks = trial.examples.iter().filter_map(|raw| {
        let Body::Encoded(bytes) = &raw.body else {
            return None;
        };
        let bands = steps.channels()..=steps.channels();
        let stored = read("", bytes, steps.transparency, Some(bands)).ok()?;
        let Values::Words(values) = &stored.values else {
            return None;
        };
        let colours = values.slice(ndarray::s![.., .., ..stored.bands()]);
        colours.iter().max().copied()
    });
    let peak = f32::from(peaks.max().filter(|&peak| peak > 0)?);
    let mut whites = SENSORS.into_iter().filter(|&white| peak <= white);
    let least = whites.clone().next()?;
    let scored = |white: f32| {
        let steps = ImageSteps {
            white: Some(white),
            ..steps.clone()
        };
        let inputs = prepared(&steps, &trial.examples);
        Some((score(trial.model, inputs)?, white))
    };
    let (white, why) = match scored(FULL) {
        Some((full, _)) => {
            let (best, white) =
                (whites.by_ref().filter_map(scored)).min_by(|a, b| a.0.total_cmp(&b.0))?;
            let why = "which fits the model's stored statistics better";
            (best * margin(trial.trusted) < full).then_some((white, why))?
        }
        None => {
            // A model that is told to expect so low a mean was trained on such images.
            let expected = |mean: &f32| 0.0 < *mean && *mean < NEARLY_BLACK;
            let dark = peak / FULL <= NEARLY_BLACK && !steps.mean.iter().any(expected);
            dark.then_some((
                least,
                "since the model would otherwise see nearly black images",
            ))?
        }
    };
    let note = format!(
        "The 16-bit images that were tried reach only {peak}, so white was taken to be {white}, {why}. \
         If that is wrong, set white in the recipe."
    );
    Some((white, note))
}
