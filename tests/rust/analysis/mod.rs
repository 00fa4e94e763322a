//! Statistics, profiles and reports, on the sample model and on made-up observations.

mod accuracy;
mod camera;
mod causes;
mod early;
mod feed;
mod format;
mod groups;
mod mathematics;
mod profiles;
mod ranking;
mod rows;
mod scenes;
mod scores;
mod timeline;
mod verdict;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use driftloupe::data::{Body, Dataset, Pixels, Raw};
use driftloupe::files::{File, ModelFiles};
use driftloupe::modality::{Sample, formats, image::Picture};
use driftloupe::native::Paths;
use driftloupe::observe::{Draft, Observer, Precedent, Setup};
use driftloupe::profile::{Against, Keep, Plan, Profile};
use driftloupe::{Options, Report, Result, analysis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const FASHION: &str = "www/public/samples/fashion.onnx";

const ROWS: &str = "tests/fixtures/profiles/rows.onnx";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn model_files(model: &str) -> ModelFiles {
    let paths = Paths::new(vec![in_project(model)], Vec::new());
    paths.files(0).unwrap().model.unwrap()
}

fn draft(model: &str) -> Draft {
    Draft::read(&model_files(model)).unwrap()
}

fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn normal(random: &mut ChaCha8Rng) -> f32 {
    random.sample(StandardNormal)
}

/// A model with the options of a check against samples.
struct Lab {
    observer: Observer,
    options: Options,
}

impl Lab {
    fn new(model: &str, options: Options) -> Self {
        let plan = Plan::check(&options, Against::Samples);
        Self::planned(model, options, plan)
    }

    /// For a profile that will be saved.
    fn saving(model: &str, options: Options, keep: Keep) -> Self {
        let plan = Plan::profile(&options, keep);
        Self::planned(model, options, plan)
    }

    fn planned(model: &str, options: Options, plan: Plan) -> Self {
        let draft = draft(model);
        // A table gives its columns their names.
        let header = vec![File::from_bytes("header.csv", "a,b,c,d\n1,2,3,4\n")];
        let header =
            (model == ROWS).then(|| crate::data::open(header, &draft.onnx.port()).unwrap());
        let precedent = header
            .as_ref()
            .map_or(Precedent::Convention, |data| Precedent::Samples {
                data,
                trusted: true,
            });
        let setup = Setup::new(draft, &options, plan, precedent).unwrap();
        Self {
            observer: Observer::new(setup, None).unwrap(),
            options,
        }
    }

    /// Adds a sample, or counts it as skipped.
    fn add(&self, position: usize, sample: Result<Sample>, profile: &mut Profile) {
        let added =
            sample.and_then(|sample| self.observer.add(position, &sample, || None, None, profile));
        if let Err(error) = added {
            profile.skip(Some(position), &error);
        }
    }

    fn add_noise(&self, profile: &mut Profile) {
        if let Some(noise) = self.observer.noise() {
            profile.set_noise(noise);
        }
    }

    fn sample(&self, name: String, body: Body) -> Result<Sample> {
        self.observer.setup.preparer.prepare(Raw::new(name, body))
    }

    fn observe(&self, position: usize, image: &Pixels, profile: &mut Profile) {
        let sample = self.sample(
            format!("image-{position:03}.png"),
            Body::Pixels(image.clone()),
        );
        self.add(position, sample, profile);
    }

    fn profile(&self, images: &[Pixels]) -> Profile {
        let mut profile = self.observer.profile();
        for (position, image) in images.iter().enumerate() {
            self.observe(position, image, &mut profile);
        }
        self.add_noise(&mut profile);
        profile
    }

    /// The samples in one of the project's files.
    fn read(&self, path: &str) -> Vec<Sample> {
        let setup = &self.observer.setup;
        let file = File::from_bytes(path, fs::read(in_project(path)).unwrap());
        let data = self.open(vec![file]);
        let mut reader = data.reader();
        (0..data.len())
            .map(|i| setup.preparer.prepare(reader.read(i).unwrap()).unwrap())
            .collect()
    }

    fn open(&self, files: Vec<File>) -> Dataset {
        let (port, grouping) = (&self.observer.setup.port, self.options.grouping().unwrap());
        Dataset::open(files, formats(port), &self.options.columns, grouping).unwrap()
    }

    /// The profile of some files, as a job makes it.
    fn files(&self, files: Vec<File>) -> Profile {
        let (data, mut profile) = (self.open(files), self.observer.profile());
        let mut reader = data.reader();
        for position in 0..data.len() {
            let sample = reader
                .read(position)
                .and_then(|raw| self.observer.setup.preparer.prepare(raw));
            self.add(position, sample, &mut profile);
        }
        data.skipped()
            .iter()
            .for_each(|error| profile.skip(None, error));
        data.notes().iter().for_each(|note| profile.note(note));
        self.add_noise(&mut profile);
        profile
    }

    fn check(&self, target: &[Pixels], reference: &[Pixels]) -> Report {
        let reference = (!reference.is_empty()).then(|| self.profile(reference));
        self.report(&self.profile(target), reference.as_ref())
    }

    /// Every report must survive JSON, which has no NaN.
    fn report(&self, target: &Profile, reference: Option<&Profile>) -> Report {
        let report = analysis::check(target, reference, &self.options).unwrap();
        let json = serde_json::to_vec(&report).unwrap();
        assert_eq!(Report::from_json("report", &json).unwrap(), report);
        report
    }
}

static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::new(FASHION, Options::default()));

/// For tests that make many checks.
fn quick() -> Options {
    Options {
        attributions: false,
        permutations: Some(199),
        ..Options::default()
    }
}

static QUICK: LazyLock<Lab> = LazyLock::new(|| Lab::new(FASHION, quick()));
static TABLES: LazyLock<Lab> = LazyLock::new(|| Lab::new(ROWS, quick()));

/// As a user would get it back.
fn saved(profile: &Profile) -> Profile {
    Profile::from_bytes("saved", &analysis::save(profile, None).unwrap()).unwrap()
}

fn array(name: &str, images: &[Pixels]) -> File {
    let levels: Vec<u8> = images.iter().flatten().copied().collect();
    File::from_bytes(
        name,
        crate::data::npy("|u1", &[images.len(), 28, 28], &levels),
    )
}

type Row = [f32; 4];

fn table(name: &str, rows: &[Row]) -> File {
    let lines = rows.iter().map(|[a, b, c, d]| format!("{a},{b},{c},{d}\n"));
    File::from_bytes(name, format!("a,b,c,d\n{}", lines.collect::<String>()))
}

fn gaussian_rows(count: usize, random: &mut ChaCha8Rng) -> Vec<Row> {
    (0..count)
        .map(|_| [(); 4].map(|()| normal(random)))
        .collect()
}

/// 300 Fashion-MNIST images in a random order, with their class folders.
static LABELLED: LazyLock<Vec<(Pixels, String)>> = LazyLock::new(|| {
    let zips = ["reference", "clean"].map(|name| format!("www/public/samples/{name}.zip"));
    let mut samples: Vec<Sample> = zips.iter().flat_map(|zip| LAB.read(zip)).collect();
    samples.sort_by_key(|sample| sample.hash);
    let images = samples.iter().map(|sample| {
        (
            sample.content::<Picture>().unwrap().pixels.clone(),
            sample.label.clone().unwrap(),
        )
    });
    images.collect()
});

static CLEAN: LazyLock<Vec<Pixels>> =
    LazyLock::new(|| LABELLED.iter().map(|it| it.0.clone()).collect());

fn mapped(images: &[Pixels], mut level: impl FnMut(f32) -> f32) -> Vec<Pixels> {
    images
        .iter()
        .map(|image| image.mapv(|it| level(it.into()).round() as u8))
        .collect()
}

fn noisy(images: &[Pixels], deviation: f32) -> Vec<Pixels> {
    let mut random = random(1);
    mapped(images, |level| level + deviation * normal(&mut random))
}
