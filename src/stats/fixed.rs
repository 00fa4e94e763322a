//! Sums in fixed point. Unlike floats, they do not depend on the order of their terms.

/// Resolves 6e-14, far below the variance floor of any score, and leaves room up to 1e25.
const ONE: f64 = (1u64 << 44) as f64;

pub fn add(sum: &mut i128, term: f64) {
    let scaled = term * ONE;
    // The same value either way, but only the narrow conversion is a single instruction.
    let whole = if scaled.abs() < 9e18 {
        i128::from(scaled as i64)
    } else {
        scaled as i128
    };
    *sum = sum.saturating_add(whole);
}

pub fn merge(sums: &mut [i128], others: &[i128]) {
    for (sum, other) in sums.iter_mut().zip(others) {
        *sum = sum.saturating_add(*other);
    }
}

pub fn value(sum: i128) -> f64 {
    sum as f64 / ONE
}
