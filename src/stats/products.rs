//! The products of all pairs of samples, which is what a kernel test takes.

use ndarray::{Array2, ArrayView2};

use crate::kernels::gram;

#[derive(Debug, Clone)]
pub struct Products {
    /// Symmetric, with a row and a column for each sample.
    matrix: Array2<f32>,
    rows: Option<Array2<f32>>,
}

impl Products {
    /// The dot products of these rows.
    pub fn of(rows: Array2<f32>) -> Self {
        Self {
            matrix: gram(rows.view()),
            rows: Some(rows),
        }
    }

    pub fn matrix(&self) -> ArrayView2<'_, f32> {
        self.matrix.view()
    }

    /// The rows that give the products, if they are known. Short ones are far quicker to sum.
    pub(super) fn rows(&self) -> Option<ArrayView2<'_, f32>> {
        self.rows.as_ref().map(|rows| rows.view())
    }
}

impl From<Array2<f32>> for Products {
    fn from(matrix: Array2<f32>) -> Self {
        Self { matrix, rows: None }
    }
}
