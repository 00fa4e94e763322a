//! What has changed, as a report states it.

use serde::{Deserialize, Serialize};

use crate::stats::ranks::quantile;

const BINS: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Cause {
    /// `brightness`, `contrast`, `sharpness`, `noise`, `colour`, `resolution`, `aspect`,
    /// `class mix`, `labels`, `objects`, `areas`, `confidence`, `predictions`, `length`, `unknown tokens`, `words`, `input`, `new category`, `band`, `unusable samples`,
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

impl Histograms {
    /// Of the reference's values and the target's. A side without any has no shares.
    pub fn of(axis: &str, sides: [&[f64]; 2]) -> Self {
        let all = || sides.into_iter().flatten().copied();
        // The outer bins take the few extreme values, which would squeeze the rest into one.
        let [least, most] = [0.005, 0.995].map(|share| quantile(all(), share));
        let (least, width, bins) =
            match all().all(|value| value.fract() == 0.0) && most - least < BINS as f64 {
                true => (
                    least.floor() - 0.5,
                    1.0,
                    (most.ceil() - least.floor()) as usize + 1,
                ),
                false => (least, ((most - least) / BINS as f64).max(1e-9), BINS),
            };
        let [reference, target] = sides.map(|side| {
            let mut shares = vec![0.0; if side.is_empty() { 0 } else { bins }];
            for value in side {
                shares[(((value - least) / width) as usize).min(bins - 1)] +=
                    1.0 / side.len() as f64;
            }
            shares
        });
        Self {
            axis: axis.into(),
            edges: (0..=bins).map(|i| least + i as f64 * width).collect(),
            categories: Vec::new(),
            reference,
            target,
        }
    }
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
