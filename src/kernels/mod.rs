//! Vectorised arithmetic on plain slices, written once for WebAssembly SIMD, AVX2, AVX-512 and NEON.
//!
//! Images are channels-last. This is the only module with `unsafe`: every public function checks
//! its shapes, and panics on a mismatch, before it touches a pointer.

#![allow(unsafe_code)]

mod activation;
mod broadcast;
mod buffer;
mod convolution;
mod depthwise;
mod direct;
mod finish;
mod gemm;
mod narrow;
mod panels;
mod pool;
mod resample;
mod rows;
mod scatter;
mod sparse;
mod vector;
mod window;
mod winograd;

pub use activation::Activation;
pub use broadcast::{Arithmetic, replace_where};
pub use convolution::Convolution;
pub use finish::{Affine, Finish, Sums};
pub use gemm::{gram, matmul};
pub use pool::{max_pool, max_pool_gradient};
pub use resample::Resampling;
pub use rows::{normalise_rows, softmax_rows};
pub use vector::vectorised;
pub use window::{Span, Window};
