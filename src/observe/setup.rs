//! A built model with its recipe.

use super::draft::Draft;
use super::smoothgrad::smoothgrad;
use crate::data::{Dataset, Raw};
use crate::modality::{Config, Preparer, Recipe, RecipeOptions, Sample, Trial};
use crate::model::{Input, Model, Pass, Port};
use crate::observation::{Identity, hexadecimal, turn};
use crate::profile::Plan;
use crate::{Error, Result, task};

/// How many samples a recipe is judged on.
const EXAMPLES: usize = 8;

/// What settles the parts of the recipe that neither the options nor the model's files state.
#[derive(Clone, Copy)]
pub enum Precedent<'a> {
    Convention,
    /// Samples that may have drifted overrule the convention only by a wide margin.
    Samples {
        data: &'a Dataset,
        trusted: bool,
    },
    /// A saved profile. One made with another model or another stated recipe is refused.
    Saved {
        name: &'a str,
        identity: &'a Identity,
    },
}

pub struct Setup {
    pub model: Model,
    pub port: Port,
    pub preparer: Preparer,
    pub plan: Plan,
    pub identity: Identity,
    config: Config,
}

impl Setup {
    /// The recipe has its shape at once. Its scaling is final after [`Self::judged`] and [`Self::follow`].
    pub fn new(
        draft: Draft,
        options: &RecipeOptions,
        plan: Plan,
        precedent: Precedent,
    ) -> Result<Self> {
        let Draft { name, onnx, config } = draft;
        let (port, fingerprints) = (onnx.port(), onnx.fingerprints());
        let preparer = match precedent {
            Precedent::Convention => Preparer::resolve(&config, &port, options, &[])?,
            Precedent::Samples { data, .. } => {
                Preparer::resolve(&config, &port, options, &examples(data))?
            }
            Precedent::Saved {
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
                Preparer::inherit(&config, &port, options, profile, &identity.recipe)?
            }
        };
        let recipe = preparer.recipe();
        let model = Model::new(
            onnx,
            &recipe.steps.shape(),
            plan.settings(),
            task::recognised(),
        )?;
        let identity = Identity {
            model: name.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            fingerprint: hexadecimal(fingerprints.file),
            graph: Some(hexadecimal(fingerprints.graph)),
            recipe: recipe.clone(),
            layers: model.layers().to_vec(),
            classes: config.classes(),
            notes: notes(&model, recipe),
            undifferentiable: model.undifferentiable().map(String::from),
            encoder: None,
        };
        Ok(Self {
            plan: plan.fitted(recipe),
            model,
            port,
            preparer,
            identity,
            config,
        })
    }

    /// The recipe after the model has been tried on samples. One setup of a job does this for all.
    pub fn judged(&self, precedent: Precedent) -> Recipe {
        let (examples, trusted) = match precedent {
            Precedent::Samples { data, trusted } => (examples(data), trusted),
            Precedent::Convention | Precedent::Saved { .. } => (Vec::new(), false),
        };
        if examples.is_empty() {
            return self.identity.recipe.clone();
        }
        self.identity.recipe.judged(Trial {
            model: &self.model,
            port: &self.port,
            examples,
            trusted,
        })
    }

    pub fn follow(&mut self, recipe: Recipe) -> Result<()> {
        if recipe != self.identity.recipe {
            self.preparer = Preparer::follow(&self.config, recipe.clone())?;
            self.identity.notes = notes(&self.model, &recipe);
            self.identity.recipe = recipe;
        }
        Ok(())
    }

    /// An error has the sample as its subject.
    pub fn forward(&self, sample: &Sample) -> Result<Pass> {
        let pass = self.model.forward(&sample.input);
        pass.map_err(|error| error.about(&sample.name))
    }

    /// With the attribution, if the plan has any and this one can be had. A failed backward pass does
    /// not skip the sample, since whether a sample gets one depends on the order of the work.
    pub fn attributed(&self, sample: &Sample) -> Result<Pass> {
        let Some(attributions) = self.plan.attributions else {
            return self.forward(sample);
        };
        let mut pass = self
            .model
            .run(&sample.input)
            .or_else(|_| self.forward(sample))?;
        if let (Some(copies), Input::Tensor(input), Some(attribution)) = (
            attributions.smoothgrad,
            &sample.input,
            &mut pass.attribution,
        ) {
            let task = task::of(&self.identity);
            let choice = task.answer(&pass.summary).choice;
            let agrees = |copy: &Pass| task.answer(&copy.summary).choice == choice;
            let seed = turn(sample.hash, None, self.plan.seed) as u64;
            if let Some(smooth) = smoothgrad(&self.model, input, copies, seed, agrees) {
                attribution.values = smooth;
            }
        }
        Ok(pass)
    }
}

fn notes(model: &Model, recipe: &Recipe) -> Vec<String> {
    model
        .notes()
        .iter()
        .chain(&recipe.warning)
        .cloned()
        .collect()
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
