//! Statistics, profiles and reports, on the sample model and on made-up observations.

mod accuracy;
mod causes;
mod format;
mod mathematics;
mod profiles;
mod ranking;
mod scores;
mod timeline;
mod verdict;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use driftloupe::data::{Body, Content, Dataset, File, Pixels, Raw, Sample};
use driftloupe::profile::{Against, Choice, Draft, Observer, Plan, Profile, Setup};
use driftloupe::{Options, Report, Result, analysis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const FASHION: &str = "www/public/samples/fashion.onnx";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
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
        let path = in_project(model);
        let companion = |name: &str| fs::read(path.with_file_name(name)).ok().map(Into::into);
        let draft = Draft::read(model, fs::read(&path).unwrap().into(), &companion).unwrap();
        let plan = Plan::check(&options, Against::Samples);
        let setup = Setup::new(draft, &options.recipe, plan.settings(), Choice::Blind).unwrap();
        Self {
            observer: Observer::new(setup, plan, None),
            options,
        }
    }

    fn sample(&self, name: String, body: Body) -> Result<Sample> {
        let raw = Raw {
            name,
            label: None,
            body,
        };
        self.observer.setup().preparer.prepare(raw)
    }

    fn observe(&self, position: usize, image: &Pixels, profile: &mut Profile) {
        let sample = self.sample(
            format!("image-{position:03}.png"),
            Body::Pixels(image.clone()),
        );
        self.observer.observe(position, sample, profile);
    }

    fn profile(&self, images: &[Pixels]) -> Profile {
        let mut profile = self.observer.profile();
        for (position, image) in images.iter().enumerate() {
            self.observe(position, image, &mut profile);
        }
        self.observer.noise(&mut profile);
        profile
    }

    /// The samples in one of the project's files.
    fn read(&self, path: &str) -> Vec<Sample> {
        let setup = self.observer.setup();
        let file = File::from_bytes(path, fs::read(in_project(path)).unwrap());
        let data = Dataset::open(vec![file], &setup.port, &self.options.columns).unwrap();
        let mut reader = data.reader();
        (0..data.len())
            .map(|i| setup.preparer.prepare(reader.read(i).unwrap()).unwrap())
            .collect()
    }

    /// Every report must survive JSON, which has no NaN.
    fn check(&self, target: &[Pixels], reference: &[Pixels]) -> Report {
        let reference = (!reference.is_empty()).then(|| self.profile(reference));
        let report =
            analysis::check(&self.profile(target), reference.as_ref(), &self.options).unwrap();
        let json = serde_json::to_vec(&report).unwrap();
        assert_eq!(Report::from_json("report", &json).unwrap(), report);
        report
    }
}

static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::new(FASHION, Options::default()));

/// 300 Fashion-MNIST images in a random order, with their class folders.
static LABELLED: LazyLock<Vec<(Pixels, String)>> = LazyLock::new(|| {
    let zips = ["reference", "clean"].map(|name| format!("www/public/samples/{name}.zip"));
    let mut samples: Vec<Sample> = zips.iter().flat_map(|zip| LAB.read(zip)).collect();
    samples.sort_by_key(|sample| sample.hash);
    let images = samples.into_iter().map(|sample| match sample.content {
        Content::Image(picture) => (picture.pixels, sample.label.unwrap()),
        _ => unreachable!(),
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
