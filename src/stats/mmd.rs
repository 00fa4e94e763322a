//! The maximum mean discrepancy (Gretton et al.). [`Splits::distances`] estimates it from a kernel.
//!
//! [`Splits::distances`]: super::splits::Splits::distances

use ndarray::{Array2, ArrayView2, Axis, s};

use super::columns;
use super::units::Units;

/// exp(−d²/median of the non-zero d²) between all rows, unless they are all the same.
pub fn kernel(rows: ArrayView2<f32>) -> Option<Array2<f32>> {
    let mut matrix = columns::squared_distances(columns::centre(rows).view());
    let mut distances = Vec::with_capacity(matrix.len() / 2);
    for (i, row) in matrix.rows().into_iter().enumerate() {
        distances.extend(
            row.slice(s![..i])
                .iter()
                .filter(|&&distance| distance > 0.0),
        );
    }
    let middle = distances.len().checked_sub(1)? / 2;
    let median = *distances.select_nth_unstable_by(middle, f32::total_cmp).1;
    // Denormal numbers would slow every later product.
    matrix.mapv_inplace(|distance| (-(distance / median).min(60.0)).exp());
    Some(matrix)
}

/// The kernel of the `known` rows, centred. Every other row lies at their mean, and so adds nothing.
pub fn partial_kernel(rows: ArrayView2<f32>, known: &[usize]) -> Option<Array2<f32>> {
    known.get(1)?;
    let part = kernel(rows.select(Axis(0), known).view())?;
    let means = part.mean_axis(Axis(0))?;
    let (mean, mut whole) = (means.mean()?, Array2::zeros((rows.nrows(), rows.nrows())));
    for ((i, j), value) in part.indexed_iter() {
        whole[(known[i], known[j])] = value - (means[i] + means[j]) + mean;
    }
    Some(whole)
}

/// Each sample's mean similarity to the target's samples, less that to the reference's. Those of its
/// own unit are left out.
pub fn witness(kernel: ArrayView2<f32>, units: &Units) -> Vec<f64> {
    let (of, reference) = (units.of(), units.reference_samples());
    let rows = kernel.rows().into_iter().enumerate().map(|(i, row)| {
        let mean = |side: std::ops::Range<usize>| {
            let others = side.filter(|&j| of[j] != of[i]);
            let (sum, count) = others.fold((0.0, 0.0f32), |(sum, n), j| (sum + row[j], n + 1.0));
            sum / count.max(1.0)
        };
        f64::from(mean(reference..row.len()) - mean(0..reference))
    });
    rows.collect()
}
