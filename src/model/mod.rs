//! The only place that knows tract: loading, layer taps, stored statistics and gradients.
//!
//! A file becomes a plan in steps, each of which rewrites tract's typed graph:
//!
//! ```text
//! file ─▶ spell ─▶ import ─▶ lower ─▶ taps ─▶ gradient ─▶ fuse and pack ─▶ narrow ─▶ run
//! ```

mod build;
mod checkpoint;
mod feed;
mod file;
mod gradient;
mod graph;
mod head;
mod import;
mod lower;
mod narrow;
mod operators;
mod outputs;
mod pass;
mod plan;
mod port;
mod restate;
mod run;
mod spell;
mod tail;
mod taps;

pub use file::{Fingerprints, Onnx, check_size, rewrite};
pub use outputs::{
    Ending, Estimator, Marks, Of, Output, Outputs, Reading, Readout, Summarised, Suppression,
};
pub use pass::{Attribution, Layer, Moments, Pass, Refined, Settings};
pub use port::{Bare, ImagePort, Input, Levels, Port, Tokens};
pub use restate::{Each, Restated, Trial};
pub use run::{Model, PANICKED};
