//! Sums and differences over a plane of values.

use ndarray::{Array2, ArrayView2, Axis};

use crate::kernels::vectorised;

const LANES: usize = 32;

/// Summed in lanes, which is quick, accurate and the same on every machine.
pub fn average(plane: &Array2<f32>, of: impl Fn(f32) -> f32) -> f32 {
    let plane = plane.as_standard_layout();
    let (chunks, rest) = plane.as_slice().unwrap_or_default().as_chunks::<LANES>();
    let mut lanes = vectorised(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for chunk in chunks {
                for (sum, &value) in lanes.iter_mut().zip(chunk) {
                    *sum += of(value);
                }
            }
            lanes
        },
    );
    for (sum, &value) in lanes.iter_mut().zip(rest) {
        *sum += of(value);
    }
    lanes.iter().sum::<f32>() / plane.len().max(1) as f32
}

pub fn mean(plane: &Array2<f32>) -> f32 {
    average(plane, |value| value)
}

pub fn rms(plane: &Array2<f32>) -> f32 {
    average(plane, |value| value * value).sqrt()
}

/// A function of the values at each place in planes of one size. Unlike `ndarray::Zip`, it is
/// vectorised on parts of a plane too.
pub fn combine<const N: usize>(
    planes: [ArrayView2<f32>; N],
    of: impl Fn([f32; N]) -> f32 + Copy,
) -> Array2<f32> {
    let (rows, columns) = planes[0].dim();
    let copies = planes
        .each_ref()
        .map(|plane| (plane.stride_of(Axis(1)) != 1).then(|| plane.as_standard_layout()));
    let planes: [_; N] = std::array::from_fn(|at| {
        copies[at]
            .as_ref()
            .map_or(planes[at].view(), |it| it.view())
    });
    let mut values = Array2::zeros((rows, columns));
    for (row, line) in values.rows_mut().into_iter().enumerate() {
        let lines = planes
            .each_ref()
            .map(|plane| plane.row(row).to_slice().unwrap_or_default());
        let line = line.into_slice().unwrap_or_default();
        vectorised(
            #[inline(always)]
            || combine_line(lines, line, of),
        );
    }
    values
}

#[inline(always)]
fn combine_line<const N: usize>(
    mut lines: [&[f32]; N],
    to: &mut [f32],
    of: impl Fn([f32; N]) -> f32,
) {
    for line in &mut lines {
        *line = &line[..to.len()];
    }
    for at in 0..to.len() {
        let mut values = [0.0; N];
        for (value, line) in values.iter_mut().zip(lines) {
            *value = line[at];
        }
        to[at] = of(values);
    }
}

/// A function of each value and the next along an axis.
pub fn pairs(plane: ArrayView2<f32>, axis: usize, of: impl Fn(f32, f32) -> f32) -> Array2<f32> {
    let length = plane.len_of(Axis(axis));
    let sides = [0..length.saturating_sub(1), length.min(1)..length];
    combine(
        sides.map(|range| plane.slice_axis(Axis(axis), range.into())),
        |[a, b]| of(a, b),
    )
}

pub fn step(plane: ArrayView2<f32>, axis: usize) -> Array2<f32> {
    pairs(plane, axis, |before, after| after - before)
}

/// The means of square tiles.
pub fn shrink<const SIDE: usize>(plane: &Array2<f32>) -> Array2<f32> {
    let (rows, columns) = (plane.nrows() / SIDE, plane.ncols() / SIDE);
    if rows == 0 {
        return Array2::zeros((rows, columns));
    }
    let lines =
        std::array::from_fn(|at| plane.slice(ndarray::s![at..rows * SIDE; SIDE, ..columns * SIDE]));
    let sums = combine::<SIDE>(lines, |column| column.iter().sum());
    let tiles = sums
        .as_slice()
        .unwrap_or_default()
        .as_chunks::<SIDE>()
        .0
        .iter();
    let means = tiles.map(|tile| tile.iter().sum::<f32>() / (SIDE * SIDE) as f32);
    Array2::from_shape_vec((rows, columns), means.collect()).unwrap_or_default()
}
