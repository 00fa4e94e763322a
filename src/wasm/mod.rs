//! The boundary with JavaScript: convert and call. Each worker holds its own instance.

mod desk;
mod files;
mod reports;
mod request;
mod stream;
mod worker;

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::job::parse;
use crate::{Error, Result};

#[wasm_bindgen(start)]
fn start() {
    // A panic ends this instance. As an exception, its message reaches the user.
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        wasm_bindgen::throw_str(panic.payload_as_str().unwrap_or("a panic"));
    }));
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = driftloupePart)]
    fn instantiate_part(part: u32);
}

/// The build moves rarely used code to other files, and has it call this first. See `scripts/bindgen`.
#[wasm_bindgen(js_name = loadPart)]
pub fn load_part(part: u32) {
    instantiate_part(part);
}

/// Thrown as a plain object, which tells it from the exceptions that end an instance.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        serde_wasm_bindgen::to_value(&error).unwrap_or_else(Self::from)
    }
}

fn unconvertible(error: impl std::fmt::Debug) -> Error {
    let cause = format!("cannot be handed to JavaScript ({error:?})");
    Error::new("the result", cause, "Please report it")
}

/// By way of JSON, so that every number is the one that `--json` prints.
fn to_js(value: &impl Serialize) -> Result<JsValue> {
    let json = serde_json::to_string(value).map_err(unconvertible)?;
    js_sys::JSON::parse(&json).map_err(unconvertible)
}

/// For a value with bytes, which become typed arrays.
fn to_js_with_bytes(value: &impl Serialize) -> Result<JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::new().serialize_missing_as_null(true);
    value.serialize(&serializer).map_err(unconvertible)
}
