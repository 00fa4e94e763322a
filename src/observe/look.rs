//! A close look at one sample. It is made on demand, and no report or profile holds it.

use serde::{Deserialize, Serialize};

use super::setup::Setup;
use crate::modality::image::overlay;
use crate::modality::{Drawing, Sample};
use crate::words::sure;
use crate::{Result, task};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Look {
    pub name: String,
    /// The model's answer and its confidence, in words. An embedding has none.
    pub answer: String,
    #[serde(flatten)]
    pub drawing: Drawing,
}

/// With its attribution, where the plan allows one.
pub fn look(setup: &Setup, sample: &Sample) -> Result<Look> {
    let (identity, pass) = (&setup.identity, setup.attributed(sample)?);
    let task = task::of(identity);
    let confidence = task.answer(&pass.summary).confidence.map(f64::from);
    let attribution = pass.attribution.as_ref().map(|it| &it.values);
    let name = |class| task.class_name(identity, class, &pass.summary);
    let steps = identity.recipe.image();
    Ok(Look {
        name: sample.name.clone(),
        answer: sure(&task.describe(identity, &pass.summary), confidence),
        drawing: Drawing {
            overlay: steps.and_then(|steps| overlay(steps.size, &pass.marks, &name)),
            ..identity.recipe.steps.draw(sample, attribution)
        },
    })
}
