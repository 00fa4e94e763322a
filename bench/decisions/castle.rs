//! Castle et al.'s Figure 1: the mean p-value of the MMD test against the size of both sides.

use std::path::Path;

use driftloupe::Options;
use driftloupe::TestName;
use driftloupe::analysis::{combined, named};
use driftloupe::job::{Needs, Views};
use driftloupe::modality::image::Shift;
use driftloupe::model::Input;
use driftloupe::observation::{Observation, Pooled};
use driftloupe::profile::Profile;
use driftloupe::stats::project::sketch;
use prost::Message;
use rayon::prelude::*;

use crate::chart::{Axis, Figure, Panel, Series};
use crate::support::{Result, Subject};
use crate::{everywhere, halves, mean, row, shuffled};

const SIZES: [usize; 7] = [10, 20, 50, 100, 200, 500, 1_000];
const RUNS: usize = 15;
/// By then the verdict's p-value is the least that the permutations allow.
const LARGEST_VERDICT: usize = 200;
const DIGITS: usize = 1_500;
const REVIEWS: usize = 300;
/// As wide as the product's sketch of an attribution.
const SKETCH: usize = 1_024;

/// The paper's name for each representation, and the product's test. The verdict has none.
const TESTS: [(&str, Option<&str>); 6] = [
    ("GradxInput", Some("mmd:attribution")),
    ("verdict", None),
    ("NoRed", Some("mmd:pixels")),
    ("PCA", Some("mmd:pca")),
    ("SRP", Some("mmd:srp")),
    ("BBSDs", Some("mmd:softmax")),
];
const ENCODERS: [(&str, &str); 2] = [("UAE", "untrained"), ("TAE", "trained")];

fn options() -> Result<Options> {
    Ok(Options {
        permutations: Some(299),
        subset: DIGITS,
        tests: vec!["mmd:pixels".parse()?],
        ..Options::default()
    })
}

fn curve(name: &str, test: Option<&str>, sides: &[Profile; 2]) -> Result<Series> {
    let (test, options): (Option<TestName>, _) = (test.map(str::parse).transpose()?, options()?);
    let p_value = |size: usize, run: usize| {
        let [old, new] =
            [0, 1].map(|side| shuffled(sides[side].observations(), 2 * (size * RUNS + run) + side));
        let pooled = Pooled::new(sides[0].identity(), &old[..size], &new[..size]);
        let options = Options {
            seed: run as u32,
            ..options.clone()
        };
        let splits = pooled.splits(&options).ok_or("too few samples")?;
        match test {
            Some(test) => named(&pooled, &splits, test, &options)
                .map(|it| it.p_value)
                .map_err(|it| it.why),
            None => Ok(combined(&pooled, &splits).p_value),
        }
    };
    let most = sides
        .iter()
        .map(|it| it.observations().len())
        .chain(test.map_or(Some(LARGEST_VERDICT), |_| None))
        .min();
    let mut points = Vec::new();
    for size in SIZES.into_iter().filter(|&size| Some(size) <= most) {
        let runs = (0..RUNS).into_par_iter().map(|run| p_value(size, run));
        points.push((
            size as f64,
            mean(runs.collect::<std::result::Result<Vec<_>, String>>()?),
        ));
    }
    row(name, points.iter().map(|it| format!("{:.3}", it.1)));
    Ok(Series::line(name, points))
}

fn panel(title: &str, sides: &[Profile; 2]) -> Result<Panel> {
    let most = sides[1].observations().len();
    let sizes: Vec<usize> = SIZES.into_iter().filter(|&it| it <= most).collect();
    row(title, sizes.iter().map(usize::to_string));
    let series = TESTS
        .into_iter()
        .map(|(name, test)| curve(name, test, sides));
    Ok(Panel {
        title: title.into(),
        x: Axis::logarithmic("samples on each side", &sizes),
        y: Axis::linear("mean p-value", [0.0, 0.8]).marked(0.05),
        series: series.collect::<Result<_>>()?,
    })
}

pub fn digits(data: &Path, figures: &Path) -> Result<()> {
    let (folder, options) = (data.join("mnist"), options()?);
    let sides = |encoder: &str, shift: Shift, strength: f64| -> Result<[Profile; 2]> {
        let (needs, cache) = (
            Needs::new(&options, Views::Full),
            format!("decisions/digits/{encoder}"),
        );
        let encoder = folder.join(format!("{encoder}.onnx"));
        let subject = Subject::open(
            Some(&folder),
            &folder.join("data"),
            needs,
            Some(&encoder),
            &cache,
        )?;
        let [old, new] = halves(&subject, [DIGITS; 2]);
        Ok([
            subject.observe("clean", old, None)?,
            subject.observe(&shift.to_string(), new, everywhere(shift, strength))?,
        ])
    };
    let mut panels = Vec::new();
    for (title, shift, strength) in [
        ("MNIST, small image shift", Shift::Affine, 10.0),
        ("MNIST, adversarial shift", Shift::Fgsm, 25.5),
    ] {
        let mut panel = panel(title, &sides(ENCODERS[0].1, shift, strength)?)?;
        for (name, encoder) in ENCODERS {
            panel.series.push(curve(
                name,
                Some("mmd:encoder"),
                &sides(encoder, shift, strength)?,
            )?);
        }
        panels.push(panel);
    }
    Figure(panels).write(&figures.join("castle-1-mnist.svg"))
}

pub fn reviews(data: &Path, figures: &Path) -> Result<()> {
    let folder = data.join("reviews");
    let needs = Needs::new(&options()?, Views::Full);
    let file = folder.join("textfooler.txt");
    let subject = Subject::open(Some(&folder), &file, needs, None, "decisions/reviews")?;
    let attacks = std::fs::read_to_string(file)?;
    let table = word_embeddings(&folder.join("model.onnx"))?;
    let side = |name: &str, skip: usize| -> Result<Profile> {
        let lines = attacks.lines().filter(|line| line.starts_with(name));
        let texts = lines.filter_map(|line| Some(line.split_once('\t')?.1));
        let texts = texts
            .skip(skip)
            .take(REVIEWS)
            .collect::<Vec<_>>()
            .join("\n");
        let reviews = tempfile::Builder::new()
            .prefix("reviews")
            .suffix(".txt")
            .tempfile()?;
        std::fs::write(&reviews, texts)?;
        let subject = subject.on(reviews.path(), None)?;
        let texts = subject.data();
        let observed = subject.observe(name, 0..texts.len(), None)?;
        let mut profile = observed.blank();
        // The paper's plain representation of a text is its word embeddings, which a profile lacks.
        for observation in observed.observations() {
            let position = observation
                .id
                .as_ref()
                .ok_or("a text has no name")?
                .position;
            let sample = subject
                .worker
                .observer()
                .setup
                .preparer
                .prepare(texts.reader().read(position)?)?;
            let Input::Tokens(tokens) = sample.input else {
                return Err("the model takes no text".into());
            };
            let values = tokens
                .ids
                .iter()
                .flat_map(|&id| &table[id as usize])
                .copied();
            profile.keep(Observation {
                pixels: sketch(values, SKETCH),
                ..observation.clone()
            })?;
        }
        Ok(profile)
    };
    // Different reviews, since a test needs independent sides.
    let sides = [side("orig", 0)?, side("adv", REVIEWS)?];
    Figure(vec![panel("Reviews, adversarial shift", &sides)?])
        .write(&figures.join("castle-1-reviews.svg"))
}

/// The rows of the model's tallest matrix.
fn word_embeddings(model: &Path) -> Result<Vec<Vec<f32>>> {
    let model = tract_onnx::pb::ModelProto::decode(&std::fs::read(model)?[..])?;
    let matrices = model
        .graph
        .into_iter()
        .flat_map(|it| it.initializer)
        .filter(|it| it.dims.len() == 2);
    let table = matrices
        .max_by_key(|it| it.dims[0])
        .ok_or("the model has no table of embeddings")?;
    let rows = table
        .raw_data
        .chunks(size_of::<f32>() * table.dims[1] as usize);
    Ok(rows.map(bytemuck::pod_collect_to_vec).collect())
}
