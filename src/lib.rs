//! Finds out whether the data that an ONNX model sees has drifted, how much, where and why.
//!
//! ```text
//! files ──data──▶ samples ──model──▶ observations ──profile──▶ profile ──analysis──▶ report
//!                  ▲ modality          ▲ task                                    job ─┘ drives all of it
//! ```
//!
//! Start at [`job`]. `docs/architecture.md` lists the modules in their order: each knows only those
//! before it. Only `native` and `cli` know a file system and threads, and only `wasm` JavaScript.

pub mod analysis;
#[cfg(not(target_arch = "wasm32"))]
pub mod cli;
pub mod data;
mod error;
pub mod evidence;
pub mod export;
pub mod files;
pub mod job;
pub mod kernels;
pub mod modality;
pub mod model;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
pub mod observation;
pub mod observe;
mod options;
pub mod profile;
pub mod report;
pub mod stats;
pub mod task;
#[cfg(target_arch = "wasm32")]
mod wasm;
pub mod words;

pub use error::{Error, Loss, Result, Skipped, guard};
pub use options::{Method, Options, Representation, TaskName, TestName};
pub use report::Report;
