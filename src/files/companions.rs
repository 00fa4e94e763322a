//! A model's file, and the files that go with it.

use std::sync::Arc;

use super::file::File;
use crate::Result;

/// The companions that are read for a recipe, a tokenizer or the names of the outputs.
const DESCRIBING: [&str; 6] = [
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "labels.txt",
    "classes.txt",
];
/// Others that ship with a model.
const SHIPPED: [&str; 9] = [
    "processor_config.json",
    "generation_config.json",
    "quantize_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "model.safetensors",
];

/// Whether a file of this name describes a model, and so is never data when one is given.
pub fn is_companion(name: &str) -> bool {
    let mut known = DESCRIBING.iter().chain(&SHIPPED);
    known.any(|known| name.eq_ignore_ascii_case(known))
}

/// The names to ask for beside a model, where its folder cannot be listed.
pub fn usual_companions(model: &str) -> Vec<String> {
    let weights = [format!("{model}.data"), format!("{model}_data")];
    DESCRIBING
        .map(String::from)
        .into_iter()
        .chain(weights)
        .collect()
}

/// Looks for a file by its path from the model's folder.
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
        match self.given(path) {
            Some(file) => Some(Ok(file.clone())),
            None => self.beside.as_ref()?(path),
        }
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
