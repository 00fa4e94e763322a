//! What one pass learns of one sample, and the samples of two sides laid out for a test.

mod identity;
mod place;
mod pooled;
mod probe;
mod record;
mod set;
mod yardstick;

pub use identity::{Identity, Recognition, hexadecimal, refuse_profile};
pub use place::{Group, Place, SampleId};
pub use pooled::{Pooled, can_reach};
pub use probe::{Probe, probed_channels};
pub use record::{FIELDS, Field, Observation, is_attributed, turn};
pub use set::{LabelledSet, Subset, borrowed};
pub use yardstick::{RANKS, Yardstick};
