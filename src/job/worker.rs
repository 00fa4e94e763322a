//! A model with its data, which carries out orders.

use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

use super::given::{Held, JobFiles, Opened, open};
use super::order::{Needs, Side, Survey, Surveyed, Views, Work};
use super::windows::cut;
use crate::data::{Cursor, Dataset, Raw};
use crate::error::guard;
use crate::files::ModelFiles;
use crate::modality::{Recipe, Sample};
use crate::model::{Bare, Each, Port, Restated};
use crate::observe::{Draft, Look, Observer, Precedent, Setup, look, perturb, probe, restate};
use crate::profile::{Against, MomentSums, Plan, Profile};
use crate::{Error, Result};

/// What a worker without a model takes: the engine, and a large photo.
const BARE_BYTES: u64 = 200 << 20;

struct Inputs {
    target: Opened,
    reference: Option<Opened>,
    images: bool,
}

impl Inputs {
    fn side(&self, side: Side) -> Result<&Opened> {
        let missing = || Error::new("the reference", "is missing", "Give one");
        match side {
            Side::Target => Ok(&self.target),
            Side::Reference => self.reference.as_ref().ok_or_else(missing),
        }
    }

    fn saved(&self) -> Option<(&str, &Arc<Profile>)> {
        self.reference
            .iter()
            .chain([&self.target])
            .find_map(Opened::saved)
    }

    /// What observations hold.
    fn plan(&self, needs: &Needs) -> Plan {
        let saved = self.saved().map(|(_, profile)| profile.plan());
        self.viewed(needs).beside(saved)
    }

    fn viewed(&self, Needs { options, views, .. }: &Needs) -> Plan {
        let thinned = |plan: Plan| {
            let sides = self.reference.iter().chain([&self.target]);
            let sizes = sides.map(|side| side.saved().map_or(side.count(), |(_, it)| it.used()));
            let images = sizes.min().filter(|_| self.images);
            images.map_or(plan, |images| plan.thinned(images, options))
        };
        match (views, self.saved(), &self.reference) {
            (Views::Checked, Some((_, saved)), _) => {
                thinned(Plan::check(options, Against::Profile(saved.plan())))
            }
            (Views::Checked, None, None) => Plan::check(options, Against::Nothing),
            (Views::Checked, ..) => thinned(Plan::check(options, Against::Samples)),
            (Views::Full, ..) => Plan::check(options, Against::Samples),
            (Views::Exact, ..) => Plan {
                narrow: false,
                ..Plan::light(options)
            },
            (Views::Light, ..) => Plan::light(options),
            (Views::Saved(keep), ..) => Plan::profile(options, *keep),
        }
    }

    /// What the model is built for.
    fn built(&self, needs: &Needs) -> Plan {
        match needs.gradients {
            true => self.plan(needs).with_gradients(&needs.options),
            false => self.plan(needs),
        }
    }

    fn precedent(&self, needs: &Needs) -> Result<Precedent<'_>> {
        if let Some((name, profile)) = self.saved() {
            let identity = profile.identity();
            return Ok(Precedent::Saved { name, identity });
        }
        Ok(Precedent::Samples {
            data: self.reference.as_ref().unwrap_or(&self.target).samples()?,
            trusted: self.reference.is_some() || needs.trusted,
        })
    }
}

/// A worker whose model is read and not yet built. That is enough to tell how many are worth having.
pub struct Recruit {
    needs: Needs,
    files: Option<ModelFiles>,
    draft: Option<Draft>,
    port: Port,
    encoder: Option<Draft>,
    inputs: Inputs,
}

impl Recruit {
    pub fn new(needs: Needs, files: JobFiles) -> Result<Self> {
        needs.options.validate()?;
        let mut draft = files.model.as_ref().map(Draft::read).transpose()?;
        let reference = files.reference.filter(|_| needs.reference);
        if draft.is_none() {
            needs.without_model(reference.is_some())?;
        }
        let onnx = draft.as_mut().map(|draft| &mut draft.onnx);
        let (port, target, reference) = open(onnx, files.target, reference, &needs.options)?;
        if !needs.saved {
            target.samples()?;
        }
        Ok(Self {
            encoder: files.encoder.as_ref().map(Draft::read).transpose()?,
            inputs: Inputs {
                target,
                reference,
                images: port.kind() == Bare::Images,
            },
            files: files.model,
            needs,
            draft,
            port,
        })
    }

    /// An estimate of the bytes that it will take.
    pub fn memory(&self) -> u64 {
        let settings = self.inputs.built(&self.needs).settings();
        self.draft
            .as_ref()
            .map_or(BARE_BYTES, |draft| draft.onnx.memory(settings))
    }

    /// On both sides.
    pub fn samples(&self) -> usize {
        self.inputs.target.count() + self.inputs.reference.as_ref().map_or(0, Opened::count)
    }

    pub fn build(self) -> Result<Worker> {
        let Self {
            needs,
            files,
            draft,
            port,
            encoder,
            mut inputs,
        } = self;
        let built = inputs.built(&needs);
        let precedent = inputs.precedent(&needs)?;
        let setup = match draft {
            Some(draft) => Setup::new(draft, &needs.options, built, precedent)?,
            None => Setup::bare(port.kind(), &needs.options, built, precedent)?,
        };
        for side in inputs.reference.iter_mut().chain([&mut inputs.target]) {
            if let Held::Saved { profile, .. } = &mut side.held
                && let Some(upgraded) = setup.upgraded(profile)
            {
                *profile = upgraded.into();
            }
        }
        Ok(Worker {
            observer: Observer::new(setup, encoder)?,
            noise: OnceLock::new(),
            settled: false,
            built,
            needs,
            files,
            inputs,
        })
    }
}

/// Threads can share one. Where they cannot, the first surveys and the others follow its recipe.
pub struct Worker {
    needs: Needs,
    files: Option<ModelFiles>,
    built: Plan,
    inputs: Inputs,
    observer: Observer,
    /// Its recipe is final.
    settled: bool,
    noise: OnceLock<Option<MomentSums>>,
}

impl Worker {
    /// Takes on other needs on the same files, if the model as it is built will do for them.
    pub fn serve(&mut self, needs: &Needs) -> bool {
        let (ours, theirs) = (&self.needs.options, &needs.options);
        let with_gradients = self.inputs.plan(needs).with_gradients(theirs);
        let serves = theirs.validate().is_ok()
            && [self.inputs.built(needs), with_gradients].contains(&self.built)
            && (self.needs.reference, self.needs.trusted) == (needs.reference, needs.trusted)
            && (self.observer.setup.model.is_some()
                || needs.without_model(self.inputs.reference.is_some()).is_ok())
            && (needs.saved || self.inputs.target.saved().is_none())
            && (&ours.recipe, &ours.columns, &ours.group, ours.task)
                == (&theirs.recipe, &theirs.columns, &theirs.group, theirs.task);
        if serves {
            self.needs = needs.clone();
        }
        serves
    }

    /// Settles the recipe, and says what there is to observe.
    pub fn survey(&mut self) -> Result<Survey> {
        if !self.settled {
            self.follow(
                self.observer
                    .setup
                    .judged(self.inputs.precedent(&self.needs)?),
            )?;
        }
        let (options, identity) = (&self.needs.options, &self.observer.setup.identity);
        let surveyed = |side: &Opened| {
            let facts = (
                side.id,
                self.inputs.plan(&self.needs),
                identity,
                &options.columns,
                &options.group,
            );
            Surveyed {
                title: side.title.clone(),
                samples: side.count(),
                fingerprint: side.samples().map_or(0, Dataset::fingerprint),
                key: xxh3_64(format!("{facts:?}").as_bytes()),
            }
        };
        let windows = self.needs.windows.as_ref().map(|wanted| {
            cut(
                self.data(Side::Target)?,
                &self.observer,
                wanted,
                options.seed,
            )
        });
        Ok(Survey {
            identity: identity.clone(),
            target: surveyed(&self.inputs.target),
            reference: self.inputs.reference.as_ref().map(surveyed),
            windows: windows.transpose()?,
        })
    }

    /// Takes the recipe of another worker's survey.
    pub fn follow(&mut self, recipe: Recipe) -> Result<()> {
        self.settled = true;
        self.observer.setup.follow(recipe)
    }

    pub fn observer(&self) -> &Observer {
        &self.observer
    }

    pub fn data(&self, side: Side) -> Result<&Dataset> {
        self.inputs.side(side)?.samples()
    }

    /// The part of an order's profile that comes from no one sample. For a saved side, that is all.
    pub fn begin(&self, work: &Work) -> Result<Arc<Profile>> {
        let side = self.inputs.side(work.side)?;
        if let Some((_, profile)) = side.saved() {
            return Ok(Arc::clone(profile));
        }
        let (data, mut profile) = (side.samples()?, self.observer.profile());
        if work.partial {
            return Ok(profile.into());
        }
        data.notes().iter().for_each(|note| profile.note(note));
        for error in data.skipped().iter().filter(|_| work.unopened) {
            profile.skip(None, error);
        }
        // One profile of a comparison needs it, and every comparison has a target.
        if work.side == Side::Target
            && work.perturbation.is_none()
            && let Some(noise) = self.noise.get_or_init(|| self.observer.noise())
        {
            profile.set_noise(noise.clone());
        }
        Ok(profile.into())
    }

    /// Adds a sample to a part, or its name to those that were skipped.
    pub fn observe(
        &self,
        work: &Work,
        cursor: &mut Cursor,
        position: usize,
        part: &mut Profile,
    ) -> Result<()> {
        let name = self.data(work.side)?.name(position);
        let added = guard(&name, || {
            let sample = self.sample(work, cursor, position)?;
            let probe = || work.probes.then(|| probe(&self.observer.setup, &sample))?;
            self.observer
                .add(position, &sample, probe, work.scoring.as_ref(), part)
        });
        if let Err(error) = added {
            part.skip(Some(position), &error.about(name));
        }
        Ok(())
    }

    /// Adds the samples of an order that has [`Work::restating`].
    pub fn restate(
        &self,
        work: &Work,
        positions: &[usize],
        each: Each,
        part: &mut Profile,
    ) -> Result<()> {
        let (data, prepare) = (self.data(work.side)?, |raw| self.prepare(work, raw));
        work.restating.map_or(Ok(()), |plan| {
            restate(
                &self.observer,
                (data, &prepare),
                plan,
                positions,
                each,
                part,
            )
        })
    }

    /// The model's file with those statistics.
    pub fn repaired(&self, restated: &Restated) -> Result<Vec<u8>> {
        let files = self
            .files
            .as_ref()
            .ok_or_else(|| Error::new("model", "it is missing", "Give an .onnx file"))?;
        Draft::rewrite(files, restated)
    }

    pub fn look(&self, work: &Work, cursor: &mut Cursor, position: usize) -> Result<Look> {
        guard(&self.data(work.side)?.name(position), || {
            look(&self.observer.setup, &self.sample(work, cursor, position)?)
        })
    }

    pub fn sample(&self, work: &Work, cursor: &mut Cursor, position: usize) -> Result<Sample> {
        self.prepare(work, self.data(work.side)?.read(cursor, position)?)
    }

    fn prepare(&self, work: &Work, raw: Raw) -> Result<Sample> {
        let setup = &self.observer.setup;
        let sample = setup.preparer.prepare(raw)?;
        match &work.perturbation {
            Some(perturbation) => perturb(setup, sample, perturbation),
            None => Ok(sample),
        }
    }
}
