//! The two-sample Kolmogorov–Smirnov test on each column, with the Bonferroni correction.

use ndarray::{ArrayView1, ArrayView2};

/// The largest distance between the two sides' distribution functions in any column, and its
/// corrected p-value. The first `reference` rows are the reference.
pub fn test(rows: ArrayView2<f32>, reference: usize) -> (f64, f64) {
    let target = rows.nrows() - reference;
    let gaps = rows
        .columns()
        .into_iter()
        .filter_map(|column| gap(column, reference));
    let (varying, widest) = gaps.fold((0u32, 0), |(count, most), gap| (count + 1, gap.max(most)));
    let p_value = tail(reference, target, widest) * f64::from(varying.max(1));
    let statistic = widest as f64 / (reference * target) as f64;
    (statistic, p_value.clamp(f64::MIN_POSITIVE, 1.0))
}

/// The distance times both sizes, which is a whole number. A constant column has none.
fn gap(column: ArrayView1<f32>, reference: usize) -> Option<u64> {
    let (m, n) = (reference as i64, (column.len() - reference) as i64);
    let mut steps: Vec<(f32, i64)> = (column.iter().enumerate())
        .map(|(i, &value)| (value, if i < reference { n } else { -m }))
        .collect();
    steps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut walk = 0;
    let between_values = steps.windows(2).filter_map(|pair| {
        walk += pair[0].1;
        (pair[0].0 < pair[1].0).then_some(walk.unsigned_abs())
    });
    between_values.max()
}

/// The exact chance of a gap at least this wide. `reached[j]` is the share of the orderings of `i`
/// and `j` samples that have had one; counting those keeps small chances accurate.
fn tail(m: usize, n: usize, gap: u64) -> f64 {
    let mut reached = vec![0.0; n + 1];
    for i in 0..=m {
        for j in 0..=n {
            reached[j] = if (i * n).abs_diff(j * m) as u64 >= gap {
                1.0
            } else if i == 0 || j == 0 {
                0.0
            } else {
                (i as f64 * reached[j] + j as f64 * reached[j - 1]) / (i + j) as f64
            };
        }
    }
    reached[n]
}
