//! A model and its samples. Each sample is observed once for each shift, and then resampled.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use driftloupe::Options;
use driftloupe::analysis::{Pooled, distinct};
use driftloupe::data::{Dataset, File, Perturbation, Port, Shift};
use driftloupe::profile::{
    Against, Choice, Contents, Draft, Observation, Observer, Plan, Profile, Setup,
};
use driftloupe::stats::splits::Splits;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use walkdir::WalkDir;

use crate::Result;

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
    observer: Observer,
    data: Dataset,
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

fn open(folder: &Path, port: &Port) -> Result<Dataset> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push(File::from_bytes(path.to_string_lossy(), fs::read(&path)?));
        }
    }
    Ok(Dataset::open(files, port, &Default::default())?)
}

impl Set {
    pub fn open(folder: &Path) -> Result<Self> {
        let options = Options {
            permutations: PERMUTATIONS,
            subset: SAMPLES,
            tests: vec!["mmd:pixels".parse()?],
            ..Options::default()
        };
        let companion = |name: &str| fs::read(folder.join(name)).ok().map(Into::into);
        let draft = Draft::read(
            "model.onnx",
            fs::read(folder.join("model.onnx"))?.into(),
            &companion,
        )?;
        let data = open(&folder.join("data"), &draft.port())?;
        let plan = Plan::check(&options, Against::Samples);
        let setup = Setup::new(
            draft,
            &options.recipe,
            plan.settings(),
            Choice::Reference(&data),
        )?;
        let observer = Observer::new(setup, plan, None);
        let mut set = Self {
            folder: folder.into(),
            options,
            clean: observer.profile(),
            observer,
            data,
        };
        set.clean = set.observe("clean", &set.data, None)?;
        Ok(set)
    }

    /// Cached under `target/`, where it must be deleted when the observations change.
    fn observe(&self, name: &str, data: &Dataset, change: Option<Perturbation>) -> Result<Profile> {
        let set = self.folder.file_name().unwrap_or_default();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("sensitivity")
            .join(set);
        let path = cache.join(format!("{name}.profile"));
        if let Ok(bytes) = fs::read(&path) {
            return Ok(Profile::from_bytes(name, &bytes)?);
        }
        let (mut profile, mut reader) = (self.observer.profile(), data.reader());
        let count = data.len().min(SAMPLES);
        // Spread over the set, which may be sorted by class.
        let shifted = |i: usize| (i as f64 * SHIFTED).fract() < SHIFTED;
        for i in (0..count).filter(|&i| change.is_none() || shifted(i)) {
            let position = i * data.len() / count;
            let mut sample = self
                .observer
                .setup()
                .preparer
                .prepare(reader.read(position)?)?;
            if let Some(change) = &change {
                sample = self.observer.perturb(sample, change)?;
            }
            self.observer.observe(position, Ok(sample), &mut profile);
        }
        self.observer.noise(&mut profile);
        fs::create_dir_all(cache)?;
        fs::write(path, profile.to_bytes(Contents::Everything)?)?;
        Ok(profile)
    }

    pub fn shift(&self, shift: Shift, strength: f64) -> Result<Case> {
        let name = format!("{shift:?} {strength}").to_lowercase();
        let change = Perturbation {
            shift,
            strength,
            share: 1.0,
            seed: 0,
        };
        let profile = self.observe(&name, &self.data, Some(change))?;
        Ok(Case::new(name, profile.observations()))
    }

    /// The samples in `shifted/`, if the set has that folder.
    pub fn given_shift(&self) -> Result<Option<Profile>> {
        let folder = self.folder.join("shifted");
        let observe = || {
            self.observe(
                "shifted",
                &open(&folder, &self.observer.setup().port)?,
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
