//! HEIC and AVIF: one container, which holds tiles of HEVC or of AV1.

use oxideav_heif::compose::{GridCanvas, apply_transforms_owned, attach_alpha};
use oxideav_heif::derived::{ImageKind, ImageNode, build_primary_graph};
use oxideav_heif::props::Colr;
use oxideav_heif::rgb::planes_to_rgb8;
use oxideav_heif::{Chroma, HeifFile, HeifFrame, HeifPixelFormat, HevcConfig, Plane};
use rust_h265::{PixelData, parse_hvcc, parse_nal};
use rusty_av1d::pixel::YUVRange;
use rusty_av1d::{PixelLayout, PlanarImageComponent, Settings};

use super::stored::{Stored, damaged};
use crate::Error;
use crate::data::Pixels;
use crate::error::guard;
use crate::files::limits;

enum Fault {
    Damaged(String),
    Unsupported(String),
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Damaged(error.to_string())
    }
}

type Result<T> = std::result::Result<T, Fault>;

/// Upright, in 8 bits. Its transparency is decoded only with `alpha`.
pub(super) fn read(name: &str, bytes: &[u8], alpha: bool) -> crate::Result<Stored> {
    let file = HeifFile::parse_borrowed(bytes).map_err(|error| damaged(name, error))?;
    let image = build_primary_graph(&file).map_err(|error| damaged(name, error))?;
    let (width, height) = image
        .reconstructed_size()
        .map_err(|error| damaged(name, error))?;
    limits::check_image(name, width.into(), height.into())?;
    // The AV1 decoder panics on some damaged streams.
    match guard(name, || Ok(pixels(&file, &image, alpha)))
        .map_err(|_| damaged(name, "its decoder failed"))?
    {
        Ok(pixels) => Ok(pixels.into()),
        Err(Fault::Damaged(why)) => Err(damaged(name, why)),
        Err(Fault::Unsupported(why)) => Err(Error::new(
            name,
            format!("cannot be decoded, since {why}"),
            "Convert it to JPEG or PNG",
        )),
    }
}

fn pixels(file: &HeifFile<&[u8]>, image: &ImageNode, alpha: bool) -> Result<Pixels> {
    let mut colours = None;
    let mut frame = compose(file, image, &mut colours)?;
    if let Some(mask) = image.alpha.as_ref().filter(|_| alpha) {
        frame = attach_alpha(&frame, &compose(file, mask, &mut None)?)?;
    }
    let HeifFrame {
        width,
        height,
        format,
        planes,
        ..
    } = frame;
    let values = planes_to_rgb8(
        width,
        height,
        format,
        &planes,
        colours.as_ref(),
        format.has_alpha,
    )?;
    Ok(Pixels::from_shape_vec(
        (
            height as usize,
            width as usize,
            3 + usize::from(format.has_alpha),
        ),
        values,
    )?)
}

/// `colours` gets the outermost statement of how the planes become RGB.
fn compose(
    file: &HeifFile<&[u8]>,
    image: &ImageNode,
    colours: &mut Option<Colr>,
) -> Result<HeifFrame> {
    let properties = &image.properties;
    *colours = colours.take().or(properties.nclx().cloned());
    let frame = match (&image.kind, properties.hvcc(), &image.inputs[..]) {
        (ImageKind::Coded(_), Some(config), _) => hevc(config, &file.item_data(image.item.id)?)?,
        (ImageKind::Coded(_), ..) if properties.av1c().is_some() => {
            let (width, height) = image.reconstructed_size()?;
            av1(
                &file.item_data(image.item.id)?,
                width.saturating_mul(height),
                colours,
            )?
        }
        (ImageKind::Grid(grid), _, tiles) => {
            let mut canvas = GridCanvas::new(grid);
            for (place, tile) in tiles.iter().enumerate() {
                canvas.place(place, &compose(file, tile, colours)?)?;
            }
            canvas.finish()?
        }
        // The first input of a tone map is the picture that an ordinary screen shows.
        (ImageKind::Identity | ImageKind::ToneMap(_), _, [base, ..]) => {
            compose(file, base, colours)?
        }
        _ => {
            return Err(Fault::Unsupported(
                "its picture is neither HEVC nor AV1".into(),
            ));
        }
    };
    Ok(apply_transforms_owned(
        frame,
        properties.transformative(),
        false,
    )?)
}

fn frame(size: (u32, u32), chroma: Chroma, depth: u8, planes: Vec<Plane>) -> Result<HeifFrame> {
    let mut frame = HeifFrame::zeroed(1, 1, HeifPixelFormat::new(chroma, depth, false)?)?;
    (frame.width, frame.height, frame.planes) = (size.0, size.1, planes);
    frame.validate()?;
    Ok(frame)
}

fn hevc(config: &HevcConfig, data: &[u8]) -> Result<HeifFrame> {
    if ![1, 3].contains(&config.chroma_format_idc) {
        return Err(Fault::Unsupported(format!(
            "its HEVC picture is {}",
            config.chroma_name()
        )));
    }
    let settings = config.arrays.iter().flat_map(|array| &array.nal_units);
    let mut decoder = rust_h265::Decoder::new();
    let mut picture = None;
    for unit in settings
        .filter_map(|unit| parse_nal(unit))
        .chain(parse_hvcc(data, config.length_size))
    {
        picture = picture.or(decoder.decode_nal(&unit)?);
    }
    let picture = picture.or_else(|| decoder.flush());
    if let Some(error) = decoder.next_error() {
        return Err(error.into());
    }
    let picture = picture.ok_or_else(|| Fault::Damaged("it holds no picture".into()))?;
    let chroma = if picture.chroma_format_idc == 1 {
        Chroma::Yuv420
    } else {
        Chroma::Yuv444
    };
    let (across, _) = chroma.chroma_dims(picture.width, picture.height);
    let planes = [
        (picture.y, picture.width),
        (picture.u, across),
        (picture.v, across),
    ];
    let planes = planes.map(|(values, width)| match values {
        PixelData::U8(values) => Plane::new(width as usize, values),
        PixelData::U16(values) => Plane::new(
            2 * width as usize,
            values.into_iter().flat_map(u16::to_le_bytes).collect(),
        ),
    });
    frame(
        (picture.width, picture.height),
        chroma,
        picture.bit_depth,
        planes.into(),
    )
}

/// The container's size has been checked, so the stream may not claim many more `pixels`.
fn av1(data: &[u8], pixels: u32, colours: &mut Option<Colr>) -> Result<HeifFrame> {
    let mut settings = Settings::new();
    settings.set_n_threads(1);
    settings.set_max_frame_delay(1);
    settings.set_frame_size_limit(pixels.saturating_mul(2).max(1 << 16));
    let mut decoder = rusty_av1d::Decoder::with_settings(&settings)?;
    decoder.send_data(data.into(), None, None, None)?;
    let picture = decoder.get_picture()?;
    colours.get_or_insert_with(|| Colr::Nclx {
        primaries: 2,
        transfer: 2,
        matrix: picture.matrix_coefficients() as u16,
        full_range: picture.color_range() == YUVRange::Full,
    });
    let chroma = match picture.pixel_layout() {
        PixelLayout::I400 => Chroma::Mono,
        PixelLayout::I420 => Chroma::Yuv420,
        PixelLayout::I422 => Chroma::Yuv422,
        PixelLayout::I444 => Chroma::Yuv444,
    };
    let parts = [
        PlanarImageComponent::Y,
        PlanarImageComponent::U,
        PlanarImageComponent::V,
    ];
    let planes = parts.into_iter().take(chroma.colour_planes());
    let planes =
        planes.map(|part| Plane::new(picture.stride(part) as usize, picture.plane(part).into()));
    let depth = picture.bits_per_component().map_or(8, |bits| bits.0);
    frame(
        (picture.width(), picture.height()),
        chroma,
        depth,
        planes.collect(),
    )
}
