//! A loaded model, and all that it does to single samples. This is the only step that runs in parallel.

mod draft;
mod earlier;
mod look;
mod observer;
mod perturb;
mod restate;
mod setup;
mod smoothgrad;

pub use draft::Draft;
pub use look::{Look, look};
pub use observer::Observer;
pub use perturb::{perturb, probe};
pub use restate::{RESTATED, Restating, restate};
pub use setup::{Precedent, Setup};
