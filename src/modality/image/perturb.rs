//! Damage done to an image on purpose, for stress tests and benchmarks.

use std::sync::Arc;

use ndarray::{Array3, ArrayD, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::decode::{decode, encode_jpeg};
use super::steps::{ImageSteps, Picture};
use crate::data::Pixels;
use crate::modality::interface::Sample;
use crate::modality::options::Transparency;
use crate::model::Input;
use crate::words::percent;
use crate::{Error, Result};

/// Each says what its strength is. Zero changes nothing, and a level is 1/255.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Shift {
    /// Degrees anticlockwise
    Rotation,
    /// A random turn of up to this many degrees, with 0.5% of movement and 1% of zoom for each
    Affine,
    /// Upside down at any strength
    Flip,
    /// Levels added
    Brightness,
    /// The share of the light that is lost
    Darkness,
    /// The share of the contrast that is lost
    Contrast,
    /// The share by which red rises and blue falls
    Colour,
    /// Gaussian, its deviation in levels
    Noise,
    /// Gaussian, its deviation in pixels
    Blur,
    /// A black box, its side as a share of the image's
    Cutout,
    /// 100 less the JPEG quality
    Jpeg,
    /// A step against the model's own answer, in levels
    Fgsm,
}

impl std::fmt::Display for Shift {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Shift {
    /// A strength that few models withstand: the end of a stress test.
    pub fn severe(self, steps: &ImageSteps) -> f64 {
        match self {
            Self::Rotation => 90.0,
            Self::Affine => 50.0,
            Self::Flip => 1.0,
            Self::Brightness => 150.0,
            Self::Darkness | Self::Contrast => 0.9,
            Self::Colour | Self::Cutout => 0.75,
            Self::Noise => 60.0,
            Self::Blur => ((steps.size[0].min(steps.size[1]) as f64).sqrt() / 3.0).ceil(),
            Self::Jpeg => 95.0,
            // Grey sets such as MNIST are nearly binary and take a larger step to fool.
            Self::Fgsm if steps.channels() == 1 => 25.0,
            Self::Fgsm => 5.0,
        }
    }

    /// A strength with its unit.
    pub fn amount(self, strength: f64) -> String {
        match self.unit() {
            "" => percent(strength),
            unit => format!("{} {unit}", (100.0 * strength).round() / 100.0),
        }
    }

    /// What follows a strength in a label.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Rotation | Self::Affine => "degrees",
            Self::Brightness | Self::Noise | Self::Fgsm => "levels",
            Self::Blur => "pixels",
            Self::Jpeg => "points of quality",
            Self::Flip | Self::Darkness | Self::Contrast | Self::Colour | Self::Cutout => "",
        }
    }

    fn most(self) -> f64 {
        match self {
            Self::Rotation => 360.0,
            Self::Affine | Self::Jpeg | Self::Blur => 99.0,
            Self::Brightness | Self::Noise | Self::Fgsm => 255.0,
            Self::Flip | Self::Darkness | Self::Contrast | Self::Colour | Self::Cutout => 1.0,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Perturbation {
    pub shift: Shift,
    pub strength: f64,
    /// The chance that a sample is changed. A larger share keeps the samples of a smaller one.
    pub share: f64,
    pub seed: u32,
}

impl Perturbation {
    pub fn validate(&self) -> Result<()> {
        for (name, value, most) in [
            ("strength", self.strength, self.shift.most()),
            ("share", self.share, 1.0),
        ] {
            if !(0.0..=most).contains(&value) {
                let remedy = format!("Give a number from 0 to {most}");
                return Err(Error::new(name, format!("{value} is out of range"), remedy));
            }
        }
        Ok(())
    }

    /// Draws depend on the content alone, so neither order nor workers change them.
    fn random(&self, sample: &Sample, stream: u64) -> ChaCha8Rng {
        let seed = xxh3_64_with_seed(&sample.hash.to_le_bytes(), self.seed.into());
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream);
        random
    }

    pub fn changes(&self, sample: &Sample) -> bool {
        self.strength > 0.0 && self.random(sample, 1).random::<f64>() < self.share
    }

    /// Whether [`Self::apply`] needs the model's gradient at this sample.
    pub fn needs_gradient(&self, sample: &Sample) -> bool {
        self.shift == Shift::Fgsm && self.changes(sample)
    }

    /// Changes the image that the model sees, and rounds an 8-bit one as a saved file would be.
    /// `gradient` is that of the top class's probability. The sample keeps its name and its hash.
    pub fn apply(
        &self,
        sample: Sample,
        steps: &ImageSteps,
        gradient: Option<&ArrayD<f32>>,
    ) -> Result<Sample> {
        self.validate()?;
        let Some(picture) = sample.content::<Picture>() else {
            let cause = "is not an image";
            return Err(Error::new(sample.name, cause, "Use a model of images"));
        };
        if !self.changes(&sample) {
            return Ok(sample);
        }
        let mut random = self.random(&sample, 2);
        let strength = self.strength as f32;
        // A camera's faults do not reach the padding.
        let unpadded = picture.unpadded();
        let (padded, picture) = (picture, unpadded.as_ref().unwrap_or(picture));
        let inside = s![padded.inside[0].clone(), padded.inside[1].clone(), ..];
        let mut image = picture.levels();
        let (height, width, channels) = image.dim();
        match self.shift {
            Shift::Rotation => image = warp(&image, strength, 1.0, [0.0; 2]),
            Shift::Affine => {
                let mut draw = || random.random_range(-strength..=strength);
                let (turn, zoom) = (draw(), 1.0 + draw() / 100.0);
                image = warp(&image, turn, zoom, [draw() / 200.0, draw() / 200.0]);
            }
            Shift::Flip => image.invert_axis(Axis(0)),
            Shift::Brightness => image += strength,
            Shift::Darkness => image *= 1.0 - strength,
            Shift::Contrast => {
                let sum: f64 = image.iter().map(|&v| f64::from(v)).sum();
                let mean = sum as f32 / image.len() as f32;
                image.mapv_inplace(|v| mean + (v - mean) * (1.0 - strength));
            }
            Shift::Colour if channels == 3 => {
                image *= &ndarray::arr1(&[1.0 + strength, 1.0, 1.0 - strength]);
            }
            Shift::Colour => {}
            Shift::Noise => {
                image.mapv_inplace(|v| v + strength * random.sample::<f32, _>(StandardNormal));
            }
            Shift::Blur => blur(&mut image, strength),
            Shift::Cutout => {
                let mut span = |length: usize| {
                    let side = (strength * length as f32).round() as usize;
                    let start = random.random_range(0..=(length - side) as u32) as usize;
                    start..start + side
                };
                image.slice_mut(s![span(height), span(width), ..]).fill(0.0);
            }
            Shift::Jpeg => {
                let quality = (100.0 - strength).round() as u8;
                let fits =
                    matches!(channels, 1 | 3).then(|| image.mapv(|level| level.round() as u8));
                let pixels = fits
                    .and_then(|pixels| recompress(&pixels, quality))
                    .ok_or_else(|| {
                        Error::new(
                            &sample.name,
                            "does not fit a JPEG",
                            "Choose another perturbation",
                        )
                    })?;
                image = pixels.mapv(f32::from);
            }
            Shift::Fgsm => {
                let gradient = gradient.and_then(|g| steps.as_image(g.view()));
                let gradient = gradient.ok_or_else(|| {
                    let cause = "needs a gradient, which this model does not give";
                    Error::new("fgsm", cause, "Choose another perturbation")
                })?;
                image.zip_mut_with(&gradient.slice(inside), |v, &g| {
                    *v -= strength * f32::from(i8::from(g > 0.0) - i8::from(g < 0.0));
                });
            }
        }
        let mut levels = padded.levels();
        levels.slice_mut(inside).assign(&image);
        let changed = Picture {
            inside: padded.inside.clone(),
            ..steps.picture(levels, padded.original)
        };
        Ok(Sample {
            input: Input::Tensor(steps.input_of(&changed)),
            content: Arc::new(changed),
            ..sample
        })
    }
}

/// Turns, zooms out and moves (by a share of each side) about the centre. Edges are repeated.
fn warp(image: &Array3<f32>, degrees: f32, zoom: f32, moved: [f32; 2]) -> Array3<f32> {
    let (height, width, channels) = image.dim();
    let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
    let (sin, cos) = (sin as f32 * zoom, cos as f32 * zoom);
    let (middle_x, middle_y) = ((width - 1) as f32 / 2.0, (height - 1) as f32 / 2.0);
    let between = |at: f32, length: usize| {
        let at = at.clamp(0.0, (length - 1) as f32);
        (at as usize, (at as usize + 1).min(length - 1), at.fract())
    };
    let mut warped = Array3::zeros(image.dim());
    for (y, x) in ndarray::indices((height, width)) {
        let (dx, dy) = (x as f32 - middle_x, y as f32 - middle_y);
        let from_x = middle_x + cos * dx - sin * dy + moved[0] * width as f32;
        let from_y = middle_y + sin * dx + cos * dy + moved[1] * height as f32;
        let ((x0, x1, across), (y0, y1, down)) = (between(from_x, width), between(from_y, height));
        for c in 0..channels {
            let row = |y| image[[y, x0, c]] * (1.0 - across) + image[[y, x1, c]] * across;
            warped[[y, x, c]] = row(y0) * (1.0 - down) + row(y1) * down;
        }
    }
    warped
}

fn blur(image: &mut Array3<f32>, deviation: f32) {
    let radius = (4.0 * deviation).ceil() as usize;
    let weights: Vec<f32> = (0..=2 * radius)
        .map(|i| (-0.5 * ((i as f64 - radius as f64) / f64::from(deviation)).powi(2)).exp() as f32)
        .collect();
    let total: f32 = weights.iter().sum();
    let mut padded = Vec::new();
    for axis in [Axis(0), Axis(1)] {
        for mut lane in image.lanes_mut(axis) {
            let last = lane.len() - 1;
            padded.clear();
            padded
                .extend((0..=last + 2 * radius).map(|i| lane[i.saturating_sub(radius).min(last)]));
            for (value, window) in lane.iter_mut().zip(padded.windows(weights.len())) {
                *value = window.iter().zip(&weights).map(|(v, w)| v * w).sum::<f32>() / total;
            }
        }
    }
}

fn recompress(pixels: &Pixels, quality: u8) -> Option<Pixels> {
    let jpeg = encode_jpeg(pixels, quality)?;
    Some(decode("", &jpeg, Transparency::Drop).ok()?.pixels)
}
