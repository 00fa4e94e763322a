//! LogME (You et al.): how well a linear layer on some features could explain their labels.

use faer::Side;
use ndarray::{Array1, ArrayView2, Axis};

use super::columns::mean;
use super::project::{from_faer, to_faer};
use super::units::members;
use crate::kernels::{gram, matmul};

const ROUNDS: usize = 50;

/// The mean over the classes of the greatest log evidence of a Bayesian ridge regression, per sample.
/// `classes` are numbered from 0.
pub fn logme(features: ArrayView2<f32>, classes: &[usize]) -> Option<f64> {
    let (members, (count, width)) = (members(classes), features.dim());
    members.get(1).filter(|_| width > 0)?;
    // The smaller of the two Gram matrices has the same eigenvalues.
    let narrow = width < count;
    let products = gram(if narrow { features.t() } else { features });
    let eigen = to_faer(products.view())
        .self_adjoint_eigen(Side::Lower)
        .ok()?;
    let values = Array1::from_iter(eigen.S().column_vector().iter().map(|&it| f64::from(it)));
    let largest = values.fold(0.0, |most, &it| it.max(most));
    let real = Vec::from_iter((0..values.len()).filter(|&at| values[at] > 1e-6 * largest));
    let (values, mut vectors) = (
        values.select(Axis(0), &real),
        from_faer(eigen.U()).select(Axis(1), &real),
    );
    if narrow {
        vectors = matmul(features, vectors.view()) / values.mapv(|it| it.sqrt() as f32);
    }
    let evidences = members.iter().map(|class| {
        let along = vectors.select(Axis(0), class).sum_axis(Axis(0));
        evidence(
            &values,
            &along.mapv(|it| f64::from(it).powi(2)),
            class.len() as f64,
            count as f64,
        )
    });
    Some(mean(evidences)).filter(|it| it.is_finite() && !real.is_empty())
}

/// By MacKay's fixed point. `along` are the squares of the class's indicator in the eigenvectors.
fn evidence(values: &Array1<f64>, along: &Array1<f64>, size: f64, count: f64) -> f64 {
    let (outside, mut ridge) = ((size - along.sum()).max(0.0), values.mean().unwrap_or(1.0));
    let mut best = f64::MIN;
    for _ in 0..ROUNDS {
        let kept = values / (values + ridge);
        let weights = (along * &kept / (values + ridge)).sum();
        let residual = (along * (1.0 - &kept).pow2()).sum() + outside + 1e-9;
        // With the noise that is best for this ridge.
        let noise = (residual + ridge * weights) / count;
        let spread = (values / ridge).mapv(f64::ln_1p).sum() / count;
        best = best.max(-0.5 * (1.0 + (std::f64::consts::TAU * noise).ln() + spread));
        ridge =
            (kept.sum() / (weights + 1e-12) * residual / (count - kept.sum()).max(1e-6)).max(1e-9);
    }
    best
}
