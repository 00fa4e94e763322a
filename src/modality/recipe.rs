//! The recipe: how a sample becomes the model's input. This is the one list of the modalities.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::image::ImageSteps;
use super::interface::{Modality, Prepare, Provenance, Resolved, Sample, Trial};
use super::numbers::NumberSteps;
use super::options::RecipeOptions;
use super::text::TextSteps;
use super::{image, numbers, text};
use crate::data::{Formats, Raw};
use crate::model::Port;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Steps {
    Image(ImageSteps),
    Text(TextSteps),
    Tensor(NumberSteps),
}

impl Deref for Steps {
    type Target = dyn Modality;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Image(steps) => steps,
            Self::Text(steps) => steps,
            Self::Tensor(steps) => steps,
        }
    }
}

impl DerefMut for Steps {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Image(steps) => steps,
            Self::Text(steps) => steps,
            Self::Tensor(steps) => steps,
        }
    }
}

/// The files that a model's samples come in.
pub fn formats(port: &Port) -> Box<dyn Formats> {
    match port {
        Port::Image(port) => Box::new(image::Images(*port)),
        Port::Text { .. } => Box::new(text::Texts),
        Port::Tensor { shape } => Box::new(numbers::Tensors(shape.clone())),
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Recipe {
    /// Where it came from, in words that follow "from": `config.json and the options`.
    pub origin: String,
    /// Nothing stated how pixel values are scaled.
    pub guessed: bool,
    /// A sentence, where the data or the stored statistics speak against the recipe.
    pub warning: Option<String>,
    pub steps: Steps,
}

impl Recipe {
    fn new(steps: Steps, provenance: Provenance) -> Self {
        Self {
            origin: provenance.origin,
            guessed: provenance.guessed,
            warning: provenance.warning,
            steps,
        }
    }

    fn provenance(&self) -> Provenance {
        Provenance {
            origin: self.origin.clone(),
            guessed: self.guessed,
            warning: self.warning.clone(),
        }
    }

    /// With a better guess in it, or with a warning.
    pub fn judged(&self, trial: Trial) -> Self {
        let (mut steps, mut provenance) = (self.steps.clone(), self.provenance());
        steps.judge(&mut provenance, trial);
        Self::new(steps, provenance)
    }

    /// For what only images allow: perturbations.
    pub fn image(&self) -> Option<&ImageSteps> {
        match &self.steps {
            Steps::Image(steps) => Some(steps),
            _ => None,
        }
    }

    /// What `other` does differently, as in `mean 0.5 against 0`. The origin does not count.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (&self.steps, &other.steps);
        if std::mem::discriminant(ours) != std::mem::discriminant(theirs) {
            return vec![format!("{ours} against {theirs}")];
        }
        let facts = ours.facts().into_iter().zip(theirs.facts());
        let mut differences: Vec<String> = facts
            .filter(|(a, b)| a != b)
            .map(|((what, a), (_, b))| format!("{what} {a} against {b}"))
            .collect();
        // The facts name only the first columns.
        if differences.is_empty() {
            let first = ours
                .columns()
                .iter()
                .zip(theirs.columns())
                .find(|(a, b)| a != b);
            differences.extend(first.map(|(a, b)| format!("column {a} against {b}")));
        }
        differences
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (from {})", self.steps, self.origin)
    }
}

impl fmt::Display for Steps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = self.facts().into_iter();
        let facts: Vec<String> = facts.map(|(what, is)| format!("{what} {is}")).collect();
        f.write_str(&facts.join(", "))
    }
}

/// A recipe that is ready to carry out.
pub struct Preparer {
    recipe: Recipe,
    prepare: Box<dyn Prepare>,
}

impl Preparer {
    /// From the options, the model's files and the convention, in that order. `examples` settle what
    /// the model leaves open: a size, a length or the order of columns.
    pub fn resolve(
        config: &Config,
        port: &Port,
        options: &RecipeOptions,
        examples: &[Raw],
    ) -> Result<Self> {
        Ok(match port {
            Port::Image(port) => Self::of(
                Steps::Image,
                image::resolve(config, port, options, examples)?,
            ),
            Port::Text { length } => {
                Self::of(Steps::Text, text::resolve(config, *length, options)?)
            }
            Port::Tensor { shape } => Self::of(
                Steps::Tensor,
                numbers::resolve(config, shape, options, examples)?,
            ),
        })
    }

    fn of<S>(listed: fn(S) -> Steps, resolved: Resolved<S>) -> Self {
        Self {
            recipe: Recipe::new(listed(resolved.steps), resolved.provenance),
            prepare: resolved.prepare,
        }
    }

    /// For a recipe that was chosen earlier.
    pub fn follow(config: &Config, recipe: Recipe) -> Result<Self> {
        let prepare = recipe
            .steps
            .preparer(&recipe.provenance().subject(), config)?;
        Ok(Self { recipe, prepare })
    }

    /// The recipe of a saved profile settles what is open, and must agree with what is stated.
    pub fn inherit(
        config: &Config,
        port: &Port,
        options: &RecipeOptions,
        profile: &str,
        saved: &Recipe,
    ) -> Result<Self> {
        let unstated = *options == RecipeOptions::default();
        // Only data can show the length and the columns of a tensor.
        if !(unstated && matches!(port, Port::Tensor { .. })) {
            let mut own = Self::resolve(config, port, options, &[])?.recipe;
            if own.guessed {
                own.steps.adopt(saved.steps.options(), options);
            }
            let differences = saved.differences(&own);
            if !(differences.is_empty() || own.guessed && unstated) {
                let cause = format!("was made with another recipe: {}", differences.join("; "));
                let remedy = "Give the options and the model's files that it was made with, or make it again";
                return Err(Error::new(profile, cause, remedy));
            }
        }
        Self::follow(config, saved.clone())
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// An error concerns that sample alone, and has its name as the subject.
    pub fn prepare(&self, raw: Raw) -> Result<Sample> {
        let prepared = self.prepare.prepare(&raw.name, raw.body)?;
        Ok(Sample {
            name: raw.name,
            label: raw.label,
            origin: raw.origin,
            hash: prepared.hash,
            input: prepared.input,
            content: prepared.content,
        })
    }
}
