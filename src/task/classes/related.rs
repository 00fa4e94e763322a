//! The predicted classes of pooled samples, as the verdict and the causes compare them.

use ndarray::{Array2, Axis};

use crate::kernels::matmul;
use crate::observation::Pooled;
use crate::stats::columns::{centre, means, standardise};
use crate::stats::products::Products;
use crate::stats::project::principal;

/// The mean probability under which a class is not magnified further.
const RAREST_CLASS: f32 = 1e-4;
/// The directions in which classes are related. A model with no more classes than this needs none.
const DIRECTIONS: usize = 16;

/// How much each pair of samples shares classes, rare ones counting most. Its sum over the pairs of
/// a side is the χ² distance between the class mixes, less its sampling error.
pub(super) fn shared(pooled: &Pooled) -> Option<Products> {
    let probabilities = pooled.matrix(|sample| &sample.summary)?;
    let means = means(probabilities.view());
    let scales = means.mapv(|mean| mean.max(RAREST_CLASS).sqrt());
    Some(Products::of((probabilities - means) / scales))
}

/// Each sample at the place of its predicted classes. Classes lie close where their logits rise and
/// fall together, as those of two breeds of dog do, so a move towards a kind of class shows even
/// where no two samples share one.
///
/// The logits only place the classes. Damage that moves them all and changes no prediction moves no
/// sample.
pub(super) fn places(pooled: &Pooled) -> Option<Array2<f32>> {
    let probabilities = pooled.matrix(|sample| &sample.summary)?;
    let logits = pooled.matrix(|sample| &sample.output)?;
    if logits.dim() != probabilities.dim() || logits.ncols() <= DIRECTIONS {
        return None;
    }
    let levels = logits.mean_axis(Axis(1))?.insert_axis(Axis(1));
    let (logits, varying) = standardise((logits - levels).view());
    let classes = principal(logits.t(), DIRECTIONS);
    let probabilities = probabilities.select(Axis(1), &varying);
    (!classes.is_empty()).then(|| centre(matmul(probabilities.view(), classes.view()).view()))
}
