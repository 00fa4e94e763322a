//! Named bytes to samples.

mod input;

pub use input::{Input, Port};
