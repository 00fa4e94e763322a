//! The jackknife: an estimate's bias and error, from leaving out one unit at a time.

use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// Half the width of the 95% interval.
    pub margin: f64,
}

/// The estimate without one unit, and how many samples that has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LeftOut {
    pub estimate: f64,
    pub size: usize,
}

/// `sides` holds, for each independent set, the estimates with each of its units left out. A set of
/// one unit gives no estimate. Units of unequal size are weighted as by Busing et al.
pub fn correct(whole: f64, sides: &[Vec<LeftOut>]) -> Option<Estimate> {
    let (mut value, mut variance, mut unevenness) = (whole, 0.0, 0.0);
    for side in sides {
        let others = side.len().checked_sub(1).filter(|&others| others > 0)? as f64;
        let total: usize = side.iter().map(|unit| unit.size).sum();
        let share = |unit: &LeftOut| unit.size as f64 / total as f64;
        let bias = |unit: &LeftOut| (1.0 - share(unit)) * (unit.estimate - whole);
        let all: f64 = side.iter().map(bias).sum();
        let squares = side.iter().map(|unit| {
            (bias(unit) / share(unit) - all).powi(2) * share(unit) / (1.0 - share(unit))
        });
        let own = squares.sum::<f64>() / side.len() as f64;
        value -= all;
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
