//! Statistics that several views of the verdict share.

use ndarray::{Array2, ArrayView2};

use super::columns::standardise;
use super::fusion::Family;
use super::products::Products;
use super::ranks::fractions;
use super::splits::Splits;
use super::{mmd, whiten};

/// What matters in an embedding lies in its leading directions.
const EMBEDDING_RIDGE: f32 = 3e-2;

/// Whether the target has more than its share of either end of any one column.
pub fn tails(columns: ArrayView2<f32>, splits: &Splits, family: &mut Family) {
    for column in columns.columns() {
        let below = fractions(&column.to_vec());
        for side in [0.0, 1.0] {
            let surprise: Vec<f64> = below
                .iter()
                .map(|share| -f64::abs(side - share).ln())
                .collect();
            family.add(&splits.rises(&surprise), &surprise);
        }
    }
}

/// Whether the middle of any one column has moved, or has more than its share of the target, as it
/// does where a column is stuck or has shrunk.
pub fn shapes(columns: ArrayView2<f32>, splits: &Splits, family: &mut Family) {
    for column in columns.columns() {
        let below = fractions(&column.to_vec());
        let above = below.iter().map(|share| 1.0 - share).collect();
        let central = below.iter().map(|share| -f64::abs(share - 0.5)).collect();
        for scores in [below, above, central] {
            family.add(&splits.rises(&scores), &scores);
        }
    }
}

/// MMD, where there are rows.
pub fn discrepancy(rows: Option<Array2<f32>>, splits: &Splits) -> Family {
    by_kernel(rows.and_then(|rows| mmd::kernel(rows.view())), splits)
}

/// The same where only the `known` rows count. Which those are must not depend on their side.
pub fn partial_discrepancy(rows: Option<Array2<f32>>, known: &[usize], splits: &Splits) -> Family {
    match rows {
        Some(rows) if known.len() < rows.nrows() => {
            by_kernel(mmd::partial_kernel(rows.view(), known), splits)
        }
        rows => discrepancy(rows, splits),
    }
}

fn by_kernel(kernel: Option<Array2<f32>>, splits: &Splits) -> Family {
    let mut family = Family::new(1.0);
    if let Some(kernel) = kernel.map(Products::from) {
        family.add(
            &splits.distances(&kernel),
            &mmd::witness(kernel.matrix(), splits.units()),
        );
    }
    family
}

/// MMD, and the distance between the means along the leading directions.
pub fn vectors(rows: Option<Array2<f32>>, splits: &Splits) -> Family {
    let z = rows.as_ref().map(|rows| standardise(rows.view()).0);
    let mut family = discrepancy(rows, splits);
    for hat in z
        .iter()
        .flat_map(|z| whiten::hats(z.view(), &[EMBEDDING_RIDGE]))
    {
        family.add(
            &splits.centred_distances(&hat)[0],
            &whiten::likeness(hat.matrix(), splits.units()),
        );
    }
    family
}
