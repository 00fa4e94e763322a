//! What a model's output means. Each task has one module, which reads the output and owns its
//! statistics, causes, signs of harm and words. [`of`] lists them, and [`recognise`] picks one.

mod boxes;
pub mod classes;
mod embedding;
mod figures;
mod gauged;
mod interface;
mod labels;
mod none;
mod numbers;
mod pixels;
mod recognise;
mod signs;
mod votes;

pub use figures::{Accuracy, AccuracyLine, AccuracyPoint, Harm, Measure, Prediction, Quality};
pub use interface::{Answer, Doubts, Drifted, Effects, Estimator, Task, Truth, UNKNOWABLE};
pub use none::NEEDS_MODEL;
pub use recognise::{Clues, Recognised, is_embedding_name, recognise};
pub use votes::{Votes, agreement};

use crate::observation::Identity;
use crate::options::TaskName;

/// The task that observations were made with.
pub fn of(identity: &Identity) -> &'static dyn Task {
    match identity.task() {
        TaskName::Classes => &classes::Classification,
        TaskName::Labels => &labels::Labels,
        TaskName::Numbers => &numbers::Numbers,
        TaskName::Boxes => &boxes::Boxes,
        TaskName::Pixels => &pixels::Pixels,
        TaskName::Embedding => &embedding::Embedding,
        TaskName::Absent => &none::NoModel,
    }
}
