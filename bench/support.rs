//! A model with its samples, whose observations are made once and kept on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use driftloupe::data::Dataset;
use driftloupe::job::{Needs, Order, Side, Worker};
use driftloupe::modality::image::Perturbation;
use driftloupe::native::{self, Paths};
use driftloupe::observation::Identity;
use driftloupe::profile::{Contents, Profile};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Subject {
    pub worker: Worker,
    /// Labelled images get a probe, for the estimate of accuracy.
    pub probes: bool,
    paths: Paths,
    needs: Needs,
    /// Under `target/`, where it must be deleted when the observations change.
    cache: PathBuf,
}

impl Subject {
    /// `model` is a folder with model.onnx and its companions. `cache` names this subject.
    pub fn open(
        model: Option<&Path>,
        data: &Path,
        needs: Needs,
        encoder: Option<&Path>,
        cache: &str,
    ) -> Result<Self> {
        let mut paths = Paths::new(Vec::from_iter(model.map(PathBuf::from)), vec![data.into()]);
        paths.encoder = encoder.map(PathBuf::from);
        Ok(Self {
            worker: native::hire(needs.clone(), paths.files(0)?)?,
            probes: false,
            paths,
            needs,
            cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache),
        })
    }

    /// The same model and recipe on other samples, in groups by this column.
    pub fn on(&self, data: &Path, group: Option<&str>) -> Result<Self> {
        let (mut paths, mut needs) = (self.paths.clone(), self.needs.clone());
        paths.target = vec![data.into()];
        needs.options.group = group.map(String::from);
        let mut worker = native::hire(needs.clone(), paths.files(0)?)?;
        worker.follow(self.identity().recipe.clone())?;
        Ok(Self {
            worker,
            probes: self.probes,
            paths,
            needs,
            cache: self.cache.clone(),
        })
    }

    pub fn identity(&self) -> &Identity {
        &self.worker.observer().setup.identity
    }

    pub fn data(&self) -> &Dataset {
        self.worker
            .data(Side::Target)
            .expect("a subject has samples")
    }

    /// The samples at these rising positions. `name` stands for the samples and both arguments.
    pub fn observe(
        &self,
        name: &str,
        positions: impl IntoIterator<Item = usize>,
        change: Option<Perturbation>,
    ) -> Result<Profile> {
        let path = self.cache.join(format!("{name}.profile"));
        if let Ok(bytes) = fs::read(&path) {
            return Ok(Profile::from_bytes(name, &bytes)?);
        }
        let mut order = Order::passing(name, Vec::from_iter(positions));
        (order.work.perturbation, order.work.probes) = (change, self.probes);
        let profile = native::observe(&self.worker, &order, &())?;
        fs::create_dir_all(&self.cache)?;
        // A run that is stopped must not leave half a file behind.
        let part = path.with_extension("part");
        fs::write(&part, profile.to_bytes(Contents::Everything)?)?;
        fs::rename(part, path)?;
        Ok(Arc::unwrap_or_clone(profile))
    }
}
