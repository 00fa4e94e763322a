//! Ridge hat matrices: the products of all pairs of samples after whitening.

use faer::linalg::solvers::DenseSolveCore;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Side};
use ndarray::{Array1, ArrayView2};

use super::products::Products;
use super::project::{from_faer, to_faer};
use super::units::{Units, members};
use crate::kernels::{gram, matmul};

/// H = K(K + λN·I)⁻¹ with K = ZZᵀ/d, for each λ. Z is N × d and standardised, so K's eigenvalues
/// are at most N, and λ bounds the condition number well enough for f32.
pub fn hats(z: ArrayView2<f32>, ridges: &[f32]) -> Vec<Products> {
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
        let cholesky = to_faer(shifted.t()).llt(Side::Lower).ok()?;
        if narrow {
            let mut whitener = Mat::zeros(width, width);
            invert_lower_triangular(whitener.as_mut(), cholesky.L(), faer::Par::Seq);
            let whitener = from_faer(whitener.transpose());
            return Some(Products::of(matmul(z, whitener.view())));
        }
        let mut hat = from_faer(cholesky.inverse().transpose()) * -shift;
        hat.diag_mut().mapv_inplace(|value| value + 1.0);
        Some(hat.into())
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
    let (samples, reference) = (hat.nrows(), units.reference_samples());
    let share = 1.0 - reference as f32 / samples as f32;
    let side = |i: usize| f32::from(i >= reference) - share;
    let (mut others, mut likeness) = (Array1::from_shape_fn(samples, side), vec![0.0; samples]);
    for unit in members(units.of()) {
        unit.iter().for_each(|&i| others[i] = 0.0);
        for &i in &unit {
            let fitted = f64::from(hat.row(i).dot(&others));
            let own: f64 = unit.iter().map(|&j| f64::from(hat[(i, j)])).sum();
            // The rows of H add up to zero, so without this a sample's own side would leak in.
            let leak = own * f64::from(side(i)) * unit.len() as f64 / (samples - unit.len()) as f64;
            // Only a single sample's leverage is sure to stay under 1.
            let least = if unit.len() > 1 { 0.05 } else { 1e-6 };
            likeness[i] = (fitted - leak) / (1.0 - own).max(least);
        }
        unit.iter().for_each(|&i| others[i] = side(i));
    }
    likeness
}
