//! What a user may say about the data. Anything left out is read from the model's files or guessed.

use serde::{Deserialize, Serialize};

use super::{Fit, Interpolation};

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

/// The five usual ways to scale pixels.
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
}
