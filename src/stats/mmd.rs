//! The maximum mean discrepancy (Gretton et al.).

use ndarray::{Array2, ArrayView2, s};

use super::columns;
use super::splits::Splits;

/// exp(−d²/median of the non-zero d²) between all rows, unless they are all the same.
pub fn kernel(rows: ArrayView2<f32>) -> Option<Array2<f32>> {
    let mut matrix = columns::squared_distances(columns::centre(rows).view());
    let mut distances = Vec::with_capacity(matrix.len() / 2);
    for (i, row) in matrix.rows().into_iter().enumerate() {
        distances.extend(row.slice(s![..i]).iter().filter(|&&it| it > 0.0));
    }
    let middle = distances.len().checked_sub(1)? / 2;
    let median = *distances.select_nth_unstable_by(middle, f32::total_cmp).1;
    // Denormal numbers would slow every later product.
    matrix.mapv_inplace(|distance| (-(distance / median).min(60.0)).exp());
    Some(matrix)
}

/// The unbiased estimate of MMD² for each split. A lone sample has no pair of its own.
pub fn statistic(kernel: ArrayView2<f32>, splits: &Splits) -> Vec<f64> {
    let small = splits.reference.min(splits.target) as f64;
    let large = splits.reference.max(splits.target) as f64;
    let others: Vec<f64> = (kernel.rows().into_iter().zip(kernel.diag()))
        .map(|(row, &own)| row.fold(-f64::from(own), |sum, &it| sum + f64::from(it)))
        .collect();
    let all: f64 = others.iter().sum();
    let pairs = |count: f64| (count * (count - 1.0)).max(1.0);
    (splits
        .pair_sums(kernel)
        .into_iter()
        .zip(splits.sums(&others)))
    .map(|(within, touching)| {
        let across = touching - within;
        let rest = all - within - 2.0 * across;
        within / pairs(small) + rest / pairs(large) - 2.0 * across / (small * large)
    })
    .collect()
}

/// Each sample's mean similarity to the target's other samples, less that to the reference's.
pub fn witness(kernel: ArrayView2<f32>, reference: usize) -> Vec<f64> {
    let rows = kernel.rows().into_iter().enumerate().map(|(i, row)| {
        let mean = |side: std::ops::Range<usize>| {
            let own = f32::from(side.contains(&i));
            let others = (side.len() as f32 - own).max(1.0);
            (row.slice(s![side]).sum() - own * row[i]) / others
        };
        f64::from(mean(reference..row.len()) - mean(0..reference))
    });
    rows.collect()
}
