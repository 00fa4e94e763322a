//! Results as files to pass on. They lay out what a result words itself.

mod charts;
mod csv;
mod decisions;
mod html;
mod markup;
mod page;

pub use csv::{csv, samples_csv};
pub use decisions::{ranking_html, repair_html, stress_html, timeline_html};
pub use html::html;
