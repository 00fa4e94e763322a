//! Profiles to a report.

mod accuracy;
mod causes;
mod check;
mod classes;
mod combined;
mod distinct;
mod drift;
mod harm;
mod index;
pub mod labels;
mod layers;
mod named;
mod pooled;
mod rank;
mod samples;
mod stress;
mod summary;
mod timeline;

pub use accuracy::Calibration;
pub use causes::causes;
pub use check::check;
pub use combined::{Combined, combined};
pub use distinct::{Distinct, distinct};
pub use harm::{harm, level};
pub use index::{Index, index};
pub use named::named;
pub use pooled::Pooled;
pub use rank::{Candidate, Votes, agreement, leep, rank, rank_positions};
pub use stress::{StressOptions, StressPlan, stress, stress_point};
pub use timeline::{
    By, Monitor, Period, TimelineOptions, TimelinePlan, Watch, WindowPlan, alarm_share, alarm_test,
};
