//! Windows that keep each channel apart: depthwise convolution, and the maximum for pooling.

use ndarray::{ArrayView5, Axis, s};
use pulp::{Simd, WithSimd};

use super::Window;
use super::panels::Panels;
use super::vector::{V, dispatch, geometry};
use super::window::{Done, Padded};

/// Output pixels in a tile.
const PIXELS: usize = 4;

pub struct Depthwise {
    /// One for every two vectors of channels: taps × channels.
    weights: Vec<Panels>,
    channels: usize,
    spread: [usize; 2],
}

impl Depthwise {
    pub fn new(weights: ArrayView5<f32>, spread: [usize; 2]) -> Self {
        let by_tap = weights.slice(s![.., 0, 0, .., ..]).permuted_axes([1, 2, 0]);
        let strips = by_tap.axis_chunks_iter(Axis(2), 2 * geometry().0);
        Self {
            weights: strips.map(Panels::new).collect(),
            channels: weights.len_of(Axis(0)),
            spread,
        }
    }

    pub fn run(&self, window: &Window, image: &[f32], out: &mut [f32], done: Done) {
        let padded = Padded {
            spread: self.spread,
            ..Padded::with_zeros(image, self.channels, window)
        };
        slide(&padded, Some(&self.weights), out, done);
    }
}

/// Fills `out` with each window's weighted sum or, without weights, its maximum.
pub fn slide(padded: &Padded, weights: Option<&[Panels]>, out: &mut [f32], done: Done) {
    let (window @ Window { y, x }, channels) = (padded.window, padded.channels);
    assert!(window.is_sound(channels) && out.len() == window.outputs() * channels);
    // Tiles may read, but never write, past the last pixel and the last channel.
    let (width, slack) = (x.reach(x.output.next_multiple_of(PIXELS)), geometry().0);
    let taps: Vec<usize> = window
        .offsets(width)
        .map(|pixels| pixels * channels)
        .collect();
    let (line, step) = (x.output * channels, y.stride * width * channels);
    // The image is padded a band at a time, so that the copy stays in the second-level cache.
    let band = (48 * 1024 / step).max(4);
    for (index, out) in out.chunks_mut(band * line).enumerate() {
        let top = index * band * y.stride;
        padded.with_rows(top..top + y.reach(out.len() / line), width, slack, |rows| {
            for (row, out) in out.chunks_mut(line).enumerate() {
                let image = rows[row * step..].as_ptr();
                dispatch(Line {
                    image,
                    taps: &taps,
                    step: x.stride * channels,
                    channels,
                    weights,
                    out,
                });
                done((index * band + row) * line, out);
            }
        });
    }
}

/// One row of output. Only [`slide`] makes one, on a copy that covers every tap of every tile.
struct Line<'a> {
    image: *const f32,
    taps: &'a [usize],
    step: usize,
    channels: usize,
    weights: Option<&'a [Panels]>,
    out: &'a mut [f32],
}

impl WithSimd for Line<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let lanes = V::<S>::LANES;
        for first in (0..self.out.len() / self.channels).step_by(PIXELS) {
            for (strip, channel) in (0..self.channels).step_by(2 * lanes).enumerate() {
                let weights = self.weights.map(|all| all[strip].values.as_ptr());
                match (weights, self.channels - channel > lanes) {
                    (Some(weights), true) => self.tile::<S, 2, true>(simd, first, channel, weights),
                    (Some(weights), false) => {
                        self.tile::<S, 1, true>(simd, first, channel, weights)
                    }
                    (None, true) => {
                        self.tile::<S, 2, false>(simd, first, channel, std::ptr::null())
                    }
                    (None, false) => {
                        self.tile::<S, 1, false>(simd, first, channel, std::ptr::null())
                    }
                }
            }
        }
    }
}

impl Line<'_> {
    #[inline(always)]
    fn tile<S: Simd, const VECTORS: usize, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        first: usize,
        channel: usize,
        mut weights: *const f32,
    ) {
        let lanes = V::<S>::LANES;
        let start = V::splat(simd, if WEIGHTED { 0.0 } else { f32::NEG_INFINITY });
        let mut results = [[start; VECTORS]; PIXELS];
        // SAFETY: see `Line`. A strip of weights holds `VECTORS` aligned vectors for each tap, and
        // stores stop at the last pixel and channel.
        unsafe {
            let corner = self.image.add(first * self.step + channel);
            for &tap in self.taps {
                let mut factors = [start; VECTORS];
                if WEIGHTED {
                    for factor in &mut factors {
                        *factor = V::load(simd, weights, lanes);
                        weights = weights.add(lanes);
                    }
                }
                for (pixel, results) in results.iter_mut().enumerate() {
                    let at = corner.add(tap + pixel * self.step);
                    for (j, result) in results.iter_mut().enumerate() {
                        let value = V::load(simd, at.add(j * lanes), lanes);
                        *result = if WEIGHTED {
                            value.mul_add(factors[j], *result)
                        } else {
                            value.at_least(*result)
                        };
                    }
                }
            }
            let last = (self.channels - channel - (VECTORS - 1) * lanes).min(lanes);
            for (pixel, results) in results.iter().enumerate() {
                let at = (first + pixel) * self.channels + channel;
                if at < self.out.len() {
                    for (j, result) in results.iter().enumerate() {
                        let count = if j + 1 < VECTORS { lanes } else { last };
                        result.store(self.out.as_mut_ptr().add(at + j * lanes), count);
                    }
                }
            }
        }
    }
}
