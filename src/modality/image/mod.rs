//! Images.

mod causes;
mod decode;
mod depth;
mod examples;
mod faults;
mod fields;
mod formats;
mod guess;
mod heif;
mod look;
mod overlay;
mod perturb;
mod prepare;
mod processors;
mod properties;
mod pyramid;
mod resize;
mod resolve;
mod statement;
mod steps;
mod stored;
mod tiff;

pub(super) use examples::Open;
pub use faults::{CameraFault, Gauges, Usual};
pub use formats::Images;
pub use overlay::overlay;
pub use perturb::{Perturbation, Shift};
pub use steps::{ImageSteps, Padding, Picture, Sizing};

use ndarray::{Array3, ArrayD};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::config::Config;
use super::drawing::Drawing;
use super::interface::{
    Causes, Modality, Prepare, Provenance, Resolved, Sample, Traits, Trial, View, names_of,
};
use super::options::{RecipeOptions, Transparency};
use crate::Result;
use crate::evidence::{Evidence, Mix, beside_mix};
use crate::files::limits;
use crate::model::{ImagePort, Input, Layer, Levels, Moments, Port};
use crate::words::{joined, spell};

/// The pixels of a noise image are about as bright and as varied as ImageNet's.
const NOISE_MEAN: f32 = 0.45;
const NOISE_DEVIATION: f32 = 0.225;
/// Noise images are so alike that this many pixels settle their score.
const NOISE_PIXELS: usize = 100_000;
/// An image whose levels have no more than this range is blank.
const BLANK: f64 = 1.0;

pub(super) fn resolve(
    config: &Config,
    port: Option<ImagePort>,
    options: &RecipeOptions,
    open: Open,
) -> Result<Resolved<ImageSteps>> {
    options.refuse_texts()?;
    let (steps, provenance) = resolve::steps(config, port, options, open)?;
    Resolved::new(steps, provenance, config)
}

impl Modality for ImageSteps {
    fn noun(&self) -> &'static str {
        "image"
    }

    fn shape(&self) -> Vec<usize> {
        ImageSteps::shape(self).into()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        // Rounded, since one recipe may be stated as 0.485 or as 123.675/255.
        let numbers = |values: &[f32]| {
            let round = |&value: &f32| (f64::from(value) * 1e6).round() / 1e6;
            let mut rounded: Vec<f64> = values.iter().map(round).collect();
            if rounded.iter().all(|value| *value == rounded[0]) {
                rounded.truncate(1);
            }
            joined(&rounded, "/")
        };
        vec![
            ("resize", spell(&self.resize)),
            ("fit", word(&self.fit)),
            ("interpolation", word(&self.interpolation)),
            ("crop", spell(&self.size)),
            ("colours", self.colours()),
            ("mean", numbers(&self.mean)),
            ("std", numbers(&self.std)),
        ]
    }

    fn details(&self) -> Vec<(&'static str, String, bool)> {
        let white = self.transparency == Transparency::White;
        vec![
            (
                "sized",
                self.sizing.map_or("by the box".into(), |it| it.to_string()),
                self.sizing.is_none(),
            ),
            (
                "padding",
                self.padding
                    .map_or("of the mean colour".into(), |it| it.to_string()),
                self.padding.is_none(),
            ),
            (
                "depth",
                self.white.map_or("8 bits".into(), |white| {
                    format!("full, with white at {white}")
                }),
                self.white.is_none(),
            ),
            (
                "transparency",
                (if white { "on white" } else { "dropped" }).into(),
                !white,
            ),
        ]
    }

    fn options(&self) -> RecipeOptions {
        let (size, resize) = (self.size[0] as f64, self.resize[0] as f64);
        let shares = [1e2, 1e3, 1e4, 1e6].map(|steps| (size / resize * steps).floor() / steps);
        RecipeOptions {
            size: Some(self.size.into()),
            crop: shares
                .into_iter()
                .find(|share| (size / share).floor() == resize),
            fit: Some(self.fit),
            interpolation: Some(self.interpolation),
            mean: Some(self.mean.clone()),
            std: Some(self.std.clone()),
            bgr: Some(self.bgr),
            transparency: Some(self.transparency),
            white: self.white,
            ..RecipeOptions::default()
        }
    }

    fn preparer(&self, subject: &str, _: &Config) -> Result<Box<dyn Prepare>> {
        self.validate(subject)?;
        Ok(Box::new(self.clone()))
    }

    fn judge(&mut self, provenance: &mut Provenance, trial: Trial) {
        let (white, note) = depth::judge(self, &trial).unzip();
        self.white = white.or(self.white);
        if matches!(trial.port, Port::Image(port) if port.levels == Levels::Unknown) {
            guess::judge(self, provenance, trial);
        }
        let notes = note.into_iter().chain(provenance.warning.take());
        provenance.warning = notes.reduce(|first, second| format!("{first} {second}"));
    }

    fn adopt(&mut self, guessed: RecipeOptions, given: &RecipeOptions) {
        if let (Some(mean), Some(std), Some(bgr)) =
            (guessed.mean, guessed.std, given.bgr.or(guessed.bgr))
        {
            (self.mean, self.std, self.bgr) = (mean, std, bgr);
        }
    }

    fn properties(&self) -> Vec<&'static str> {
        let pixel = Array3::zeros((1, 1, self.channels().clamp(1, limits::BANDS)));
        names_of(properties::measure(&self.picture(pixel, (1, 1))))
    }

    fn causes(&self, evidence: &Evidence, mix: Option<Mix>) -> Causes {
        let white = self.white.unwrap_or(255.0);
        let step = if white < 255.0 {
            white / (255.0 * self.fineness())
        } else {
            1.0
        };
        let unit = causes::Unit {
            step: step.into(),
            bytes: white == 255.0,
        };
        beside_mix(evidence, mix, |evidence| causes::causes(evidence, unit)).into()
    }

    fn layers(&self) -> Vec<Layer> {
        pyramid::layers(self.channels())
    }

    fn represent(&self, input: &Input) -> (Vec<Moments>, Vec<f32>) {
        let Input::Tensor(input) = input else {
            return Default::default();
        };
        let image = self.as_image(input.view());
        image
            .map(|image| pyramid::represent(image, 255.0 * self.fineness()))
            .unwrap_or_default()
    }

    fn draw(&self, sample: &Sample, attribution: Option<&ArrayD<f32>>) -> Drawing {
        let drawing = sample
            .content()
            .map(|picture| look::draw(self, picture, attribution));
        drawing.unwrap_or_default()
    }

    fn noise(&self) -> Vec<Input> {
        let [height, width] = self.size;
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut pixel = || NOISE_MEAN + NOISE_DEVIATION * random.sample::<f32, _>(StandardNormal);
        let images = (0..NOISE_PIXELS.div_ceil(height * width).clamp(2, 16)).map(|_| {
            let image = Array3::from_shape_simple_fn((height, width, self.channels()), &mut pixel);
            Input::Tensor(self.input_from_unit(image.view()))
        });
        images.collect()
    }

    fn why_repeated(&self, property: &dyn Fn(&str) -> Option<f64>, in_a_row: bool) -> &'static str {
        if property("range").is_some_and(|range| range <= BLANK) {
            ", and it is blank, as from a dead camera"
        } else if in_a_row {
            ", frame after frame, as from a frozen camera"
        } else {
            ""
        }
    }

    fn view(&self, properties: [Vec<&[f32]>; 2]) -> View {
        let names = self.properties();
        let gauges = |values| Gauges::of(&names, values);
        faults::view(properties.map(|side| side.into_iter().map(gauges).collect()))
    }

    fn traits(&self) -> Traits {
        Traits {
            scenes: true,
            rich: true,
            ..Traits::default()
        }
    }
}
