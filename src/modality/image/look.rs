//! An image and its attribution as two small pictures.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ExtendedColorType;
use image::codecs::bmp::BmpEncoder;
use ndarray::{Array2, ArrayD, Axis};

use super::decode::encode_jpeg;
use super::resize::shrink;
use super::steps::{ImageSteps, Picture};
use crate::modality::drawing::{Drawing, heat};
use crate::stats::ranks::quantile;

const THUMBNAIL_SIDE: usize = 224;
/// Gradient × input is speckled from pixel to pixel, so a larger image's heatmap adds it up in this
/// many cells a side, and blurs those.
const HEATMAP_CELLS: usize = 32;
const BLURS: usize = 3;
/// The strongest hundredth of the cells is drawn alike, so that one spike cannot blank the rest.
const FULL_COLOUR: f64 = 0.99;

pub(super) fn draw(
    steps: &ImageSteps,
    picture: &Picture,
    attribution: Option<&ArrayD<f32>>,
) -> Drawing {
    let jpeg = shrink(&picture.pixels, THUMBNAIL_SIDE).and_then(|small| encode_jpeg(&small, 90));
    let bitmap = attribution.and_then(|values| heatmap(steps, values));
    let url = |format: &str, bytes| {
        format!(
            "data:image/{format};base64,{}",
            BASE64_STANDARD.encode::<Vec<u8>>(bytes)
        )
    };
    Drawing {
        thumbnail: jpeg.map(|bytes| url("jpeg", bytes)),
        heatmap: bitmap.map(|bytes| url("bmp", bytes)),
        ..Drawing::default()
    }
}

fn heatmap(steps: &ImageSteps, attribution: &ArrayD<f32>) -> Option<Vec<u8>> {
    let plane = steps.as_image(attribution.view())?.sum_axis(Axis(2));
    let (rows, columns) = plane.dim();
    let cell = rows.max(columns).div_ceil(HEATMAP_CELLS);
    let (height, width) = (rows.div_ceil(cell), columns.div_ceil(cell));
    let mut cells = Array2::<f64>::zeros((height, width));
    for ((y, x), &value) in plane.indexed_iter() {
        cells[(y * height / rows, x * width / columns)] += f64::from(value);
    }
    if cell > 1 {
        (0..BLURS).for_each(|_| blur(&mut cells));
    }
    let full = quantile(cells.iter().map(|cell| cell.abs()), FULL_COLOUR).max(f64::MIN_POSITIVE);
    let colours: Vec<u8> = cells.iter().flat_map(|value| heat(value / full)).collect();
    let mut bitmap = Vec::new();
    let mut encoder = BmpEncoder::new(&mut bitmap);
    encoder
        .encode(
            &colours,
            width as u32,
            height as u32,
            ExtendedColorType::Rgba8,
        )
        .ok()?;
    Some(bitmap)
}

/// By the weights 1, 2, 1 along both axes.
fn blur(cells: &mut Array2<f64>) {
    for axis in [Axis(0), Axis(1)] {
        for mut lane in cells.lanes_mut(axis) {
            let (before, last) = (lane.to_owned(), lane.len() - 1);
            for (at, cell) in lane.iter_mut().enumerate() {
                *cell =
                    (before[at.saturating_sub(1)] + 2.0 * before[at] + before[last.min(at + 1)])
                        / 4.0;
            }
        }
    }
}
