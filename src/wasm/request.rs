//! What a worker is asked to do, and the plan that follows from it.

use serde::Deserialize;
use tsify::Tsify;

use crate::data::{Dataset, Perturbation};
use crate::profile::{Choice, Keep, Plan, Side};
use crate::{Error, Options, Result};

#[derive(Clone, Copy, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Check,
    Profile,
    Attribute,
    Stress,
    Rank,
    Timeline,
}

impl Purpose {
    /// Whether a side's labelled images calibrate the estimate of accuracy.
    pub fn probes(self, side: SideName) -> bool {
        match self {
            Self::Check => matches!(side, SideName::Reference),
            Self::Profile => true,
            _ => false,
        }
    }
}

#[derive(Deserialize, Tsify)]
pub struct Request {
    pub purpose: Purpose,
    /// Build the backward pass even if no observation needs it.
    pub gradients: bool,
    /// Which model, where the files hold several.
    #[tsify(optional)]
    pub model: Option<String>,
    pub options: Options,
    /// Of a profile.
    #[serde(default)]
    #[tsify(optional)]
    pub keep: Keep,
}

#[derive(Clone, Copy, Deserialize, Tsify)]
#[serde(rename_all = "lowercase")]
pub enum SideName {
    Target,
    Reference,
}

/// A side's samples, as they are or changed.
#[derive(Deserialize, Tsify)]
pub struct Samples {
    pub side: SideName,
    #[tsify(optional)]
    pub perturbation: Option<Perturbation>,
}

pub struct Sides {
    pub target: Side,
    pub reference: Option<Side>,
}

impl Sides {
    fn get(&self, name: SideName) -> Option<&Side> {
        match name {
            SideName::Target => Some(&self.target),
            SideName::Reference => self.reference.as_ref(),
        }
    }

    pub fn samples(&self, name: SideName) -> Result<&Dataset> {
        let missing = || Error::new("the reference", "is missing", "Give one");
        self.get(name).ok_or_else(missing)?.samples()
    }

    /// What observations hold, the same with any gradients on demand, and what settles the recipe.
    pub fn plan(&self, request: &Request) -> Result<(Plan, Plan, Choice<'_>)> {
        let options = &request.options;
        options.validate()?;
        let (plan, choice) = match request.purpose {
            Purpose::Check => {
                let (against, choice) = self.target.against(self.reference.as_ref());
                (Plan::check(options, against), choice)
            }
            Purpose::Attribute => {
                let choice = Choice::Target(self.target.samples()?);
                (Plan::light(options).with_gradients(options), choice)
            }
            Purpose::Profile => (
                Plan::profile(options, request.keep),
                Choice::Reference(self.target.samples()?),
            ),
            purpose => {
                let choice = match &self.reference {
                    Some(reference) => reference.choice(),
                    None if purpose == Purpose::Stress => Choice::Reference(self.target.samples()?),
                    None => Choice::Target(self.target.samples()?),
                };
                (Plan::light(options), choice)
            }
        };
        let built = match request.gradients {
            true => plan.with_gradients(options),
            false => plan,
        };
        Ok((plan, built, choice))
    }
}
