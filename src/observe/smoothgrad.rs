//! Attributions averaged over noisy copies of an input.

use ndarray::ArrayD;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::model::{Input, Model, Pass};

/// SmoothGrad's noise, as a share of the input's range (Smilkov et al. advise 10 to 20%).
const SMOOTHGRAD_NOISE: f32 = 0.15;

/// The input times the mean gradient of noisy copies of it. A copy with another answer has the
/// gradient of that answer, so it is left out, and the later ones get half the noise.
pub(super) fn smoothgrad(
    model: &Model,
    input: &ArrayD<f32>,
    copies: usize,
    seed: u64,
    agrees: impl Fn(&Pass) -> bool,
) -> Option<ArrayD<f32>> {
    let (least, most) = input.fold((f32::MAX, f32::MIN), |(a, b), &value| {
        (a.min(value), b.max(value))
    });
    let mut deviation = SMOOTHGRAD_NOISE * (most - least);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut sum, mut counted) = (ArrayD::zeros(input.raw_dim()), 0.0);
    for _ in 0..copies {
        let noisy = input.mapv(|value| value + deviation * random.sample::<f32, _>(StandardNormal));
        let pass = model.run(&Input::Tensor(noisy.clone()));
        let agreeing = pass.ok().filter(&agrees);
        let Some(attribution) = agreeing.and_then(|pass| pass.attribution) else {
            deviation /= 2.0;
            continue;
        };
        let gradient = attribution.values / noisy;
        sum += &gradient.mapv(|value| if value.is_finite() { value } else { 0.0 });
        counted += 1.0;
    }
    (counted > 0.0).then(|| sum * input / counted)
}
