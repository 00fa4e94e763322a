//! What Hugging Face's image processors do with their configurations. Each family has its own code, and
//! its own defaults for what a file leaves out.

use super::fields::{Fields, Statement};
use super::steps::{Padding, Sizing};
use crate::Result;
use crate::modality::config::whole;
use crate::modality::options::Interpolation::{Bicubic, Bilinear, Box, Hamming, Lanczos, Nearest};
use crate::modality::options::{Fit, RecipeOptions, Transparency};

/// By the filter that they default to.
const BILINEAR: &str = "vit mobilenetv1 mobilenetv2 segformer dinov3vit detr conditionaldetr deformabledetr \
    rtdetr yolos maskformer mask2former sam sam2 owlv2 donut";
const BICUBIC: &str = "deit beit bit blip clip chineseclip siglip convnext efficientnet levit mobilevit \
    poolformer pvt dpt owlvit";
/// Unless told otherwise, these lay transparency on white.
const CONVERTING: &str = "bit blip clip chineseclip siglip sam sam2 owlvit owlv2";
/// These keep the aspect, and pad a batch to its largest image.
const BY_EDGES: &str = "detr conditionaldetr deformabledetr rtdetr yolos maskformer mask2former";

const ZEROS_AFTER: Padding = Padding {
    level: None,
    corner: true,
};

struct Processor<'a> {
    fields: Fields<'a>,
    /// In lower case. A file that was written by hand has none.
    family: Option<String>,
}

pub(super) fn transformers(fields: Fields) -> Result<Statement> {
    let json = fields.json;
    let name = (json["image_processor_type"].as_str()).or(json["feature_extractor_type"].as_str());
    let family = name.map(|name| {
        let ends = ["ImageProcessor", "FeatureExtractor"].map(|end| name.find(end));
        name[..ends.into_iter().flatten().min().unwrap_or(name.len())].to_lowercase()
    });
    let processor = Processor { fields, family };
    let mut statement = processor.geometry()?;
    let filter = fields.get("resample", "one of Pillow's filters, 0 to 5", |code| {
        let code = code.as_f64().filter(|&code| code >= 0.0)? as usize;
        [Nearest, Lanczos, Bilinear, Bicubic, Box, Hamming]
            .get(code)
            .copied()
    })?;
    let usual =
        (processor.is(BILINEAR).then_some(Bilinear)).or(processor.is(BICUBIC).then_some(Bicubic));
    let converts = fields
        .flag("do_convert_rgb")?
        .unwrap_or(processor.is(CONVERTING));
    let options = &mut statement.options;
    (options.mean, options.std) = processor.moments()?.unzip();
    options.interpolation = filter.or(usual);
    options.bgr =
        (fields.flag("do_flip_channel_order")?).or(processor.is("mobilevit").then_some(true));
    options.transparency = converts.then_some(Transparency::White);
    statement.unknown = name.filter(|_| usual.is_none()).map(String::from);
    Ok(statement)
}

impl Processor<'_> {
    /// Whether it is one of these families.
    fn is(&self, families: &str) -> bool {
        families
            .split_whitespace()
            .any(|it| self.family.as_deref() == Some(it))
    }

    fn geometry(&self) -> Result<Statement> {
        let (fields, json) = (self.fields, self.fields.json);
        let Some(mut size) = fields.size("size")?.filter(|_| json["do_resize"] != false) else {
            let size = fields
                .size("crop_size")?
                .filter(|_| json["do_center_crop"] != false);
            return Ok(RecipeOptions {
                size: size.map(Vec::from),
                ..RecipeOptions::default()
            }
            .into());
        };
        let both_sides = !json["size"]["height"].is_null()
            || json["size"].is_array()
            || json["size"].is_number() && self.is("deit beit efficientnet owlvit");
        let sized = |size: [usize; 2], fit| RecipeOptions {
            size: Some(size.into()),
            crop: Some(1.0),
            fit: Some(fit),
            ..RecipeOptions::default()
        };
        let padded = |size, padding, sizing| Statement {
            padding: Some(padding),
            sizing,
            ..sized(size, Fit::Contain).into()
        };
        let black = |corner| Padding {
            level: Some(0),
            corner,
        };
        let stated = |name: &str| whole(&json[name]);
        if self.is(BY_EDGES) && !both_sides {
            let longest = whole(&json["size"]["longest_edge"]).or(stated("max_size"));
            let (multiple, up) = match self.is("maskformer mask2former") {
                true => (stated("size_divisor").unwrap_or(32), true),
                false => (if self.is("yolos") { 16 } else { 1 }, false),
            };
            let sizing = Sizing::Edges {
                shortest: size[0],
                longest: longest.unwrap_or(1333),
                multiple,
                up,
            };
            return Ok(padded(
                size,
                ZEROS_AFTER,
                json["size"]["max_height"].is_null().then_some(sizing),
            ));
        } else if self.is("dpt") && json["keep_aspect_ratio"] == true {
            let multiple = stated("ensure_multiple_of").unwrap_or(1);
            return Ok(padded(
                size,
                ZEROS_AFTER,
                Some(Sizing::Nearest { size, multiple }),
            ));
        } else if self.is("sam") {
            return Ok(padded(size, ZEROS_AFTER, None));
        } else if self.is("owlv2") && json["do_pad"] != false {
            return Ok(padded(size, black(true), None));
        } else if self.is("donut") {
            // Its older files give the width first.
            size.rotate_left(usize::from(json["size"].is_array()));
            return Ok(padded(size, black(false), None));
        }
        if self.is("maskformer mask2former") {
            size = size.map(|side| side.next_multiple_of(stated("size_divisor").unwrap_or(32)));
        }
        let crops = json["do_center_crop"]
            .as_bool()
            .unwrap_or(!self.is("beit efficientnet owlvit"));
        let crop_size = fields.size("crop_size")?.filter(|_| crops);
        let share = match fields.positive("crop_pct")? {
            // ConvNeXt stops cropping at 384 pixels.
            _ if self.is("convnext") && size[0] >= 384 => None,
            None if self.is("convnext") => Some(0.875),
            None if self.is("poolformer") => Some(0.9),
            None if self.is("levit") && !both_sides => Some(0.875),
            stated => stated,
        };
        let covers =
            (share.is_some() || crop_size.is_some()) && (!both_sides || self.is("poolformer"));
        Ok(Statement {
            resize: Some(share.map_or(size, |share| {
                size.map(|side| (side as f64 / share) as usize)
            })),
            ..sized(
                crop_size.unwrap_or(size),
                if covers { Fit::Cover } else { Fit::Stretch },
            )
            .into()
        })
    }

    /// A processor computes (pixel × factor − offset − mean)/std.
    fn moments(&self) -> Result<Option<(Vec<f32>, Vec<f32>)>> {
        let (fields, json) = (self.fields, self.fields.json);
        let factor = match fields.flag("do_rescale")? {
            Some(false) => 1.0,
            _ => fields.positive("rescale_factor")?.unwrap_or(1.0 / 255.0),
        };
        let offset = f32::from(u8::from(json["rescale_offset"] == true));
        let stated = fields
            .numbers("image_mean")?
            .zip(fields.numbers("image_std")?);
        let normalises = match fields.flag("do_normalize")? {
            _ if self.is("mobilevit") => false,
            None => !self.is("rtdetr"),
            Some(normalises) => normalises,
        };
        let plain = || (vec![0.0], vec![1.0]);
        let Some((mean, mut std)) = (if normalises {
            stated.clone()
        } else {
            Some(plain())
        }) else {
            return Ok(None);
        };
        if let Some((_, again)) =
            stated.filter(|_| self.is("efficientnet") && json["include_top"] != false)
        {
            std = again
                .iter()
                .zip(std.iter().cycle())
                .map(|(a, b)| a * b)
                .collect();
        }
        let scaled = |values: Vec<f32>, offset: f32| {
            let scale = |value: f32| (f64::from(value + offset) / (255.0 * factor)) as f32;
            values.into_iter().map(scale).collect()
        };
        Ok(Some((scaled(mean, offset), scaled(std, 0.0))))
    }
}
