//! Files, pixels and ready tensors to the model's input.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::decode::read;
use super::properties::measure;
use super::resize::{fit, fit_deep};
use super::steps::{ImageSteps, Picture};
use super::stored::Stored;
use crate::data::Body;
use crate::error::Loss;
use crate::files::limits;
use crate::modality::interface::{Content, Flaws, Prepare, Prepared, Properties, other_kind};
use crate::modality::tensor::{check_shape, checked_hash};
use crate::model::Input;
use crate::words::spell;
use crate::{Error, Result};

impl Content for Picture {
    fn properties(&self, _: &Input) -> Properties {
        measure(self.unpadded().as_ref().unwrap_or(self))
    }

    fn flaws(&self) -> Flaws {
        Flaws {
            holed: self.deep.as_ref().is_some_and(|deep| deep.holed),
            ..Flaws::default()
        }
    }
}

impl ImageSteps {
    pub(super) fn validate(&self, subject: &str) -> Result<()> {
        check_shape(subject, &self.shape())?;
        let (mean, std) = (&self.mean, &self.std);
        let most = if self.white.is_some() {
            limits::BANDS
        } else {
            3
        };
        if mean.len() != std.len()
            || !(1..=most).contains(&mean.len())
            || mean.len() == 2 && self.white.is_none()
        {
            let cause = format!("has {} means and {} deviations", mean.len(), std.len());
            return Err(Error::new(
                subject,
                cause,
                format!(
                    "Give one of each for every channel, of which images have up to {}",
                    limits::BANDS
                ),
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
        if let Some(white) = self.white.filter(|white| !(1e-9..1e12).contains(white)) {
            return Err(Error::new(
                subject,
                format!("has white at {white}"),
                "Give a number above 0",
            ));
        }
        if !self.resize.iter().all(|side| (1..=1 << 20).contains(side)) {
            let cause = format!("resizes to {}", spell(&self.resize));
            return Err(Error::new(subject, cause, "Give a usual size and crop"));
        }
        Ok(())
    }

    fn resized(&self, name: &str, stored: Stored) -> Result<Prepared> {
        let holed = stored.has_holes();
        let picture = match self.white {
            Some(white) => fit_deep(
                stored.wide(name, self.channels(), white, self.transparency)?,
                self,
            ),
            None => fit(stored.narrow(name, self.transparency)?, self),
        };
        let mut picture = picture
            .ok_or_else(|| Error::new(name, "cannot be resized", "Save it at a more usual size"))?;
        picture.deep.iter_mut().for_each(|deep| deep.holed = holed);
        let (width, height) = picture.original;
        let bytes = match &picture.deep {
            Some(deep) => bytemuck::cast_slice(deep.levels.as_slice().unwrap_or_default()),
            None => picture.pixels.as_slice().unwrap_or_default(),
        };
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
            Body::Encoded(bytes) => {
                let stack = self.white.map(|_| self.channels()..=self.channels());
                self.resized(name, read(name, &bytes, self.transparency, stack)?)
            }
            Body::Pixels(pixels) if pixels.dim().2 > 0 => {
                limits::check_image(name, pixels.dim().1 as u64, pixels.dim().0 as u64)?;
                self.resized(name, pixels.into())
            }
            Body::Tensor(tensor) => {
                let hash = checked_hash(name, &tensor, &self.shape(), |_| Loss::Sample)?;
                let levels = self.levels(tensor.view()).ok_or_else(|| other_kind(name))?;
                let original = (levels.dim().1 as u32, levels.dim().0 as u32);
                Ok(Prepared {
                    hash,
                    input: Input::Tensor(tensor),
                    content: Arc::new(self.picture(levels, original)),
                })
            }
            _ => Err(other_kind(name)),
        }
    }
}
