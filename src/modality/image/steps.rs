//! The recipe for images, and what it makes of pixels.

use ndarray::{Array3, ArrayD, ArrayView3, ArrayViewD, Axis, Ix3};
use serde::{Deserialize, Serialize};

use crate::data::Pixels;
use crate::modality::options::{Fit, Interpolation};

#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    /// Resized and cropped for the model, with its number of channels. Never BGR.
    pub pixels: Pixels,
    /// Width and height of the upright original. A ready tensor has its own.
    pub original: (u32, u32),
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

impl ImageSteps {
    pub fn channels(&self) -> usize {
        self.mean.len()
    }

    pub(super) fn colours(&self) -> &'static str {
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
