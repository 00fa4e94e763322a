//! Files, pixels and ready tensors to the model's input.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::decode::{Decoded, decode, opaque};
use super::properties::measure;
use super::resize::fit;
use super::steps::{ImageSteps, Picture};
use crate::data::Body;
use crate::error::Loss;
use crate::files::limits;
use crate::modality::interface::{Content, Prepare, Prepared, Properties, other_kind};
use crate::modality::tensor::{check_shape, checked_hash};
use crate::model::Input;
use crate::words::spell;
use crate::{Error, Result};

impl Content for Picture {
    fn properties(&self, _: &Input) -> Properties {
        measure(self.unpadded().as_ref().unwrap_or(self))
    }
}

impl ImageSteps {
    pub(super) fn validate(&self, subject: &str) -> Result<()> {
        check_shape(subject, &self.shape())?;
        let (mean, std) = (&self.mean, &self.std);
        if !matches!((mean.len(), std.len()), (1, 1) | (3, 3)) {
            let cause = format!("has {} means and {} deviations", mean.len(), std.len());
            return Err(Error::new(
                subject,
                cause,
                "Images have 1 or 3 channels; give others as .npy",
            ));
        }
        if !mean.iter().all(|m| m.is_finite()) || !std.iter().all(|s| (1e-9..1e9).contains(s)) {
            let cause = format!("has the mean {mean:?} and the standard deviation {std:?}");
            return Err(Error::new(
                subject,
                cause,
                "Give finite means and deviations above 0",
            ));
        }
        if !self.resize.iter().all(|side| (1..=1 << 20).contains(side)) {
            let cause = format!("resizes to {}", spell(&self.resize));
            return Err(Error::new(subject, cause, "Give a usual size and crop"));
        }
        Ok(())
    }

    fn resized(&self, name: &str, decoded: Decoded) -> Result<Prepared> {
        let odd = || Error::new(name, "cannot be resized", "Save it at a more usual size");
        let picture = fit(decoded, self).ok_or_else(odd)?;
        let (width, height) = picture.original;
        let bytes = picture.pixels.as_slice().unwrap_or_default();
        Ok(Prepared {
            hash: xxh3_128_with_seed(bytes, u64::from(width) << 32 | u64::from(height)),
            input: Input::Tensor(self.input_of(&picture)),
            content: Arc::new(picture),
        })
    }
}

impl Prepare for ImageSteps {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        match body {
            Body::Encoded(bytes) => self.resized(name, decode(name, &bytes, self.transparency)?),
            Body::Pixels(pixels) if (1..=4).contains(&pixels.dim().2) => {
                limits::check_image(name, pixels.dim().1 as u64, pixels.dim().0 as u64)?;
                self.resized(name, opaque(pixels, self.transparency).into())
            }
            Body::Tensor(tensor) => {
                let hash = checked_hash(name, &tensor, &self.shape(), |_| Loss::Sample)?;
                let pixels = self.pixels(tensor.view()).ok_or_else(|| other_kind(name))?;
                let original = (pixels.dim().1 as u32, pixels.dim().0 as u32);
                Ok(Prepared {
                    hash,
                    input: Input::Tensor(tensor),
                    content: Arc::new(Picture::whole(pixels, original)),
                })
            }
            _ => Err(other_kind(name)),
        }
    }
}
