//! All native integration tests, linked once.

mod cli;
mod data;
mod model;
