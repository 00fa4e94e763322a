//! What a user may say about the recipe. Anything left out is read from the model's files or guessed.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RecipeOptions {
    /// Height and width that the model gets, or one number for a square
    pub size: Option<Vec<usize>>,
    /// The share of each side that the centre crop keeps
    pub crop: Option<f64>,
    /// How an image is fitted before the crop
    pub fit: Option<Fit>,
    /// The filter for resizing, as in Pillow
    pub interpolation: Option<Interpolation>,
    /// A usual mean and standard deviation, by name
    pub scaling: Option<Scaling>,
    /// Subtracted from pixel/255: one number, or one for each channel
    pub mean: Option<Vec<f32>>,
    /// Divides what is left: one number, or one for each channel
    pub std: Option<Vec<f32>>,
    /// The model takes blue first
    pub bgr: Option<bool>,
    /// What becomes of an image's transparency
    pub transparency: Option<Transparency>,
    /// The stored value that counts as white in images of more than 8 bits
    pub white: Option<f32>,
    /// Longer texts are cut to this many tokens
    pub max_tokens: Option<usize>,
}

impl RecipeOptions {
    /// For a model that takes no images.
    pub(super) fn refuse_images(&self) -> Result<()> {
        let others = Self {
            max_tokens: self.max_tokens,
            ..Self::default()
        };
        if *self == others {
            return Ok(());
        }
        let cause = "is for images, which these samples are not";
        Err(Error::new(
            "the recipe in the options",
            cause,
            "Leave it out",
        ))
    }

    /// For a model that takes no texts.
    pub(super) fn refuse_texts(&self) -> Result<()> {
        if self.max_tokens.is_none() {
            return Ok(());
        }
        let cause = "is for texts, which these samples are not";
        Err(Error::new("--max-tokens", cause, "Leave it out"))
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// Keep the aspect and fill the box
    Cover,
    /// Change the aspect to the box's
    Stretch,
    /// Keep the aspect and pad
    Contain,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Interpolation {
    Nearest,
    Box,
    Bilinear,
    Hamming,
    Bicubic,
    Lanczos,
    /// OpenCV's bilinear filter, which does not smooth as it shrinks
    Linear,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Transparency {
    /// The colours are used as they are stored
    Drop,
    /// The image is laid on white
    White,
}

/// The usual ways to scale pixels.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// ImageNet's mean and standard deviation
    Imagenet,
    /// 0 to 1
    Unit,
    /// −1 to 1
    Signed,
    /// 0 to 255
    Bytes,
    /// 0 to 255 less ImageNet's mean, blue first
    Caffe,
    /// MNIST's mean and standard deviation
    Mnist,
}

impl Scaling {
    /// What most models with this many channels were trained with.
    pub fn conventional(channels: usize) -> Self {
        if channels == 3 {
            Self::Imagenet
        } else {
            Self::Unit
        }
    }

    /// The mean and standard deviation for each channel.
    pub fn moments(self, channels: usize) -> (Vec<f32>, Vec<f32>) {
        const LEVEL: f32 = 1.0 / 255.0;
        let (mean, std) = match self {
            Self::Imagenet => ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
            Self::Unit => ([0.0; 3], [1.0; 3]),
            Self::Signed => ([0.5; 3], [0.5; 3]),
            Self::Bytes => ([0.0; 3], [LEVEL; 3]),
            Self::Caffe => ([103.939, 116.779, 123.68].map(|v| v * LEVEL), [LEVEL; 3]),
            Self::Mnist => ([0.1307; 3], [0.3081; 3]),
        };
        match channels {
            3 => (mean.into(), std.into()),
            _ => (vec![mean[1]; channels], vec![std[1]; channels]),
        }
    }

    /// Words that follow "scaled".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Imagenet => "by ImageNet's mean and standard deviation",
            Self::Unit => "from 0 to 1",
            Self::Signed => "from −1 to 1",
            Self::Bytes => "from 0 to 255",
            Self::Caffe => "from 0 to 255 less ImageNet's mean",
            Self::Mnist => "by MNIST's mean and standard deviation",
        }
    }
}
