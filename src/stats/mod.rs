//! Pure mathematics on arrays.

pub mod bins;
pub mod boxes;
pub mod clusters;
pub mod columns;
pub mod draw;
pub mod families;
pub mod fixed;
pub mod fusion;
pub mod jackknife;
pub mod ks;
pub mod line;
pub mod links;
pub mod logme;
pub mod low_rank;
pub mod mmd;
pub mod planes;
pub mod products;
pub mod project;
pub mod ranks;
pub mod ruler;
pub mod scores;
pub mod shares;
pub mod splits;
pub mod units;
pub mod whiten;
