//! What truncating a matrix's singular value decomposition takes away from each column.

use faer::{Mat, Side};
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
    let Some(eigen) = product
        .is_all_finite()
        .then(|| product.self_adjoint_eigen(Side::Lower).ok())
        .flatten()
    else {
        return vec![
            Cut {
                mean: f64::NAN,
                energy: f64::NAN
            };
            columns
        ];
    };
    // Eigenvalues rise, so the discarded directions come first.
    let basis = eigen.U().subcols(0, discarded);
    let share = 1.0 / rows as f64;
    let mut cuts = vec![Cut::default(); columns];
    if columns <= rows {
        let mut sums = vec![0.0; columns];
        for row in x.outer_iter() {
            for (sum, &value) in sums.iter_mut().zip(row.to_slice().unwrap_or(&row.to_vec())) {
                *sum += f64::from(value);
            }
        }
        for (direction, &value) in basis.col_iter().zip(eigen.S().column_vector().iter()) {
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
