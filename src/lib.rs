//! Finds out whether the data that an ONNX model sees has drifted, how much, where and why.
//!
//! Data flows one way, and each module knows only those before it:
//!
//! ```text
//! files ──data──▶ samples ──model──▶ observations ──profile──▶ profile ──analysis──▶ report
//! ```
//!
//! [`kernels`] and [`stats`] are pure mathematics. The core knows no file system, JavaScript or
//! terminal.

pub mod analysis;
pub mod data;
mod error;
pub mod kernels;
pub mod model;
mod options;
pub mod profile;
pub mod report;
pub mod stats;
#[cfg(target_arch = "wasm32")]
mod wasm;

pub use error::{Error, Loss, Result};
pub use options::{Method, Options, Representation, TestName};
pub use report::Report;
