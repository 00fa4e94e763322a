//! The windows of a stream.

use serde::{Deserialize, Serialize};

use crate::error::Skipped;
use crate::profile::Losses;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WindowPlan {
    pub name: String,
    /// Rising.
    pub positions: Vec<usize>,
}

/// What a timeline observes: each window into a profile of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TimelinePlan {
    pub windows: Vec<WindowPlan>,
    /// What is in no window.
    pub skipped: Vec<Skipped>,
    /// The files among them that held samples.
    pub losses: Losses,
    /// False where the windows are random draws, since nothing gives an order.
    pub in_time: bool,
    pub notes: Vec<String>,
}
