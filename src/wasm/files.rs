//! JavaScript's files as the core's.

use std::cell::RefCell;
use std::io;

use bytes::Bytes;
use js_sys::{Function, Uint8Array};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

use crate::data::{self, File, ModelFiles, Source};
use crate::{Error, Result, model};

#[wasm_bindgen(typescript_custom_section)]
const HANDLE: &str = "
export interface Handle {
    name: string;
    size: number;
    content: Blob | ((offset: number, length: number) => Uint8Array);
    /** For a model on a disk: a file by its path from the model's folder. */
    beside?: (path: string) => Handle | undefined;
}";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "Handle")]
    #[derive(Clone)]
    pub type Handle;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Handle) -> String;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Handle) -> f64;
    #[wasm_bindgen(method, getter)]
    fn content(this: &Handle) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn beside(this: &Handle) -> Option<Function>;
}

impl Handle {
    fn file(&self) -> File {
        File::new(self.name(), self.size() as u64, self.clone())
    }

    fn range(&self, offset: f64, length: f64) -> std::result::Result<Uint8Array, JsValue> {
        match self.content().dyn_into::<Function>() {
            Ok(read) => (read.call2(self, &offset.into(), &length.into()))?.dyn_into(),
            Err(blob) => {
                let blob: Blob = blob.unchecked_into();
                let part = blob.slice_with_f64_and_f64(offset, offset + length)?;
                let buffer = FileReaderSync::new()?.read_as_array_buffer(&part)?;
                Ok(Uint8Array::new(&buffer))
            }
        }
    }
}

impl Source for Handle {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let thrown = |error: JsValue| {
            let message = error.unchecked_into::<js_sys::Error>().message();
            io::Error::other(String::from(message))
        };
        let array = self.range(offset as f64, length as f64).map_err(thrown)?;
        Ok(array.to_vec().into())
    }
}

pub fn files(handles: &[Handle]) -> Vec<File> {
    handles.iter().map(Handle::file).collect()
}

/// One model among some files.
pub struct ModelSource {
    files: ModelFiles,
    beside: Option<Function>,
}

impl ModelSource {
    /// Without a `name`, the files must hold just one model.
    pub fn find(handles: &[Handle], name: Option<&str>) -> Result<Self> {
        let mut models = data::sort(files(handles))?.models;
        models.retain(|it| name.is_none_or(|name| it.model.name() == name));
        if let [first, second, ..] = &models[..] {
            let cause = format!("was given with another model, {}", second.model.name());
            return Err(Error::new(first.model.name(), cause, "Give one model"));
        }
        // A single file is taken for the model whatever its name, so that the error says what it is.
        let single = handles.first().filter(|_| handles.len() == 1);
        let single = single.map(|handle| ModelFiles {
            model: handle.file(),
            companions: Vec::new(),
        });
        let none = || Error::new("the model", "has no .onnx file", "Export the model to ONNX");
        let files = models.pop().or(single).ok_or_else(none)?;
        let own = handles.iter().find(|it| it.name() == files.model.name());
        let beside = own.and_then(Handle::beside);
        Ok(Self { files, beside })
    }

    /// Hands `load` the model's name, its bytes and the way to its companions.
    pub fn load<T>(
        &self,
        load: impl FnOnce(&str, Bytes, &dyn Fn(&str) -> Option<Bytes>) -> Result<T>,
    ) -> Result<T> {
        let on_disk = |path: &str| {
            let found = self.beside.as_ref()?.call1(&JsValue::NULL, &path.into());
            let handle: Handle = found.ok().filter(JsValue::is_object)?.unchecked_into();
            Some(handle.file())
        };
        let read = |file: &File| {
            model::check_size(file.name(), file.size())?;
            file.read(file.size())
        };
        // To the core a file is there or not, and one that cannot be read must not pass as absent.
        let refusal = RefCell::new(None);
        let companion = |path: &str| {
            let file = self.files.find(path).cloned().or_else(|| on_disk(path))?;
            read(&file)
                .map_err(|error| refusal.replace(Some(error)))
                .ok()
        };
        let model = &self.files.model;
        let loaded = load(model.name(), read(model)?, &companion);
        refusal.into_inner().map_or(loaded, Err)
    }
}

/// The names of some files, by what they are. A zip that holds a model is listed by its entries.
#[derive(Serialize, Tsify)]
pub struct Inventory {
    models: Vec<String>,
    /// They describe a model, which need not be among the files.
    companions: Vec<String>,
    profiles: Vec<String>,
    reports: Vec<String>,
    data: Vec<String>,
}

#[wasm_bindgen(unchecked_return_type = "Inventory")]
pub fn inventory(handles: Vec<Handle>) -> Result<JsValue> {
    let names = |files: &[File]| files.iter().map(|file| file.name().to_owned()).collect();
    let mut sorted = data::sort(files(&handles))?;
    let models: Vec<File> = sorted.models.iter().map(|it| it.model.clone()).collect();
    if models.is_empty() {
        // Only a model claims companions. Beside a stand-in they show, where they are all there is.
        let stand_in = File::from_bytes("model.onnx", Bytes::new());
        let beside = data::sort([files(&handles), vec![stand_in]].concat())?;
        if beside.data.is_empty() {
            sorted = beside;
        }
    }
    let companions: Vec<File> = (sorted.models.into_iter())
        .flat_map(|it| it.companions)
        .collect();
    super::to_js(&Inventory {
        models: names(&models),
        companions: names(&companions),
        profiles: names(&sorted.profiles),
        reports: names(&sorted.reports),
        data: names(&sorted.data),
    })
}
