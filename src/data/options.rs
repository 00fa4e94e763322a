//! What a user may say about the data. Anything left out is read from the model's files or guessed.

use serde::{Deserialize, Serialize};

use super::{Fit, Interpolation, Recipe, Steps};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::Args))]
#[cfg_attr(not(target_arch = "wasm32"), command(next_help_heading = "Recipe"))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RecipeOptions {
    /// Height and width that the model gets, or one number for a square
    #[cfg_attr(
        not(target_arch = "wasm32"),
        arg(long, value_name = "H[,W]", value_delimiter = ',')
    )]
    pub size: Option<Vec<usize>>,
    /// The share of each side that the centre crop keeps
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "SHARE"))]
    pub crop: Option<f64>,
    /// How an image is fitted before the crop
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub fit: Option<Fit>,
    /// The filter for resizing, as in Pillow
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "FILTER"))]
    pub interpolation: Option<Interpolation>,
    /// A usual mean and standard deviation, by name
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub scaling: Option<Scaling>,
    /// Subtracted from pixel/255: one number, or one for each channel
    #[cfg_attr(
        not(target_arch = "wasm32"),
        arg(long, value_delimiter = ',', allow_negative_numbers = true)
    )]
    pub mean: Option<Vec<f32>>,
    /// Divides what is left: one number, or one for each channel
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_delimiter = ','))]
    pub std: Option<Vec<f32>>,
    /// The model takes blue first
    #[cfg_attr(
        not(target_arch = "wasm32"),
        arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")
    )]
    pub bgr: Option<bool>,
    /// Longer texts are cut to this many tokens
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "N"))]
    pub max_tokens: Option<usize>,
}

/// The usual ways to scale pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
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
        if channels == 1 {
            Self::Unit
        } else {
            Self::Imagenet
        }
    }

    /// The mean and standard deviation for each of 1 or 3 channels.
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
            1 => (vec![mean[1]], vec![std[1]]),
            _ => (mean.into(), std.into()),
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

/// The options that give a recipe again, for a form to start from.
impl From<&Recipe> for RecipeOptions {
    fn from(recipe: &Recipe) -> Self {
        match &recipe.steps {
            Steps::Image(steps) => {
                let (size, resize) = (steps.size[0] as f64, steps.resize[0] as f64);
                let mut shares = [1e2, 1e3, 1e4, 1e6]
                    .map(|n| (size / resize * n).floor() / n)
                    .into_iter();
                Self {
                    size: Some(steps.size.into()),
                    crop: shares.find(|share| (size / share).floor() == resize),
                    fit: Some(steps.fit),
                    interpolation: Some(steps.interpolation),
                    mean: Some(steps.mean.clone()),
                    std: Some(steps.std.clone()),
                    bgr: Some(steps.bgr),
                    ..Self::default()
                }
            }
            Steps::Text { max_tokens, .. } => Self {
                max_tokens: Some(*max_tokens),
                ..Self::default()
            },
            Steps::Tensor { .. } => Self::default(),
        }
    }
}

/// What one text of a `.txt` file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum TextPer {
    Line,
    File,
}

/// Which columns of a table, or fields of JSON Lines, to read. Each is a name or a number from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::Args))]
#[cfg_attr(not(target_arch = "wasm32"), command(next_help_heading = "Tables"))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Columns {
    /// The column that holds the texts
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "NAME"))]
    pub text_column: Option<String>,
    /// The column that holds the classes
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "NAME"))]
    pub label_column: Option<String>,
    /// The columns that hold the model's features, in its order
    #[cfg_attr(
        not(target_arch = "wasm32"),
        arg(long, value_name = "NAME,…", value_delimiter = ',')
    )]
    pub feature_columns: Option<Vec<String>>,
    /// What one text of a .txt file is [default: a file where there are 10 or more small ones]
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub text_per: Option<TextPer>,
}
