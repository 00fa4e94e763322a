//! Whole profiles, as the one worker that merges and analyses holds them.

use wasm_bindgen::prelude::*;

use super::files::{Handle, files};
use super::{parse, to_js};
use crate::profile::{Contents, Profile};
use crate::{Result, analysis, data};

#[wasm_bindgen]
pub struct Tally(pub(super) Profile);

#[wasm_bindgen]
impl Tally {
    #[wasm_bindgen(constructor)]
    pub fn new(part: &[u8]) -> Result<Tally> {
        Profile::from_bytes("a part", part).map(Self)
    }

    /// The saved profiles among these files, merged. With `all`, any other file is refused.
    pub fn saved(handles: Vec<Handle>, all: bool) -> Result<Tally> {
        let profiles = match all {
            true => files(&handles),
            false => data::sort(files(&handles))?.profiles,
        };
        Profile::from_files(&profiles).map(Self)
    }

    pub fn merge(&mut self, part: &[u8]) -> Result<()> {
        self.0.merge("a part", Self::new(part)?.0)
    }

    /// The empty part for a worker to fill next.
    pub fn blank(&self) -> Result<Vec<u8>> {
        self.0.blank().to_bytes(Contents::Everything)
    }

    /// All of it, for another worker.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.0.to_bytes(Contents::Everything)
    }

    pub fn save(&self) -> Result<Vec<u8>> {
        analysis::save(&self.0, None)
    }

    #[wasm_bindgen(unchecked_return_type = "Report")]
    pub fn check(&self, options: &str) -> Result<JsValue> {
        to_js(&analysis::check(&self.0, None, &parse(options)?)?)
    }

    #[wasm_bindgen(js_name = checkAgainst, unchecked_return_type = "Report")]
    pub fn check_against(&self, reference: &Tally, options: &str) -> Result<JsValue> {
        let reference = Some(&reference.0);
        to_js(&analysis::check(&self.0, reference, &parse(options)?)?)
    }
}
