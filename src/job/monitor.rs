//! An endless stream, one sample at a time. It holds a reference and one window.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Job, Need, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::Watch;
use crate::data::{Body, Columns, Dataset, Grouping, Raw};
use crate::files::{File, ModelFiles};
use crate::modality::formats;
use crate::model::Bare;
use crate::observe::{Draft, Observer, Precedent, Setup};
use crate::profile::{Plan, Profile};
use crate::report::TimelineWindow;
use crate::{Error, Options, Result};

/// Observes a monitor's reference, which is given as the target.
#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BaselineJob {
    options: Options,
    #[serde(skip)]
    profile: Option<Arc<Profile>>,
}

impl BaselineJob {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            profile: None,
        }
    }
}

impl Job for BaselineJob {
    type Output = Profile;

    fn needs(&self, _: usize) -> Needs {
        Needs {
            saved: true,
            trusted: true,
            model: Need::Never,
            ..Needs::new(&self.options, Views::Light)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        let mut order = Order::new(Side::Target, 0..survey.target.samples);
        order.stage = "reference".into();
        Ok(vec![order])
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.profile = Some(profile);
        Ok(())
    }

    fn finish(self) -> Result<Profile> {
        self.profile
            .map(Arc::unwrap_or_clone)
            .ok_or_else(unfinished)
    }
}

/// For samples that arrive one at a time, with the reference as it can be used.
pub(super) fn prepared(
    model: Option<&ModelFiles>,
    reference: Option<Profile>,
    options: &Options,
) -> Result<(Setup, Option<Profile>)> {
    options.validate()?;
    let plan = Plan::light(options).beside(reference.as_ref().map(Profile::plan));
    let name = "the reference";
    let saved = reference.as_ref().map(Profile::identity);
    let precedent = saved.map_or(Precedent::Convention, |identity| Precedent::Saved {
        name,
        identity,
    });
    let setup = match model {
        Some(model) => Setup::new(Draft::read(model)?, options, plan, precedent)?,
        None => Setup::bare(
            saved.map_or(Bare::Images, |saved| saved.recipe.bare()),
            options,
            plan,
            precedent,
        )?,
    };
    let reference = reference.map(|saved| setup.upgraded(&saved).unwrap_or(saved));
    if let Some(saved) = &reference {
        saved.identity().require(name, &setup.identity)?;
    }
    Ok((setup, reference))
}

const WINDOW: usize = 20;

pub struct Monitor {
    observer: Observer,
    watch: Watch,
    size: usize,
    /// How many samples have been observed.
    seen: usize,
    /// The window that is being filled, and the name of its first sample.
    open: Profile,
    name: String,
}

impl Monitor {
    /// Without a reference, the first 100 samples serve as one. Without a model too, they are images.
    pub fn new(
        model: Option<&ModelFiles>,
        reference: Option<Profile>,
        window: Option<usize>,
        options: &Options,
    ) -> Result<Self> {
        let size = window.unwrap_or(WINDOW);
        if !(2..=options.subset).contains(&size) {
            let remedy = format!("Give 2 to {}", options.subset);
            return Err(Error::new(
                "window",
                format!("{size} is out of range"),
                remedy,
            ));
        }
        let (setup, reference) = prepared(model, reference, options)?;
        let observer = Observer::new(setup, None)?;
        let mut open = observer.profile();
        if let Some(noise) = observer.noise() {
            open.set_noise(noise);
        }
        Ok(Self {
            watch: Watch::new(reference, None, options)?,
            observer,
            size,
            seen: 0,
            open,
            name: String::new(),
        })
    }

    /// The shape of one input of the model.
    pub fn shape(&self) -> Vec<usize> {
        self.observer.setup.identity.recipe.steps.shape()
    }

    /// The one sample of some files, such as an image, or an array or a table with one row.
    pub fn read(&self, files: Vec<File>, columns: &Columns) -> Result<Body> {
        let formats = formats(&self.observer.setup.port);
        let data = Dataset::open(files, formats, columns, Grouping::new(None)?)?;
        if data.len() != 1 {
            let cause = format!("holds {} samples", data.len());
            return Err(Error::new("the sample", cause, "Push one at a time"));
        }
        Ok(data.reader().read(0)?.body)
    }

    /// The finding, if this sample fills a window. An error concerns that sample alone.
    pub fn push(&mut self, raw: Raw) -> Result<Option<TimelineWindow>> {
        let sample = self.observer.setup.preparer.prepare(raw)?;
        self.observer
            .add(self.seen, &sample, || None, None, &mut self.open)?;
        self.seen = self.seen.wrapping_add(1);
        if self.open.used() == 1 {
            self.name = sample.name;
        }
        if self.open.used() < self.size {
            return Ok(None);
        }
        let full = std::mem::replace(&mut self.open, self.observer.profile());
        self.watch.add(&self.name, &full).map(Some)
    }
}
