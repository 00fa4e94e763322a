//! Winograd's F(4×4, 3×3): 36 products for a tile of 16 pixels, where a direct convolution takes 144.
//!
//! The transforms are those of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".

use ndarray::{ArrayView4, ArrayView5, s};
use pulp::{Simd, WithSimd};

use super::buffer::with_scratch;
use super::panels::{Panels, Rows};
use super::vector::{V, dispatch, each_vector, opaque};
use super::window::{Done, Padded};
use super::{Span, Window};

const POINTS: usize = 36;

pub struct Winograd {
    /// For each group, a matrix for each point of the tile.
    pub(super) groups: Vec<Vec<Panels>>,
}

impl Winograd {
    pub fn pays(weights: ArrayView5<f32>, window: &Window) -> bool {
        let plain = |s: &Span| s.taps == 3 && s.stride == 1 && s.dilation == 1;
        let (_, outputs, inputs, ..) = weights.dim();
        let tiles = window.y.output.div_ceil(4) * window.x.output.div_ceil(4);
        // With few tiles the time goes into reading the weights, which are four times as large.
        let fewest = if inputs * outputs > 128 * 128 { 9 } else { 4 };
        plain(&window.y)
            && plain(&window.x)
            && inputs.min(outputs) >= 8
            && tiles >= fewest
            && window.outputs() >= 8 * tiles
    }

    pub fn new(weights: ArrayView5<f32>) -> Self {
        Self {
            groups: weights.outer_iter().map(transform_weights).collect(),
        }
    }

    pub fn run(&self, window: &Window, image: &[f32], out: &mut [f32], done: Done) {
        let (depth, columns) = (self.groups[0][0].inputs(), self.groups[0][0].columns);
        let (inputs, outputs) = (depth * self.groups.len(), columns * self.groups.len());
        let (height, width) = (window.y.output, window.x.output);
        assert_eq!(out.len(), height * width * outputs);
        let (down, across) = (height.div_ceil(4), width.div_ceil(4));
        let tiles = down * across;
        // Few tiles at a time stay in cache, but then large weights are read more often.
        let most = if depth * columns > 64 * 64 { 64 } else { 24 };
        let block = tiles
            .div_ceil(tiles.div_ceil(most))
            .next_multiple_of(4)
            .min(tiles);
        // The extra line keeps the 36 planes from sharing the same few cache sets.
        let (plane_in, plane_out) = (block * inputs + 16, block * outputs + 16);
        let starts: Vec<usize> = (0..block).map(|tile| tile * inputs).collect();
        let padded_width = across * 4 + 2;
        let mut finished = 0;
        let mut convolve = |padded: &[f32], spectra: &mut [f32], products: &mut [f32]| {
            for first in (0..tiles).step_by(block) {
                let count = block.min(tiles - first);
                let corners =
                    (first..first + count).map(|tile| (tile / across * 4, tile % across * 4));
                for (at, (y, x)) in corners.clone().enumerate() {
                    dispatch(Analysis {
                        tile: padded[(y * padded_width + x) * inputs..].as_ptr(),
                        line: padded_width * inputs,
                        channels: inputs,
                        spectrum: spectra[at * inputs..].as_mut_ptr(),
                        plane: plane_in,
                    });
                }
                for point in 0..POINTS {
                    for (group, matrices) in self.groups.iter().enumerate() {
                        let segments = &[point * plane_in + group * depth];
                        let rows = Rows {
                            values: spectra,
                            starts: &starts[..count],
                            segments,
                            run: depth,
                        };
                        matrices[point].multiply(
                            &rows,
                            &mut products[point * plane_out + group * columns..],
                            outputs,
                        );
                    }
                }
                for (at, (y, x)) in corners.enumerate() {
                    dispatch(Synthesis {
                        spectrum: products[at * outputs..].as_ptr(),
                        plane: plane_out,
                        channels: outputs,
                        tile: out[(y * width + x) * outputs..].as_mut_ptr(),
                        line: width * outputs,
                        size: ((height - y).min(4), (width - x).min(4)),
                    });
                }
                let complete = ((first + count) / across * 4).min(height) * width * outputs;
                done(finished, &mut out[finished..complete]);
                finished = complete;
            }
        };
        Padded::with_zeros(image, inputs, window).with_rows(
            0..down * 4 + 2,
            padded_width,
            0,
            |padded| {
                with_scratch(POINTS * (plane_in + plane_out), |scratch| {
                    let (spectra, products) = scratch.split_at_mut(POINTS * plane_in);
                    convolve(padded, spectra, products);
                });
            },
        );
    }
}

/// G·w·Gᵀ. It treats all weights alike, so it can work on packed panels.
fn transform_weights(weights: ArrayView4<f32>) -> Vec<Panels> {
    const G: [[f32; 3]; 6] = [
        [1.0 / 4.0, 0.0, 0.0],
        [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
        [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
        [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
        [0.0, 0.0, 1.0],
    ];
    let mix = |factors: [f32; 3], [a, b, c]: &[Panels; 3]| {
        let mut mixed = Panels::zeros(a.depth, a.columns);
        let terms = a.values.iter().zip(b.values.iter()).zip(c.values.iter());
        for (sum, ((a, b), c)) in mixed.values.iter_mut().zip(terms) {
            *sum = factors[0] * a + factors[1] * b + factors[2] * c;
        }
        mixed
    };
    let tap = |y: usize, x: usize| Panels::new(weights.slice(s![.., .., y, x..=x]).reversed_axes());
    let columns = [0, 1, 2].map(|x| [0, 1, 2].map(|y| tap(y, x)));
    let row = |down| {
        let mixed = columns.each_ref().map(|column| mix(down, column));
        G.map(|across| mix(across, &mixed))
    };
    G.into_iter().flat_map(row).collect()
}

/// Bᵀ·d·B of one 6×6 tile of the padded image. `run` sizes both buffers for every tile.
struct Analysis {
    tile: *const f32,
    line: usize,
    channels: usize,
    spectrum: *mut f32,
    plane: usize,
}

/// Six vectors, `step` floats apart.
///
/// # Safety
/// All six are readable for `count` floats.
#[inline(always)]
unsafe fn load_six<S: Simd>(simd: S, from: *const f32, step: usize, count: usize) -> [V<S>; 6] {
    let mut values = [V::splat(simd, 0.0); 6];
    for (i, value) in values.iter_mut().enumerate() {
        *value = unsafe { V::load(simd, from.add(i * step), count) };
    }
    values
}

#[inline(always)]
fn analyse<S: Simd>(d: [V<S>; 6]) -> [V<S>; 6] {
    let (even, odd) = (d[2].times_plus(-4.0, d[4]), d[1].times_plus(-4.0, d[3]));
    let (near, far) = (d[4] - d[2], d[3] - d[1]);
    let twice = far + far;
    let (first, last) = (
        (d[0] - d[2]).times_plus(4.0, near),
        far.times_plus(-4.0, d[5] - d[3]),
    );
    [
        first,
        even + odd,
        even - odd,
        near + twice,
        near - twice,
        last,
    ]
}

impl WithSimd for Analysis {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut half = [[V::splat(simd, 0.0); 6]; 6];
        each_vector::<S>(
            self.channels,
            #[inline(always)]
            // SAFETY: the tile has 6 × 6 pixels, and the spectrum 36 planes, of `channels` floats.
            |channel, count| unsafe {
                for x in 0..six() {
                    let top = self.tile.add(x * self.channels + channel);
                    for (row, value) in half
                        .iter_mut()
                        .zip(analyse(load_six(simd, top, self.line, count)))
                    {
                        *row.get_unchecked_mut(x) = value;
                    }
                }
                let mut to = self.spectrum.add(channel);
                for y in 0..six() {
                    for value in analyse(*half.get_unchecked(y)) {
                        value.store(to, count);
                        to = to.wrapping_add(self.plane);
                    }
                }
            },
        );
    }
}

/// Hides a loop's length in WebAssembly. Unrolled, a transform has more live vectors than browsers
/// have registers.
#[inline(always)]
fn six() -> usize {
    opaque(6)
}

/// Aᵀ·m·A of one tile, of which `size` rows and columns lie inside the output.
struct Synthesis {
    spectrum: *const f32,
    plane: usize,
    channels: usize,
    tile: *mut f32,
    line: usize,
    size: (usize, usize),
}

#[inline(always)]
fn synthesise<S: Simd>(m: [V<S>; 6]) -> [V<S>; 4] {
    let (sum, difference) = (m[1] + m[2], m[1] - m[2]);
    let (far_sum, far_difference) = (m[3] + m[4], m[3] - m[4]);
    [
        m[0] + sum + far_sum,
        difference + far_difference.times(2.0),
        far_sum.times_plus(4.0, sum),
        far_difference.times_plus(8.0, difference) + m[5],
    ]
}

impl WithSimd for Synthesis {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut half = [[V::splat(simd, 0.0); 6]; 4];
        each_vector::<S>(
            self.channels,
            #[inline(always)]
            // SAFETY: the spectrum has 36 planes of `channels` floats, and stores stay within `size`.
            |channel, count| unsafe {
                for x in 0..six() {
                    let top = self.spectrum.add(x * self.plane + channel);
                    for (row, value) in
                        half.iter_mut()
                            .zip(synthesise(load_six(simd, top, 6 * self.plane, count)))
                    {
                        *row.get_unchecked_mut(x) = value;
                    }
                }
                for (y, row) in half.iter().enumerate().take(self.size.0) {
                    for (x, value) in synthesise(*row).into_iter().enumerate() {
                        if x < self.size.1 {
                            value.store(
                                self.tile.add(y * self.line + x * self.channels + channel),
                                count,
                            );
                        }
                    }
                }
            },
        );
    }
}
