//! The recipe for texts.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TextSteps {
    /// A hash of the tokenizer's vocabulary and rules, or `words` where there is no model.
    pub tokenizer: String,
    pub max_tokens: usize,
    /// A sample is two texts, which go into the model together.
    #[serde(default)]
    pub pairs: bool,
    /// A text that is too long loses its beginning, and not its end.
    #[serde(default)]
    pub cut_start: bool,
    /// The id that fills a model's fixed length.
    #[serde(default)]
    pub padding: u32,
}
