//! How much a drift matters.

use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Moderate,
    High,
}

impl Level {
    /// `bands` are where `moderate` and `high` begin.
    pub fn of(value: f64, [moderate, high]: [f64; 2]) -> Self {
        match value {
            _ if value >= high => Self::High,
            _ if value >= moderate => Self::Moderate,
            _ => Self::Low,
        }
    }

    /// What follows "has drifted".
    pub fn extent(self) -> &'static str {
        match self {
            Self::Low => "a little",
            Self::Moderate => "moderately",
            Self::High => "far",
        }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
