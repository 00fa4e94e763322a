//! What a model's output means. Each task has one module, which reads the output and owns its
//! statistics, causes, signs of harm and words. [`of`] lists them.

pub mod classes;
mod figures;
mod interface;
mod votes;

pub use figures::{Accuracy, AccuracyLine, AccuracyPoint, Harm, Quality};
pub use interface::{Answer, Doubts, Drifted, Estimator, NO_LABELS, Task, Truth, UNKNOWABLE};
pub use votes::{Votes, agreement};

use crate::observation::Identity;

/// For a model that is about to be built.
pub fn recognised() -> &'static dyn Task {
    &classes::Classification
}

/// The task that observations were made with.
pub fn of(_: &Identity) -> &'static dyn Task {
    &classes::Classification
}
