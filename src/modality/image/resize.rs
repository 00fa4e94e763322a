//! Resizing and cropping as Pillow and torchvision do it.

use std::ops::Range;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{F32, U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::metadata::Orientation;
use ndarray::{Array3, ArrayView3, Axis, Slice, s};

use super::steps::{ImageSteps, Picture, Sizing};
use super::stored::Decoded;
use crate::data::Pixels;
use crate::modality::options::{Fit, Interpolation};

/// What happens along one axis: it is scaled to `length`, of which `kept` remains.
#[derive(Clone)]
struct Span {
    length: usize,
    kept: Range<usize>,
}

impl Span {
    fn whole(length: usize) -> Self {
        let kept = 0..length;
        Self { length, kept }
    }

    fn centre(length: usize, size: usize) -> Self {
        let start = (length.saturating_sub(size) as f64 / 2.0).round_ties_even() as usize;
        let kept = start..start + size.min(length);
        Self { length, kept }
    }

    fn mirrored(self) -> Self {
        let kept = self.length - self.kept.end..self.length - self.kept.start;
        Self { kept, ..self }
    }

    /// The kept part's start and extent in a source of `from` pixels.
    fn in_source(&self, from: usize) -> (f64, f64) {
        let at = |edge: usize| edge as f64 * from as f64 / self.length as f64;
        let start = at(self.kept.start);
        // Rounding must not carry the end past the source's.
        let extent = (at(self.kept.end) - start).min((from as f64).next_down() - start);
        let whole = self.kept.len() == self.length;
        (start, if whole { from as f64 } else { extent })
    }
}

impl Sizing {
    /// The height and width that an image of this size gets, rounded as transformers does.
    pub(super) fn apply(self, from: [usize; 2]) -> [usize; 2] {
        let sides = from.map(|side| side as f64);
        let size = match self {
            Self::Edges {
                shortest,
                longest,
                multiple,
                up,
            } => {
                let (short, long) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
                let length = match long / short * shortest as f64 > longest as f64 {
                    true => longest as f64 * short / long,
                    false => shortest as f64,
                };
                let shorter = length.round_ties_even();
                let scaled = sides.map(|side| match side == short {
                    _ if short == shorter => side,
                    true => shorter,
                    false => (length * long / short).floor(),
                });
                let multiple = multiple.max(1) as f64;
                scaled
                    .map(|side| multiple * if up { f64::ceil } else { f64::floor }(side / multiple))
            }
            Self::Nearest { size, multiple } => {
                let [down, across] = [0, 1].map(|axis| size[axis] as f64 / sides[axis]);
                let scale = if (1.0 - across).abs() < (1.0 - down).abs() {
                    across
                } else {
                    down
                };
                let multiple = multiple.max(1) as f64;
                sides.map(|side| (scale * side / multiple).round_ties_even() * multiple)
            }
        };
        size.map(|side| (side as usize).max(1))
    }
}

fn scaled_size(from: [usize; 2], steps: &ImageSteps) -> [usize; 2] {
    let to = steps.resize;
    let ratios = [0, 1].map(|axis| from[axis] as f64 / to[axis] as f64);
    let divided = |ratio: f64| from.map(|side| (side as f64 / ratio).round_ties_even() as usize);
    let sized = steps.sizing.map(|sizing| sizing.apply(from));
    if let Some(size) = sized.filter(|size| size[0] <= to[0] && size[1] <= to[1]) {
        return size;
    }
    let size = match steps.fit {
        Fit::Stretch => to,
        // torchvision, which timm uses for a square, rounds the longer side down.
        Fit::Cover if to[0] == to[1] => {
            let shorter = from[0].min(from[1]) as u64;
            from.map(|side| (side as u64 * to[0] as u64 / shorter).min(1 << 30) as usize)
        }
        Fit::Cover => divided(ratios[0].min(ratios[1])),
        Fit::Contain => divided(ratios[0].max(ratios[1])),
    };
    size.map(|side| side.clamp(1, 1 << 30))
}

/// What pixels are made of.
trait Level: bytemuck::Pod {
    fn of(level: u8) -> Self;

    /// The source is in standard layout.
    fn scaled(
        source: ArrayView3<Self>,
        axis: Axis,
        span: &Span,
        filter: Interpolation,
    ) -> Option<Array3<Self>>;
}

impl Level for u8 {
    fn of(level: u8) -> Self {
        level
    }

    fn scaled(
        source: ArrayView3<u8>,
        axis: Axis,
        span: &Span,
        filter: Interpolation,
    ) -> Option<Pixels> {
        match source.dim().2 {
            1 => convolve::<U8, _>(source, axis, span, filter),
            _ => convolve::<U8x3, _>(source, axis, span, filter),
        }
    }
}

impl Level for f32 {
    fn of(level: u8) -> Self {
        level.into()
    }

    fn scaled(
        source: ArrayView3<f32>,
        axis: Axis,
        span: &Span,
        filter: Interpolation,
    ) -> Option<Array3<f32>> {
        let mut shape = source.raw_dim();
        shape[axis.index()] = span.kept.len();
        let mut result = Array3::zeros(shape);
        for (mut to, from) in result
            .axis_chunks_iter_mut(Axis(2), 1)
            .zip(source.axis_chunks_iter(Axis(2), 1))
        {
            to.assign(&convolve::<F32, _>(
                from.as_standard_layout().view(),
                axis,
                span,
                filter,
            )?);
        }
        Some(result)
    }
}

/// The upright picture that the model sees.
pub(super) fn fit(mut image: Decoded, steps: &ImageSteps) -> Option<Picture> {
    if steps.channels() == 1 && image.pixels.dim().2 == 3 {
        image.pixels = grey(&image.pixels);
    }
    fitted(image, steps, Picture::whole)
}

pub(super) fn fit_deep(image: Decoded<f32>, steps: &ImageSteps) -> Option<Picture> {
    fitted(image, steps, |levels, original| {
        steps.picture(levels, original)
    })
}

fn fitted<T: Level>(
    image: Decoded<T>,
    steps: &ImageSteps,
    picture: impl Fn(Array3<T>, (u32, u32)) -> Picture,
) -> Option<Picture> {
    use Orientation::*;
    // Turning the small result is far cheaper than turning the photo.
    let (swapped, mirrored) = match image.orientation {
        NoTransforms => (false, [false, false]),
        FlipHorizontal => (false, [false, true]),
        FlipVertical => (false, [true, false]),
        Rotate180 => (false, [true, true]),
        Rotate90FlipH => (true, [false, false]),
        Rotate90 => (true, [false, true]),
        Rotate270 => (true, [true, false]),
        Rotate270FlipH => (true, [true, true]),
    };
    let stored = |axis: usize| Axis(axis ^ usize::from(swapped));
    let mut pixels = image.pixels;
    let upright = [0, 1].map(|axis| pixels.len_of(stored(axis)));
    let scaled = scaled_size(upright, steps);
    // Pillow rounds to 8 bits between its passes, and makes the horizontal one first.
    for axis in [1, 0] {
        let span = Span::centre(scaled[axis], steps.size[axis]);
        let span = if mirrored[axis] {
            span.mirrored()
        } else {
            span
        };
        pixels = scale(pixels, stored(axis), &span, steps.interpolation)?;
    }
    if swapped {
        pixels.swap_axes(0, 1);
    }
    for axis in (0..2).filter(|&axis| mirrored[axis]) {
        pixels.invert_axis(Axis(axis));
    }
    let (pixels, inside) = padded(pixels, steps);
    let mut picture = picture(pixels, (upright[1] as u32, upright[0] as u32));
    if steps.padding.is_some() {
        picture.inside = inside;
    }
    Some(picture)
}

fn grey(pixels: &Pixels) -> Pixels {
    let plane = |channel: usize| pixels.slice(s![.., .., channel..=channel]);
    ndarray::Zip::from(plane(0))
        .and(plane(1))
        .and(plane(2))
        .map_collect(|&r, &g, &b| {
            let [r, g, b] = [r, g, b].map(u32::from);
            ((19595 * r + 38470 * g + 7471 * b + 0x8000) >> 16) as u8
        })
}

/// In the model's size and channels and in standard layout, with the rows and columns that it fills.
fn padded<T: Level>(pixels: Array3<T>, steps: &ImageSteps) -> (Array3<T>, [Range<usize>; 2]) {
    let shape = (steps.size[0], steps.size[1], steps.channels());
    if pixels.dim() == shape && pixels.is_standard_layout() {
        return (pixels, steps.size.map(|side| 0..side));
    }
    let mut canvas = Array3::from_elem(shape, T::of(0));
    for (channel, mut plane) in canvas.axis_iter_mut(Axis(2)).enumerate() {
        let mean = (steps.mean[steps.colour_of(channel)] * 255.0).round() as u8;
        plane.fill(T::of(steps.padding.and_then(|it| it.level).unwrap_or(mean)));
    }
    let corner = steps.padding.is_some_and(|padding| padding.corner);
    let [rows, columns] = [0, 1].map(|axis| {
        let length = pixels.len_of(Axis(axis));
        let start = if corner {
            0
        } else {
            (steps.size[axis] - length) / 2
        };
        start..start + length
    });
    canvas
        .slice_mut(s![rows.clone(), columns.clone(), ..])
        .assign(&pixels);
    (canvas, [rows, columns])
}

pub(super) fn shrink(pixels: &Pixels, side: usize) -> Option<Pixels> {
    let (height, width, _) = pixels.dim();
    let longer = height.max(width);
    let span = |length: usize| Span::whole((length * side.min(longer) / longer).max(1));
    let narrow = scale(
        pixels.clone(),
        Axis(1),
        &span(width),
        Interpolation::Bilinear,
    )?;
    scale(narrow, Axis(0), &span(height), Interpolation::Bilinear)
}

fn scale<T: Level>(
    mut pixels: Array3<T>,
    axis: Axis,
    span: &Span,
    filter: Interpolation,
) -> Option<Array3<T>> {
    if pixels.len_of(axis) == span.length {
        pixels.slice_axis_inplace(axis, Slice::from(span.kept.clone()));
        return Some(pixels);
    }
    T::scaled(pixels.as_standard_layout().view(), axis, span, filter)
}

fn convolve<P: PixelTrait, T: Level>(
    source: ArrayView3<T>,
    axis: Axis,
    span: &Span,
    filter: Interpolation,
) -> Option<Array3<T>> {
    let (height, width, channels) = source.dim();
    let mut spans = [Span::whole(height), Span::whole(width)];
    spans[axis.index()] = span.clone();
    let ((top, tall), (left, wide)) = (spans[0].in_source(height), spans[1].in_source(width));
    let algorithm = match filter {
        Interpolation::Nearest => ResizeAlg::Nearest,
        Interpolation::Box => ResizeAlg::Convolution(FilterType::Box),
        Interpolation::Bilinear => ResizeAlg::Convolution(FilterType::Bilinear),
        Interpolation::Linear => ResizeAlg::Interpolation(FilterType::Bilinear),
        Interpolation::Hamming => ResizeAlg::Convolution(FilterType::Hamming),
        Interpolation::Bicubic => ResizeAlg::Convolution(FilterType::CatmullRom),
        Interpolation::Lanczos => ResizeAlg::Convolution(FilterType::Lanczos3),
    };
    let options = (ResizeOptions::new().resize_alg(algorithm)).crop(left, top, wide, tall);
    let [rows, columns] = spans.map(|span| span.kept.len());
    let mut result = Array3::from_elem((rows, columns, channels), T::of(0));
    let from = TypedImageRef::<P>::from_buffer(
        width as u32,
        height as u32,
        bytemuck::cast_slice(source.to_slice()?),
    );
    let to = TypedImage::<P>::from_buffer(
        columns as u32,
        rows as u32,
        bytemuck::cast_slice_mut(result.as_slice_mut()?),
    );
    let resized = Resizer::new().resize_typed(&from.ok()?, &mut to.ok()?, &options);
    resized.ok().map(|()| result)
}
