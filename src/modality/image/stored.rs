//! An image's values as its file has them, and the two ways on from there: in 8 bits, or at full depth.

use image::metadata::Orientation;
use ndarray::{Array3, Axis, s};

use crate::data::Pixels;
use crate::files::limits;
use crate::modality::options::Transparency;
use crate::words::count;
use crate::{Error, Result};

/// A picture that is not yet turned upright.
pub(super) struct Decoded<T = u8> {
    pub pixels: Array3<T>,
    pub orientation: Orientation,
}

/// Height × width × bands.
pub(super) enum Values {
    Bytes(Pixels),
    Words(Array3<u16>),
    /// With the greatest value of their type, which is 1 for floats.
    Reals(Array3<f32>, f32),
}

pub(super) struct Stored {
    pub values: Values,
    /// The last band is transparency.
    pub alpha: bool,
    pub orientation: Orientation,
}

impl From<Pixels> for Stored {
    fn from(pixels: Pixels) -> Self {
        Self {
            alpha: matches!(pixels.dim().2, 2 | 4),
            values: Values::Bytes(pixels),
            orientation: Orientation::NoTransforms,
        }
    }
}

impl Stored {
    /// Its height, width and bands.
    pub fn dim(&self) -> (usize, usize, usize) {
        match &self.values {
            Values::Bytes(values) => values.dim(),
            Values::Words(values) => values.dim(),
            Values::Reals(values, _) => values.dim(),
        }
    }

    /// Its height and width once it is turned.
    pub fn upright_size(&self) -> [usize; 2] {
        use Orientation::*;
        let (height, width, _) = self.dim();
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => [width, height],
            _ => [height, width],
        }
    }

    /// Those that are not transparency.
    pub fn bands(&self) -> usize {
        self.dim().2 - usize::from(self.alpha)
    }

    /// The greatest value of its type.
    pub fn white(&self) -> f32 {
        match self.values {
            Values::Bytes(_) => u8::MAX.into(),
            Values::Words(_) => u16::MAX.into(),
            Values::Reals(_, white) => white,
        }
    }

    /// Whether any value is NaN or infinite.
    pub fn has_holes(&self) -> bool {
        matches!(&self.values, Values::Reals(values, _) if values.iter().any(|it| !it.is_finite()))
    }

    fn misfit(&self, name: &str, wanted: &str) -> Error {
        let cause = format!(
            "has {}, where the recipe takes {wanted}",
            count(self.bands(), "band")
        );
        Error::new(
            name,
            cause,
            "Give images with the bands that the model or the reference has",
        )
    }

    /// In 8 bits, opaque, and grey or RGB.
    pub fn narrow(self, name: &str, transparency: Transparency) -> Result<Decoded> {
        if !matches!(self.bands(), 1 | 3) {
            return Err(self.misfit(name, "1 or 3"));
        }
        let mut pixels = match self.values {
            Values::Bytes(pixels) => pixels,
            Values::Words(values) => values.mapv(|value| ((u32::from(value) + 128) / 257) as u8),
            Values::Reals(values, white) => {
                values.mapv(|value| (value / white * 255.0 + 0.5) as u8)
            }
        };
        if self.alpha {
            let blend = |level: u8, alpha: u8| {
                255 - ((u16::from(255 - level) * u16::from(alpha) + 127) / 255) as u8
            };
            pixels = opaque(&pixels, transparency, blend);
        }
        Ok(Decoded {
            pixels,
            orientation: self.orientation,
        })
    }

    /// In levels of 255 that are neither rounded nor clipped. `white` is that of all but 8-bit files.
    pub fn wide(
        self,
        name: &str,
        channels: usize,
        white: f32,
        transparency: Transparency,
    ) -> Result<Decoded<f32>> {
        let (height, width, all) = self.dim();
        // A fourth band is often stored as transparency.
        let alpha = self.alpha && all != channels;
        let bands = all - usize::from(alpha);
        if bands != channels && !(matches!(bands, 1 | 3) && matches!(channels, 1 | 3)) {
            return Err(self.misfit(name, &channels.to_string()));
        }
        if 4 * (height * width * all) as u64 > limits::DECODED_BYTES {
            return Err(too_large(name));
        }
        let (own, gain) = (self.white(), 255.0 / white);
        let (mut levels, solid) = match self.values {
            Values::Bytes(pixels) => (pixels.mapv(f32::from), own),
            Values::Words(values) => (values.mapv(|value| f32::from(value) * gain), own * gain),
            // NaN marks where a sensor has no data.
            Values::Reals(values, _) => (
                values.mapv_into(|value| {
                    Some(value * gain)
                        .filter(|it| it.is_finite())
                        .unwrap_or(0.0)
                }),
                own * gain,
            ),
        };
        if alpha {
            levels = opaque(&levels, transparency, |level, alpha| {
                255.0 - (255.0 - level) * alpha / solid
            });
        }
        if (bands, channels) == (3, 1) {
            levels = levels
                .map_axis(Axis(2), |rgb| {
                    0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]
                })
                .insert_axis(Axis(2));
        }
        Ok(Decoded {
            pixels: levels,
            orientation: self.orientation,
        })
    }
}

/// Without the last band. `blend` lays a level with that transparency on white.
fn opaque<T: Copy>(
    image: &Array3<T>,
    transparency: Transparency,
    blend: impl Fn(T, T) -> T,
) -> Array3<T> {
    let mut flat = image
        .slice(s![.., .., ..-1])
        .as_standard_layout()
        .into_owned();
    if transparency == Transparency::White {
        flat.zip_mut_with(&image.slice(s![.., .., -1..]), |level, &alpha| {
            *level = blend(*level, alpha)
        });
    }
    flat
}

pub(super) fn too_large(name: &str) -> Error {
    let cause = format!(
        "is too large: the limit is {} MB decoded",
        limits::DECODED_BYTES / limits::MB
    );
    Error::new(name, cause, "Save it at a smaller size")
}

pub(super) fn damaged(name: &str, error: impl ToString) -> Error {
    let error = error.to_string();
    let cause = format!("is truncated or damaged ({})", error.trim());
    Error::new(name, cause, "Copy or save it again")
}
