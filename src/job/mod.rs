//! Each job from its request to its result.
//!
//! A [`Job`] says what each model must be loaded for, hands out orders, and takes profiles back. A
//! [`Worker`] holds a model with its data and carries orders out. A [`Run`] joins the two. Whoever
//! owns the threads only passes messages between them, model after model:
//!
//! ```text
//! Job::needs ─▶ Worker ─survey─▶ Run::begin ─orders─▶ Worker::observe ─parts─▶ Run::add ─▶ Job::finish
//! ```

mod attribute;
mod camera;
mod check;
mod given;
mod monitor;
mod order;
mod profile;
mod rank;
mod repair;
mod request;
mod run;
mod stress;
mod timeline;
mod turns;
mod windows;
mod worker;

pub use attribute::{AttributeJob, Attributed, AttributedRows};
pub use camera::{Camera, Sighting};
pub use check::CheckJob;
pub use given::{Given, JobFiles};
pub use monitor::{BaselineJob, Monitor};
pub use order::{Contender, Job, Need, Needs, Order, Side, Survey, Work};
pub use order::{Positions, Views};
pub use profile::merge;
pub use profile::{ProfileJob, SavedProfile};
pub use rank::RankJob;
pub use repair::{RepairJob, Repaired};
pub use request::{JobRequest, parse};
pub use run::{Memory, Round, Run};
pub use stress::{PointJob, StressJob};
pub use timeline::TimelineJob;
pub use windows::{By, Period, TimelineOptions, cut};
pub use worker::{Recruit, Worker};
