//! A recipe, with the built model if there is one.

use super::draft::Draft;
use super::earlier::Earlier;
use super::smoothgrad::smoothgrad;
use crate::data::{Dataset, Raw};
use crate::modality::{Config, Habit, Leads, Preparer, Recipe, RecipeOptions, Sample, Trial};
use crate::model::{Bare, Fingerprints, Input, Model, Pass, Port};
use crate::observation::{Identity, Recognition, hexadecimal, turn};
use crate::profile::{Plan, Profile};
use crate::task::{Clues, recognise};
use crate::{Error, Options, Result, TaskName, task};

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

impl<'a> Precedent<'a> {
    fn parts(self) -> (Vec<Raw>, Option<(&'a str, &'a Identity)>) {
        match self {
            Self::Convention => (Vec::new(), None),
            Self::Samples { data, .. } => (examples(data), None),
            Self::Saved { name, identity } => (Vec::new(), Some((name, identity))),
        }
    }
}

pub struct Setup {
    /// Without one, the recipe has a fixed representation stand in.
    pub model: Option<Model>,
    pub port: Port,
    pub preparer: Preparer,
    pub plan: Plan,
    pub identity: Identity,
    config: Config,
    given: RecipeOptions,
    earlier: Earlier,
}

impl Setup {
    /// The recipe has its shape at once. Its scaling is final after [`Self::judged`] and [`Self::follow`].
    pub fn new(draft: Draft, options: &Options, plan: Plan, precedent: Precedent) -> Result<Self> {
        let Draft { name, onnx, config } = draft;
        let (port, fingerprints) = (onnx.port(), onnx.fingerprints());
        let (examples, saved) = precedent.parts();
        let resolve = |habit| {
            let leads = Leads {
                examples: &examples,
                habit,
                saved: None,
            };
            Preparer::resolve(&config, &port, &options.recipe, leads)
        };
        let mut preparer = match saved {
            None => resolve(Habit::Centre)?,
            Some((profile, identity)) => {
                require_model(profile, identity, &name, fingerprints)?;
                Preparer::follow(&config, identity.recipe.clone())?
            }
        };
        let labels = examples.iter().filter(|raw| !raw.origin.folder_label);
        let clues = Clues {
            config: &config,
            given: given_task(options, saved)?,
            labels: labels.filter_map(|raw| raw.label.as_deref()).collect(),
        };
        let (mut recognition, mut habit, mut earlier) = (None, Habit::Centre, Earlier::default());
        let model = Model::new(
            onnx,
            &preparer.recipe().steps.shape(),
            plan.settings(),
            &mut |outputs| {
                let found = recognise(outputs, &clues)?;
                earlier = Earlier::new(outputs, &found);
                (recognition, habit) = (Some(found.recognition), found.habit);
                Ok(found.reading)
            },
        )?;
        let mut notes = notes(&model, preparer.recipe());
        if let Some((profile, identity)) = saved {
            let leads = Leads {
                examples: &[],
                habit,
                saved: Some(&identity.recipe),
            };
            let older = identity.recognition.is_none();
            notes.extend(Preparer::admit(
                &config,
                &port,
                &options.recipe,
                leads,
                profile,
                older,
            )?);
            notes.extend(earlier.note(profile).filter(|_| older));
        } else if habit != Habit::Centre {
            preparer = resolve(habit)?;
        }
        let recipe = preparer.recipe();
        let identity = Identity {
            model: name.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            fingerprint: hexadecimal(fingerprints.file),
            graph: Some(hexadecimal(fingerprints.graph)),
            recipe: recipe.clone(),
            recognition,
            layers: model.layers().to_vec(),
            classes: config.classes(),
            notes,
            undifferentiable: model.undifferentiable().map(String::from),
            encoder: None,
        };
        Ok(Self {
            plan: plan.fitted(recipe),
            model: Some(model),
            port,
            preparer,
            identity,
            config,
            given: options.recipe.clone(),
            earlier,
        })
    }

    /// For samples of this kind, without a model.
    pub fn bare(kind: Bare, options: &Options, plan: Plan, precedent: Precedent) -> Result<Self> {
        let (config, port, (examples, saved)) =
            (Config::default(), Port::None(kind), precedent.parts());
        let modelled = [
            ("task", options.task.is_some()),
            ("svd", options.svd.is_some()),
            ("smoothgrad", options.smoothgrad.is_some()),
        ];
        if let Some((option, _)) = modelled.into_iter().find(|(_, given)| *given) {
            return Err(Error::new(
                option,
                "is an option for a model, and none was given",
                "Give one, or leave the option out",
            ));
        }
        let leads = Leads {
            examples: &examples,
            habit: Habit::Bare,
            saved: saved.map(|(_, saved)| &saved.recipe),
        };
        let preparer = match saved {
            None => Preparer::resolve(&config, &port, &options.recipe, leads)?,
            Some((profile, saved)) if saved.has_model() => {
                let cause = format!("was made with the model {}", saved.model);
                return Err(Error::new(
                    profile,
                    cause,
                    "Give that model, or make the profile again without one",
                ));
            }
            Some((profile, saved)) => {
                Preparer::admit(&config, &port, &options.recipe, leads, profile, false)?;
                Preparer::follow(&config, saved.recipe.clone())?
            }
        };
        Ok(Self {
            model: None,
            plan: Plan {
                attributions: None,
                attributed: false,
                ..plan.fitted(preparer.recipe())
            },
            identity: Identity::bare(preparer.recipe().clone()),
            earlier: Earlier::default(),
            port,
            preparer,
            config,
            given: options.recipe.clone(),
        })
    }

    /// What holds of a saved profile that read every output as a classifier's. `None` for any other.
    pub fn upgraded(&self, profile: &Profile) -> Option<Profile> {
        let older = profile.identity().recognition.is_none() && profile.tally().is_none();
        older.then(|| {
            profile.for_task(self.identity.recognition.clone(), |sample| {
                self.earlier.mend(sample)
            })
        })
    }

    /// The recipe after the model has been tried on samples. One setup of a job does this for all.
    pub fn judged(&self, precedent: Precedent) -> Recipe {
        let (Some(model), Precedent::Samples { data, trusted }) = (&self.model, precedent) else {
            return self.identity.recipe.clone();
        };
        let examples = examples(data);
        if examples.is_empty() {
            return self.identity.recipe.clone();
        }
        self.identity.recipe.judged(Trial {
            model,
            port: &self.port,
            examples,
            given: &self.given,
            trusted,
        })
    }

    pub fn follow(&mut self, recipe: Recipe) -> Result<()> {
        if recipe != self.identity.recipe {
            self.preparer = Preparer::follow(&self.config, recipe.clone())?;
            self.identity.notes = self
                .model
                .iter()
                .flat_map(|model| notes(model, &recipe))
                .collect();
            self.identity.recipe = recipe;
        }
        Ok(())
    }

    /// An error has the sample as its subject.
    pub fn forward(&self, sample: &Sample) -> Result<Pass> {
        self.run(&sample.input)
            .map_err(|error| error.about(&sample.name))
    }

    pub(super) fn run(&self, input: &Input) -> Result<Pass> {
        let Some(model) = &self.model else {
            let (layers, embedding) = self.identity.recipe.steps.represent(input);
            let numbers = layers
                .iter()
                .flat_map(|layer| layer.mean.iter().chain(&layer.variance));
            return match numbers.chain(&embedding).all(|number| number.is_finite()) {
                true => Ok(Pass {
                    layers,
                    embedding,
                    ..Pass::default()
                }),
                false => Err(Error::new(
                    "the sample",
                    "has values too large to measure",
                    "Scale them down",
                )),
            };
        };
        model.forward(input)
    }

    /// With the attribution, if the plan has any and this one can be had. A failed backward pass does
    /// not skip the sample, since whether a sample gets one depends on the order of the work.
    pub fn attributed(&self, sample: &Sample) -> Result<Pass> {
        let Some((attributions, model)) = self.plan.attributions.zip(self.model.as_ref()) else {
            return self.forward(sample);
        };
        let mut pass = model.run(&sample.input).or_else(|_| self.forward(sample))?;
        if let (Some(copies), Input::Tensor(input), Some(attribution)) = (
            attributions.smoothgrad,
            &sample.input,
            &mut pass.attribution,
        ) {
            let task = task::of(&self.identity);
            let choice = task.answer(&pass.summary).choice;
            let agrees = |copy: &Pass| task.answer(&copy.summary).choice == choice;
            let seed = turn(sample.hash, None, self.plan.seed) as u64;
            if let Some(smooth) = smoothgrad(model, input, copies, seed, agrees) {
                attribution.values = smooth;
            }
        }
        Ok(pass)
    }
}

fn require_model(
    profile: &str,
    saved: &Identity,
    model: &str,
    fingerprints: Fingerprints,
) -> Result<()> {
    if saved.is_of(fingerprints) {
        return Ok(());
    }
    if !saved.has_model() {
        let remedy = format!("Leave out the model, or make the profile again with {model}");
        return Err(Error::new(profile, "was made without a model", remedy));
    }
    let cause = format!(
        "was made with another model, {} ({:.8})",
        saved.model, saved.fingerprint
    );
    let remedy = format!("Use that model, or make the profile again with {model}");
    Err(Error::new(profile, cause, remedy))
}

/// That of a saved profile, which the options must agree with, or else that of the options.
fn given_task(options: &Options, saved: Option<(&str, &Identity)>) -> Result<Option<Recognition>> {
    if options.task == Some(TaskName::Absent) {
        return Err(Error::new(
            "task",
            "none stands for no model",
            "Leave out the model, or the task",
        ));
    }
    let asked = options.task.map(|task| Recognition {
        task,
        reason: "the options say so".into(),
    });
    match saved.filter(|(_, saved)| saved.recognition.is_some()) {
        None => Ok(asked),
        Some((profile, saved)) if asked.is_some_and(|asked| asked.task != saved.task()) => {
            let cause = format!("was made with the task {}", saved.task());
            Err(Error::new(
                profile,
                cause,
                "Leave out --task, or make the profile again with it",
            ))
        }
        Some((_, saved)) => Ok(saved.recognition.clone()),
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
