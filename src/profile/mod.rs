//! Observations of samples, and mergeable sets of them.

mod batches;
mod file;
mod guess;
mod identity;
mod look;
mod losses;
mod observation;
mod observer;
mod place;
mod plan;
mod pool;
mod probe;
mod set;
mod setup;
mod shard;
mod side;
mod subset;
mod tally;

pub use file::Contents;
pub use identity::Identity;
pub use losses::Losses;
pub use observation::Observation;
pub use observer::{Encoder, Observer};
pub use place::{Group, Place};
pub use plan::{Against, Attributions, Keep, Plan, Rows};
pub use pool::{Pool, live};
pub use probe::{Probe, probed_channels};
pub use set::Profile;
pub use setup::{Choice, Draft, Setup};
pub use shard::Shard;
pub use side::Side;
pub use subset::{Subset, shuffled};
pub use tally::{Tally, as_tallied, binned};
