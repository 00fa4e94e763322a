//! A model with its samples, whose observations are made once and kept on disk.

use std::fs;
use std::path::{Path, PathBuf};

use driftloupe::data::{Dataset, File, Perturbation, Port};
use driftloupe::profile::{Choice, Contents, Draft, Encoder, Observer, Plan, Profile, Setup};
use walkdir::WalkDir;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Subject {
    pub observer: Observer,
    pub data: Dataset,
    /// Under `target/`, where it must be deleted when the observations change.
    cache: PathBuf,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// The samples at or under a path.
pub fn samples(path: &Path, port: &Port) -> Result<Dataset> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push(File::from_bytes(path.to_string_lossy(), read(&path)?));
        }
    }
    Ok(Dataset::open(files, port, &Default::default())?)
}

impl Subject {
    /// `model` is a folder with model.onnx and its companions. `cache` names this subject.
    pub fn open(
        model: &Path,
        data: &Path,
        plan: Plan,
        encoder: Option<&Path>,
        cache: &str,
    ) -> Result<Self> {
        let companion = |name: &str| fs::read(model.join(name)).ok().map(Into::into);
        let bytes = read(&model.join("model.onnx"))?;
        let draft = Draft::read("model.onnx", bytes.into(), &companion)?;
        let data = samples(data, &draft.port())?;
        let choice = Choice::Target(&data);
        let setup = Setup::new(draft, &Default::default(), plan.settings(), choice)?;
        let recipe = setup.preparer.recipe();
        let load = |path| {
            Result::Ok(Encoder::load(
                "encoder",
                read(path)?.into(),
                &|_| None,
                recipe,
            )?)
        };
        let encoder = encoder.map(load).transpose()?;
        Ok(Self {
            observer: Observer::new(setup, plan, encoder),
            data,
            cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache),
        })
    }

    /// The samples at these rising positions, with the noise. `name` stands for all three arguments.
    pub fn observe(
        &self,
        name: &str,
        data: &Dataset,
        positions: impl IntoIterator<Item = usize>,
        change: Option<Perturbation>,
    ) -> Result<Profile> {
        let path = self.cache.join(format!("{name}.profile"));
        if let Ok(bytes) = fs::read(&path) {
            return Ok(Profile::from_bytes(name, &bytes)?);
        }
        let (mut profile, mut reader) = (self.observer.profile(), data.reader());
        for position in positions {
            let mut sample = self
                .observer
                .setup()
                .preparer
                .prepare(reader.read(position)?)?;
            if let Some(change) = &change {
                sample = self.observer.perturb(sample, change)?;
            }
            self.observer.add(position, &sample, &mut profile)?;
        }
        self.observer.noise(&mut profile);
        fs::create_dir_all(&self.cache)?;
        // A run that is stopped must not leave half a file behind.
        let part = path.with_extension("part");
        fs::write(&part, profile.to_bytes(Contents::Everything)?)?;
        fs::rename(part, path)?;
        Ok(profile)
    }
}
