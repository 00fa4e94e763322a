//! What a user may say about the columns of a table.

use serde::{Deserialize, Serialize};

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
    /// The column that holds the classes
    pub label_column: Option<String>,
    /// The columns that hold the model's features, in its order
    pub feature_columns: Option<Vec<String>>,
    /// What one text of a .txt file is. By default it is a file where there are 10 or more small ones
    pub text_per: Option<TextPer>,
}
