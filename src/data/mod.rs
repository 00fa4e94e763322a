//! Named bytes to samples.

mod file;
mod input;
pub mod limits;
mod options;
mod perturb;
mod recipe;
mod sample;

pub use file::{File, Source};
pub use input::{Input, Port};
pub use options::{Columns, RecipeOptions, Scaling};
pub use perturb::{Perturbation, Shift};
pub use recipe::{Fit, ImageSteps, Interpolation, Recipe, Steps};
pub use sample::{Body, Content, Picture, Pixels, Raw, Sample, Text};
