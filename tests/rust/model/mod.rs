mod cases;
mod faults;
pub mod graphs;
mod kernels;
mod mutations;
mod operators;
mod restated;
mod shipped;
