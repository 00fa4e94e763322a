//! Profiles to a report.

mod accuracy;
mod causes;
mod check;
mod classes;
mod combined;
mod comparison;
mod feed;
mod harm;
mod index;
pub mod labels;
mod layers;
mod named;
mod pooled;
mod rank;
mod samples;
mod segments;
mod sides;
mod stress;
mod summary;
mod tested;
mod timeline;
mod units;

pub use accuracy::{Calibration, Doubts};
pub use causes::causes;
pub use check::check;
pub use combined::{Combined, combined};
pub use comparison::{Comparison, Explanation, Setting};
pub use harm::harm;
pub use index::{Index, index};
pub use named::named;
pub use pooled::Pooled;
pub use rank::{Candidate, Votes, agreement, leep, rank, rank_positions};
pub use sides::save;
pub use stress::{StressOptions, StressPlan, stress, stress_point};
pub use tested::Tested;
pub use timeline::{
    By, Monitor, Period, TimelineOptions, TimelinePlan, Watch, WindowPlan, alarm_share,
};
