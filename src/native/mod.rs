//! Jobs on a machine with a file system and threads.

mod disk;
mod threads;

pub use disk::{Paths, is_model, path_name};
pub use threads::{Finished, Progress};
pub use threads::{attribute, hire, observe, run};
