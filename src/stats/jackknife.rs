//! The jackknife: an estimate's bias and error, from leaving out one sample at a time.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::splits::spread;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// Half the width of the 95% interval.
    pub margin: f64,
}

/// `sides` holds, for each independent set, the estimates with each of its samples left out. A set
/// of one sample gives no estimate.
pub fn correct(whole: f64, sides: &[Vec<f64>]) -> Option<Estimate> {
    let (mut value, mut variance, mut unevenness) = (whole, 0.0, 0.0);
    for left_out in sides {
        let others = left_out.len().checked_sub(1).filter(|&others| others > 0)? as f64;
        let (mean, deviation) = spread(left_out);
        let own = others * deviation * deviation;
        value -= others * (mean - whole);
        variance += own;
        unevenness += own * own / others;
    }
    // Welch's degrees of freedom. Beyond 1,000 they make no difference.
    let freedom = (variance * variance / unevenness.max(f64::MIN_POSITIVE)).clamp(1.0, 1e3);
    let t = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975);
    Some(Estimate {
        value,
        margin: t * variance.sqrt(),
    })
}
