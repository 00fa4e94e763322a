//! What the modalities, the tasks and the analysis state their findings in.

mod cause;
mod clue;
mod finding;
mod level;
mod mix;

pub use cause::{Affected, Cause, Histograms};
pub use clue::{CAUSE_ALPHA, Clue, Evidence, Features, Found, Scale, strongest, with_gaps};
pub use finding::{Finding, SHARE_OF_ALPHA};
pub use level::Level;
pub use mix::{Mix, beside_mix};
