mod cases;
mod faults;
mod graphs;
mod kernels;
mod mutations;
mod operators;
