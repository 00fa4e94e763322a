//! How the result of each job crosses to JavaScript.

use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::{parse, to_js};
use crate::Result;
use crate::job::{Job, JobRequest, SavedProfile};
use crate::profile::{Contents, Profile};

pub fn job(request: &str) -> Result<Box<dyn JsJob>> {
    Ok(match parse(request)? {
        JobRequest::Attribute(job) => job,
        JobRequest::Baseline(job) => job,
        JobRequest::Check(job) => job,
        JobRequest::Point(job) => job,
        JobRequest::Profile(job) => job,
        JobRequest::Rank(job) => job,
        JobRequest::Repair(job) => job,
        JobRequest::Stress(job) => job,
        JobRequest::Timeline(job) => job,
    })
}

pub trait JsJob: Job {
    fn result(self: Box<Self>) -> Result<JsValue>;
}

impl<J: Job<Output: JsOutput>> JsJob for J {
    fn result(self: Box<Self>) -> Result<JsValue> {
        self.finish()?.convert()
    }
}

pub trait JsOutput {
    fn convert(self) -> Result<JsValue>;
}

impl<T: Serialize> JsOutput for T {
    fn convert(self) -> Result<JsValue> {
        to_js(&self)
    }
}

impl JsOutput for SavedProfile {
    fn convert(self) -> Result<JsValue> {
        Ok(Uint8Array::from(&self.bytes[..]).into())
    }
}

impl JsOutput for Profile {
    fn convert(self) -> Result<JsValue> {
        Ok(Uint8Array::from(&self.to_bytes(Contents::Everything)?[..]).into())
    }
}
