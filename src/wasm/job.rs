//! A model with its data, as each observing worker holds them.

use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::files::{Handle, ModelSource, files};
use super::request::{Purpose, Request, Samples, SideName, Sides};
use super::{parse, to_js, to_js_with_bytes, unconvertible};
use crate::analysis::{self, StressPlan, TimelinePlan};
use crate::data::{Cursor, Dataset, File, Sample};
use crate::profile::{Contents, Draft, Encoder, Observer, Plan, Profile, Setup, Side};
use crate::report::Skipped;
use crate::{Error, Options, Result};

/// What a 32-bit address space leaves for one model.
const MEMORY: u64 = 4_000_000_000;

/// What a pool is sized by. A saved profile has no samples to observe.
#[derive(Serialize, Tsify)]
pub struct Extent {
    memory: f64,
    target: usize,
    reference: usize,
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

#[derive(Default, Serialize, Tsify)]
pub struct Attributions {
    /// In name order.
    samples: Vec<Attributed>,
    skipped: Vec<Skipped>,
}

/// Reads a model alone, to say early if it is unusable.
#[wasm_bindgen]
pub fn inspect(model: Vec<Handle>, name: &str) -> Result<()> {
    ModelSource::find(&model, Some(name))?
        .load(Draft::read)
        .map(drop)
}

/// A job whose model is read and not yet built, which is enough to size the pool.
#[wasm_bindgen]
pub struct Opened {
    request: Request,
    draft: Draft,
    sides: Sides,
}

#[wasm_bindgen]
impl Opened {
    #[wasm_bindgen(constructor)]
    pub fn new(
        request: &str,
        model: Vec<Handle>,
        target: Vec<Handle>,
        reference: Option<Vec<Handle>>,
    ) -> Result<Opened> {
        let request: Request = parse(request)?;
        request.options.validate()?;
        let draft = ModelSource::find(&model, request.model.as_deref())?.load(Draft::read)?;
        let open = |name: &str, handles: Vec<Handle>| {
            let loose = |file: &File| !file.name().contains('/');
            let mut side = Side::open(
                name,
                files(&handles),
                loose,
                &draft.port(),
                &request.options,
            )?;
            // The worker that analyses reads a saved profile itself. Here its plan and identity do.
            if let Side::Saved { profile, .. } = &mut side {
                **profile = profile.blank();
            }
            Ok(side)
        };
        let sides = Sides {
            target: open("the target", target)?,
            reference: (reference.map(|it| open("the reference", it))).transpose()?,
        };
        Ok(Self {
            request,
            draft,
            sides,
        })
    }

    #[wasm_bindgen(unchecked_return_type = "Extent")]
    pub fn extent(&self) -> Result<JsValue> {
        let (_, built, _) = self.sides.plan(&self.request)?;
        let memory = self.draft.memory(built.settings());
        if memory > MEMORY {
            let cause = format!(
                "needs about {} MB, and WebAssembly has {} MB",
                memory / 1_000_000,
                MEMORY / 1_000_000
            );
            let remedy = "Use the command line, which has all the machine's memory";
            return Err(Error::new("the model", cause, remedy));
        }
        let count = |side| self.sides.samples(side).map_or(0, Dataset::len);
        to_js(&Extent {
            memory: memory as f64,
            target: count(SideName::Target),
            reference: count(SideName::Reference),
        })
    }

    pub fn build(self, encoder: Option<Vec<Handle>>) -> Result<Job> {
        let Self {
            request,
            draft,
            sides,
        } = self;
        let (_, built, choice) = sides.plan(&request)?;
        let setup = Setup::new(draft, &request.options.recipe, built.settings(), choice)?;
        if let (Purpose::Attribute, Some(why)) = (request.purpose, setup.model.undifferentiable()) {
            let cause = format!("gives no attributions: {}", why.trim_end_matches('.'));
            return Err(Error::new(&setup.name, cause, "A check works without them"));
        }
        let encoder = encoder.map(|handles| {
            ModelSource::find(&handles, None)?.load(|name, bytes, companion| {
                Encoder::load(name, bytes, companion, setup.preparer.recipe())
            })
        });
        Ok(Job {
            observer: Observer::new(setup, built, encoder.transpose()?),
            cursors: Default::default(),
            built,
            request,
            sides,
        })
    }
}

#[wasm_bindgen]
pub struct Job {
    request: Request,
    built: Plan,
    observer: Observer,
    sides: Sides,
    /// By side.
    cursors: [Cursor; 2],
}

impl Job {
    fn sample(&mut self, samples: &Samples, position: usize) -> Result<Sample> {
        let cursor = &mut self.cursors[samples.side as usize];
        let raw = self.sides.samples(samples.side)?.read(cursor, position)?;
        let sample = self.observer.setup().preparer.prepare(raw)?;
        match &samples.perturbation {
            Some(perturbation) => self.observer.perturb(sample, perturbation),
            None => Ok(sample),
        }
    }
}

#[wasm_bindgen]
impl Job {
    /// Whether the model as it is built will do for another request on the same files.
    pub fn serves(&self, request: &str) -> Result<bool> {
        let request: Request = parse(request)?;
        let (plan, built, _) = self.sides.plan(&request)?;
        let (ours, theirs) = (&self.request.options, &request.options);
        Ok([built, plan.with_gradients(theirs)].contains(&self.built)
            && (self.request.purpose, &self.request.model) == (request.purpose, &request.model)
            && (&ours.recipe, &ours.columns, &ours.group)
                == (&theirs.recipe, &theirs.columns, &theirs.group))
    }

    /// Jobs with the same key make the same profile of the same files.
    pub fn key(&self, request: &str) -> Result<String> {
        let request: Request = parse(request)?;
        let (plan, ..) = self.sides.plan(&request)?;
        let probes = [SideName::Target, SideName::Reference].map(|it| request.purpose.probes(it));
        let facts = (
            plan,
            probes,
            self.observer.identity(),
            &request.options.columns,
            &request.options.group,
        );
        let json = serde_json::to_vec(&facts).map_err(unconvertible)?;
        Ok(format!("{:x}", xxh3_128(&json)))
    }

    /// The part of a side's profile that comes from no one sample.
    pub fn begin(&self, samples: &str, whole: bool, noise: bool) -> Result<Vec<u8>> {
        let Samples { side, .. } = parse(samples)?;
        let (data, mut profile) = (self.sides.samples(side)?, self.observer.profile());
        if whole {
            profile.describe(data);
        }
        if noise {
            self.observer.noise(&mut profile);
        }
        profile.to_bytes(Contents::Everything)
    }

    /// A sample that is a whole file has that file's name.
    pub fn names(&self, samples: &str, positions: &[usize]) -> Result<Vec<String>> {
        let Samples { side, .. } = parse(samples)?;
        let data = self.sides.samples(side)?;
        Ok(positions.iter().map(|&it| data.name(it)).collect())
    }

    /// Fills a blank part. With `crash`, the samples are skipped for having ended a worker so.
    pub fn observe(
        &mut self,
        samples: &str,
        positions: &[usize],
        blank: Option<Vec<u8>>,
        crash: Option<String>,
    ) -> Result<Vec<u8>> {
        let samples: Samples = parse(samples)?;
        self.observer
            .probe(self.request.purpose.probes(samples.side));
        let blank = blank.map(|bytes| Profile::from_bytes("a part", &bytes));
        let mut part = blank.unwrap_or_else(|| Ok(self.observer.profile()))?;
        for &position in positions {
            let sample = match &crash {
                Some(message) => Err(self.crashed(&samples, position, message)?),
                None => self.sample(&samples, position),
            };
            self.observer.observe(position, sample, &mut part);
        }
        part.to_bytes(Contents::Everything)
    }

    /// The target's files that could not be opened are named along with position 0.
    #[wasm_bindgen(unchecked_return_type = "Attributions")]
    pub fn attribute(&mut self, positions: &[usize], crash: Option<String>) -> Result<JsValue> {
        let samples = Samples {
            side: SideName::Target,
            perturbation: None,
        };
        let mut all = Attributions::default();
        if positions.contains(&0) {
            let unopened = self.sides.target.samples()?.skipped();
            all.skipped.extend(unopened.iter().map(Skipped::from));
        }
        for &position in positions {
            let attributed = match &crash {
                Some(message) => Err(self.crashed(&samples, position, message)?),
                None => (self.sample(&samples, position)).and_then(|it| self.attributed(it)),
            };
            match attributed {
                Ok(attributed) => all.samples.push(attributed),
                Err(error) => all.skipped.push((&error).into()),
            }
        }
        to_js_with_bytes(&all)
    }

    #[wasm_bindgen(unchecked_return_type = "Look")]
    pub fn look(&mut self, samples: &str, position: usize) -> Result<JsValue> {
        let sample = self.sample(&parse(samples)?, position)?;
        to_js_with_bytes(&self.observer.look(&sample)?)
    }

    #[wasm_bindgen(js_name = stressPlan, unchecked_return_type = "StressPlan")]
    pub fn stress_plan(&self, options: &str, stress: &str) -> Result<JsValue> {
        let (count, given) = (
            self.sides.target.samples()?.len(),
            self.sides.reference.is_some(),
        );
        let identity = self.observer.identity();
        to_js(&StressPlan::new(
            count,
            identity,
            given,
            &parse(options)?,
            &parse(stress)?,
        )?)
    }

    #[wasm_bindgen(js_name = rankPositions)]
    pub fn rank_positions(&self, options: &str) -> Result<Vec<usize>> {
        let options: Options = parse(options)?;
        Ok(analysis::rank_positions(
            self.sides.target.samples()?.len(),
            &options,
        ))
    }

    #[wasm_bindgen(js_name = timelinePlan, unchecked_return_type = "TimelinePlan")]
    pub fn timeline_plan(&self, windows: &str) -> Result<JsValue> {
        to_js(&TimelinePlan::new(
            self.sides.target.samples()?,
            &self.observer,
            &parse(windows)?,
            self.request.options.seed,
        )?)
    }

    fn attributed(&self, sample: Sample) -> Result<Attributed> {
        let pass = self.observer.pass(&sample, true);
        let name = sample.name;
        let none = || Error::new("", "has no finite gradient", "Check its values");
        let attribution = pass.and_then(|pass| pass.attribution.ok_or_else(none));
        let named = |error| Error {
            subject: name.clone(),
            ..error
        };
        let values = attribution.map_err(named)?.values;
        let flat: Vec<f32> = values.iter().copied().collect();
        Ok(Attributed {
            name,
            shape: values.shape().into(),
            values: flat[..].into(),
        })
    }

    fn crashed(&self, samples: &Samples, position: usize, message: &str) -> Result<Error> {
        Ok(Error::new(
            self.sides.samples(samples.side)?.name(position),
            format!("made a worker crash ({message})"),
            "If it is very large, use the command line, which has more memory",
        ))
    }
}
