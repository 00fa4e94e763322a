//! The recipe: how a sample becomes the model's input. This is the one list of the modalities.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::image::ImageSteps;
use super::interface::{Habit, Modality, Prepare, Provenance, Resolved, Sample, Trial};
use super::numbers::NumberSteps;
use super::options::RecipeOptions;
use super::text::TextSteps;
use super::{image, numbers, text};
use crate::data::{Body, Formats, Raw};
use crate::model::{Bare, Port};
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
        Port::Image(port) => Box::new(image::Images(Some(*port))),
        Port::None(Bare::Images) => Box::new(image::Images(None)),
        Port::None(Bare::Numbers) => Box::new(numbers::Tensors(None)),
        Port::Text { .. } | Port::None(Bare::Texts) => Box::new(text::Texts),
        Port::Tensor { shape } => Box::new(numbers::Tensors(Some(shape.clone()))),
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

    /// The kind of its samples.
    pub fn bare(&self) -> Bare {
        match self.steps {
            Steps::Image(_) => Bare::Images,
            Steps::Text(_) => Bare::Texts,
            Steps::Tensor(_) => Bare::Numbers,
        }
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
        let all = |steps: &Steps| {
            let details = steps.details().into_iter().map(|(what, is, _)| (what, is));
            details.chain(steps.facts())
        };
        let mut differences: Vec<String> = (all(ours).zip(all(theirs)))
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
        let unusual = self.details().into_iter().filter(|(_, _, usual)| !usual);
        let facts = self
            .facts()
            .into_iter()
            .chain(unusual.map(|(what, is, _)| (what, is)));
        let facts: Vec<String> = facts.map(|(what, is)| format!("{what} {is}")).collect();
        f.write_str(&facts.join(", "))
    }
}

/// What settles the parts of a recipe that a model's files leave open.
#[derive(Clone, Copy, Default)]
pub struct Leads<'a> {
    /// They show a size, a length, the order of columns, or that texts come in pairs.
    pub examples: &'a [Raw],
    pub habit: Habit,
    /// That of a saved profile, which shows the same.
    pub saved: Option<&'a Recipe>,
}

impl<'a> From<&'a [Raw]> for Leads<'a> {
    fn from(examples: &'a [Raw]) -> Self {
        Self {
            examples,
            ..Self::default()
        }
    }
}

/// A recipe that is ready to carry out.
pub struct Preparer {
    recipe: Recipe,
    prepare: Box<dyn Prepare>,
}

impl Preparer {
    /// From the options, the model's files and the convention, in that order.
    pub fn resolve(
        config: &Config,
        port: &Port,
        options: &RecipeOptions,
        leads: Leads,
    ) -> Result<Self> {
        let Leads {
            examples,
            habit,
            saved,
        } = leads;
        let open = image::Open {
            examples,
            habit,
            saved: saved.and_then(Recipe::image),
        };
        let pairs = saved.is_some_and(|saved| saved.steps.traits().pairs)
            || examples.iter().any(|raw| matches!(raw.body, Body::Pair(_)));
        Ok(match port {
            Port::Image(port) => Self::of(
                Steps::Image,
                image::resolve(config, Some(*port), options, open)?,
            ),
            Port::None(Bare::Images) => {
                Self::of(Steps::Image, image::resolve(config, None, options, open)?)
            }
            Port::Text { length } => {
                Self::of(Steps::Text, text::resolve(config, *length, options, pairs)?)
            }
            Port::None(Bare::Texts) => {
                Self::of(Steps::Text, text::resolve_bare(config, options, pairs)?)
            }
            Port::Tensor { shape } => Self::of(
                Steps::Tensor,
                numbers::resolve(config, shape, options, examples)?,
            ),
            Port::None(Bare::Numbers) => Self::of(
                Steps::Tensor,
                numbers::resolve_bare(config, options, examples)?,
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

    /// Refuses a saved profile whose recipe disagrees with what is stated. An `older` one may have read
    /// the model's files otherwise, so only the options count against it, and a note says what differs.
    pub fn admit(
        config: &Config,
        port: &Port,
        options: &RecipeOptions,
        leads: Leads,
        profile: &str,
        older: bool,
    ) -> Result<Option<String>> {
        let unstated = *options == RecipeOptions::default();
        // Only data can show the length and the columns of a tensor.
        let Some(saved) = leads
            .saved
            .filter(|_| !(unstated && matches!(port, Port::Tensor { .. } | Port::None(_))))
        else {
            return Ok(None);
        };
        let differences = |options: &RecipeOptions| {
            let mut own = Self::resolve(config, port, options, leads)?.recipe;
            if own.guessed {
                own.steps.adopt(saved.steps.options(), options);
            }
            Result::Ok((saved.differences(&own), own.guessed))
        };
        let (all, guessed) = differences(options)?;
        let mut refused = all.clone();
        if older || guessed && unstated {
            let anyway = differences(&RecipeOptions::default())?.0;
            refused.retain(|difference| !anyway.contains(difference));
        }
        if !refused.is_empty() {
            let cause = format!("was made with another recipe: {}", refused.join("; "));
            let remedy =
                "Give the options and the model's files that it was made with, or make it again";
            return Err(Error::new(profile, cause, remedy));
        }
        Ok((!all.is_empty()).then(|| {
            format!("The recipe was taken over from {profile}, so that both sides are prepared alike. It differs from the one for a new profile: {}.", all.join("; "))
        }))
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
