//! A model and its samples. Each sample is observed once for each shift, and then resampled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use driftloupe::Options;
use driftloupe::analysis::{Comparison, Setting};
use driftloupe::data::Dataset;
use driftloupe::job::{Need, Needs, Views};
use driftloupe::modality::image::{Perturbation, Shift};
use driftloupe::observation::{Observation, Place, Pooled};
use driftloupe::observe::Observer;
use driftloupe::profile::Profile;
use driftloupe::stats::splits::Splits;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::xxh3_128;

use crate::support::{Result, Subject};

pub const REFERENCE: usize = 200;
/// The samples of a set that are used, and the share of them that is shifted too.
const SAMPLES: usize = 1_500;
const SHIFTED: f64 = 0.55;
/// With 299, a p-value can be exactly 0.05.
const PERMUTATIONS: usize = 299;
const SEEDS: usize = 1_000;

pub struct Set {
    pub folder: PathBuf,
    pub options: Options,
    /// The same with each seed.
    seeded: Vec<Options>,
    pub clean: Profile,
    /// Those of the clean profile, in a random order that their content decides.
    pub samples: Vec<Observation>,
    /// The samples are taken to lie in one folder, with names that sort by class.
    sorted: bool,
    pub subject: Subject,
}

/// What a target is drawn from.
pub struct Case {
    pub name: String,
    /// By hash. A sample that is missing never enters the target.
    pub samples: std::rc::Rc<HashMap<u128, Observation>>,
    /// The chance that a sample of the target is taken from here, and not clean.
    pub share: f64,
}

impl Case {
    pub fn new<'a>(
        set: &Set,
        name: impl Into<String>,
        samples: impl Iterator<Item = &'a Observation>,
    ) -> Self {
        let samples: HashMap<_, _> = samples.map(|it| (it.hash, set.placed(it))).collect();
        Self {
            name: name.into(),
            samples: samples.into(),
            share: 1.0,
        }
    }
}

/// One reference and one target.
pub struct Trial<'a> {
    pub comparison: Comparison<'a>,
}

impl Trial<'_> {
    pub fn drift(&self) -> bool {
        self.comparison.drift() == Some(true)
    }

    /// What a named test takes, unless the samples are too few.
    pub fn parts(&self) -> Option<(&Pooled<'_>, &Splits)> {
        Some((
            &self.comparison.pooled,
            &self.comparison.tested.as_ref()?.splits,
        ))
    }
}

pub fn class(observation: &Observation) -> Option<usize> {
    observation.label.as_ref()?.parse().ok()
}

fn observe(subject: &Subject, name: &str, change: Option<Perturbation>) -> Result<Profile> {
    let data = subject.data();
    let count = data.len().min(SAMPLES);
    // Spread over the set, which may be sorted by class.
    let shifted = |i: usize| (i as f64 * SHIFTED).fract() < SHIFTED;
    let chosen = (0..count).filter(|&i| change.is_none() || shifted(i));
    subject.observe(name, chosen.map(|i| i * data.len() / count), change)
}

impl Set {
    /// Without `modelled`, the set's model is left out.
    pub fn open(folder: &Path, sorted: bool, modelled: bool) -> Result<Self> {
        let options = Options {
            permutations: Some(PERMUTATIONS),
            subset: SAMPLES,
            tests: vec!["mmd:pixels".parse()?],
            ..Options::default()
        };
        let needs = Needs {
            model: Need::Never,
            ..Needs::new(&options, Views::Full)
        };
        let cache = format!(
            "sensitivity/{}{}",
            if modelled { "" } else { "bare-" },
            folder.file_name().unwrap_or_default().display()
        );
        let subject = Subject::open(
            modelled.then_some(folder),
            &folder.join("data"),
            needs,
            None,
            &cache,
        )?;
        let mut set = Self {
            folder: folder.into(),
            seeded: (0..SEEDS as u32)
                .map(|seed| Options {
                    seed,
                    ..options.clone()
                })
                .collect(),
            options,
            clean: subject.worker.observer().profile(),
            samples: Vec::new(),
            sorted,
            subject,
        };
        set.clean = observe(&set.subject, "clean", None)?;
        set.samples = set.clean.observations().map(|it| set.placed(it)).collect();
        set.samples
            .sort_by_key(|it| xxh3_128(&it.hash.to_le_bytes()));
        Ok(set)
    }

    pub fn observer(&self) -> &Observer {
        self.subject.worker.observer()
    }

    pub fn data(&self) -> &Dataset {
        self.subject.data()
    }

    fn placed(&self, sample: &Observation) -> Observation {
        let mut sample = sample.clone();
        if self.sorted {
            let before = class(&sample).unwrap_or_default() * self.subject.data().len();
            let position = sample.place.position.map(|position| before + position);
            sample.place = Place {
                position,
                ..Place::default()
            };
        }
        sample
    }

    pub fn shift(&self, shift: Shift, strength: f64) -> Result<Case> {
        let name = format!("{shift:?} {strength}").to_lowercase();
        let change = Perturbation {
            shift,
            strength,
            share: 1.0,
            seed: 0,
        };
        let profile = observe(&self.subject, &name, Some(change))?;
        Ok(Case::new(self, name, profile.observations()))
    }

    /// The samples in `shifted/`, if the set has that folder.
    pub fn given_shift(&self) -> Result<Option<Profile>> {
        let folder = self.folder.join("shifted");
        let shifted = || observe(&self.subject.on(&folder, None)?, "shifted", None);
        folder.is_dir().then(shifted).transpose()
    }

    /// Clean samples of the classes that pass a test.
    pub fn classes(&self, name: &str, keep: impl Fn(usize) -> bool) -> Case {
        let kept = self
            .clean
            .observations()
            .filter(|it| class(it).is_none_or(&keep));
        Case::new(self, name, kept)
    }

    pub fn class_count(&self) -> usize {
        self.clean
            .observations()
            .next()
            .map_or(0, |it| it.summary.len())
    }

    pub fn grey(&self) -> bool {
        self.clean
            .identity()
            .recipe
            .image()
            .is_some_and(|it| it.channels() == 1)
    }

    /// A random target from the case and a random reference from the other clean samples, both as a
    /// check would take them.
    pub fn trial<'a>(
        &'a self,
        case: &'a Case,
        [reference, target]: [usize; 2],
        seed: u32,
    ) -> Trial<'a> {
        let mut random = ChaCha8Rng::seed_from_u64(u64::from(seed) << 16 | target as u64);
        let mut clean: Vec<&Observation> = self.samples.iter().collect();
        clean.shuffle(&mut random);
        // The reference is drawn first, and gives up samples only where too few are left.
        let offered = |i: &usize| case.samples.contains_key(&clean[*i].hash);
        let places: Vec<usize> = (0..clean.len())
            .rev()
            .filter(offered)
            .take(target)
            .collect();
        let mut new: Vec<_> = places.into_iter().map(|i| clean.remove(i)).collect();
        clean.truncate(reference);
        for sample in new.iter_mut().filter(|_| random.random_bool(case.share)) {
            *sample = &case.samples[&sample.hash];
        }
        self.pool(&clean, &new, seed)
    }

    pub fn pool<'a>(
        &'a self,
        reference: &[&'a Observation],
        target: &[&'a Observation],
        seed: u32,
    ) -> Trial<'a> {
        let mut pooled = Pooled::new(self.clean.identity(), reference, target);
        if self.clean.identity().recipe.image().is_some() {
            let images = reference.len().min(target.len());
            pooled.thinning = self.clean.plan().thinned(images, &self.options).thinning;
        }
        let paths: Vec<_> = pooled
            .all
            .iter()
            .map(|it| match it.place.foldered {
                // The sets' folders are classes.
                true => &[][..],
                false => &it.place.groups[..],
            })
            .collect();
        let setting = Setting {
            noise: self.clean.noise(),
            ..Setting::new(&self.seeded[seed as usize % SEEDS])
        };
        Trial {
            comparison: Comparison::new(pooled, &paths, setting),
        }
    }
}
