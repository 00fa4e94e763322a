//! Observations of samples, and mergeable sets of them.

mod batches;
mod file;
mod guess;
mod identity;
mod look;
mod observation;
mod observer;
mod plan;
mod pool;
mod probe;
mod set;
mod setup;
mod shard;
mod side;

pub use file::Contents;
pub use identity::Identity;
pub use observation::Observation;
pub use observer::{Encoder, Observer};
pub use plan::{Against, Attributions, Plan};
pub use pool::{Pool, live};
pub use probe::{Probe, probed_channels};
pub use set::Profile;
pub use setup::{Choice, Draft, Setup};
pub use shard::Shard;
pub use side::Side;
