//! The only place that knows tract: loading, layer taps, stored statistics and gradients.

mod pass;

pub use pass::{Attribution, Layer, Moments, Of, Pass, Refined, Settings};
