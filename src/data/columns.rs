//! What a user may say about the columns of a table.

use serde::{Deserialize, Serialize};

use crate::files::key;

/// As the column of second texts, this leaves them out.
pub const NO_PAIRS: &str = "none";
/// The usual names of the two texts of a pair, in the order of preference.
const PAIRS: [[&str; 2]; 14] = [
    ["text", "text_pair"],
    ["text_a", "text_b"],
    ["text1", "text2"],
    ["sentence1", "sentence2"],
    ["sentence_a", "sentence_b"],
    ["question1", "question2"],
    ["premise", "hypothesis"],
    ["query", "passage"],
    ["query", "document"],
    ["query", "answer"],
    ["question", "passage"],
    ["question", "context"],
    ["question", "sentence"],
    ["question", "answer"],
];

/// What one text of a `.txt` file is.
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
pub enum TextPer {
    Line,
    File,
}

/// Which columns of a table, or fields of JSON Lines, to read. Each is a name or a number from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Columns {
    /// The column that holds the texts
    pub text_column: Option<String>,
    /// The column that holds the second text of each pair, or `none`
    pub pair_column: Option<String>,
    /// The column that holds the classes
    pub label_column: Option<String>,
    /// The column that holds each sample's date or time
    pub time_column: Option<String>,
    /// The columns to compare, or those that hold the model's features, in its order
    pub feature_columns: Option<Vec<String>>,
    /// What one text of a .txt file is. By default it is a file where there are 10 or more small ones
    pub text_per: Option<TextPer>,
}

impl Columns {
    /// The column of second texts, where one is given.
    pub(super) fn given_pair(&self) -> Option<&String> {
        self.pair_column
            .as_ref()
            .filter(|name| key(name) != NO_PAIRS)
    }

    /// The names to look for, unless the columns are given.
    pub(super) fn usual_pairs(&self) -> &'static [[&'static str; 2]] {
        match self.text_column.is_none() && self.pair_column.is_none() {
            true => &PAIRS,
            false => &[],
        }
    }
}
