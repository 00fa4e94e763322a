//! Matrices with a row for each sample.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Zip, s};

use crate::kernels::gram;

/// A column that varies by less than this share of 1 + |mean| varies by rounding alone. Whitening
/// would magnify that into a difference between two machines.
const DEVIATION_FLOOR: f64 = 1e-3;

/// Rows of unequal length are filled with zeros.
pub fn stack<'a>(rows: impl Iterator<Item = &'a [f32]> + Clone) -> Array2<f32> {
    let width = rows.clone().map(<[f32]>::len).max().unwrap_or_default();
    let mut matrix = Array2::zeros((rows.clone().count(), width));
    for (mut to, from) in matrix.rows_mut().into_iter().zip(rows) {
        to.slice_mut(s![..from.len()])
            .assign(&ArrayView1::from(from));
    }
    matrix
}

fn averages(
    matrix: ArrayView2<f32>,
    of: impl Fn(f64, f64) -> f64,
    with: &Array1<f64>,
) -> Array1<f64> {
    let mut sums = Array1::zeros(matrix.ncols());
    for row in matrix.rows() {
        Zip::from(&mut sums)
            .and(row)
            .and(with)
            .for_each(|sum, &value, &with| *sum += of(value.into(), with));
    }
    sums / matrix.nrows().max(1) as f64
}

pub fn means(matrix: ArrayView2<f32>) -> Array1<f32> {
    averages(matrix, |value, _| value, &Array1::zeros(matrix.ncols())).mapv(|mean| mean as f32)
}

/// Each column with mean 0 and deviation 1, and which columns those are: the ones that vary.
pub fn standardise(matrix: ArrayView2<f32>) -> (Array2<f32>, Vec<usize>) {
    let means = averages(matrix, |value, _| value, &Array1::zeros(matrix.ncols()));
    let deviations = averages(matrix, |value, mean| (value - mean).powi(2), &means).sqrt();
    let varying: Vec<usize> = (0..matrix.ncols())
        .filter(|&c| deviations[c] >= DEVIATION_FLOOR * (1.0 + means[c].abs()))
        .collect();
    let scales: Vec<(usize, f64, f64)> = varying
        .iter()
        .map(|&c| (c, means[c], deviations[c].recip()))
        .collect();
    let mut standard = Array2::zeros((matrix.nrows(), varying.len()));
    for (mut to, from) in standard.rows_mut().into_iter().zip(matrix.rows()) {
        for (to, &(c, mean, scale)) in to.iter_mut().zip(&scales) {
            *to = ((f64::from(from[c]) - mean) * scale) as f32;
        }
    }
    (standard, varying)
}

/// Centred, and scaled as a whole so that its squares can neither overflow nor vanish.
pub fn centre(matrix: ArrayView2<f32>) -> Array2<f32> {
    let largest = matrix.fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let mut centred = &matrix / largest;
    centred -= &means(centred.view());
    centred
}

/// The squared distances between all pairs of rows. Those within rounding of zero are zero.
pub fn squared_distances(centred: ArrayView2<f32>) -> Array2<f32> {
    let mut matrix = gram(centred);
    let norms = matrix.diag().to_owned();
    for (mut row, own) in matrix.rows_mut().into_iter().zip(&norms) {
        row.zip_mut_with(&norms, |product, other| {
            let distance = own + other - 2.0 * *product;
            *product = if distance > 1e-6 * (own + other) {
                distance
            } else {
                0.0
            };
        });
    }
    matrix
}

/// 0 where there are none.
pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1) as f64;
    values.sum::<f64>() / count
}
