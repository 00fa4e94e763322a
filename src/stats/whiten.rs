//! Ridge hat matrices: the products of all pairs of samples after whitening.

use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use ndarray::{Array2, ArrayView2};

use super::project::{from_faer, to_faer};
use super::units::Units;
use crate::kernels::{gram, matmul};

/// H = K(K + λN·I)⁻¹ with K = ZZᵀ/d, for each λ. Z is N × d and standardised, so K's eigenvalues
/// are at most N, and λ bounds the condition number well enough for f32.
pub fn hats(z: ArrayView2<f32>, ridges: &[f32]) -> Vec<Array2<f32>> {
    let (samples, width) = z.dim();
    if width == 0 {
        return Vec::new();
    }
    // The smaller of the two Gram matrices gives the same H.
    let narrow = width < samples;
    let products = gram(if narrow { z.t() } else { z });
    let hat = |ridge: f32| {
        let shift = ridge * (samples * width) as f32;
        let mut shifted = products.clone();
        shifted.diag_mut().mapv_inplace(|value| value + shift);
        let inverse = to_faer(shifted.t()).llt(Side::Lower).ok()?.inverse();
        let inverse = from_faer(inverse.transpose());
        if narrow {
            return Some(matmul(matmul(z, inverse.view()).view(), z.t()));
        }
        let mut hat = inverse * -shift;
        hat.diag_mut().mapv_inplace(|value| value + 1.0);
        Some(hat)
    };
    ridges.iter().copied().filter_map(hat).collect()
}

/// log(h/(1 − h)) for each sample's leverage h: the logarithm of its squared whitened distance from
/// all the others.
pub fn remoteness(hat: ArrayView2<f32>) -> Vec<f64> {
    let leverages = hat
        .diag()
        .into_iter()
        .map(|&h| f64::from(h).clamp(1e-6, 1.0 - 1e-6));
    leverages.map(|h| (h / (1.0 - h)).ln()).collect()
}

/// How much each sample looks like the target to a ridge regression on the samples of all other units.
pub fn likeness(hat: ArrayView2<f32>, units: &Units) -> Vec<f64> {
    let (of, reference) = (units.of(), units.reference_samples());
    let share = 1.0 - reference as f64 / hat.nrows() as f64;
    let side = |i: usize| f64::from(i >= reference) - share;
    let rows = hat.rows().into_iter().enumerate().map(|(i, row)| {
        let (mut fitted, mut own) = (0.0, 0.0);
        for (j, &h) in row.iter().enumerate() {
            match of[j] == of[i] {
                true => own += f64::from(h),
                false => fitted += f64::from(h) * side(j),
            }
        }
        // The rows of H add up to zero, so without this a sample's own side would leak in.
        let size = units.sizes()[of[i]] as f64;
        let leak = own * side(i) * size / (hat.nrows() as f64 - size);
        // Only a single sample's leverage is sure to stay under 1.
        let least = if size > 1.0 { 0.05 } else { 1e-6 };
        (fitted - leak) / (1.0 - own).max(least)
    });
    rows.collect()
}
