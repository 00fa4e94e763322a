//! Each result's headline, figures and tables.

mod check;
mod decisions;
mod outputs;
mod parts;
mod repair;
