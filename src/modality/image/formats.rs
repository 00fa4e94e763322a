//! The files that images come in.

use super::decode::format;
use crate::Result;
use crate::data::{
    Array, ArrayForms, Body, Element, Form, Formats, Opening, Reading, takes, tensor_form, unwanted,
};
use crate::error::Loss;
use crate::files::{File, Kind, limits};
use crate::model::{ImagePort, Levels};

pub struct Images(pub ImagePort);

impl Images {
    fn axes(&self) -> [Option<usize>; 3] {
        let (height, width) = self.0.size.unzip();
        match self.0.channels_last {
            true => [height, width, Some(self.0.channels)],
            false => [Some(self.0.channels), height, width],
        }
    }
}

impl Formats for Images {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening> {
        match Kind::of(file) {
            Kind::Image | Kind::Unknown => Ok(Opening::Single),
            Kind::Npy => Ok(Array::npy(file.clone(), self)?.into()),
            Kind::Npz => Ok(Array::npz(file, self, reading.group)?.into()),
            _ => Err(unwanted(
                file,
                "an image",
                "Give image files, or a .npy or .npz array",
            )),
        }
    }

    fn single(&self, file: &File) -> Result<Body> {
        // A video among the photos is not read to the end.
        if Kind::of(file) != Kind::Image {
            let start = file.range(0, 32).map_err(|error| file.unreadable(&error))?;
            format(file.name(), &start).map_err(|error| match file.extension().as_str() {
                "" => error,
                _ => error.losing(Loss::Nothing),
            })?;
        }
        file.read(limits::IMAGE_BYTES).map(Body::Encoded)
    }

    fn could_hold(&self, _: Kind) -> bool {
        false
    }
}

impl ArrayForms for Images {
    fn form(&self, row: &[usize], element: Element) -> Option<Form> {
        let ready = tensor_form(row, &self.axes());
        if element != Element::Byte || self.0.levels == Levels::Whole && ready.is_some() {
            return ready;
        }
        let (shape, axes) = match *row {
            [height, width] => ([height, width, 1], [0, 1, 2]),
            [height, width, channels @ (1 | 3 | 4)] => ([height, width, channels], [0, 1, 2]),
            [channels @ (1 | 3), height, width] => ([channels, height, width], [1, 2, 0]),
            _ => return None,
        };
        Some(Form::Pixels { shape, axes })
    }

    fn wanted(&self) -> String {
        format!("{}, or uint8 images as N×H×W×C", takes(&self.axes()))
    }
}
