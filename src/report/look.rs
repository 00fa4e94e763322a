//! A close look at one sample. It is made on demand, and no report or profile holds it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Look {
    pub name: String,
    pub prediction: String,
    pub confidence: f64,
    /// The image as the model sees it, as a `data:` URL.
    pub thumbnail: Option<String>,
    /// It covers the thumbnail.
    pub heatmap: Option<Heatmap>,
    pub tokens: Option<Vec<Token>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Heatmap {
    pub width: usize,
    pub height: usize,
    /// Row by row: 255 speaks most for the prediction, 128 is neutral, and 0 speaks most against.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Uint8Array"))]
    pub values: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Token {
    pub text: String,
    /// From −1 (against the prediction) to 1 (for it). `None` without attributions.
    pub weight: Option<f64>,
}
