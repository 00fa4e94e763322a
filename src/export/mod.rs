//! Results as files to pass on. They lay out what a result words itself.

mod charts;
mod csv;
mod html;
mod markup;

pub use csv::{csv, samples_csv};
pub use html::html;
