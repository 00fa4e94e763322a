//! The accuracy estimate, the choice of a model, the timeline's alarms, and the figures of both
//! papers. `docs/benchmarks.md` has the protocols, and `docs/papers.md` the layout of the data.
//!
//!     cargo bench --bench decisions -- DATA [ROW]...

mod accuracy;
mod castle;
mod chart;
mod experts;
mod lee;
#[path = "../support.rs"]
mod support;
mod timeline;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Parser, ValueEnum};
use driftloupe::Options;
use driftloupe::job::{Needs, Views};
use driftloupe::modality::Flaws;
use driftloupe::modality::image::{Perturbation, Shift};
use driftloupe::model::Moments;
use driftloupe::observation::Observation;
use driftloupe::profile::Profile;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use support::{Result, Subject};

#[derive(Parser)]
struct Arguments {
    /// A folder for each set, with model.onnx, its companions, and labelled samples in data/
    data: PathBuf,
    #[arg(default_values = ["accuracy", "choice", "alarms", "step"])]
    rows: Vec<Row>,
    /// The sets that the accuracy is estimated on
    #[arg(long, default_values = ["cifar100", "fashion", "mnist", "photos"])]
    set: Vec<String>,
    /// How many times their references and targets are drawn
    #[arg(long, default_value_t = 3)]
    draws: usize,
    /// How many clean streams are watched
    #[arg(long, default_value_t = 200)]
    streams: usize,
    /// How many references they share [default: each has its own]
    #[arg(long)]
    references: Option<std::num::NonZeroUsize>,
    /// Where the papers' figures are written
    #[arg(long, default_value = "docs/figures")]
    figures: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// The error and the coverage of the accuracy estimate
    Accuracy,
    /// How often each rule finds the best expert: Lee et al.'s Table 1
    Choice,
    /// Clean streams with any alarm
    Alarms,
    /// How soon a step of noise is found
    Step,
    /// `choice` and all that follow
    Papers,
    /// Lee et al.'s Figure 2
    Shifts,
    /// Lee et al.'s Figure 3
    Overlap,
    /// Lee et al.'s Figure 5
    Architectures,
    /// Castle et al.'s Figure 1, on MNIST
    Digits,
    /// Castle et al.'s Figure 1, on the reviews
    Reviews,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    arguments
        .rows
        .iter()
        .try_for_each(|&row| run(row, &arguments))
}

fn run(row: Row, arguments: &Arguments) -> Result<()> {
    let (data, figures, start) = (&arguments.data, &arguments.figures, Instant::now());
    println!("## {row:?}\n");
    match row {
        Row::Accuracy => accuracy::table(data, &arguments.set, arguments.draws)?,
        Row::Choice => experts::choice(data)?,
        Row::Alarms => timeline::alarms(
            data,
            arguments.streams,
            arguments.references.map_or(usize::MAX, Into::into),
        )?,
        Row::Step => timeline::step(data)?,
        Row::Papers => {
            let figures = Row::value_variants()
                .iter()
                .skip_while(|&&it| it != Row::Shifts);
            [&Row::Choice]
                .into_iter()
                .chain(figures)
                .try_for_each(|&it| run(it, arguments))?;
        }
        Row::Shifts => lee::shifts(data, figures)?,
        Row::Overlap => experts::overlap(data, figures)?,
        Row::Architectures => lee::architectures(data, figures)?,
        Row::Digits => castle::digits(data, figures)?,
        Row::Reviews => castle::reviews(data, figures)?,
    }
    println!("\n({:.0?})\n", start.elapsed());
    Ok(())
}

/// A set's own model on it, without attributions but ready for FGSM.
fn open(data: &Path, set: &str) -> Result<Subject> {
    let options = Options {
        subset: 5_000,
        ..Options::default()
    };
    let folder = data.join(set);
    let needs = Needs {
        gradients: true,
        ..Needs::new(&options, Views::Light)
    };
    Subject::open(
        Some(&folder),
        &folder.join("data"),
        needs,
        None,
        &format!("decisions/{set}"),
    )
}

/// The subfolders of a folder, with their names, in name order.
fn folders(parent: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut all = Vec::new();
    for entry in parent
        .read_dir()
        .map_err(|error| format!("{}: {error}", parent.display()))?
    {
        let entry = entry?;
        all.push((entry.file_name().to_string_lossy().into(), entry.path()));
    }
    all.sort();
    Ok(all)
}

fn everywhere(shift: Shift, strength: f64) -> Option<Perturbation> {
    Some(Perturbation {
        shift,
        strength,
        share: 1.0,
        seed: 0,
    })
}

fn shuffled<T>(items: impl IntoIterator<Item = T>, seed: usize) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.shuffle(&mut ChaCha8Rng::seed_from_u64(seed as u64));
    items
}

/// Two sets of rising positions that share none, of these sizes where the samples allow.
fn halves(subject: &Subject, sizes: [usize; 2]) -> [Vec<usize>; 2] {
    let all = shuffled(0..subject.data().len(), 0);
    let (first, rest) = all.split_at(sizes[0].min(all.len() / 2));
    [first, &rest[..sizes[1].min(rest.len())]].map(|part| {
        let mut part = part.to_vec();
        part.sort_unstable();
        part
    })
}

/// The profile that observing these samples again would give.
fn gather(like: &Profile, samples: &[&Observation]) -> Result<Profile> {
    let (mut profile, spans) = (like.blank(), like.identity().spans());
    for &sample in samples {
        let layers = spans
            .iter()
            .zip(&sample.positions)
            .map(|(span, &positions)| Moments {
                positions: positions as usize,
                mean: sample.mean[span.clone()].into(),
                variance: sample.variance[span.clone()].into(),
                refined: None,
            });
        profile.count(0, &layers.collect::<Vec<_>>(), Flaws::default());
        profile.keep(sample.clone())?;
    }
    like.noise()
        .into_iter()
        .for_each(|noise| profile.set_noise(noise.clone()));
    Ok(profile)
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    statrs::statistics::Statistics::mean(values)
}

/// Pearson's.
fn correlation(points: &[(f64, f64)]) -> f64 {
    let swapped: Vec<_> = points.iter().map(|&(x, y)| (y, x)).collect();
    let [a, b] =
        [points, &swapped].map(|it| driftloupe::stats::line::fit(it).unwrap_or_default().1);
    (a * b).sqrt().copysign(a)
}

/// A line of a Markdown table.
fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!(
        "| {name} | {} |",
        cells.into_iter().collect::<Vec<_>>().join(" | ")
    );
}
