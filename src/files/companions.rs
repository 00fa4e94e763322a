//! A model's file, and the files that go with it.

use std::sync::Arc;

use super::file::File;
use crate::Result;

/// The companions that are read for a recipe, a tokenizer or the names of the outputs.
const DESCRIBING: [&str; 7] = [
    "config.json",
    "processor_config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "labels.txt",
    "classes.txt",
];
/// Others that ship with a model.
const SHIPPED: [&str; 11] = [
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "generation_config.json",
    "quantize_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "model.safetensors",
];

/// Where a folder keeps its model. Hugging Face has it in `onnx/`, with its companions one level up.
pub const USUAL_MODELS: [&str; 2] = ["model.onnx", "onnx/model.onnx"];

/// The folder above, if a model of this name or address lies in one called `onnx`.
pub(super) fn hub_folder(model: &str) -> Option<&str> {
    let above = model[..model.rfind('/')?].strip_suffix("onnx")?;
    (above.is_empty() || above.ends_with('/')).then_some(above)
}

/// Whether a file of this name describes a model, and so is never data when one is given.
pub fn is_companion(name: &str) -> bool {
    let mut known = DESCRIBING.iter().chain(&SHIPPED);
    known.any(|known| name.eq_ignore_ascii_case(known))
}

/// The paths from a model's folder to ask for, where that cannot be listed. Of two with one name, the
/// first counts.
pub fn usual_companions(model: &str) -> Vec<String> {
    let base = model.rsplit('/').next().unwrap_or(model);
    let weights = [format!("{base}.data"), format!("{base}_data")];
    let above = DESCRIBING.iter().filter(|_| hub_folder(model).is_some());
    let above = above.map(|name| format!("../{name}"));
    DESCRIBING
        .map(String::from)
        .into_iter()
        .chain(weights)
        .chain(above)
        .collect()
}

/// Looks for a file by its path from the model's folder. Only that of a known companion leads above it.
pub type Lookup = Arc<dyn Fn(&str) -> Option<Result<File>> + Send + Sync>;

#[derive(Clone)]
pub struct ModelFiles {
    pub model: File,
    /// Those that were given with it.
    pub companions: Vec<File>,
    /// For a model on a disk, whose companions need not be given.
    pub beside: Option<Lookup>,
}

impl From<File> for ModelFiles {
    fn from(model: File) -> Self {
        Self {
            model,
            companions: Vec::new(),
            beside: None,
        }
    }
}

impl ModelFiles {
    /// A companion by its path from the model's folder.
    pub fn find(&self, path: &str) -> Option<Result<File>> {
        if let Some(file) = self.given(path) {
            return Some(Ok(file.clone()));
        }
        let beside = self.beside.as_ref()?;
        let above = is_companion(path) && hub_folder(self.model.name()).is_some();
        beside(path).or_else(|| above.then(|| beside(&format!("../{path}")))?)
    }

    /// Hugging Face keeps the model in `onnx/`, so a known companion may also lie in a folder above.
    fn given(&self, path: &str) -> Option<&File> {
        let folder = self.model.folder();
        let path = path.trim_start_matches("./");
        let beside = |file: &&File| file.name().strip_prefix(folder) == Some(path);
        let above = (self.companions.iter())
            .filter(|file| {
                file.base().eq_ignore_ascii_case(path) && folder.starts_with(file.folder())
            })
            .max_by_key(|file| file.name().len());
        self.companions.iter().find(beside).or(above)
    }
}
