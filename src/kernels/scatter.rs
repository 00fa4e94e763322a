//! The adjoint of a strided convolution: one product gives each pixel's share for every tap, and the
//! shares are added where they belong. No zeros are multiplied.

use ndarray::{ArrayView4, ArrayView5};

use super::Window;
use super::buffer::with_scratch;
use super::panels::{Panels, Rows};
use super::vector::dispatch;
use super::window::Done;

pub struct Scatter {
    pub(super) groups: Vec<Panels>,
}

impl Scatter {
    pub fn new(weights: ArrayView5<f32>) -> Self {
        let (_, outputs, inputs, height, width) = weights.dim();
        let pack = |group: ArrayView4<f32>| {
            let by_tap = group.permuted_axes([0, 2, 3, 1]);
            let matrix = by_tap.to_shape((1, outputs, height * width * inputs));
            Panels::new(matrix.expect("the size is the same").view()).skipping_zeros()
        };
        Self {
            groups: weights.outer_iter().map(pack).collect(),
        }
    }

    /// `image` has the window's output size, and `out` its input size.
    pub fn run(&self, window: &Window, image: &[f32], out: &mut [f32], done: Done) {
        let (depth, columns) = (self.groups[0].inputs(), self.groups[0].columns);
        let (block, groups) = (self.groups[0].block(), self.groups.len());
        let starts: Vec<usize> = (0..window.outputs())
            .map(|pixel| pixel * depth * groups)
            .collect();
        out.fill(0.0);
        with_scratch(block * columns, |shares| {
            for (index, starts) in starts.chunks(block).enumerate() {
                for (group, panels) in self.groups.iter().enumerate() {
                    let rows = Rows {
                        values: image,
                        starts,
                        segments: &[group * depth],
                        run: depth,
                    };
                    panels.multiply(&rows, shares, columns);
                    dispatch(
                        #[inline(always)]
                        || {
                            for (at, shares) in
                                shares.chunks(columns).take(starts.len()).enumerate()
                            {
                                spread(window, index * block + at, (group, groups), shares, out);
                            }
                        },
                    );
                }
            }
        });
        done(0, out);
    }
}

#[inline(always)]
fn spread(
    window: &Window,
    pixel: usize,
    (group, groups): (usize, usize),
    shares: &[f32],
    out: &mut [f32],
) {
    let Window { y, x } = window;
    let (row, column, width) = (
        pixel / x.output,
        pixel % x.output,
        shares.len() / window.taps(),
    );
    let inside = x.source(column, 0).is_some() && x.source(column, x.taps - 1).is_some();
    let joined = if inside && x.dilation == 1 && groups == 1 {
        x.taps
    } else {
        1
    };
    for tap_y in 0..y.taps {
        let Some(to_y) = y.source(row, tap_y) else {
            continue;
        };
        for tap_x in (0..x.taps).step_by(joined) {
            let Some(to_x) = x.source(column, tap_x) else {
                continue;
            };
            let shares = &shares[(tap_y * x.taps + tap_x) * width..][..joined * width];
            let sums = &mut out[((to_y * x.input + to_x) * groups + group) * width..];
            for (sum, share) in sums.iter_mut().zip(shares) {
                *sum += share;
            }
        }
    }
}
