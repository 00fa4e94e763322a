//! Observations of samples, and mergeable sets of them.

mod batches;
mod file;
mod identity;
mod observation;
mod plan;
mod pool;
mod set;

pub use file::Contents;
pub use identity::Identity;
pub use observation::Observation;
pub use plan::{Against, Attributions, Plan};
pub use pool::{Pool, live};
pub use set::Profile;
