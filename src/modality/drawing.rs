//! A sample and its attribution, ready to show.

use serde::{Deserialize, Serialize};

/// The colours of evidence for the model's answer, and against it. Both show on dark and on light.
const FOR: [u8; 3] = [255, 140, 26];
const AGAINST: [u8; 3] = [56, 152, 255];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Drawing {
    /// The image as the model sees it, as a `data:` URL.
    pub thumbnail: Option<String>,
    /// A translucent image that covers the thumbnail, likewise.
    pub heatmap: Option<String>,
    /// The boxes or the mask that the model found, likewise.
    pub overlay: Option<String>,
    /// A text's words, or a row's cells.
    pub tokens: Option<Vec<Token>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Token {
    pub text: String,
    /// Red, green, blue and opacity of its background. `None` without attributions.
    pub colour: Option<[u8; 4]>,
}

/// For a weight from −1, against the model's answer, to 1.
pub fn heat(weight: f64) -> [u8; 4] {
    let [red, green, blue] = if weight < 0.0 { AGAINST } else { FOR };
    [red, green, blue, (255.0 * weight.abs()).round() as u8]
}

/// The opacity of the strongest token's colour, under which its letters stay readable.
const OPACITY: f64 = 0.6;

/// Tokens from their texts and weights.
pub fn coloured(weighted: Vec<(String, f64)>, attributed: bool) -> Vec<Token> {
    let full = weighted
        .iter()
        .fold(f64::MIN_POSITIVE, |most, (_, weight)| {
            most.max(weight.abs())
        });
    let token = |(text, weight): (String, f64)| Token {
        text,
        colour: attributed.then(|| heat(OPACITY * weight / full)),
    };
    weighted.into_iter().map(token).collect()
}
