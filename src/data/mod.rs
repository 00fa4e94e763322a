//! Named bytes to samples.

mod archive;
mod array;
mod config;
mod dataset;
mod drop;
mod exif;
mod file;
mod grouping;
mod input;
mod layout;
pub mod limits;
mod lines;
mod npy;
mod options;
mod order;
mod perturb;
mod picture;
mod prepare;
pub mod properties;
mod recipe;
mod records;
mod resize;
mod resolve;
mod sample;
mod sidecar;
mod statement;
mod table;
mod tokenizer;

pub use config::Config;
pub use dataset::{Cursor, Dataset, Reader};
pub use drop::{ModelFiles, Sorted, is_clutter_name, sort};
pub use file::{File, Source, Stream};
pub use grouping::{Grouping, Origin};
pub use input::{Input, Port};
pub use options::{Columns, RecipeOptions, Scaling, TextPer};
pub use order::{calendar_key, natural};
pub use perturb::{Perturbation, Shift};
pub use prepare::Preparer;
pub use recipe::{Fit, ImageSteps, Interpolation, Recipe, Steps};
pub use sample::{Body, Content, Picture, Pixels, Raw, Sample, Text};

/// Joins accents to their letters. macOS stores them apart.
fn composed(text: &str) -> String {
    let composer = icu_normalizer::ComposingNormalizerBorrowed::new_nfc();
    composer.normalize(text).into_owned()
}
