//! What a drop holds, for a page that must decide where each file goes.

use serde::Serialize;

use super::companions::is_companion;
use super::drop::{is_image, sort};
use super::file::File;
use super::kind::Kind;
use crate::Result;

/// What exporters call a model's external data.
const WEIGHTS: [&str; 5] = ["data", "onnx_data", "bin", "weights", "safetensors"];

/// The names of some files, by what they are. A zip that holds a model is listed by its entries.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Inventory {
    pub models: Vec<String>,
    /// They describe a model, which need not be among the files.
    pub companions: Vec<String>,
    pub profiles: Vec<String>,
    pub reports: Vec<String>,
    /// Each is one sample.
    pub images: Vec<String>,
    /// Archives, arrays, tables and texts.
    pub containers: Vec<String>,
    /// Nothing reads them.
    pub others: Vec<String>,
}

impl Inventory {
    pub fn of(files: Vec<File>) -> Result<Self> {
        let sorted = sort(files)?;
        let names = |files: &[File]| files.iter().map(|file| file.name().to_owned()).collect();
        let mut found = Self {
            profiles: names(&sorted.profiles),
            reports: names(&sorted.reports),
            ..Self::default()
        };
        for files in &sorted.models {
            found.models.push(files.model.name().into());
            found
                .companions
                .extend(files.companions.iter().map(|file| file.name().into()));
        }
        for file in &sorted.data {
            let describes =
                is_companion(file.base()) || WEIGHTS.contains(&file.extension().as_str());
            let list = match Kind::of(file) {
                _ if describes && sorted.models.is_empty() => &mut found.companions,
                Kind::Image => &mut found.images,
                Kind::Unknown if is_image(file) => &mut found.images,
                Kind::Unknown | Kind::Foreign(..) | Kind::Video => &mut found.others,
                _ => &mut found.containers,
            };
            list.push(file.name().into());
        }
        Ok(found)
    }
}
