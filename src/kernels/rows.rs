//! Normalisations along the last axis, in place.

use std::f32::consts::LOG2_E;

use super::activation::exp2;
use super::vector::dispatch;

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
    lanes.into_iter().fold(rest, join)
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
            for row in values.chunks_exact_mut(width) {
                let top = reduce(
                    row,
                    f32::NEG_INFINITY,
                    |x| x,
                    |a, b| if a < b { b } else { a },
                );
                for value in row.iter_mut() {
                    let distance = (*value - top) * LOG2_E;
                    *value = if distance.is_nan() {
                        distance
                    } else {
                        exp2(distance)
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
