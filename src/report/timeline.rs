//! Drift over a stream, window by window.

use serde::{Deserialize, Serialize};

use super::check::Gate;
use super::gaps::NotRun;
use super::ranking::Rule;
use super::scores::Baseline;
use super::shown::Shown;
use super::stress::Drift;
use crate::error::Skipped;
use crate::evidence::Level;
use crate::task::Accuracy;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(tag = "driftloupe", rename = "timeline")]
pub struct Timeline {
    pub version: u32,
    pub summary: String,
    /// The chance that a stream without drift has any alarm at all.
    pub alpha: f64,
    /// What the index is measured from.
    pub baseline: Baseline,
    /// False where no window could be tested. The summary then says why.
    pub answered: bool,
    /// Most of the stream or of the reference could not be used, or a whole table, array or archive.
    #[serde(default)]
    pub incomplete: bool,
    /// The place of the first window with an alarm.
    pub first_alarm: Option<usize>,
    pub windows: Vec<TimelineWindow>,
    /// As they were given. The first one's observations decide the alarms.
    pub models: Vec<String>,
    /// What chose each window's best model, where there are several.
    pub rule: Option<Rule>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub not_run: Vec<NotRun>,
    /// The same for a reader.
    pub shown: Shown,
}

impl Timeline {
    /// Alarms below `fail_on` pass, unless the stream is incomplete.
    pub fn gate(&self, fail_on: Option<Level>) -> Gate {
        let fails = |window: &TimelineWindow| {
            window.state == WindowState::Alarm && window.drift.level >= fail_on
        };
        match self.answered {
            true if self.windows.iter().any(fails) => Gate::Drift,
            true if !self.incomplete => Gate::Pass,
            _ => Gate::NoAnswer,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct TimelineWindow {
    /// Its folder, its date, or the name of its first sample.
    pub name: String,
    pub summary: String,
    pub state: WindowState,
    pub drift: Drift,
    /// The p-value at or under which this window alarms: its share of α.
    pub threshold: Option<f64>,
    /// The strongest cause of an alarm, in words.
    pub cause: Option<String>,
    /// Where the reference has labels.
    pub accuracy: Option<Accuracy>,
    /// The model that suits this window best, where there are several.
    pub best: Option<String>,
    /// Then also each model's figures, in the order of [`Timeline::models`].
    pub models: Vec<WindowModel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum WindowState {
    /// No reference was given, so the stream's first windows serve as one.
    Reference,
    /// Too few independent samples for a test that could alarm.
    Untested,
    Quiet,
    Alarm,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct WindowModel {
    /// Against its stored statistics.
    pub index: Option<f64>,
    pub agreement: Option<f64>,
}
