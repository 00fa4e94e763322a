//! JavaScript's files as the core's.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use js_sys::{Function, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::files::{File, Inventory, ModelFiles, Source, sort, usual_companions};
use crate::job::{Given, JobFiles};
use crate::{Error, Result};

#[wasm_bindgen(typescript_custom_section)]
const HANDLE: &str = "
export interface Handle {
    name: string;
    size: number;
    content: (offset: number, length: number) => Uint8Array;
    /** For a model on a disk: a file by its path from the model's folder. */
    beside?: (path: string) => Handle | undefined;
}

export interface HandleSet {
    id: number;
    handles: Handle[];
}

export interface Handles {
    model?: HandleSet;
    /** Which model, where the files hold several. */
    name?: string;
    encoder?: HandleSet;
    target: HandleSet;
    reference?: HandleSet;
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
    #[wasm_bindgen(method, catch)]
    fn content(this: &Handle, offset: f64, length: f64)
    -> std::result::Result<Uint8Array, JsValue>;
    #[wasm_bindgen(method, getter)]
    fn beside(this: &Handle) -> Option<Function>;

    type HandleSet;
    #[wasm_bindgen(method, getter)]
    fn id(this: &HandleSet) -> u32;
    #[wasm_bindgen(method, getter)]
    fn handles(this: &HandleSet) -> Vec<Handle>;

    #[wasm_bindgen(typescript_type = "Handles")]
    pub type Handles;
    #[wasm_bindgen(method, getter)]
    fn model(this: &Handles) -> Option<HandleSet>;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Handles) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn encoder(this: &Handles) -> Option<HandleSet>;
    #[wasm_bindgen(method, getter)]
    fn target(this: &Handles) -> HandleSet;
    #[wasm_bindgen(method, getter)]
    fn reference(this: &Handles) -> Option<HandleSet>;
}

impl Handle {
    fn file(&self) -> File {
        File::new(self.name(), self.size() as u64, self.clone())
    }
}

impl Source for Handle {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let thrown = |error: JsValue| {
            let message = error.unchecked_into::<js_sys::Error>().message();
            io::Error::other(String::from(message))
        };
        let array = self.content(offset as f64, length as f64).map_err(thrown)?;
        Ok(array.to_vec().into())
    }
}

pub fn files(handles: &[Handle]) -> Vec<File> {
    handles.iter().map(Handle::file).collect()
}

/// One model among some files. Without a `name`, they must hold just one.
pub fn model_files(handles: &[Handle], name: Option<&str>) -> Result<ModelFiles> {
    let mut models = sort(files(handles))?.models;
    models.retain(|found| name.is_none_or(|name| found.model.name() == name));
    if let [first, second, ..] = &models[..] {
        let cause = format!("was given with another model, {}", second.model.name());
        return Err(Error::new(first.model.name(), cause, "Give one model"));
    }
    let mut found = match (models.pop(), handles) {
        (Some(found), _) => found,
        // A single file is taken for the model whatever its name, so that the error says what it is.
        (None, [single]) => single.file().into(),
        (None, _) => {
            return Err(Error::new(
                "the model",
                "has no .onnx file",
                "Export the model to ONNX",
            ));
        }
    };
    let own = handles
        .iter()
        .find(|handle| handle.name() == found.model.name());
    if let Some(beside) = own.and_then(Handle::beside) {
        found.beside = Some(Arc::new(move |path| {
            let handle = beside
                .call1(&JsValue::NULL, &path.into())
                .ok()
                .filter(JsValue::is_object)?;
            Some(Ok(handle.unchecked_into::<Handle>().file()))
        }));
    }
    Ok(found)
}

impl HandleSet {
    fn given(&self, name: &str) -> Given {
        let files = files(&self.handles());
        let loose = files
            .iter()
            .map(File::name)
            .filter(|name| !name.contains('/'));
        Given {
            name: name.into(),
            named: loose.map(String::from).collect(),
            id: self.id(),
            files,
        }
    }
}

impl Handles {
    pub fn files(&self) -> Result<JobFiles> {
        Ok(JobFiles {
            model: self
                .model()
                .map(|set| model_files(&set.handles(), self.name().as_deref()))
                .transpose()?,
            encoder: self
                .encoder()
                .map(|set| model_files(&set.handles(), None))
                .transpose()?,
            target: self.target().given("the target"),
            reference: self.reference().map(|set| set.given("the reference")),
        })
    }
}

#[wasm_bindgen(js_name = usualCompanions)]
pub fn companions(model: &str) -> Vec<String> {
    usual_companions(model)
}

#[wasm_bindgen(unchecked_return_type = "Inventory")]
pub fn inventory(handles: Vec<Handle>) -> Result<JsValue> {
    super::to_js(&Inventory::of(files(&handles))?)
}
