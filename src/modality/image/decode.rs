//! Image files to pixels as Pillow gives them, and pixels back to small JPEGs.

use std::io::Cursor;
use std::ops::RangeInclusive;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageError, ImageFormat, ImageReader};
use ndarray::Array3;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::stored::{Decoded, Stored, Values, damaged, too_large};
use super::{heif, tiff};
use crate::data::Pixels;
use crate::files::{is_heif, limits};
use crate::modality::options::Transparency;
use crate::{Error, Result};

const CONVERT: &str = "Convert it to JPEG, PNG, WebP, TIFF, BMP or GIF";

/// The format by a file's first 32 bytes, since extensions are often wrong.
/// `None` for HEIC and AVIF.
pub(super) fn format(name: &str, head: &[u8]) -> Result<Option<ImageFormat>> {
    let brand = head.get(4..12).and_then(|b| b.strip_prefix(b"ftyp"));
    let unread = match (image::guess_format(head), brand) {
        (Ok(format), _) if format.reading_enabled() => return Ok(Some(format)),
        _ if is_heif(head) => return Ok(None),
        _ if head.starts_with(b"II+\0") || head.starts_with(b"MM\0+") => {
            return Ok(Some(ImageFormat::Tiff));
        }
        (_, Some(_)) => "a video",
        _ if head.starts_with(b"\xff\x0a") || head.get(4..8) == Some(b"JXL ") => "a JPEG XL image",
        _ if head.get(4..8) == Some(b"jP  ") => "a JPEG 2000 image",
        _ if head.starts_with(b"%PDF") => "a PDF",
        _ if head.is_empty() => return Err(Error::new(name, "is empty", "Copy it again")),
        _ if head.starts_with(b"version https://git-lfs") => {
            let cause = "is a Git LFS pointer, not an image";
            return Err(Error::new(name, cause, "Run `git lfs pull`"));
        }
        _ => {
            return Err(Error::new(
                name,
                "is not an image of a known format",
                CONVERT,
            ));
        }
    };
    let cause = format!("is {unread}, a format that is not read");
    Err(Error::new(name, cause, CONVERT))
}

/// By its first bytes. A PNG's 25th is its bit depth.
pub(super) fn may_be_deep(bytes: &[u8]) -> bool {
    match format("", bytes) {
        Ok(Some(ImageFormat::Png)) => bytes.get(24) == Some(&16),
        Ok(Some(ImageFormat::Tiff | ImageFormat::Pnm)) => true,
        _ => false,
    }
}

/// The first frame in 8 bits, opaque, and grey or RGB.
pub(super) fn decode(name: &str, bytes: &[u8], transparency: Transparency) -> Result<Decoded> {
    read(name, bytes, transparency, None)?.narrow(name, transparency)
}

/// As the file has it. A TIFF of as many grey pages as `bands` allows has those as its bands.
pub(super) fn read(
    name: &str,
    bytes: &[u8],
    transparency: Transparency,
    bands: Option<RangeInclusive<usize>>,
) -> Result<Stored> {
    match format(name, bytes)? {
        None => heif::read(name, bytes, transparency == Transparency::White),
        Some(ImageFormat::Jpeg) => jpeg(name, bytes),
        Some(ImageFormat::Tiff) if let Some(stored) = tiff::read(name, bytes, bands)? => Ok(stored),
        Some(format) => other(name, bytes, format),
    }
}

/// Not through `image`, which fills the missing part of a truncated file with grey.
fn jpeg(name: &str, bytes: &[u8]) -> Result<Stored> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(|e| damaged(name, e))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    limits::check_image(name, width as u64, height as u64)?;

    // Strict decoding also refuses flaws that cameras make and other decoders forgive, so it is
    // kept for files whose scan has no end marker.
    let start = decoder.inner_reader().position().unwrap_or_default();
    let scan = bytes.get(start as usize..).unwrap_or_default();
    let ends = scan.windows(2).rev().any(|pair| pair == b"\xff\xd9");
    let colours = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    let options = options.set_strict_mode(!ends);
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let exif = decoder.exif().cloned().unwrap_or_default();
    let values = decoder.decode().map_err(|e| damaged(name, e))?;
    let shape = (height, width, colours.num_components());
    Ok(Stored {
        orientation: Orientation::from_exif_chunk(&exif).unwrap_or(Orientation::NoTransforms),
        ..Pixels::from_shape_vec(shape, values)
            .map_err(|e| damaged(name, e))?
            .into()
    })
}

fn other(name: &str, bytes: &[u8], format: ImageFormat) -> Result<Stored> {
    let refuse = |error: ImageError| match error {
        ImageError::Unsupported(error) => {
            Error::new(name, format!("cannot be decoded ({error})"), CONVERT)
        }
        ImageError::Limits(_) => too_large(name),
        error => damaged(name, error),
    };
    let mut budget = image::Limits::default();
    budget.max_alloc = Some(limits::DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(budget.clone());
    let mut decoder = reader.into_decoder().map_err(refuse)?;
    let (width, height) = decoder.dimensions();
    limits::check_image(name, width.into(), height.into())?;
    budget.reserve(decoder.total_bytes()).map_err(refuse)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let channels = decoder.color_type().channel_count().into();
    let image = DynamicImage::from_decoder(decoder).map_err(refuse)?;
    let shape = (height as usize, width as usize, channels);
    let values = match usize::from(image.color().bytes_per_pixel()) / channels {
        1 => Array3::from_shape_vec(shape, image.into_bytes()).map(Values::Bytes),
        2 => Array3::from_shape_vec(shape, bytemuck::pod_collect_to_vec(image.as_bytes()))
            .map(Values::Words),
        _ => Array3::from_shape_vec(shape, bytemuck::pod_collect_to_vec(image.as_bytes()))
            .map(|values| Values::Reals(values, 1.0)),
    };
    Ok(Stored {
        values: values.map_err(|e| damaged(name, e))?,
        alpha: channels % 2 == 0,
        orientation,
    })
}

pub(super) fn encode_jpeg(pixels: &Pixels, quality: u8) -> Option<Vec<u8>> {
    let (height, width, channels) = pixels.dim();
    let colours = match channels {
        1 => ExtendedColorType::L8,
        _ => ExtendedColorType::Rgb8,
    };
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, quality)
        .encode(pixels.as_slice()?, width as u32, height as u32, colours)
        .ok()?;
    Some(jpeg)
}
