//! The monitor: a model that takes samples one at a time.

use ndarray::{Array3, ArrayD, s};
use wasm_bindgen::prelude::*;

use super::files::{Handle, ModelSource};
use super::{parse, to_js};
use crate::analysis::Monitor;
use crate::data::{Body, Raw};
use crate::profile::{Choice, Draft, Observer, Plan, Profile, Setup};
use crate::{Error, Options, Result};

#[wasm_bindgen]
pub struct Stream {
    observer: Observer,
    monitor: Monitor,
}

#[wasm_bindgen]
impl Stream {
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: &str,
        model: Vec<Handle>,
        reference: Option<Vec<u8>>,
        window: &str,
    ) -> Result<Stream> {
        let options: Options = parse(options)?;
        let name = "the reference";
        let reference = reference
            .map(|it| Profile::from_bytes(name, &it))
            .transpose()?;
        let choice = (reference.as_ref()).map_or(Choice::Blind, |it| Choice::Saved {
            name,
            identity: it.identity(),
        });
        let draft = ModelSource::find(&model, None)?.load(Draft::read)?;
        let plan = Plan::light(&options);
        let setup = Setup::new(draft, &options.recipe, plan.settings(), choice)?;
        let observer = Observer::new(setup, plan, None);
        let monitor = Monitor::new(&observer, reference, parse(window)?, &options)?;
        Ok(Self { observer, monitor })
    }

    fn push(&mut self, name: String, body: Body) -> Result<JsValue> {
        let raw = Raw::new(name, body);
        let sample = self.observer.setup().preparer.prepare(raw)?;
        to_js(&self.monitor.push(&self.observer, sample)?)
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
        let shape = self.observer.setup().preparer.recipe().shape();
        let cause = format!(
            "has {} numbers, and the model takes {shape:?}",
            values.len()
        );
        let wrong = |_| Error::new(&name, cause, "Give one input of the model");
        let tensor = ArrayD::from_shape_vec(shape, values).map_err(wrong)?;
        self.push(name, Body::Tensor(tensor))
    }
}
