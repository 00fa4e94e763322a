//! Each result's headline, figures and tables.

mod check;
mod decisions;
mod parts;
