//! All native integration tests, linked once.

mod analysis;
mod cli;
mod data;
mod model;
