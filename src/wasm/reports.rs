//! Saved reports in, and exports out.

use wasm_bindgen::prelude::*;

use super::files::{Handle, files};
use super::{parse, to_js};
use crate::files::limits;
use crate::modality::Recipe;
use crate::observe::Look;
use crate::report::{Report, Saved};
use crate::{Result, export};

#[wasm_bindgen(js_name = openReport, unchecked_return_type = "Saved")]
pub fn open_report(handle: Handle) -> Result<JsValue> {
    let file = &files(&[handle])[0];
    let json = file.read(limits::CONFIG_BYTES)?;
    to_js(&Saved::from_json(file.name(), &json)?)
}

#[wasm_bindgen]
pub fn html(report: &str, looks: &str) -> Result<String> {
    let looks: Vec<Look> = parse(looks)?;
    let report = Report::from_json("the report", report.as_bytes())?;
    Ok(export::html(&report, &looks))
}

#[wasm_bindgen]
pub fn csv(result: &str) -> Result<String> {
    let result = Saved::from_json("the report", result.as_bytes())?;
    Ok(export::csv(&result))
}

#[wasm_bindgen(js_name = samplesCsv)]
pub fn samples_csv(samples: &str) -> Result<String> {
    Ok(export::samples_csv(&parse::<Vec<_>>(samples)?))
}

/// The options that give this recipe, for a form to start from.
#[wasm_bindgen(js_name = recipeOptions, unchecked_return_type = "RecipeOptions")]
pub fn recipe_options(recipe: &str) -> Result<JsValue> {
    to_js(&parse::<Recipe>(recipe)?.steps.options())
}
