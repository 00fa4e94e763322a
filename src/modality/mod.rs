//! Raw samples to the model's inputs. Each kind of sample has one module, which owns its formats,
//! recipe, properties, causes and look. `recipe.rs` lists them.

mod bare;
mod config;
mod drawing;
pub mod image;
mod interface;
pub mod numbers;
mod options;
mod recipe;
mod tensor;
pub mod text;

pub use bare::kind_of;
pub use config::Config;
pub use drawing::{Drawing, Token};
pub use interface::{Content, Flaws, Habit, Sample, Trial, View};
pub use options::{Fit, Interpolation, RecipeOptions, Scaling, Transparency};
pub use recipe::{Leads, Preparer, Recipe, Steps, formats};
