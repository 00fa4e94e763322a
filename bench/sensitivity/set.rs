//! A model and its samples. Each sample is observed once for each shift, and then resampled.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use driftloupe::Options;
use driftloupe::analysis::{Pooled, distinct};
use driftloupe::data::{Dataset, Perturbation, Shift};
use driftloupe::profile::{Against, Observation, Plan, Profile};
use driftloupe::stats::splits::Splits;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Result, Subject, samples};

pub const REFERENCE: usize = 200;
/// The samples of a set that are used, and the share of them that is shifted too.
const SAMPLES: usize = 1_500;
const SHIFTED: f64 = 0.55;
/// With 299, a p-value can be exactly 0.05.
const PERMUTATIONS: usize = 299;

pub struct Set {
    pub folder: PathBuf,
    pub options: Options,
    pub clean: Profile,
    subject: Subject,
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
        name: impl Into<String>,
        samples: impl Iterator<Item = &'a Observation>,
    ) -> Self {
        let samples: HashMap<_, _> = samples.map(|it| (it.hash, it.clone())).collect();
        Self {
            name: name.into(),
            samples: samples.into(),
            share: 1.0,
        }
    }
}

/// One reference and one target.
pub struct Trial<'a> {
    pub pooled: Pooled<'a>,
    pub splits: Splits,
}

pub fn class(observation: &Observation) -> Option<usize> {
    observation.label.as_ref()?.parse().ok()
}

impl Set {
    pub fn open(folder: &Path) -> Result<Self> {
        let options = Options {
            permutations: PERMUTATIONS,
            subset: SAMPLES,
            tests: vec!["mmd:pixels".parse()?],
            ..Options::default()
        };
        let plan = Plan::check(&options, Against::Samples);
        let cache = format!(
            "sensitivity/{}",
            folder.file_name().unwrap_or_default().display()
        );
        let subject = Subject::open(folder, &folder.join("data"), plan, None, &cache)?;
        let mut set = Self {
            folder: folder.into(),
            options,
            clean: subject.observer.profile(),
            subject,
        };
        set.clean = set.observe("clean", &set.subject.data, None)?;
        Ok(set)
    }

    fn observe(&self, name: &str, data: &Dataset, change: Option<Perturbation>) -> Result<Profile> {
        let count = data.len().min(SAMPLES);
        // Spread over the set, which may be sorted by class.
        let shifted = |i: usize| (i as f64 * SHIFTED).fract() < SHIFTED;
        let chosen = (0..count).filter(|&i| change.is_none() || shifted(i));
        (self.subject).observe(name, data, chosen.map(|i| i * data.len() / count), change)
    }

    pub fn shift(&self, shift: Shift, strength: f64) -> Result<Case> {
        let name = format!("{shift:?} {strength}").to_lowercase();
        let change = Perturbation {
            shift,
            strength,
            share: 1.0,
            seed: 0,
        };
        let profile = self.observe(&name, &self.subject.data, Some(change))?;
        Ok(Case::new(name, profile.observations()))
    }

    /// The samples in `shifted/`, if the set has that folder.
    pub fn given_shift(&self) -> Result<Option<Profile>> {
        let folder = self.folder.join("shifted");
        let observe = || {
            self.observe(
                "shifted",
                &samples(&folder, &self.subject.observer.setup().port)?,
                None,
            )
        };
        folder.is_dir().then(observe).transpose()
    }

    /// Clean samples of the classes that pass a test.
    pub fn classes(&self, name: &str, keep: impl Fn(usize) -> bool) -> Case {
        let kept = self
            .clean
            .observations()
            .filter(|it| class(it).is_none_or(&keep));
        Case::new(name, kept)
    }

    pub fn class_count(&self) -> usize {
        self.clean
            .observations()
            .next()
            .map_or(0, |it| it.probabilities.len())
    }

    pub fn grey(&self) -> bool {
        self.clean
            .identity()
            .recipe
            .image()
            .is_some_and(|it| it.channels() == 1)
    }

    /// A random target from the case and a random reference from the other clean samples, both as a
    /// check would take them. There is none if a check would find too few samples.
    pub fn trial<'a>(
        &'a self,
        case: &'a Case,
        [reference, target]: [usize; 2],
        seed: u32,
    ) -> Option<Trial<'a>> {
        let mut random = ChaCha8Rng::seed_from_u64(u64::from(seed) << 16 | target as u64);
        let mut clean: Vec<&Observation> = self.clean.observations().collect();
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
    ) -> Option<Trial<'a>> {
        let [old, new] = distinct(self.clean.identity(), reference, target);
        let pooled = Pooled::new(self.clean.identity(), &old.samples, &new.samples);
        let splits = pooled.splits(&Options {
            seed,
            ..self.options.clone()
        })?;
        Some(Trial { pooled, splits })
    }
}
