//! What the comparison with a reference found.

use serde::{Deserialize, Serialize};

use crate::evidence::Level;
use crate::observation::SampleId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Test {
    /// `combined`, or a method and a view such as `mmd:attribution`.
    pub name: String,
    pub statistic: f64,
    pub p_value: f64,
    pub drift: bool,
    /// The statistic under permutation. A KS test has none.
    pub permutations: Option<Histogram>,
    /// How many samples of both sides it used, where that is only some of those tested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
}

/// `counts[i]` values lie between `edges[i]` and `edges[i + 1]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Histogram {
    pub edges: Vec<f64>,
    pub counts: Vec<usize>,
}

/// One part of the combined test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct View {
    /// `layers`, `outliers`, `properties`, `outputs`, `embedding` or `attribution`.
    pub name: String,
    pub description: String,
    /// Of this view alone.
    pub p_value: f64,
    /// Its share of the evidence. The shares add up to 1.
    pub share: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct DriftedSample {
    #[serde(flatten)]
    pub id: SampleId,
    /// In standard deviations of the reference's own scores, or without one, the cosine score.
    pub score: f64,
    #[serde(default)]
    pub group: Option<String>,
    /// In the task's terms. An embedding has none.
    pub prediction: String,
    pub confidence: Option<f64>,
    /// Only the tested samples have one, and none against a saved profile, which keeps no names.
    pub nearest: Option<SampleId>,
}

/// A day, a camera or a site of the target: against the same one of the reference, or else all of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct GroupDrift {
    pub name: String,
    /// Of the target's tested subset.
    pub samples: usize,
    /// `None` where it was not tested by itself.
    pub drift: Option<bool>,
    pub level: Option<Level>,
    pub index: Option<f64>,
    /// Whether, how much and why.
    pub summary: String,
}

/// Both sets in a plane, each axis scaled to run from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Map {
    pub axes: [String; 2],
    pub reference: Vec<MapPoint>,
    pub target: Vec<MapPoint>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct MapPoint {
    pub x: f64,
    pub y: f64,
    pub sample: Option<SampleId>,
    /// The places among the reference's points of those most like it, nearest first.
    #[serde(default)]
    pub nearest: Vec<usize>,
}

/// Samples to lay side by side.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Contrast {
    /// Typical ones. A saved profile has none.
    pub reference: Vec<SampleId>,
    /// Largest first. There is one, unless the drifted samples differ from the reference in plainly different ways.
    pub kinds: Vec<DriftKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct DriftKind {
    /// Of the target.
    pub share: f64,
    /// What sets it apart from the reference, where there are several kinds.
    pub summary: Option<String>,
    /// Typical ones.
    pub samples: Vec<SampleId>,
}
