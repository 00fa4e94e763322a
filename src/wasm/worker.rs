//! A model with its data, in each worker that observes.

use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use super::files::{Handle, Handles, model_files};
use super::request::job;
use super::{parse, to_js, to_js_with_bytes, unconvertible};
use crate::data::Cursor;
use crate::error::Skipped;
use crate::job::{Side, Survey, Work};
use crate::observe::Draft;
use crate::profile::{Contents, Profile};
use crate::{Error, Result, job};

/// What a 32-bit address space leaves for one model.
const MEMORY: u64 = 4_000_000_000;

/// What a pool is sized by.
#[derive(Serialize, Tsify)]
pub struct Extent {
    memory: f64,
    samples: usize,
}

#[derive(Serialize, Tsify)]
pub struct Attributed {
    name: String,
    /// That of the model's input without the batch axis, or tokens × width for a text.
    shape: Vec<usize>,
    /// Gradient × input, in row-major order.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Float32Array")]
    values: js_sys::Float32Array,
}

#[derive(Serialize, Tsify)]
pub struct Attributions {
    /// In name order.
    samples: Vec<Attributed>,
    skipped: Vec<Skipped>,
}

/// Reads a model alone, to say early if it is unusable.
#[wasm_bindgen]
pub fn inspect(model: Vec<Handle>, name: &str) -> Result<()> {
    Draft::read(&model_files(&model, Some(name))?).map(drop)
}

#[wasm_bindgen]
pub struct Recruit(job::Recruit);

#[wasm_bindgen]
impl Recruit {
    #[wasm_bindgen(constructor)]
    pub fn new(request: &str, model: usize, handles: &Handles) -> Result<Recruit> {
        job::Recruit::new(job(request)?.needs(model), handles.files()?).map(Self)
    }

    #[wasm_bindgen(unchecked_return_type = "Extent")]
    pub fn extent(&self) -> Result<JsValue> {
        let memory = self.0.memory();
        if memory > MEMORY {
            let cause = format!(
                "needs about {} MB, and WebAssembly has {} MB",
                memory / 1_000_000,
                MEMORY / 1_000_000
            );
            let remedy = "Use the command line, which has all the machine's memory";
            return Err(Error::new("the model", cause, remedy));
        }
        to_js(&Extent {
            memory: memory as f64,
            samples: self.0.samples(),
        })
    }

    pub fn build(self) -> Result<Labourer> {
        Ok(Labourer {
            worker: self.0.build()?,
            cursors: Default::default(),
        })
    }
}

/// The core's worker, under a name that JavaScript has not taken.
#[wasm_bindgen]
pub struct Labourer {
    worker: job::Worker,
    /// By side.
    cursors: [Cursor; 2],
}

#[wasm_bindgen]
impl Labourer {
    pub fn serve(&mut self, request: &str, model: usize) -> Result<bool> {
        Ok(self.worker.serve(&job(request)?.needs(model)))
    }

    /// As JSON, which JavaScript only passes on.
    pub fn survey(&mut self) -> Result<String> {
        serde_json::to_string(&self.worker.survey()?).map_err(unconvertible)
    }

    pub fn follow(&mut self, survey: &str) -> Result<()> {
        self.worker.follow(parse::<Survey>(survey)?.identity.recipe)
    }

    pub fn begin(&self, work: &str) -> Result<Vec<u8>> {
        self.worker
            .begin(&parse(work)?)?
            .to_bytes(Contents::Everything)
    }

    /// A sample that is a whole file has that file's name.
    pub fn names(&self, work: &str, positions: &[usize]) -> Result<Vec<String>> {
        let data = self.worker.data(parse::<Work>(work)?.side)?;
        Ok(positions
            .iter()
            .map(|&position| data.name(position))
            .collect())
    }

    /// Fills a blank part. With `crash`, the samples are skipped for having ended a worker so.
    pub fn observe(
        &mut self,
        work: &str,
        positions: &[usize],
        blank: Option<Vec<u8>>,
        crash: Option<String>,
    ) -> Result<Vec<u8>> {
        let work: Work = parse(work)?;
        let mut part = match blank {
            Some(bytes) => Profile::from_bytes("a part", &bytes)?,
            None => self.worker.observer().profile(),
        };
        if work.restating.is_some() {
            let each = |count: usize, work: &(dyn Fn(usize) + Sync)| (0..count).for_each(work);
            self.worker.restate(&work, positions, &each, &mut part)?;
            return part.to_bytes(Contents::Everything);
        }
        for &position in positions {
            match &crash {
                Some(message) => {
                    part.skip(Some(position), &self.crashed(work.side, position, message)?)
                }
                None => self.worker.observe(
                    &work,
                    &mut self.cursors[work.side as usize],
                    position,
                    &mut part,
                )?,
            }
        }
        part.to_bytes(Contents::Everything)
    }

    #[wasm_bindgen(unchecked_return_type = "Attributions")]
    pub fn attribute(&mut self, positions: &[usize], crash: Option<String>) -> Result<JsValue> {
        let mut rows = job::AttributedRows::default();
        match crash {
            None => {
                rows = self
                    .worker
                    .attribute(&mut self.cursors[Side::Target as usize], positions)?
            }
            Some(message) => {
                for &position in positions {
                    rows.skipped
                        .push((&self.crashed(Side::Target, position, &message)?).into());
                }
            }
        }
        let samples = rows
            .samples
            .into_iter()
            .map(|job::Attributed { name, values }| Attributed {
                name,
                shape: values.shape().into(),
                values: Vec::from_iter(values)[..].into(),
            });
        to_js_with_bytes(&Attributions {
            samples: samples.collect(),
            skipped: rows.skipped,
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Look")]
    pub fn look(&mut self, work: &str, position: usize) -> Result<JsValue> {
        let work: Work = parse(work)?;
        to_js(
            &self
                .worker
                .look(&work, &mut self.cursors[work.side as usize], position)?,
        )
    }

    pub fn repaired(&self, restated: &str) -> Result<Vec<u8>> {
        self.worker.repaired(&parse(restated)?)
    }

    /// How many samples the target has.
    pub fn count(&self) -> Result<usize> {
        Ok(self.worker.data(Side::Target)?.len())
    }

    fn crashed(&self, side: Side, position: usize, message: &str) -> Result<Error> {
        Ok(Error::new(
            self.worker.data(side)?.name(position),
            format!("made a worker crash ({message})"),
            "If it is very large, use the command line, which has more memory",
        ))
    }
}
