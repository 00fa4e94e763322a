//! What has changed, as a report states it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Cause {
    /// `brightness`, `contrast`, `sharpness`, `noise`, `colour`, `resolution`, `aspect`,
    /// `class mix`, `length`, `unknown tokens`, `words`, `input`, `unusable samples`,
    /// `missing values`, `repeated sample`, `accuracy` or `unexplained`.
    pub property: String,
    pub summary: String,
    /// The target's shift, in standard deviations of the reference.
    pub size: Option<f64>,
    /// Corrected for the number of causes that were looked at.
    pub p_value: Option<f64>,
    pub histograms: Option<Histograms>,
}

impl Cause {
    /// Without figures or a chart.
    pub fn plain(property: &str, summary: String) -> Self {
        Self {
            property: property.into(),
            summary,
            size: None,
            p_value: None,
            histograms: None,
        }
    }
}

/// Each side's share of samples by bin. Bins are ranges between `edges`, or else `categories`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Histograms {
    /// What is measured, with its unit.
    pub axis: String,
    pub edges: Vec<f64>,
    pub categories: Vec<String>,
    pub reference: Vec<f64>,
    pub target: Vec<f64>,
}

/// The share of the target that differs from the reference, with a 95% interval. Samples that
/// changed too little to be told from the reference do not count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Affected {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

impl Affected {
    /// Whether some of the samples have surely drifted, and surely not nearly all.
    pub fn is_partial(&self) -> bool {
        self.low > 0.05 && self.high < 0.75
    }
}
