//! Fewer numbers that keep the distances between samples.

use faer::{Mat, MatRef, Side};
use ndarray::{Array2, ArrayView2};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::columns;
use crate::kernels::{gram, matmul};

/// Fixed for good: sketches in saved profiles must match those of later runs.
const SKETCH_SEED: u64 = 1;
/// Extra directions and rounds that make the leading components converge.
const SPARE: usize = 10;
const ROUNDS: usize = 6;

/// A count sketch: each value is added to a random place with a random sign. A shorter row counts
/// as if it ended in zeros.
pub fn sketch(values: impl IntoIterator<Item = f32>, width: usize) -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(SKETCH_SEED);
    let mut sums = vec![0.0; width];
    values.into_iter().for_each(|value| {
        let draw = random.next_u32();
        let place = (u64::from(draw) * width as u64) >> 32;
        sums[place as usize] += f32::from_bits(value.to_bits() ^ (draw << 31));
    });
    sums
}

/// The very sparse random projection of Li, Hastie and Church, up to a factor.
pub fn sparse_random(rows: ArrayView2<f32>, width: usize, seed: u32) -> Array2<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed.into());
    let half = 0.5 / (rows.ncols() as f32).sqrt();
    let directions = Array2::from_shape_simple_fn((rows.ncols(), width), || {
        let draw: f32 = random.random();
        f32::from(draw < half) - f32::from(draw >= 1.0 - half)
    });
    matmul(rows, directions.view())
}

/// The rows' scores on their leading principal components, by subspace iteration, up to a factor.
/// There are fewer than `count` where the rows span fewer directions.
pub fn principal(rows: ArrayView2<f32>, count: usize) -> Array2<f32> {
    let centred = columns::centre(rows);
    let width = (count + SPARE).min(rows.nrows()).min(rows.ncols());
    if width == 0 {
        return Array2::zeros((rows.nrows(), 0));
    }
    let mut random = ChaCha8Rng::seed_from_u64(SKETCH_SEED);
    let mut scores =
        Array2::from_shape_simple_fn((rows.nrows(), width), || random.random::<f32>() - 0.5);
    for _ in 0..ROUNDS {
        let directions = to_faer(matmul(centred.t(), scores.view()).view())
            .qr()
            .compute_thin_Q();
        scores = matmul(centred.view(), from_faer(directions.as_ref()).view());
    }
    let Ok(eigen) = to_faer(gram(scores.t()).view()).self_adjoint_eigen(Side::Lower) else {
        return Array2::zeros((rows.nrows(), 0));
    };
    let variances = eigen.S().column_vector();
    let real = (0..width)
        .filter(|&i| variances[i] > 1e-6 * variances[width - 1])
        .count();
    let turn = Array2::from_shape_fn((width, real.min(count)), |(i, j)| {
        eigen.U()[(i, width - 1 - j)]
    });
    let mut scores = matmul(scores.view(), turn.view());
    // An eigenvector's sign depends on rounding; the skew of its scores does not.
    for mut column in scores.columns_mut() {
        column *= column
            .fold(0.0, |sum, score| sum + score * score * score)
            .signum();
    }
    scores
}

pub(super) fn to_faer(matrix: ArrayView2<f32>) -> Mat<f32> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)])
}

pub(super) fn from_faer(matrix: MatRef<f32>) -> Array2<f32> {
    Array2::from_shape_fn(matrix.shape(), |at| matrix[at])
}
