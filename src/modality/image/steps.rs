//! The recipe for images, and what it makes of pixels.

use std::fmt;
use std::ops::Range;

use ndarray::{Array3, ArrayD, ArrayView3, ArrayViewD, Axis, Ix3, Slice, s};
use serde::{Deserialize, Serialize};

use crate::data::Pixels;
use crate::modality::options::{Fit, Interpolation, Transparency};

/// Floats are measured as if they had this many levels up to their white.
const FLOAT_LEVELS: f32 = 4095.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    /// Resized and cropped for the model, grey or RGB. Of a deep picture, they are only for the eye.
    pub pixels: Pixels,
    pub deep: Option<Deep>,
    /// Width and height of the upright original. A ready tensor has its own.
    pub original: (u32, u32),
    /// The rows and columns within any [`Padding`].
    pub inside: [Range<usize>; 2],
}

/// All the bands of a picture at full depth.
#[derive(Debug, Clone, PartialEq)]
pub struct Deep {
    /// In levels of 255, neither rounded nor clipped.
    pub levels: Array3<f32>,
    /// See [`ImageSteps::fineness`].
    pub fineness: f32,
    /// Its file has pixels without a number.
    pub holed: bool,
}

impl Picture {
    pub fn whole(pixels: Pixels, original: (u32, u32)) -> Self {
        let inside = [0..pixels.dim().0, 0..pixels.dim().1];
        Self {
            pixels,
            deep: None,
            original,
            inside,
        }
    }

    /// Its pixels are its first bands, from their least value to their greatest.
    pub(super) fn deep(deep: Deep, original: (u32, u32)) -> Self {
        let shown = deep
            .levels
            .slice(s![.., .., ..if deep.levels.dim().2 < 3 { 1 } else { 3 }]);
        let (least, most) = shown.fold((f32::MAX, f32::MIN), |(least, most), &level| {
            (least.min(level), most.max(level))
        });
        let pixels = Array3::from_shape_fn(shown.dim(), |at| {
            ((shown[at] - least) / (most - least) * 255.0 + 0.5) as u8
        });
        Self {
            deep: Some(deep),
            ..Self::whole(pixels, original)
        }
    }

    /// Height × width × channels, in levels of 255.
    pub(super) fn levels(&self) -> Array3<f32> {
        self.deep
            .as_ref()
            .map_or_else(|| self.pixels.mapv(f32::from), |deep| deep.levels.clone())
    }

    /// Without its padding, if it has any.
    pub(super) fn unpadded(&self) -> Option<Self> {
        let inside = s![self.inside[0].clone(), self.inside[1].clone(), ..];
        let part = self.pixels.slice(inside);
        (part.dim() != self.pixels.dim()).then(|| match &self.deep {
            Some(deep) => Self::deep(
                Deep {
                    levels: deep.levels.slice(inside).to_owned(),
                    ..*deep
                },
                self.original,
            ),
            None => Self::whole(part.as_standard_layout().into_owned(), self.original),
        })
    }
}

/// What fills the input around an image that is smaller. It is no part of the image's properties.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Padding {
    /// Without one, the input is 0 there.
    pub level: Option<u8>,
    /// The image lies at the top left, and not in the middle.
    pub corner: bool,
}

impl fmt::Display for Padding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fill = self
            .level
            .map_or("zeros".into(), |level| format!("level {level}"));
        write!(
            f,
            "of {fill}{}",
            if self.corner { " after the image" } else { "" }
        )
    }
}

/// How a model that takes any size has its images sized. One that then exceeds the box shrinks to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Sizing {
    /// The shorter side gets this length, unless the longer would pass its own. Both are then rounded
    /// up or down to a multiple.
    Edges {
        shortest: usize,
        longest: usize,
        multiple: usize,
        up: bool,
    },
    /// The side that needs less scaling gets its length. Both are rounded to the nearest multiple.
    Nearest { size: [usize; 2], multiple: usize },
}

impl fmt::Display for Sizing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Edges { multiple, .. } | Self::Nearest { multiple, .. }) = self;
        match self {
            Self::Edges {
                shortest, longest, ..
            } => write!(
                f,
                "to a shorter side of {shortest} and a longer of at most {longest}"
            ),
            Self::Nearest { size, .. } => write!(f, "near {}×{}", size[0], size[1]),
        }?;
        if *multiple > 1 {
            write!(f, " in steps of {multiple}")
        } else {
            Ok(())
        }
    }
}

/// Profiles of format 1 do not say, and laid it on white.
fn on_white() -> Transparency {
    Transparency::White
}

/// Resize, crop the centre, then (pixel/255 − mean)/std.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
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
    pub sizing: Option<Sizing>,
    /// Without any, the image lies in the middle of its mean colour, which counts as part of it.
    pub padding: Option<Padding>,
    #[serde(default = "on_white")]
    pub transparency: Transparency,
    /// Images keep their full depth, and this stored value stands for 255 in all but 8-bit files.
    /// Without it, they are cut to 8 bits.
    #[serde(default)]
    pub white: Option<f32>,
}

impl ImageSteps {
    pub fn channels(&self) -> usize {
        self.mean.len()
    }

    pub(super) fn colours(&self) -> String {
        match (self.channels(), self.bgr) {
            (1, _) => "grey".into(),
            (3, true) => "BGR".into(),
            (3, false) => "RGB".into(),
            (bands, _) => format!("in {bands} bands"),
        }
    }

    /// How many of the steps in which properties are measured make one level of 255.
    pub(super) fn fineness(&self) -> f32 {
        self.white.map_or(
            1.0,
            |white| if white < 255.0 { FLOAT_LEVELS } else { white } / 255.0,
        )
    }

    /// A picture of these levels, which only a deep recipe does not round.
    pub(super) fn picture(&self, levels: Array3<f32>, original: (u32, u32)) -> Picture {
        match self.white {
            Some(_) => Picture::deep(
                Deep {
                    levels,
                    fineness: self.fineness(),
                    holed: false,
                },
                original,
            ),
            None => Picture::whole(levels.mapv(|level| level.round_ties_even() as u8), original),
        }
    }

    pub fn shape(&self) -> [usize; 3] {
        let ([height, width], channels) = (self.size, self.channels());
        match self.channels_last {
            true => [height, width, channels],
            false => [channels, height, width],
        }
    }

    /// What a value from 0 to 1 becomes in one of the model's channels.
    fn normalised(&self, channel: usize) -> impl Fn(f32) -> f32 {
        let (mean, std) = (self.mean[channel], self.std[channel]);
        move |unit| (unit - mean) / std
    }

    /// The input for height × width × RGB values, with a function for each of the model's channels.
    fn arranged<T: Copy, F: Fn(T) -> f32>(
        &self,
        image: ArrayView3<T>,
        of: impl Fn(usize) -> F,
    ) -> ArrayD<f32> {
        let mut input = Array3::zeros(self.shape());
        let axis = Axis(if self.channels_last { 2 } else { 0 });
        for (channel, mut plane) in input.axis_iter_mut(axis).enumerate() {
            let (source, of) = (
                image.index_axis(Axis(2), self.colour_of(channel)),
                of(channel),
            );
            plane.zip_mut_with(&source, |to, &from| *to = of(from));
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
        self.arranged(pixels.view(), |channel| {
            let values: [f32; 256] =
                std::array::from_fn(|level| self.normalised(channel)(level as f32 / 255.0));
            move |level| values[usize::from(level)]
        })
    }

    pub(super) fn input_of(&self, picture: &Picture) -> ArrayD<f32> {
        let mut input = match &picture.deep {
            Some(deep) => self.input_from_unit((&deep.levels / 255.0).view()),
            None => self.input(&picture.pixels),
        };
        if self.padding.is_some_and(|padding| padding.level.is_none()) {
            for (side, inside) in picture.inside.iter().enumerate() {
                let axis = Axis(side + usize::from(!self.channels_last));
                for outside in [Slice::from(..inside.start), Slice::from(inside.end..)] {
                    input.slice_axis_mut(axis, outside).fill(0.0);
                }
            }
        }
        input
    }

    /// The input for height × width × RGB values from 0 to 1, which are not clipped.
    pub fn input_from_unit(&self, image: ArrayView3<f32>) -> ArrayD<f32> {
        self.arranged(image, |channel| self.normalised(channel))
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

    /// The levels that give an input, if it has the right shape.
    pub(super) fn levels(&self, input: ArrayViewD<f32>) -> Option<Array3<f32>> {
        let mut levels = self.as_image(input)?.as_standard_layout().into_owned();
        for (colour, mut plane) in levels.axis_iter_mut(Axis(2)).enumerate() {
            let (mean, std) = (
                self.mean[self.colour_of(colour)],
                self.std[self.colour_of(colour)],
            );
            plane.mapv_inplace(|value| (value * std + mean) * 255.0);
        }
        Some(levels)
    }
}
