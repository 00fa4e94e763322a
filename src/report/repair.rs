//! A model with a target's BatchNorm statistics, or the reason for having none.

use serde::Serialize;

use super::gaps::NotRun;
use super::shown::Shown;
use crate::error::Skipped;
use crate::task::Accuracy;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "driftloupe", rename = "repair")]
pub struct Repair {
    pub version: u32,
    /// Otherwise it was declined, and the summary says why.
    pub offered: bool,
    pub summary: String,
    /// How many samples gave the statistics.
    pub samples: usize,
    /// Those with stored statistics, in order of depth. Empty where it was declined.
    pub layers: Vec<RepairedLayer>,
    /// Before and after: by a labelled reference, and by the target's own labels.
    pub likely: Option<[Accuracy; 2]>,
    pub measured: Option<[f64; 2]>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RepairedLayer {
    pub name: String,
    /// It has new statistics.
    pub changed: bool,
    /// The target's cosine score against the statistics of the old model, and of the new one.
    pub before: f64,
    pub after: f64,
}
