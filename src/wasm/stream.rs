//! The monitor and the camera, which take samples one at a time.

use ndarray::ArrayD;
use wasm_bindgen::prelude::*;

use super::files::{Handle, model_files};
use super::{parse, to_js};
use crate::data::{Body, Pixels, Raw};
use crate::files::ModelFiles;
use crate::job::{Camera, Monitor};
use crate::profile::Profile;
use crate::{Error, Result};

fn given(
    model: Option<Vec<Handle>>,
    name: Option<&str>,
    reference: Option<Vec<u8>>,
) -> Result<(Option<ModelFiles>, Option<Profile>)> {
    let reference = reference.map(|bytes| Profile::from_bytes("the reference", &bytes));
    Ok((
        model.map(|files| model_files(&files, name)).transpose()?,
        reference.transpose()?,
    ))
}

fn rgb(name: &str, width: usize, height: usize, rgba: Vec<u8>) -> Result<Pixels> {
    let colours = rgba
        .as_chunks()
        .0
        .iter()
        .flat_map(|&[red, green, blue, _]| [red, green, blue]);
    let wrong = |_| {
        Error::new(
            name,
            "is not four bytes for each of its pixels",
            "Give ImageData",
        )
    };
    Pixels::from_shape_vec((height, width, 3), colours.collect()).map_err(wrong)
}

#[wasm_bindgen]
pub struct Lookout(Camera);

#[wasm_bindgen]
impl Lookout {
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: &str,
        model: Option<Vec<Handle>>,
        name: Option<String>,
        reference: Option<Vec<u8>>,
    ) -> Result<Lookout> {
        let (model, reference) = given(model, name.as_deref(), reference)?;
        Camera::new(model.as_ref(), reference, &parse(options)?).map(Self)
    }

    #[wasm_bindgen(unchecked_return_type = "Sighting")]
    pub fn frame(
        &mut self,
        width: usize,
        height: usize,
        rgba: Vec<u8>,
        seconds: f64,
    ) -> Result<JsValue> {
        to_js(
            &self
                .0
                .frame(rgb("the frame", width, height, rgba)?, seconds)?,
        )
    }
}

#[wasm_bindgen]
pub struct Stream(Monitor);

#[wasm_bindgen]
impl Stream {
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: &str,
        model: Option<Vec<Handle>>,
        reference: Option<Vec<u8>>,
        window: &str,
    ) -> Result<Stream> {
        let (model, reference) = given(model, None, reference)?;
        Monitor::new(model.as_ref(), reference, parse(window)?, &parse(options)?).map(Self)
    }

    fn push(&mut self, name: String, body: Body) -> Result<JsValue> {
        to_js(&self.0.push(Raw::new(name, body))?)
    }

    #[wasm_bindgen(unchecked_return_type = "TimelineWindow | null")]
    pub fn file(&mut self, name: String, bytes: Vec<u8>) -> Result<JsValue> {
        self.push(name, Body::Encoded(bytes.into()))
    }

    #[wasm_bindgen(unchecked_return_type = "TimelineWindow | null")]
    pub fn text(&mut self, name: String, text: String) -> Result<JsValue> {
        self.push(name, Body::Text(text))
    }

    #[wasm_bindgen(unchecked_return_type = "TimelineWindow | null")]
    pub fn pixels(
        &mut self,
        name: String,
        width: usize,
        height: usize,
        rgba: Vec<u8>,
    ) -> Result<JsValue> {
        let rgb = rgb(&name, width, height, rgba)?;
        self.push(name, Body::Pixels(rgb))
    }

    #[wasm_bindgen(unchecked_return_type = "TimelineWindow | null")]
    pub fn tensor(&mut self, name: String, values: Vec<f32>) -> Result<JsValue> {
        let shape = self.0.shape();
        let cause = format!(
            "has {} numbers, and the model takes {shape:?}",
            values.len()
        );
        let wrong = |_| Error::new(&name, cause, "Give one input of the model");
        let tensor = ArrayD::from_shape_vec(shape, values).map_err(wrong)?;
        self.push(name, Body::Tensor(tensor))
    }
}
