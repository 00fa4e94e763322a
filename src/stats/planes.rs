//! Sums and differences over a plane of values.

use ndarray::{Array2, ArrayView2, Axis, Zip};

/// Summed in lanes, which is quick, accurate and the same on every machine.
pub fn average(plane: &Array2<f32>, of: impl Fn(f32) -> f32) -> f32 {
    let plane = plane.as_standard_layout();
    let mut lanes = [0.0; 32];
    for chunk in plane.as_slice().unwrap_or_default().chunks(lanes.len()) {
        lanes
            .iter_mut()
            .zip(chunk)
            .for_each(|(sum, &value)| *sum += of(value));
    }
    lanes.iter().sum::<f32>() / plane.len().max(1) as f32
}

pub fn mean(plane: &Array2<f32>) -> f32 {
    average(plane, |value| value)
}

pub fn rms(plane: &Array2<f32>) -> f32 {
    average(plane, |value| value * value).sqrt()
}

/// A function of each value and the next along an axis.
pub fn pairs(plane: ArrayView2<f32>, axis: usize, of: impl Fn(f32, f32) -> f32) -> Array2<f32> {
    let length = plane.len_of(Axis(axis));
    let [before, after] = [0..length.saturating_sub(1), length.min(1)..length]
        .map(|range| plane.slice_axis(Axis(axis), range.into()));
    Zip::from(before).and(after).map_collect(|&a, &b| of(a, b))
}

pub fn step(plane: ArrayView2<f32>, axis: usize) -> Array2<f32> {
    pairs(plane, axis, |before, after| after - before)
}

/// The means of square tiles.
pub fn shrink(plane: &Array2<f32>, side: usize) -> Array2<f32> {
    let mut tiles = Array2::zeros((plane.nrows() / side, plane.ncols() / side));
    for (mut line, band) in tiles
        .rows_mut()
        .into_iter()
        .zip(plane.axis_chunks_iter(Axis(0), side))
    {
        let sums = band.sum_axis(Axis(0)).to_vec();
        for (tile, values) in line.iter_mut().zip(sums.chunks_exact(side)) {
            *tile = values.iter().sum::<f32>() / (side * side) as f32;
        }
    }
    tiles
}
