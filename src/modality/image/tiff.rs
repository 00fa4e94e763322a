//! The TIFFs of instruments: signed, float, or with any number of bands.

use std::io::Cursor;
use std::ops::RangeInclusive;

use image::metadata::Orientation;
use ndarray::{Array3, ShapeError};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError, TiffResult};

use super::stored::{Stored, Values, damaged, too_large};
use crate::Result;
use crate::files::limits;

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

/// `None` for the kinds that a photo editor writes, such as CMYK or one bit a pixel. As many grey
/// pages as `stack` allows are bands.
pub(super) fn read(
    name: &str,
    bytes: &[u8],
    stack: Option<RangeInclusive<usize>>,
) -> Result<Option<Stored>> {
    let refuse = |error: TiffError| match error {
        TiffError::LimitsExceeded => too_large(name),
        error => damaged(name, error),
    };
    let mut budget = Limits::default();
    (budget.decoding_buffer_size, budget.intermediate_buffer_size) = (
        limits::DECODED_BYTES as usize,
        limits::DECODED_BYTES as usize,
    );
    let Ok(mut tiff) = Decoder::new(Cursor::new(bytes)).map(|tiff| tiff.with_limits(budget)) else {
        return Ok(None);
    };
    let extra = tiff
        .find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)
        .ok()
        .flatten()
        .unwrap_or_default();
    let (bands, bits, alpha) = match tiff.colortype() {
        Ok(ColorType::Gray(bits)) => (1, bits, false),
        Ok(ColorType::RGB(bits)) => (3, bits, false),
        Ok(ColorType::RGBA(bits)) => (4, bits, true),
        Ok(ColorType::Multiband {
            bit_depth,
            num_samples,
        }) => (
            num_samples.into(),
            bit_depth,
            matches!(extra[..], [.., 1 | 2]),
        ),
        _ => return Ok(None),
    };
    if !matches!(bits, 8 | 16 | 32 | 64) {
        return Ok(None);
    }
    let (width, height) = tiff.dimensions().map_err(refuse)?;
    limits::check_image(name, width.into(), height.into())?;
    let orientation = tiff
        .find_tag_unsigned(Tag::Orientation)
        .ok()
        .flatten()
        .and_then(Orientation::from_exif);
    let pages = stack.filter(|_| bands == 1).and_then(|stack| {
        like_pages(&mut tiff, *stack.end())
            .ok()
            .filter(|pages| stack.contains(pages))
    });
    let pages = pages.unwrap_or(1);
    let values = u64::from(width) * u64::from(height) * (bands * pages) as u64;
    if values * u64::from(bits / 8) > limits::DECODED_BYTES {
        return Err(too_large(name));
    }
    let (mut planar, mut all) = (pages > 1, Vec::new());
    for page in 0..pages {
        let mut values = DecodingResult::U8(Vec::new());
        tiff.seek_to_image(page).map_err(refuse)?;
        planar |= tiff
            .read_image_to_buffer(&mut values)
            .map_err(refuse)?
            .planes
            > 1;
        all.push(values);
    }
    let values = join(
        all,
        [height as usize, width as usize, bands * pages],
        planar,
    );
    Ok(Some(Stored {
        values: values.map_err(|error| damaged(name, error))?,
        alpha,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
    }))
}

/// How many pages from the first on have its size and type, counted to just past `most`.
fn like_pages(tiff: &mut Tiff, most: usize) -> TiffResult<usize> {
    let (first, mut pages) = ((tiff.dimensions()?, tiff.colortype()?), 1);
    while tiff.more_images() && pages <= most {
        tiff.next_image()?;
        if (tiff.dimensions()?, tiff.colortype()?) != first {
            break;
        }
        pages += 1;
    }
    Ok(pages)
}

fn join(
    pages: Vec<DecodingResult>,
    shape: [usize; 3],
    planar: bool,
) -> std::result::Result<Values, ShapeError> {
    fn shaped<T: Clone>(
        mut values: Vec<T>,
        [height, width, bands]: [usize; 3],
        planar: bool,
    ) -> std::result::Result<Array3<T>, ShapeError> {
        // Planes that are no part of the colours may follow.
        values.truncate(height * width * bands);
        match planar {
            true => Ok(Array3::from_shape_vec((bands, height, width), values)?
                .permuted_axes([1, 2, 0])
                .as_standard_layout()
                .into_owned()),
            false => Array3::from_shape_vec((height, width, bands), values),
        }
    }
    let (mut bytes, mut words, mut reals, mut white) = (Vec::new(), Vec::new(), Vec::new(), 1.0);
    for page in pages {
        macro_rules! real {
            ($values:expr, $white:expr) => {{
                reals.extend($values.into_iter().map(|value| value as f32));
                white = $white as f32;
            }};
        }
        match page {
            DecodingResult::U8(values) => bytes.extend(values),
            DecodingResult::U16(values) => words.extend(values),
            DecodingResult::F16(values) => reals.extend(values.into_iter().map(f32::from)),
            DecodingResult::F32(values) => reals.extend(values),
            DecodingResult::F64(values) => real!(values, 1),
            DecodingResult::I8(values) => real!(values, i8::MAX),
            DecodingResult::I16(values) => real!(values, i16::MAX),
            // Wider whole numbers hold counts, which hardly ever pass 16 bits.
            DecodingResult::U32(values) => real!(values, u16::MAX),
            DecodingResult::U64(values) => real!(values, u16::MAX),
            DecodingResult::I32(values) => real!(values, u16::MAX),
            DecodingResult::I64(values) => real!(values, u16::MAX),
        }
    }
    Ok(match (bytes.is_empty(), words.is_empty()) {
        (false, _) => Values::Bytes(shaped(bytes, shape, planar)?),
        (_, false) => Values::Words(shaped(words, shape, planar)?),
        _ => Values::Reals(shaped(reals, shape, planar)?, white),
    })
}
