//! How far the layers' statistics have moved.

use serde::{Deserialize, Serialize};

use crate::evidence::Level;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Scores {
    pub cosine: f64,
    pub wasserstein: f64,
    pub kl: f64,
    pub z: f64,
}

/// What the target's moments are compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Baseline {
    /// The model's BatchNorm statistics.
    Stored,
    Reference,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct ModelScores {
    pub baseline: Baseline,
    /// SVD-refined where `keep` is set.
    #[serde(flatten)]
    pub scores: Scores,
    /// The cosine score, freed of its bias from sample size, as a share of the score of noise.
    pub index: Option<f64>,
    pub interval: Option<Interval>,
    pub keep: Option<f64>,
    /// The plain scores, where `keep` is set. The index always comes from these.
    pub unrefined: Option<Scores>,
    /// Against the stored statistics, where the baseline is the reference and the model has them.
    pub stored: Option<Scores>,
}

/// The 95% interval of the index, and the level that it supports.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub level: Level,
    /// Where the bands `moderate` and `high` begin.
    pub bands: [f64; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct LayerDrift {
    pub name: String,
    #[serde(flatten)]
    pub scores: Scores,
    pub unrefined: Option<Scores>,
    pub stored: Option<Scores>,
    pub weight: f64,
    /// Channels that were scored.
    pub live: usize,
    pub dead: usize,
    /// The most moved channels, most moved first.
    pub channels: Vec<ChannelDrift>,
}

/// Distributions are in units of the stored statistics where the layer has them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ChannelDrift {
    pub channel: usize,
    #[serde(flatten)]
    pub scores: Scores,
    pub baseline: Normal,
    pub observed: Normal,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Normal {
    pub mean: f64,
    pub deviation: f64,
}
