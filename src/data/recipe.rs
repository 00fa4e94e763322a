//! The recipe: how a sample becomes the model's input.

use std::fmt;

use ndarray::{Array3, ArrayD, ArrayView3, ArrayViewD, Axis, Ix3};
use serde::{Deserialize, Serialize};

use super::Pixels;

/// The most features that are compared one by one.
const LONGEST_ROW: usize = 4_096;
/// An input of so few numbers is a row in any shape.
const SHORT_ROW: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Recipe {
    /// Where it came from, in words that follow "from": `config.json and the options`.
    pub origin: String,
    /// Nothing stated how pixel values are scaled.
    pub guessed: bool,
    /// A sentence, where the data or the stored statistics speak against the recipe.
    pub warning: Option<String>,
    pub steps: Steps,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Steps {
    Image(ImageSteps),
    Text {
        /// A hash of the tokenizer's vocabulary and rules.
        tokenizer: String,
        max_tokens: usize,
    },
    /// Numbers go in as they are.
    Tensor {
        shape: Vec<usize>,
        /// The names of the columns that a table gives them in, if known.
        columns: Vec<String>,
    },
}

/// Resize, crop the centre, then (pixel/255 − mean)/std.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ImageSteps {
    /// Height and width of the box that the image is fitted to.
    pub resize: [usize; 2],
    pub fit: Fit,
    pub interpolation: Interpolation,
    /// Height and width of the crop, which the model gets.
    pub size: [usize; 2],
    /// One for each channel, in the model's order.
    pub mean: Vec<f32>,
    pub std: Vec<f32>,
    pub bgr: bool,
    pub channels_last: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// Keep the aspect and fill the box
    Cover,
    /// Change the aspect to the box's
    Stretch,
    /// Keep the aspect and pad with the mean colour
    Contain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Interpolation {
    Nearest,
    Box,
    Bilinear,
    Hamming,
    Bicubic,
    Lanczos,
}

impl Recipe {
    /// The shape of one input tensor. Texts have none.
    pub fn shape(&self) -> Vec<usize> {
        match &self.steps {
            Steps::Image(steps) => steps.shape().to_vec(),
            Steps::Text { .. } => Vec::new(),
            Steps::Tensor { shape, .. } => shape.clone(),
        }
    }

    /// Whether a sample is one row of features, which have a meaning each.
    pub fn is_row(&self) -> bool {
        let Steps::Tensor { shape, columns } = &self.steps else {
            return false;
        };
        let values = shape.iter().fold(1usize, |n, &side| n.saturating_mul(side));
        values <= LONGEST_ROW && (!columns.is_empty() || shape.len() == 1 || values <= SHORT_ROW)
    }

    /// The name of a feature of a row, or else its number from 1.
    pub fn column(&self, place: usize) -> String {
        match &self.steps {
            Steps::Tensor { columns, .. } if place < columns.len() => columns[place].clone(),
            _ => (place + 1).to_string(),
        }
    }

    pub fn image(&self) -> Option<&ImageSteps> {
        match &self.steps {
            Steps::Image(steps) => Some(steps),
            _ => None,
        }
    }

    /// What `other` does differently, as in `mean 0.5 against 0`. The origin does not count.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.steps.facts(), other.steps.facts());
        if std::mem::discriminant(&self.steps) != std::mem::discriminant(&other.steps) {
            return vec![format!("{} against {}", self.steps, other.steps)];
        }
        let pairs = ours.iter().zip(&theirs).filter(|(a, b)| a != b);
        let mut differences: Vec<String> =
            (pairs.map(|((what, a), (_, b))| format!("{what} {a} against {b}"))).collect();
        // The facts name only the first columns.
        if let (true, Steps::Tensor { columns: ours, .. }, Steps::Tensor { columns, .. }) =
            (differences.is_empty(), &self.steps, &other.steps)
        {
            let first = ours.iter().zip(columns).find(|(a, b)| a != b);
            differences.extend(first.map(|(a, b)| format!("column {a} against {b}")));
        }
        differences
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (from {})", self.steps, self.origin)
    }
}

fn joined<T: ToString>(values: &[T], separator: &str) -> String {
    let words: Vec<String> = values.iter().map(T::to_string).collect();
    words.join(separator)
}

/// A shape as `3×224×224`.
pub(super) fn spell(shape: &[usize]) -> String {
    joined(shape, "×")
}

/// Names for a message, cut short where there are many.
pub(super) fn listed(names: &[String]) -> String {
    match names.split_at_checked(12) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

impl Steps {
    fn facts(&self) -> Vec<(&'static str, String)> {
        let word = |value: &dyn fmt::Debug| format!("{value:?}").to_lowercase();
        // Rounded, since one recipe may be stated as 0.485 or as 123.675/255.
        let numbers = |values: &[f32]| {
            let mut rounded: Vec<f64> = (values.iter())
                .map(|&v| (f64::from(v) * 1e6).round() / 1e6)
                .collect();
            if rounded.iter().all(|v| *v == rounded[0]) {
                rounded.truncate(1);
            }
            joined(&rounded, "/")
        };
        match self {
            Self::Image(steps) => vec![
                ("resize", spell(&steps.resize)),
                ("fit", word(&steps.fit)),
                ("interpolation", word(&steps.interpolation)),
                ("crop", spell(&steps.size)),
                ("colours", steps.colours().into()),
                ("mean", numbers(&steps.mean)),
                ("std", numbers(&steps.std)),
            ],
            Self::Text {
                tokenizer,
                max_tokens,
            } => vec![
                ("tokenizer", tokenizer.clone()),
                ("token limit", max_tokens.to_string()),
            ],
            Self::Tensor { shape, columns } => {
                let mut facts = vec![("numbers of shape", spell(shape))];
                facts.extend((!columns.is_empty()).then(|| ("columns", listed(columns))));
                facts
            }
        }
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = self.facts().into_iter();
        let facts: Vec<String> = facts.map(|(what, is)| format!("{what} {is}")).collect();
        f.write_str(&facts.join(", "))
    }
}

impl ImageSteps {
    pub fn channels(&self) -> usize {
        self.mean.len()
    }

    fn colours(&self) -> &'static str {
        match (self.channels(), self.bgr) {
            (1, _) => "grey",
            (_, true) => "BGR",
            (_, false) => "RGB",
        }
    }

    pub fn shape(&self) -> [usize; 3] {
        let ([height, width], channels) = (self.size, self.channels());
        match self.channels_last {
            true => [height, width, channels],
            false => [channels, height, width],
        }
    }

    /// The input for height × width × RGB values, where `unit` maps one to the range 0 to 1.
    fn normalise<T: Copy>(&self, image: ArrayView3<T>, unit: impl Fn(T) -> f32) -> ArrayD<f32> {
        let mut input = Array3::zeros(self.shape());
        let axis = Axis(if self.channels_last { 2 } else { 0 });
        for (channel, mut plane) in input.axis_iter_mut(axis).enumerate() {
            let (mean, std) = (self.mean[channel], self.std[channel]);
            let source = image.index_axis(Axis(2), self.colour_of(channel));
            plane.zip_mut_with(&source, |to, &from| *to = (unit(from) - mean) / std);
        }
        input.into_dyn()
    }

    /// The RGB channel that one of the model's holds, and the reverse.
    pub fn colour_of(&self, channel: usize) -> usize {
        match self.bgr {
            true => self.channels() - 1 - channel,
            false => channel,
        }
    }

    /// The input for pixels that are already resized and cropped.
    pub fn input(&self, pixels: &Pixels) -> ArrayD<f32> {
        self.normalise(pixels.view(), |level| f32::from(level) / 255.0)
    }

    /// The input for height × width × RGB values from 0 to 1, which are not clipped.
    pub fn input_from_unit(&self, image: ArrayView3<f32>) -> ArrayD<f32> {
        self.normalise(image, |value| value)
    }

    /// An input, gradient or attribution as height × width × RGB, if it has the input's shape.
    pub fn as_image<'a>(&self, tensor: ArrayViewD<'a, f32>) -> Option<ArrayView3<'a, f32>> {
        let mut image = tensor.into_dimensionality::<Ix3>().ok()?;
        if image.shape() != self.shape() {
            return None;
        }
        if !self.channels_last {
            image = image.permuted_axes([1, 2, 0]);
        }
        if self.bgr {
            image.invert_axis(Axis(2));
        }
        Some(image)
    }

    /// The pixels that come nearest to giving an input, if it has the right shape.
    pub(super) fn pixels(&self, input: ArrayViewD<f32>) -> Option<Pixels> {
        let image = self.as_image(input)?;
        let mut pixels = Pixels::zeros(image.dim());
        for (colour, mut plane) in pixels.axis_iter_mut(Axis(2)).enumerate() {
            let (mean, std) = (
                self.mean[self.colour_of(colour)],
                self.std[self.colour_of(colour)],
            );
            let level = |to: &mut u8, from: &f32| *to = ((from * std + mean) * 255.0 + 0.5) as u8;
            plane.zip_mut_with(&image.index_axis(Axis(2), colour), level);
        }
        Some(pixels)
    }
}
