//! Image files to pixels as Pillow gives them, and pixels back to small JPEGs.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageError, ImageFormat, ImageReader};
use ndarray::{Axis, s};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::data::Pixels;
use crate::files::limits;
use crate::modality::options::Transparency;
use crate::{Error, Result};

const CONVERT: &str = "Convert it to JPEG, PNG, WebP, TIFF, BMP or GIF";

/// The first frame in 8 bits, opaque, and not yet turned upright.
pub(super) struct Decoded {
    pub pixels: Pixels,
    pub orientation: Orientation,
}

impl Decoded {
    /// Its height and width once it is turned.
    pub fn upright_size(&self) -> [usize; 2] {
        use Orientation::*;
        let (height, width, _) = self.pixels.dim();
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => [width, height],
            _ => [height, width],
        }
    }
}

impl From<Pixels> for Decoded {
    fn from(pixels: Pixels) -> Self {
        Self {
            pixels,
            orientation: Orientation::NoTransforms,
        }
    }
}

/// The format by a file's first 32 bytes, since extensions are often wrong.
pub(super) fn format(name: &str, head: &[u8]) -> Result<ImageFormat> {
    let brand = head.get(4..12).and_then(|b| b.strip_prefix(b"ftyp"));
    let unread = match (image::guess_format(head), brand) {
        (Ok(format), _) if format.reading_enabled() => return Ok(format),
        (_, Some(b"avif" | b"avis")) => "an AVIF image",
        (_, Some(b"heic" | b"heix" | b"hevc" | b"mif1" | b"msf1")) => "a HEIC (HEIF) image",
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

pub(super) fn decode(name: &str, bytes: &[u8], transparency: Transparency) -> Result<Decoded> {
    match format(name, bytes)? {
        ImageFormat::Jpeg => jpeg(name, bytes),
        format => other(name, bytes, format, transparency),
    }
}

fn damaged(name: &str, error: impl ToString) -> Error {
    let error = error.to_string();
    let cause = format!("is truncated or damaged ({})", error.trim());
    Error::new(name, cause, "Copy or save it again")
}

/// Not through `image`, which fills the missing part of a truncated file with grey.
fn jpeg(name: &str, bytes: &[u8]) -> Result<Decoded> {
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
    Ok(Decoded {
        pixels: Pixels::from_shape_vec(shape, values).map_err(|e| damaged(name, e))?,
        orientation: Orientation::from_exif_chunk(&exif).unwrap_or(Orientation::NoTransforms),
    })
}

fn other(
    name: &str,
    bytes: &[u8],
    format: ImageFormat,
    transparency: Transparency,
) -> Result<Decoded> {
    let refuse = |error: ImageError| match error {
        ImageError::Unsupported(error) => {
            Error::new(name, format!("cannot be decoded ({error})"), CONVERT)
        }
        ImageError::Limits(_) => {
            let cause = format!(
                "is too large: the limit is {} MB decoded",
                limits::DECODED_BYTES / limits::MB
            );
            Error::new(name, cause, "Save it at a smaller size")
        }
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
    let values = match usize::from(image.color().bytes_per_pixel()) / channels {
        1 => image.into_bytes(),
        2 => (image.as_bytes().as_chunks().0.iter())
            .map(|&wide| ((u32::from(u16::from_ne_bytes(wide)) + 128) / 257) as u8)
            .collect(),
        _ => (image.as_bytes().as_chunks().0.iter())
            .map(|&float| (f32::from_ne_bytes(float) * 255.0 + 0.5) as u8)
            .collect(),
    };

    let pixels = Pixels::from_shape_vec((height as usize, width as usize, channels), values);
    Ok(Decoded {
        pixels: opaque(pixels.map_err(|e| damaged(name, e))?, transparency),
        orientation,
    })
}

/// Drops the alpha channel of an image with 2 or 4 channels.
pub(super) fn opaque(pixels: Pixels, transparency: Transparency) -> Pixels {
    let (height, width, channels) = pixels.dim();
    if channels % 2 == 1 {
        return pixels;
    }
    if transparency == Transparency::Drop {
        return pixels
            .slice(s![.., .., ..channels - 1])
            .as_standard_layout()
            .into_owned();
    }
    let alpha = pixels.index_axis(Axis(2), channels - 1);
    let mut flat = Pixels::zeros((height, width, channels - 1));
    for (mut to, from) in flat.axis_iter_mut(Axis(2)).zip(pixels.axis_iter(Axis(2))) {
        ndarray::azip!((to in &mut to, &from in &from, &alpha in &alpha) {
            *to = 255 - ((u16::from(255 - from) * u16::from(alpha) + 127) / 255) as u8;
        });
    }
    flat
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
