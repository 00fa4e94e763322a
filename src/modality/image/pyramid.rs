//! What stands in for a model of images: edges, lines and spots at four scales, and where they lie.

use ndarray::{Array2, ArrayView2, ArrayView3, Axis, s};

use crate::model::{Layer, Moments};
use crate::stats::planes::{average, combine, mean, shrink};

const SCALES: [&str; 4] = [
    "finest detail",
    "fine detail",
    "medium detail",
    "coarse detail",
];
/// A plane's own values, and its responses in [`responses`].
const FILTERS: usize = 9;
/// The vector has a grid of so many cells a side, which is too coarse to show a picture.
const GRID: usize = 4;

/// Brightness and two of colour, or each band. The finest scale has the first alone.
fn planes_at(scale: usize, channels: usize) -> usize {
    if scale == 0 { 1 } else { channels }
}

pub(super) fn layers(channels: usize) -> Vec<Layer> {
    let layer =
        |(scale, name): (usize, &&str)| Layer::plain(*name, FILTERS * planes_at(scale, channels));
    SCALES.iter().enumerate().map(layer).collect()
}

/// `gain` makes levels of the image's values.
pub(super) fn represent(image: ArrayView3<f32>, gain: f32) -> (Vec<Moments>, Vec<f32>) {
    let bands: Vec<ArrayView2<f32>> = image.axis_iter(Axis(2)).collect();
    let mut planes: Vec<Array2<f32>> = match bands[..] {
        [red, green, blue] => {
            let mix = |[r, g, b]: [f32; 3]| {
                combine([red, green, blue], move |[x, y, z]| {
                    gain * (r * x + g * y + b * z)
                })
            };
            [[1.0 / 3.0; 3], [0.5, 0.0, -0.5], [-0.25, 0.5, -0.25]]
                .map(mix)
                .into()
        }
        _ => bands.iter().map(|band| band * gain).collect(),
    };
    let (mut layers, mut vector) = (Vec::new(), Vec::new());
    for scale in 0..SCALES.len() {
        let mut layer = Moments {
            positions: planes[0].len().max(1),
            ..Moments::single(Vec::new())
        };
        for (place, plane) in planes
            .iter()
            .take(planes_at(scale, planes.len()))
            .enumerate()
        {
            for (filter, response) in [plane].into_iter().chain(&responses(plane)).enumerate() {
                let middle = mean(response);
                layer.mean.push(middle);
                layer.variance.push(average(response, |value| {
                    (value - middle) * (value - middle)
                }));
                match (scale, place, filter) {
                    (1, ..3, 0) => vector.extend(grid(response).map(|level| level / gain)),
                    (1, 0, 1..5) => vector.extend(grid(response).map(|root| root / gain.sqrt())),
                    _ => {}
                }
            }
        }
        layers.push(layer);
        planes = planes.iter().map(shrink::<2>).collect();
    }
    (layers, vector)
}

/// The roots of the sizes of edges in four directions, of bright and dark spots, of corners, and of
/// lines along the axes. The root keeps a few strong edges from outweighing a faint change in all.
fn responses(plane: &Array2<f32>) -> [Array2<f32>; FILTERS - 1] {
    let (rows, columns) = (
        plane.nrows().saturating_sub(2),
        plane.ncols().saturating_sub(2),
    );
    if rows == 0 || columns == 0 {
        return Default::default();
    }
    let at = |y: usize, x: usize| plane.slice(s![y..y + rows, x..x + columns]);
    let edge = |a, b| combine([a, b], |[a, b]| (a - b).abs().sqrt());
    let bend = |a, b| combine([a, at(1, 1), b], |[a, middle, b]| 2.0 * middle - a - b);
    let (across, down) = (bend(at(1, 0), at(1, 2)), bend(at(0, 1), at(2, 1)));
    let bends = [across.view(), down.view()];
    let corners = [at(0, 0), at(0, 2), at(2, 0), at(2, 2)];
    [
        edge(at(1, 0), at(1, 2)),
        edge(at(0, 1), at(2, 1)),
        edge(at(0, 0), at(2, 2)),
        edge(at(0, 2), at(2, 0)),
        combine(bends, |[across, down]| (across + down).max(0.0).sqrt()),
        combine(bends, |[across, down]| (-across - down).max(0.0).sqrt()),
        combine(corners, |[a, b, c, d]| (a - b - c + d).abs().sqrt()),
        combine(bends, |[across, down]| (across - down).abs().sqrt()),
    ]
}

fn grid(plane: &Array2<f32>) -> impl Iterator<Item = f32> {
    let span = |cell: usize, length: usize| cell * length / GRID..(cell + 1) * length / GRID;
    (0..GRID * GRID).map(move |cell| {
        let part = plane.slice(s![
            span(cell / GRID, plane.nrows()),
            span(cell % GRID, plane.ncols())
        ]);
        part.mean().unwrap_or_default()
    })
}
