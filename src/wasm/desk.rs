//! The job itself, in the one worker that holds no model.

use wasm_bindgen::prelude::*;

use super::files::{Handle, files};
use super::request::{JsJob, job};
use super::{parse, to_js};
use crate::job::{Memory, Run};
use crate::profile::{Contents, Profile};
use crate::{Error, Result, job};

#[wasm_bindgen]
#[derive(Default)]
pub struct Desk {
    run: Option<Run<dyn JsJob>>,
    memory: Memory,
}

fn started<T>(run: Option<T>) -> Result<T> {
    run.ok_or_else(|| Error::new("the job", "was not started", "Please report it"))
}

#[wasm_bindgen]
impl Desk {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Desk {
        Self::default()
    }

    /// In place of any earlier job.
    pub fn start(&mut self, request: &str) -> Result<()> {
        self.run = None;
        self.run = Some(Run::new(job(request)?)?);
        Ok(())
    }

    #[wasm_bindgen(unchecked_return_type = "Round")]
    pub fn begin(&mut self, model: usize, survey: &str) -> Result<JsValue> {
        to_js(&started(self.run.as_mut())?.begin(model, parse(survey)?, &mut self.memory)?)
    }

    #[wasm_bindgen(unchecked_return_type = "Round")]
    pub fn more(&mut self) -> Result<JsValue> {
        to_js(&started(self.run.as_mut())?.more(&mut self.memory)?)
    }

    /// Returns the blank for the next part.
    pub fn add(&mut self, order: usize, part: &[u8]) -> Result<Vec<u8>> {
        let part = Profile::from_bytes("a part", part)?;
        started(self.run.as_mut())?
            .add(order, part.into())?
            .to_bytes(Contents::Everything)
    }

    pub fn close(&mut self, order: usize) -> Result<()> {
        started(self.run.as_mut())?.close(order, &mut self.memory)
    }

    pub fn fail(&mut self, model: usize, error: &str) -> Result<()> {
        started(self.run.as_mut())?.job.fail(model, parse(error)?)
    }

    #[wasm_bindgen(unchecked_return_type = "Report | null")]
    pub fn early(&self) -> Result<JsValue> {
        to_js(&self.run.as_ref().and_then(Run::early))
    }

    #[wasm_bindgen(unchecked_return_type = "EarlyVerdict | null")]
    pub fn verdict(&mut self) -> Result<JsValue> {
        to_js(&self.run.as_mut().and_then(Run::verdict))
    }

    pub fn finish(&mut self) -> Result<JsValue> {
        started(self.run.take())?.job.result()
    }
}

#[wasm_bindgen]
pub fn merge(profiles: Vec<Handle>) -> Result<Vec<u8>> {
    Ok(job::merge(&files(&profiles))?.bytes)
}
