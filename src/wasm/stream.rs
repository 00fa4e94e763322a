//! The monitor: a model that takes samples one at a time.

use ndarray::{Array3, ArrayD, s};
use wasm_bindgen::prelude::*;

use super::files::{Handle, model_files};
use super::{parse, to_js};
use crate::data::{Body, Raw};
use crate::job::Monitor;
use crate::profile::Profile;
use crate::{Error, Result};

#[wasm_bindgen]
pub struct Stream(Monitor);

#[wasm_bindgen]
impl Stream {
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: &str,
        model: Vec<Handle>,
        reference: Option<Vec<u8>>,
        window: &str,
    ) -> Result<Stream> {
        let reference = reference.map(|bytes| Profile::from_bytes("the reference", &bytes));
        let model = model_files(&model, None)?;
        Monitor::new(
            &model,
            reference.transpose()?,
            parse(window)?,
            &parse(options)?,
        )
        .map(Self)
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
        let wrong = |_| {
            Error::new(
                &name,
                "is not four bytes for each of its pixels",
                "Give ImageData",
            )
        };
        let pixels = Array3::from_shape_vec((height, width, 4), rgba).map_err(wrong)?;
        let rgb = pixels
            .slice(s![.., .., ..3])
            .as_standard_layout()
            .into_owned();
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
