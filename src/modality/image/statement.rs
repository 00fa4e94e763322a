//! How timm, Hugging Face and ONNX metadata each state a recipe for images.

use serde_json::Value;

use super::fields::{Fields, Statement};
use super::processors::transformers;
use super::steps::Padding;
use crate::Result;
use crate::files::key;
use crate::modality::config::Config;
use crate::modality::options::{Fit, Interpolation, RecipeOptions, Scaling};

/// What each source says of images, the most trusted first.
pub(super) fn statements(companions: &Config) -> Result<Vec<(&'static str, Statement)>> {
    // Older timm wrote its keys at the top.
    let config = companions.model.get("pretrained_cfg");
    let config = config.or(companions
        .model
        .get("architecture")
        .and(Some(&companions.model)));
    let config = config.or(companions.model.get("mean").and(Some(&companions.model)));
    let fields = |origin, json, free| Fields { origin, json, free };
    let (file, processor) = &companions.preprocessor;
    let (model, meta) = ("config.json", "the model's metadata");
    Ok(vec![
        (file, transformers(fields(file, processor, false))?),
        (
            model,
            timm(fields(model, config.unwrap_or(&Value::Null), false))?,
        ),
        (
            meta,
            metadata(
                fields(meta, &companions.metadata, true),
                companions.is_yolo(),
            )?,
        ),
    ])
}

/// Ultralytics' letterbox.
pub(super) fn yolo() -> Statement {
    Statement {
        padding: Some(Padding {
            level: Some(114),
            corner: false,
        }),
        ..Statement::from(RecipeOptions {
            crop: Some(1.0),
            fit: Some(Fit::Contain),
            interpolation: Some(Interpolation::Linear),
            scaling: Some(Scaling::Unit),
            ..RecipeOptions::default()
        })
    }
}

/// timm's `pretrained_cfg`.
fn timm(fields: Fields) -> Result<Statement> {
    let fit = fields.get("crop_mode", "center, squash or border", |mode| {
        match mode.as_str()? {
            "center" => Some(Fit::Cover),
            "squash" => Some(Fit::Stretch),
            "border" => Some(Fit::Contain),
            _ => None,
        }
    })?;
    let options = RecipeOptions {
        size: fields.size("input_size")?.map(Vec::from),
        crop: fields.positive("crop_pct")?,
        fit,
        interpolation: fields.word("interpolation", "nearest, bilinear, bicubic or lanczos")?,
        mean: fields.numbers("mean")?,
        std: fields.numbers("std")?,
        ..RecipeOptions::default()
    };
    Ok(options.into())
}

/// timm's or a processor's keys, ONNX's own image keys, or those that Ultralytics writes.
fn metadata(fields: Fields, is_yolo: bool) -> Result<Statement> {
    let json = fields.json;
    let mut statement = match (json.get("pretrained_cfg"), json.get("image_mean")) {
        (Some(json), _) => timm(Fields { json, ..fields })?,
        (_, Some(_)) => transformers(fields)?,
        _ => timm(fields)?,
    };
    let options = &mut statement.options;
    let word = |name: &str| json[name].as_str().map(key);
    options.bgr = word("image.bitmappixelformat")
        .map(|form| form.starts_with("bgr"))
        .or(options.bgr);
    options.scaling = match word("image.nominalpixelrange").as_deref() {
        Some("nominalrange_0_255") => Some(Scaling::Bytes),
        Some("normalized_0_1") => Some(Scaling::Unit),
        Some("normalized_1_1") => Some(Scaling::Signed),
        _ => None,
    };
    if is_yolo {
        statement = yolo();
        let options = &mut statement.options;
        options.size = fields.size("imgsz")?.map(Vec::from);
        let detr = json["description"]
            .as_str()
            .is_some_and(|text| key(text).replace('-', "").contains("rtdetr"));
        if word("task").as_deref() == Some("classify") {
            (options.fit, options.interpolation) =
                (Some(Fit::Cover), Some(Interpolation::Bilinear));
        } else if detr || word("head").is_some_and(|head| head.starts_with("rtdetr")) {
            options.fit = Some(Fit::Stretch);
        }
    }
    Ok(statement)
}
