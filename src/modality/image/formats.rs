//! The files that images come in.

use super::decode::format;
use crate::Result;
use crate::data::{
    Array, ArrayForms, Body, Element, Form, Formats, Opening, Reading, Table, Wanted, takes,
    tensor_form, unwanted,
};
use crate::error::Loss;
use crate::files::{File, Kind, limits};
use crate::model::{ImagePort, Levels};

/// Without a model, a longer axis is a side of the image.
const FEW_BANDS: usize = 15;

/// What the model takes, if there is one.
pub struct Images(pub Option<ImagePort>);

fn axes(port: ImagePort) -> [Option<usize>; 3] {
    let (height, width) = port.size.unzip();
    match port.channels_last {
        true => [height, width, Some(port.channels)],
        false => [Some(port.channels), height, width],
    }
}

impl Formats for Images {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening> {
        match Kind::of(file) {
            Kind::Image | Kind::Unknown => Ok(Opening::Single),
            Kind::Npy => Ok(Array::npy(file.clone(), self)?.into()),
            Kind::Npz => Ok(Array::npz(file, self, reading.group)?.into()),
            Kind::Parquet => Ok(Table::open(file, Wanted::Images, reading)?.into()),
            _ => Err(unwanted(
                file,
                "an image",
                "Give image files, Parquet, or a .npy or .npz array",
            )),
        }
    }

    fn is_annotated(&self) -> bool {
        true
    }

    fn single(&self, file: &File) -> Result<Body> {
        // A large file of another kind is not read to the end.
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
        let ready = self.0.and_then(|port| tensor_form(row, &axes(port)));
        if element != Element::Byte
            || self.0.is_some_and(|port| port.levels == Levels::Whole) && ready.is_some()
        {
            return ready;
        }
        let is_bands = |count: usize| {
            self.0
                .map_or(count <= FEW_BANDS, |port| port.channels == count)
        };
        let (shape, axes) = match *row {
            [height, width] => ([height, width, 1], [0, 1, 2]),
            [height, width, channels @ (1 | 3 | 4)] => ([height, width, channels], [0, 1, 2]),
            [channels @ (1 | 3), height, width] => ([channels, height, width], [1, 2, 0]),
            [height, width, bands] if is_bands(bands) => ([height, width, bands], [0, 1, 2]),
            [bands, height, width] if is_bands(bands) => ([bands, height, width], [1, 2, 0]),
            _ => return None,
        };
        Some(Form::Pixels { shape, axes })
    }

    fn wanted(&self) -> String {
        match self.0 {
            Some(port) => format!("{}, or uint8 images as N×H×W×C", takes(&axes(port))),
            None => "images are uint8 as N×H×W×C".into(),
        }
    }
}
