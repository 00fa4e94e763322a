//! Numbers that go into a model as they are.

use ndarray::ArrayD;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Loss;
use crate::files::limits;
use crate::words::spell;
use crate::{Error, Result};

/// Refuses the shape of a recipe that is empty or too large.
pub fn check_shape(subject: &str, shape: &[usize]) -> Result<()> {
    let values = shape
        .iter()
        .fold(1u64, |product, &side| product.saturating_mul(side as u64));
    if values == 0 {
        return Err(Error::new(
            subject,
            "has a size of 0",
            "Give a size above 0",
        ));
    }
    limits::check_tensor("the recipe", values)
}

/// The hash of a tensor that a model can take. `loss` says what is lost by gaps at these places.
pub fn checked_hash(
    name: &str,
    tensor: &ArrayD<f32>,
    shape: &[usize],
    loss: impl FnOnce(Vec<usize>) -> Loss,
) -> Result<u128> {
    if tensor.shape() != shape {
        let (has, wanted) = (spell(tensor.shape()), spell(shape));
        let cause = format!("has the shape {has}, where the recipe is set up for {wanted}");
        return Err(Error::new(name, cause, "Give all samples one shape"));
    }
    let standard = tensor.as_standard_layout();
    let values = standard.as_slice().unwrap_or_default();
    // Without a branch, so that it is vectorised.
    if !values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
    {
        let gaps = (0..values.len()).filter(|&place| !values[place].is_finite());
        let error = Error::new(name, "holds NaN or infinity", "Fill in or drop such values");
        return Err(error.losing(loss(gaps.collect())));
    }
    Ok(xxh3_128(bytemuck::cast_slice(values)))
}
