//! A model's files, read and not yet built.

use std::cell::RefCell;

use bytes::Bytes;

use crate::Result;
use crate::files::{File, ModelFiles, limits};
use crate::modality::Config;
use crate::model::{Onnx, Restated, check_size, rewrite};

pub struct Draft {
    pub name: String,
    /// Its port says how to open the data.
    pub onnx: Onnx,
    pub config: Config,
}

impl Draft {
    pub fn read(files: &ModelFiles) -> Result<Self> {
        opened(files, |name, bytes, companion| {
            let onnx = Onnx::read(name, bytes, companion)?;
            Ok(Self {
                name: name.into(),
                config: Config::read(companion, onnx.metadata())?,
                onnx,
            })
        })
    }

    /// The model's file with new statistics.
    pub fn rewrite(files: &ModelFiles, restated: &Restated) -> Result<Vec<u8>> {
        opened(files, |name, bytes, companion| {
            rewrite(name, &bytes, companion, restated)
        })
    }
}

fn opened<T>(
    files: &ModelFiles,
    work: impl FnOnce(&str, Bytes, &dyn Fn(&str) -> Option<Bytes>) -> Result<T>,
) -> Result<T> {
    let bytes = read(&files.model, limits::MODEL_BYTES)?;
    // To the readers a companion is there or not, and one that cannot be read must not pass as absent.
    let refusal = RefCell::new(None);
    let companion = |path: &str| {
        let limit = match path.ends_with(".json") || path.ends_with(".txt") {
            true => limits::CONFIG_BYTES,
            false => limits::WEIGHT_BYTES,
        };
        let bytes = files.find(path)?.and_then(|file| read(&file, limit));
        bytes.map_err(|error| refusal.replace(Some(error))).ok()
    };
    let outcome = work(files.model.name(), bytes, &companion);
    refusal.into_inner().map_or(outcome, Err)
}

fn read(file: &File, limit: u64) -> Result<Bytes> {
    check_size(file.name(), file.size())?;
    file.read(limit)
}
