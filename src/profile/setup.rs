//! A model file, its companions and the options to a loaded model with its recipe.

use bytes::Bytes;

use super::{Identity, guess};
use crate::data::{Config, Dataset, Port, Preparer, Raw, Recipe, RecipeOptions, Steps};
use crate::model::{Fingerprints, Model, Onnx, Settings};
use crate::{Error, Result};

/// How many samples a recipe is judged on.
const EXAMPLES: usize = 8;

/// A model that is read and not yet built. Its port says how to open the data.
pub struct Draft {
    name: String,
    onnx: Onnx,
    config: Config,
}

impl Draft {
    /// `companion` gives a file by its path from the model's folder.
    pub fn read(
        name: &str,
        bytes: Bytes,
        companion: &dyn Fn(&str) -> Option<Bytes>,
    ) -> Result<Self> {
        let onnx = Onnx::read(name, bytes, companion)?;
        Ok(Self {
            name: name.into(),
            config: Config::read(companion, onnx.metadata())?,
            onnx,
        })
    }

    pub fn port(&self) -> Port {
        self.onnx.port()
    }

    /// An estimate of one built instance's bytes.
    pub fn memory(&self, settings: Settings) -> u64 {
        self.onnx.memory(settings)
    }
}

/// What settles the parts of the recipe that neither the options nor the model's files state.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    /// The convention.
    Blind,
    /// Data that is taken to suit the model.
    Reference(&'a Dataset),
    /// Data that may have drifted, so that only a wide margin overrules the convention.
    Target(&'a Dataset),
    /// A saved profile. One made with another model or another stated recipe is refused.
    Saved {
        name: &'a str,
        identity: &'a Identity,
    },
    /// The recipe that another worker of the same job chose.
    Fixed(&'a Recipe),
}

pub struct Setup {
    /// The model's file name, without its folder.
    pub name: String,
    pub fingerprints: Fingerprints,
    pub port: Port,
    pub model: Model,
    pub preparer: Preparer,
    /// By output index. Empty where the model's files name none.
    pub classes: Vec<String>,
    /// One-line remarks on the model and the recipe.
    pub notes: Vec<String>,
    /// An estimate of this instance's bytes.
    pub memory: u64,
}

impl Setup {
    pub fn new(
        draft: Draft,
        options: &RecipeOptions,
        settings: Settings,
        choice: Choice,
    ) -> Result<Self> {
        let (port, memory) = (draft.port(), draft.memory(settings));
        let Draft { name, onnx, config } = draft;
        let fingerprints = onnx.fingerprints();
        let examples = match choice {
            Choice::Reference(data) | Choice::Target(data) => examples(data),
            _ => Vec::new(),
        };
        let mut preparer = match choice {
            Choice::Fixed(recipe) => config.follow(recipe.clone())?,
            Choice::Saved {
                name: profile,
                identity,
            } => {
                if !identity.is_of(fingerprints) {
                    let cause = format!(
                        "was made with another model, {} ({:.8})",
                        identity.model, identity.fingerprint
                    );
                    let remedy = format!("Use that model, or make the profile again with {name}");
                    return Err(Error::new(profile, cause, remedy));
                }
                inherit(&config, &port, options, profile, &identity.recipe)?
            }
            _ => config.preparer(&port, options, &examples)?,
        };
        let shape = match preparer.recipe().steps {
            Steps::Text { max_tokens, .. } => vec![max_tokens],
            _ => preparer.recipe().shape(),
        };
        let model = Model::new(onnx, &shape, settings)?;
        if matches!(port, Port::Image { bytes: false, .. }) && !examples.is_empty() {
            let trusted = matches!(choice, Choice::Reference(_));
            preparer = config.follow(guess::judge(&model, &preparer, examples, trusted))?;
        }
        let notes = model.notes().iter().chain(&preparer.recipe().warning);
        Ok(Self {
            name: name.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            fingerprints,
            port,
            notes: notes.cloned().collect(),
            classes: config.classes(),
            model,
            preparer,
            memory,
        })
    }
}

/// Spread over the set, so that they are not all of one class.
fn examples(data: &Dataset) -> Vec<Raw> {
    let (mut reader, count) = (data.reader(), EXAMPLES.min(data.len()));
    let step = data.len() / count;
    let readable = |n: usize| {
        (n * step..(n + 1) * step)
            .take(4)
            .find_map(|i| reader.read(i).ok())
    };
    (0..count).filter_map(readable).collect()
}

/// A profile settles what is open, and must agree with what is stated.
fn inherit(
    config: &Config,
    port: &Port,
    options: &RecipeOptions,
    profile: &str,
    saved: &Recipe,
) -> Result<Preparer> {
    let unstated = *options == RecipeOptions::default();
    if unstated && matches!(port, Port::Tensor { .. }) {
        return config.follow(saved.clone());
    }
    let mut own = config.preparer(port, options, &[])?.recipe().clone();
    if own.guessed {
        if unstated {
            return config.follow(saved.clone());
        }
        if let (Steps::Image(own), Some(saved)) = (&mut own.steps, saved.image()) {
            (own.mean, own.std) = (saved.mean.clone(), saved.std.clone());
            own.bgr = options.bgr.unwrap_or(saved.bgr);
        }
    }
    let differences = saved.differences(&own);
    if differences.is_empty() {
        return config.follow(saved.clone());
    }
    let cause = format!("was made with another recipe: {}", differences.join("; "));
    let remedy = "Give the options and the model's files that it was made with, or make it again";
    Err(Error::new(profile, cause, remedy))
}
