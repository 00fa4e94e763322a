//! Order statistics.

/// For each value, the share of all that lie below it, with ties counted as half.
pub fn fractions<T: Copy + PartialOrd>(values: &[T]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| {
        values[a]
            .partial_cmp(&values[b])
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    let (mut fractions, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let fraction = (below as f64 + tied.len() as f64 / 2.0) / values.len() as f64;
        tied.iter().for_each(|&i| fractions[i] = fraction);
        below += tied.len();
    }
    fractions
}

/// The Mann–Whitney comparison of the values after the first `reference` with those.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dominance {
    /// The chance that a target value is above a reference value, with ties counted as half.
    pub chance: f64,
    /// Its distance from ½ in standard errors under permutation.
    pub z: f64,
}

pub fn dominance<T: Copy + PartialOrd>(values: &[T], reference: usize) -> Dominance {
    let fractions = fractions(values);
    let total = values.len() as f64;
    let (m, n) = (reference as f64, total - reference as f64);
    let excess: f64 = fractions[reference..]
        .iter()
        .map(|fraction| fraction - 0.5)
        .sum();
    let squares: f64 = fractions
        .iter()
        .map(|fraction| (fraction - 0.5).powi(2))
        .sum();
    let error = (squares * n * m / (total * (total - 1.0))).sqrt();
    Dominance {
        chance: 0.5 + excess * total / (n * m),
        z: if error > 0.0 { excess / error } else { 0.0 },
    }
}

/// The value that has this share of all below it, or 0 if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    *values
        .select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp)
        .1
}

/// The log odds of [`fractions`]. Unlike plain ranks, they give weight to a few extreme values.
pub fn logits(values: &[f64]) -> Vec<f64> {
    fractions(values)
        .into_iter()
        .map(|fraction| (fraction / (1.0 - fraction)).ln())
        .collect()
}
