//! Sets of observations that merge, stay bounded and can be saved.

mod batches;
mod census;
mod file;
mod histogram;
mod links;
mod losses;
mod open;
mod plan;
mod set;
mod shard;
mod subset;
mod sums;
mod tally;

pub use census::{Census, Scored, Scoring};
pub use file::Contents;
pub use links::LINKED_ROWS;
pub use losses::Losses;
pub use plan::{Against, Keep, Plan};
pub use set::Profile;
pub use shard::Shard;
pub use sums::MomentSums;
pub use tally::as_tallied;
