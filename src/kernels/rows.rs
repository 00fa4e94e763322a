//! Normalisations along the last axis, in place.

use std::f32::consts::LOG2_E;

use super::activation::Curves;
use super::vector::{dispatch, opaque};

/// Folds a row in independent lanes, which lets the compiler vectorise what it may not reorder.
#[inline(always)]
fn reduce(
    row: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let mut lanes = [start; 16];
    let (chunks, rest) = row.as_chunks::<16>();
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, term(value));
        }
    }
    let rest = rest
        .iter()
        .fold(start, |all, &value| join(all, term(value)));
    let (quarters, _) = lanes.as_chunks::<4>();
    let column = |i: usize| {
        join(
            join(quarters[0][i], quarters[1][i]),
            join(quarters[2][i], quarters[3][i]),
        )
    };
    let [a, b, c, d] = std::array::from_fn(column);
    join(join(join(a, b), join(c, d)), rest)
}

#[inline(always)]
fn sum(row: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(row, 0.0, term, |a, b| a + b)
}

/// Gives each row of `width` values mean 0 and variance 1, as LayerNorm does.
pub fn normalise_rows(values: &mut [f32], width: usize, epsilon: f32) {
    dispatch(
        #[inline(always)]
        || {
            for row in values.chunks_exact_mut(width) {
                let mean = sum(row, |x| x) / width as f32;
                let variance = sum(row, |x| (x - mean) * (x - mean)) / width as f32;
                let scale = 1.0 / (variance + epsilon).sqrt();
                for value in row {
                    *value = (*value - mean) * scale;
                }
            }
        },
    );
}

pub fn softmax_rows(values: &mut [f32], width: usize) {
    dispatch(
        #[inline(always)]
        || {
            let (curves, log2_e) = (Curves::new(), opaque(LOG2_E));
            for row in values.chunks_exact_mut(width) {
                let top = reduce(
                    row,
                    f32::NEG_INFINITY,
                    |x| x,
                    |a, b| if a < b { b } else { a },
                );
                for value in row.iter_mut() {
                    let distance = (*value - top) * log2_e;
                    *value = if distance.is_nan() {
                        distance
                    } else {
                        curves.exp2(distance)
                    };
                }
                let scale = 1.0 / sum(row, |x| x);
                for value in row {
                    *value *= scale;
                }
            }
        },
    );
}
