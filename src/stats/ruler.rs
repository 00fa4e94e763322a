//! How far a row lies from a set of rows, in units of their own spread in every direction.

use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use ndarray::{Array1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::columns::{means, stack};
use super::project::{from_faer, sketch, to_faer};
use crate::kernels::gram;

/// Longer rows are sketched to this width.
const WIDTH: usize = 48;
/// Added to each variance as a share of the mean one. More is added where the rows are few.
const RIDGE: f32 = 0.01;
/// A column that never varies counts as varying by this share of its size.
const LEAST_DEVIATION: f32 = 1e-3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruler {
    /// Each column's mean and deviation.
    columns: Vec<[f32; 2]>,
    /// The inverse covariance of the shortened rows, row after row.
    precision: Vec<f32>,
}

impl Ruler {
    pub fn fit(rows: ArrayView2<f32>) -> Option<Self> {
        if rows.is_empty() {
            return None;
        }
        let (means, deviations) = (means(rows), rows.std_axis(Axis(0), 0.0));
        let columns = means.iter().zip(deviations).map(|(&mean, deviation)| {
            let varies = deviation > 1e-6 * mean.abs() && deviation > 0.0;
            let least = LEAST_DEVIATION * (1.0 + mean.abs());
            [mean, if varies { deviation } else { least }]
        });
        let mut ruler = Self {
            columns: columns.collect(),
            precision: Vec::new(),
        };
        let short = Vec::from_iter(rows.rows().into_iter().map(|row| ruler.shorten(row)));
        let mut covariance = gram(stack(short.iter().map(Vec::as_slice)).t()) / rows.nrows() as f32;
        let usual = covariance.diag().mean()?.max(1.0);
        let ridge = RIDGE
            + (covariance.ncols() as f32 / rows.nrows() as f32)
                .powi(2)
                .min(1.0);
        covariance.diag_mut().mapv_inplace(|it| it + ridge * usual);
        let inverse = to_faer(covariance.view()).llt(Side::Lower).ok()?.inverse();
        ruler.precision = from_faer(inverse.as_ref()).into_iter().collect();
        let numbers = ruler.columns.iter().flatten().chain(&ruler.precision);
        numbers.copied().all(f32::is_finite).then_some(ruler)
    }

    fn shorten<'a>(&self, row: impl IntoIterator<Item = &'a f32>) -> Vec<f32> {
        let pairs = row.into_iter().zip(&self.columns);
        let standard =
            pairs.map(|(value, [mean, deviation])| ((value - mean) / deviation).clamp(-1e12, 1e12));
        match self.columns.len() > WIDTH {
            true => sketch(standard, WIDTH),
            false => standard.collect(),
        }
    }

    /// The logarithm of one more than its squared Mahalanobis distance.
    pub fn distance(&self, row: &[f32]) -> f64 {
        let short = Array1::from(self.shorten(row));
        let lines = self.precision.chunks(short.len().max(1)).zip(&short);
        let terms =
            lines.map(|(line, &value)| f64::from(short.dot(&ndarray::aview1(line)) * value));
        terms.sum::<f64>().max(0.0).ln_1p()
    }
}
