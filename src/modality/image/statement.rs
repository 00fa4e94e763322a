//! How timm, Hugging Face and ONNX metadata each state a recipe for images.

use serde_json::Value;

use crate::files::key;
use crate::modality::config::{Config, whole};
use crate::modality::options::{Fit, Interpolation, RecipeOptions, Scaling};
use crate::{Error, Result};

/// A JSON object with the name of the file that it came from.
#[derive(Clone, Copy)]
struct Fields<'a> {
    pub origin: &'static str,
    pub json: &'a Value,
}

impl Fields<'_> {
    /// A value that is there and wrong is an error, never a default.
    fn get<T>(
        self,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = &self.json[name];
        if value.is_null() {
            return Ok(None);
        }
        read(value).map(Some).ok_or_else(|| {
            let value: String = value.to_string().chars().take(60).collect();
            Error::new(
                self.origin,
                format!("has {value} as \"{name}\""),
                format!("Make it {wanted}"),
            )
        })
    }

    fn flag(self, name: &str) -> Result<Option<bool>> {
        self.get(name, "true or false", Value::as_bool)
    }

    fn positive(self, name: &str) -> Result<Option<f64>> {
        self.get(name, "a number above 0", |v| {
            v.as_f64().filter(|&n| n > 0.0)
        })
    }

    fn numbers(self, name: &str) -> Result<Option<Vec<f32>>> {
        self.get(name, "a number for each channel", |value| {
            let one = std::slice::from_ref(value);
            let all = value.as_array().map_or(one, Vec::as_slice).iter();
            all.map(|number| Some(number.as_f64()? as f32)).collect()
        })
    }

    /// Height and width, from a number, a list that ends with them, or an object.
    fn size(self, name: &str) -> Result<Option<[usize; 2]>> {
        self.get(
            name,
            "a height and a width in pixels",
            |value| match value {
                Value::Array(sides) => match &sides[..] {
                    [.., height, width] => Some([whole(height)?, whole(width)?]),
                    _ => None,
                },
                Value::Object(_) => {
                    let edge = whole(&value["shortest_edge"]).or(whole(&value["longest_edge"]));
                    let side = |name: &str| {
                        whole(&value[name])
                            .or(whole(&value[format!("max_{name}")]))
                            .or(edge)
                    };
                    Some([side("height")?, side("width")?])
                }
                _ => Some([whole(value)?; 2]),
            },
        )
    }

    fn word<T: serde::de::DeserializeOwned>(self, name: &str, wanted: &str) -> Result<Option<T>> {
        self.get(name, wanted, |value| {
            serde_json::from_value(key(value.as_str()?).into()).ok()
        })
    }
}

/// What one source says about the recipe for images.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Statement {
    pub options: RecipeOptions,
    /// The box that an image is fitted to, for the stated size.
    pub resize: Option<[usize; 2]>,
}

/// What each source says of images, the most trusted first.
pub(super) fn statements(companions: &Config) -> Result<Vec<(&'static str, Statement)>> {
    type Read = fn(Fields) -> Result<Statement>;
    // Older timm wrote its keys at the top.
    let config = companions.model.get("pretrained_cfg");
    let config = config.or(companions
        .model
        .get("architecture")
        .and(Some(&companions.model)));
    let config = config.or(companions.model.get("mean").and(Some(&companions.model)));
    let sources: [(&str, &Value, Read); 3] = [
        (
            "preprocessor_config.json",
            &companions.preprocessor,
            transformers,
        ),
        ("config.json", config.unwrap_or(&Value::Null), timm),
        ("the model's metadata", &companions.metadata, metadata),
    ];
    (sources.into_iter())
        .map(|(origin, json, read)| Ok((origin, read(Fields { origin, json })?)))
        .collect()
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
    Ok(Statement {
        options,
        resize: None,
    })
}

/// A Hugging Face image processor.
fn transformers(fields: Fields) -> Result<Statement> {
    use Interpolation::*;
    let json = fields.json;
    let processor = json["image_processor_type"]
        .as_str()
        .or(json["feature_extractor_type"].as_str());
    let is = |family: &str| processor.is_some_and(|name| name.starts_with(family));
    let resize = fields.size("size")?.filter(|_| json["do_resize"] != false);
    let crop_size = fields
        .size("crop_size")?
        .filter(|_| json["do_center_crop"] != false);
    let share = fields
        .positive("crop_pct")?
        .or(is("ConvNext").then_some(0.875));
    // ConvNeXt stops cropping at 384 pixels.
    let share = share.filter(|_| !(is("ConvNext") && resize.is_some_and(|[side, _]| side >= 384)));
    let both_sides = !json["size"]["height"].is_null()
        || json["size"].is_array()
        || json["size"].is_number() && (is("DeiT") || is("Beit"));
    let cropped = share.is_some() || crop_size.is_some();

    // The processor computes (pixel × factor − offset − mean)/std.
    let factor = match fields.flag("do_rescale")? {
        Some(false) => 1.0,
        _ => fields.positive("rescale_factor")?.unwrap_or(1.0 / 255.0),
    };
    let offset = f32::from(u8::from(json["rescale_offset"] == true));
    let stated = fields
        .numbers("image_mean")?
        .zip(fields.numbers("image_std")?);
    let moments = match fields.flag("do_normalize")? {
        Some(true) => stated,
        None if stated.is_some() || processor.is_none() => stated,
        _ => Some((vec![0.0], vec![1.0])),
    };
    let scaled = |values: Vec<f32>, offset: f32| -> Vec<f32> {
        let scale = |value: f32| (f64::from(value + offset) / (255.0 * factor)) as f32;
        values.into_iter().map(scale).collect()
    };
    let (mean, std) = moments
        .map(|(mean, std)| (scaled(mean, offset), scaled(std, 0.0)))
        .unzip();
    let interpolation = fields.get("resample", "one of Pillow's filters, 0 to 5", |code| {
        let code = code.as_f64().filter(|&code| code >= 0.0)? as usize;
        [Nearest, Lanczos, Bilinear, Bicubic, Box, Hamming]
            .get(code)
            .copied()
    })?;
    let options = RecipeOptions {
        size: crop_size.or(resize).map(Vec::from),
        crop: share.or(resize.and(Some(1.0))),
        fit: resize.map(|_| {
            if cropped && !both_sides {
                Fit::Cover
            } else {
                Fit::Stretch
            }
        }),
        interpolation,
        mean,
        std,
        bgr: fields.flag("do_flip_channel_order")?,
        ..RecipeOptions::default()
    };
    let resize = resize.filter(|_| share.is_none());
    Ok(Statement { options, resize })
}

/// timm's or a processor's keys, ONNX's own image keys, or those that Ultralytics writes.
fn metadata(fields: Fields) -> Result<Statement> {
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
    if let (Some(size), Some(task)) = (fields.size("imgsz")?, word("task")) {
        *options = RecipeOptions {
            size: Some(size.into()),
            crop: Some(1.0),
            fit: Some(if task == "classify" {
                Fit::Cover
            } else {
                Fit::Contain
            }),
            interpolation: Some(Interpolation::Bilinear),
            scaling: Some(Scaling::Unit),
            ..RecipeOptions::default()
        };
    }
    Ok(statement)
}
