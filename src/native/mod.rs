//! Jobs on a machine with a file system and threads.

mod disk;
mod looks;
mod threads;

pub use disk::{Paths, is_model, path_name};
pub use looks::looks;
pub use threads::{Finished, Progress};
pub use threads::{attribute, hire, observe, run};

/// The most threads that a user may ask for.
pub const MAX_THREADS: u16 = 1024;
