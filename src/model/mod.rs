//! The only place that knows tract: loading, layer taps, stored statistics and gradients.
//!
//! A file becomes a plan in steps, each of which rewrites tract's typed graph:
//!
//! ```text
//! file ─▶ import ─▶ lower ─▶ taps ─▶ gradient ─▶ fuse and pack ─▶ run
//! ```

mod build;
mod checkpoint;
mod file;
mod gradient;
mod graph;
mod head;
mod import;
mod lower;
mod operators;
mod pass;
mod port;
mod run;
mod taps;

pub use file::{Fingerprints, Onnx, check_size};
pub use pass::{Attribution, Layer, Moments, Of, Pass, Readout, Refined, Settings, Summarised};
pub use port::{ImagePort, Input, Port};
pub use run::{Model, PANICKED};
