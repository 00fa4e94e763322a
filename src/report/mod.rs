//! The serialisable results behind the page, the JavaScript API and `--json`.
//!
//! A result holds every number that is drawn, and in `shown` every figure as a reader sees it. A part
//! that did not run is `None` and has an entry in `not_run`. Every number is finite.

mod check;
mod evidence;
mod gaps;
mod ranking;
mod repair;
mod saved;
mod scores;
mod shown;
mod stress;
mod timeline;
mod wording;

pub use check::{EarlyVerdict, Gate, ModelInfo, Report, SideCounts, Verdict};
pub use evidence::{
    Contrast, DriftKind, DriftedSample, GroupDrift, Histogram, Map, MapPoint, Test, View,
};
pub use gaps::NotRun;
pub use ranking::{Purpose, RankedModel, Ranking, Rule};
pub use repair::{Repair, RepairedLayer};
pub use saved::Saved;
pub use scores::{Baseline, ChannelDrift, Interval, LayerDrift, ModelScores, Normal, Scores};
pub use shown::{Figure, Grid, Line, Shown, Tone};
pub use stress::{Drift, Followed, Stress, StressCurve, StressPoint};
pub use timeline::{Timeline, TimelineWindow, WindowModel, WindowState};

/// Raised only by a change that an older reader would misread.
pub const VERSION: u32 = 1;
