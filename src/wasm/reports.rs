//! Saved reports in, and exports out.

use wasm_bindgen::prelude::*;

use super::files::{Handle, files};
use super::{parse, to_js, unconvertible};
use crate::Result;
use crate::data::{Recipe, RecipeOptions, limits};
use crate::report::{self, Look, Report, Saved};

#[wasm_bindgen(js_name = openReport, unchecked_return_type = "Saved")]
pub fn open_report(handle: Handle) -> Result<JsValue> {
    let file = &files(&[handle])[0];
    let json = file.read(limits::CONFIG_BYTES)?;
    to_js(&Saved::from_json(file.name(), &json)?)
}

#[wasm_bindgen]
pub fn html(
    report: &str,
    #[wasm_bindgen(unchecked_param_type = "Look[]")] looks: JsValue,
) -> Result<String> {
    let looks: Vec<Look> = serde_wasm_bindgen::from_value(looks).map_err(unconvertible)?;
    let report = Report::from_json("the report", report.as_bytes())?;
    Ok(report::html(&report, &looks))
}

#[wasm_bindgen]
pub fn csv(result: &str) -> Result<String> {
    let result = Saved::from_json("the report", result.as_bytes())?;
    Ok(report::csv(&result))
}

/// The options that give this recipe, for a form to start from.
#[wasm_bindgen(js_name = recipeOptions, unchecked_return_type = "RecipeOptions")]
pub fn recipe_options(recipe: &str) -> Result<JsValue> {
    to_js(&RecipeOptions::from(&parse::<Recipe>(recipe)?))
}
