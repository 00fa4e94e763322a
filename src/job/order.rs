//! What passes between a job and its workers.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::windows::TimelineOptions;
use crate::analysis::TimelinePlan;
use crate::modality::RecipeOptions;
use crate::modality::image::Perturbation;
use crate::observation::Identity;
use crate::observe::{RESTATED, Restating};
use crate::profile::{Keep, Profile, Scoring};
use crate::report::{EarlyVerdict, Report};
use crate::{Error, Options, Result, Skipped};

pub trait Job {
    type Output
    where
        Self: Sized;

    /// How many models it takes, one after another.
    fn models(&self) -> usize {
        1
    }

    fn needs(&self, model: usize) -> Needs;

    fn orders(&mut self, model: usize, survey: Survey) -> Result<Vec<Order>>;

    /// Gets the profile of each of those orders, in their order.
    fn take(&mut self, profile: Arc<Profile>) -> Result<()>;

    /// Further orders for the same model, asked for whenever it has taken the profiles of all so far.
    fn more(&mut self) -> Result<Vec<Order>> {
        Ok(Vec::new())
    }

    /// Gets what went wrong with a model. The job goes on to the next unless this fails.
    fn fail(&mut self, _model: usize, error: Error) -> Result<()> {
        Err(error)
    }

    /// What the target's profile shows while it still grows.
    fn early(&self, _so_far: &Profile) -> Option<Report> {
        None
    }

    /// Whether its first two orders, for a target and a reference, take turns for [`Self::verdict`].
    fn previews(&self) -> bool {
        false
    }

    /// The drift that the samples so far show for certain.
    fn verdict(&self, _target: &Profile, _reference: &Profile) -> Option<EarlyVerdict> {
        None
    }

    fn finish(self) -> Result<Self::Output>
    where
        Self: Sized;
}

/// What a model is loaded for.
#[derive(Debug, Clone, PartialEq)]
pub struct Needs {
    pub options: Options,
    pub views: Views,
    /// The backward pass is built even if no observation needs it.
    pub gradients: bool,
    /// The reference is opened, if one was given.
    pub reference: bool,
    /// The target may be a saved profile.
    pub saved: bool,
    /// Without a reference, the target is taken to suit the model when a recipe is guessed.
    pub trusted: bool,
    /// The survey cuts the target into windows.
    pub windows: Option<TimelineOptions>,
    pub model: Need,
}

/// Whether a job can do without a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Always,
    UnlessReference,
    Never,
}

impl Needs {
    /// For the samples of a target alone.
    pub fn new(options: &Options, views: Views) -> Self {
        Self {
            options: options.clone(),
            views,
            gradients: false,
            reference: false,
            saved: false,
            trusted: false,
            windows: None,
            model: Need::Always,
        }
    }

    /// Refuses a job that cannot go on without one.
    pub(super) fn without_model(&self, reference: bool) -> Result<()> {
        match self.model {
            Need::Always => Err(Error::new("model", "it is missing", "Give an .onnx file")),
            Need::UnlessReference if !reference => {
                let cause = "has nothing to be compared with";
                Err(Error::new(
                    "the target",
                    cause,
                    "Give a reference, a model, or both",
                ))
            }
            _ => Ok(()),
        }
    }
}

/// What observations must hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Views {
    /// All that a check against this reference, or against none, can use.
    Checked,
    /// All that a check against samples can use, whatever was given.
    Full,
    /// No attributions, for a job that observes many sets.
    Light,
    /// The same in floats throughout. Rounding tips a ReLU now and then, which shows in a gradient.
    Exact,
    Saved(Keep),
}

/// One of several models.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Contender {
    /// As the result gives it.
    pub name: String,
    /// For this model alone, in place of the recipe in the options.
    #[serde(default)]
    pub recipe: Option<RecipeOptions>,
}

impl Contender {
    pub(super) fn needs(&self, options: &Options) -> Needs {
        let mut needs = Needs::new(options, Views::Light);
        if let Some(recipe) = &self.recipe {
            needs.options.recipe = recipe.clone();
        }
        needs
    }
}

/// What the first worker found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Survey {
    pub identity: Identity,
    pub target: Surveyed,
    pub reference: Option<Surveyed>,
    pub windows: Option<TimelinePlan>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Surveyed {
    pub title: String,
    /// A saved profile has none to observe.
    pub samples: usize,
    pub fingerprint: u64,
    /// Equal where the same order gives the same profile.
    pub key: u64,
}

impl Survey {
    /// The order for all of a side, if it was given.
    pub fn whole(&self, side: Side) -> Option<Order> {
        Some(Order::new(side, 0..self.side(side)?.samples))
    }

    pub(super) fn side(&self, side: Side) -> Option<&Surveyed> {
        match side {
            Side::Target => Some(&self.target),
            Side::Reference => self.reference.as_ref(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Target,
    Reference,
}

/// Samples to observe into one profile.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Order {
    /// What progress calls it.
    pub stage: String,
    pub work: Work,
    pub positions: Positions,
    /// A later job may well ask for the same.
    #[serde(skip)]
    pub reusable: bool,
}

impl Order {
    pub fn new(side: Side, positions: impl Into<Positions>) -> Self {
        Self {
            stage: format!("{side:?}").to_lowercase(),
            work: Work {
                side,
                perturbation: None,
                probes: false,
                unopened: true,
                partial: false,
                scoring: None,
                restating: None,
            },
            positions: positions.into(),
            reusable: true,
        }
    }

    /// For the samples that a profile of the target has kept. `None` for a saved one, which has none.
    pub fn restating(target: &Profile, restating: Restating) -> Option<Self> {
        let positions = target
            .observations()
            .map(|sample| Some(sample.id.as_ref()?.position));
        let most = if restating == Restating::Opinion {
            RESTATED
        } else {
            usize::MAX
        };
        let mut positions: Vec<usize> = positions.take(most).collect::<Option<_>>()?;
        positions.sort_unstable();
        positions.first()?;
        let mut order = Self::passing("statistics", positions);
        (order.work.restating, order.reusable) = (Some(restating), true);
        Some(order)
    }

    /// One of many orders for the target, each of which is used once.
    pub fn passing(stage: impl Into<String>, positions: impl Into<Positions>) -> Self {
        let mut order = Self::new(Side::Target, positions);
        (order.stage, order.work.unopened, order.reusable) = (stage.into(), false, false);
        order
    }
}

/// What is done with each sample of an order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Work {
    pub side: Side,
    #[serde(default)]
    pub perturbation: Option<Perturbation>,
    /// Labelled images get a probe, for the estimate of accuracy.
    #[serde(default)]
    pub probes: bool,
    /// The side's files that could not be opened count as this profile's loss.
    #[serde(default)]
    pub unopened: bool,
    /// More of the same order follows, and brings all that comes from no one sample.
    #[serde(default)]
    pub partial: bool,
    /// Every sample gets a score.
    #[serde(default)]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "unknown"))]
    pub scoring: Option<Scoring>,
    /// The samples give the model new statistics, and are observed with those. One worker gets them all.
    #[serde(default)]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "unknown"))]
    pub restating: Option<Restating>,
}

/// Rising places in name order.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum Positions {
    Span(Range<usize>),
    List(Vec<usize>),
}

impl From<Range<usize>> for Positions {
    fn from(span: Range<usize>) -> Self {
        Self::Span(span)
    }
}

impl From<Vec<usize>> for Positions {
    fn from(list: Vec<usize>) -> Self {
        Self::List(list)
    }
}

impl Positions {
    pub fn iter(&self) -> Box<dyn ExactSizeIterator<Item = usize> + Send + '_> {
        match self {
            Self::Span(span) => Box::new(span.clone()),
            Self::List(list) => Box::new(list.iter().copied()),
        }
    }
}

/// Under the model's name, whatever file was at fault.
pub(super) fn left_out(name: &str, error: &Error) -> Skipped {
    let Skipped {
        name: subject,
        reason,
    } = error.into();
    Skipped {
        name: name.into(),
        reason: if name.contains(&subject) {
            reason
        } else {
            format!("{subject}: {reason}")
        },
    }
}
