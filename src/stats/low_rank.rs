//! What truncating a matrix's singular value decomposition takes away from each column.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::{evd, householder};
use faer::{Auto, Col, Conj, Mat, Par};
use ndarray::{Array2, ArrayView2, Axis};

use crate::kernels::{gram, matmul};

/// One column of the discarded part, X − X̂.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cut {
    pub mean: f64,
    /// The mean square.
    pub energy: f64,
}

/// Cuts `x` to rank max(1, ⌈keep · min(rows, columns)⌉) without building the result. Working with
/// the small discarded part, not the large kept one, spares the caller a cancellation.
pub fn cut(x: ArrayView2<f32>, keep: f64) -> Vec<Cut> {
    let (rows, columns) = x.dim();
    let side = rows.min(columns);
    let discarded = side - ((keep * side as f64).ceil() as usize).clamp(1, side);
    if discarded == 0 {
        return vec![Cut::default(); columns];
    }
    let product = if columns <= rows {
        gram(x.t())
    } else {
        gram(x)
    };
    let product = Mat::from_fn(side, side, |i, j| f64::from(product[[i, j]]));
    let Some((values, basis)) = smallest_eigenpairs(product, discarded) else {
        return vec![
            Cut {
                mean: f64::NAN,
                energy: f64::NAN
            };
            columns
        ];
    };
    let share = 1.0 / rows as f64;
    let mut cuts = vec![Cut::default(); columns];
    if columns <= rows {
        let mut sums = vec![0.0; columns];
        for row in x.outer_iter() {
            for (sum, &value) in sums.iter_mut().zip(row.to_slice().unwrap_or(&row.to_vec())) {
                *sum += f64::from(value);
            }
        }
        for (direction, &value) in basis.col_iter().zip(values.iter()) {
            let along: f64 = direction.iter().zip(&sums).map(|(u, sum)| u * sum).sum();
            for (cut, u) in cuts.iter_mut().zip(direction.iter()) {
                cut.mean += share * u * along;
                cut.energy += share * u * u * value;
            }
        }
    } else {
        let basis = Array2::from_shape_fn((discarded, rows), |(k, row)| basis[(row, k)] as f32);
        for (coordinates, along) in matmul(basis.view(), x)
            .outer_iter()
            .zip(basis.sum_axis(Axis(1)))
        {
            for (cut, &value) in cuts.iter_mut().zip(coordinates) {
                cut.mean += share * f64::from(along * value);
                cut.energy += share * f64::from(value).powi(2);
            }
        }
    }
    cuts
}

/// The `count` smallest eigenvalues of a symmetric matrix, and their vectors as columns. These are the
/// steps of faer's own decomposition, with the last and dearest applied to those vectors alone.
///
/// It takes `f64`: channels of very different size put `f32` results off by up to a fifth.
fn smallest_eigenpairs(mut matrix: Mat<f64>, count: usize) -> Option<(Col<f64>, Mat<f64>)> {
    if !matrix.is_all_finite() {
        return None;
    }
    let size = matrix.nrows();
    let settings = evd::SelfAdjointEvdParams {
        recursion_threshold: 24,
        ..Auto::<f64>::auto()
    };
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        evd::ComputeEigenvectors::Yes,
        Par::Seq,
        settings.into(),
    );
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    let mut reflections = Mat::zeros(
        faer::linalg::qr::no_pivoting::factor::recommended_block_size::<f64>(size, size).min(8),
        size - 1,
    );
    evd::tridiag::tridiag_in_place(
        matrix.as_mut(),
        reflections.as_mut(),
        Par::Seq,
        stack,
        Default::default(),
    );
    let below = Col::from_fn(size, |at| {
        if at + 1 < size {
            matrix[(at + 1, at)]
        } else {
            0.0
        }
    });
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    evd::tridiagonal_self_adjoint_evd(
        matrix.diagonal(),
        below.as_diagonal(),
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        settings.into(),
    )
    .ok()?;
    vectors.truncate(size, count);
    householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
        matrix.submatrix(1, 0, size - 1, size - 1),
        reflections.as_ref(),
        Conj::No,
        vectors.subrows_mut(1, size - 1),
        Par::Seq,
        stack,
    );
    Some((values.column_vector().subrows(0, count).to_owned(), vectors))
}
