//! Max pooling and its gradient.

use super::Window;
use super::depthwise::slide;
use super::vector::dispatch;
use super::window::Padded;

/// The sizes of one input and one output image, once both slices hold the same number of them.
fn checked_sizes(
    window: &Window,
    channels: usize,
    input: &[f32],
    output: &[f32],
) -> (usize, usize) {
    assert!(window.is_sound(channels));
    let (reads, writes) = (window.inputs() * channels, window.outputs() * channels);
    assert!(input.len().is_multiple_of(reads) && output.len() == input.len() / reads * writes);
    (reads, writes)
}

pub fn max_pool(window: &Window, channels: usize, input: &[f32], output: &mut [f32]) {
    let (reads, writes) = checked_sizes(window, channels, input, output);
    for (image, out) in input.chunks(reads).zip(output.chunks_mut(writes)) {
        let padded = Padded {
            fill: f32::NEG_INFINITY,
            ..Padded::with_zeros(image, channels, window)
        };
        slide(&padded, None, out, &mut |_, _| {});
    }
}

/// Overwrites `result` with the gradient at `input`, given the one at `output`. Of equal maxima the
/// first takes all, as in PyTorch.
pub fn max_pool_gradient(
    window: &Window,
    channels: usize,
    [input, output, gradient]: [&[f32]; 3],
    result: &mut [f32],
) {
    let (reads, _) = checked_sizes(window, channels, input, output);
    assert!(gradient.len() == output.len() && result.len() == input.len());
    let Window { y, x } = window;
    let mut unclaimed = vec![0.0; channels];
    result.fill(0.0);
    for (at, (maxima, gradient)) in output
        .chunks(channels)
        .zip(gradient.chunks(channels))
        .enumerate()
    {
        let (image, pixel) = (at / window.outputs(), at % window.outputs());
        unclaimed.copy_from_slice(gradient);
        dispatch(
            #[inline(always)]
            || {
                for row in (0..y.taps).filter_map(|tap| y.source(pixel / x.output, tap)) {
                    for column in (0..x.taps).filter_map(|tap| x.source(pixel % x.output, tap)) {
                        let start = image * reads + (row * x.input + column) * channels;
                        claim(
                            &input[start..],
                            maxima,
                            &mut unclaimed,
                            &mut result[start..],
                        );
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn claim(values: &[f32], maxima: &[f32], unclaimed: &mut [f32], sums: &mut [f32]) {
    for (((value, maximum), rest), sum) in values.iter().zip(maxima).zip(unclaimed).zip(sums) {
        let share = if value == maximum { *rest } else { 0.0 };
        *sum += share;
        *rest -= share;
    }
}
