//! Lee et al.'s Figures 2 and 5.

use std::path::Path;

use driftloupe::Options;
use driftloupe::analysis::{StressOptions, StressPlan, stress, stress_point};
use driftloupe::job::{Needs, Views};
use driftloupe::modality::image::Shift;
use driftloupe::observation::Identity;
use driftloupe::profile::MomentSums;
use driftloupe::report::{Stress, StressPoint};
use driftloupe::stats::scores;
use driftloupe::stats::scores::Four;

use crate::chart::{Axis, Figure, Panel, Series};
use crate::support::{Result, Subject};
use crate::{correlation, folders, open, row};

type Measure = fn(&StressPoint) -> Option<f64>;

/// Each measure of a point. The first is the accuracy, which the others should follow.
const MEASURES: [(&str, Measure); 5] = [
    ("accuracy", |it| Some(it.quality?.accuracy)),
    ("cosine score", |it| Some(it.scores?.cosine)),
    ("NLL", |it| Some(it.quality?.nll)),
    ("Brier score", |it| Some(it.quality?.brier)),
    ("ECE", |it| Some(it.quality?.ece)),
];
const SETS: [&str; 4] = ["photos", "cifar100", "fashion", "mnist"];
const IMAGES: usize = 64;

fn stress_test(data: &Path) -> Result<Stress> {
    let subject = open(data, "cifar100")?;
    // The figure shows no p-value.
    let options = Options {
        permutations: Some(19),
        ..Options::default()
    };
    let wanted = StressOptions {
        shifts: vec![
            Shift::Rotation,
            Shift::Brightness,
            Shift::Noise,
            Shift::Cutout,
        ],
        steps: 8,
        samples: 400,
        ..StressOptions::default()
    };
    let plan = StressPlan::new(
        subject.data().len(),
        subject.identity(),
        false,
        &options,
        &wanted,
    )?;
    let observe = |name: &str, positions: &[usize], change| {
        subject.observe(&format!("stress {name}"), positions.to_vec(), change)
    };
    let reference = observe("reference", &plan.reference, None)?;
    let clean = observe("clean", &plan.target, None)?;
    let points = plan.perturbations.iter().map(|&it| {
        let perturbed = observe(
            &format!("{} {}", it.shift, it.strength),
            &plan.target,
            Some(it),
        )?;
        Ok(stress_point(
            &reference,
            &clean,
            &perturbed,
            Some(it),
            &options,
        )?)
    });
    Ok(stress(
        &reference,
        &clean,
        points.collect::<Result<_>>()?,
        &options,
    )?)
}

pub fn shifts(data: &Path, figures: &Path) -> Result<()> {
    let mut stress = stress_test(data)?;
    stress.curves.sort_by_key(|it| it.shift as u8);
    let all = || {
        stress
            .curves
            .iter()
            .flat_map(|it| &it.points)
            .chain([&stress.clean])
    };
    let correlations = |name: &str, points: &[&StressPoint]| {
        let with = |measure: Measure| {
            let pairs = points
                .iter()
                .filter_map(|it| MEASURES[0].1(it).zip(measure(it)));
            format!("{:.2}", correlation(&pairs.collect::<Vec<_>>()))
        };
        row(name, MEASURES[1..].iter().map(|it| with(it.1)));
    };
    row(
        "Correlation with accuracy",
        MEASURES[1..].iter().map(|it| it.0.into()),
    );
    let panels = stress.curves.iter().map(|curve| {
        let points: Vec<_> = [&stress.clean].into_iter().chain(&curve.points).collect();
        correlations(&curve.shift.to_string(), &points);
        let strength = |it: &StressPoint| it.perturbation.map_or(0.0, |it| it.strength);
        let series = MEASURES.map(|(name, measure)| {
            let most = all().filter_map(measure).fold(0.0, f64::max);
            let line = points
                .iter()
                .filter_map(|it| Some((strength(it), measure(it)? / most)));
            Series::line(name, line.collect())
        });
        let unit = if curve.unit.is_empty() {
            "share of the side"
        } else {
            &curve.unit
        };
        Panel {
            title: curve.shift.to_string(),
            x: Axis::linear(unit, points.iter().map(|it| strength(it))),
            y: Axis::linear("share of its largest value", [0.0, 1.0]),
            series: series.into(),
        }
    });
    let figure = Figure(panels.collect());
    correlations("all four", &all().collect::<Vec<_>>());
    figure.write(&figures.join("lee-2.svg"))
}

fn model_scores(pool: &MomentSums, identity: &Identity) -> Result<Four> {
    let layers = pool.stored_scores(identity, false).into_iter().flatten();
    Ok(scores::mean(layers.map(|it| (1.0, it))).ok_or("the model stores no statistics")?)
}

pub fn architectures(data: &Path, figures: &Path) -> Result<()> {
    let mut series = [Vec::new(), Vec::new()];
    row("Cosine / Wasserstein", SETS.map(String::from));
    for (name, folder) in folders(&data.join("pretrained"))? {
        let images = |set: &str| data.join(set).join("data");
        let (needs, cache) = (
            Needs::new(&Options::default(), Views::Light),
            format!("decisions/pretrained/{name}"),
        );
        let subject = Subject::open(Some(&folder), &images(SETS[0]), needs, None, &cache)?;
        let mut shares = Vec::new();
        for set in SETS {
            let other = subject.on(&images(set), None)?;
            let positions = (0..IMAGES).map(|nth| nth * other.data().len() / IMAGES);
            let profile = other.observe(set, positions, None)?;
            let own = model_scores(profile.sums(), profile.identity())?;
            let noise = model_scores(
                profile.noise().ok_or("the model fails on noise")?,
                profile.identity(),
            )?;
            shares.push([own[0] / noise[0], own[1] / noise[1]]);
        }
        row(
            &name,
            shares.iter().map(|[a, b]| format!("{a:.2} / {b:.2}")),
        );
        for (score, series) in series.iter_mut().enumerate() {
            let values = shares.iter().map(|it| it[score]).chain([1.0]);
            series.push(Series::line(
                &name,
                (0..).map(f64::from).zip(values).collect(),
            ));
        }
    }
    let panels = ["Cosine score", "Wasserstein score"]
        .into_iter()
        .zip(series)
        .map(|(title, series)| {
            let values = series.iter().flat_map(|it| &it.points).map(|it| it.1);
            Panel {
                title: title.into(),
                x: Axis::categories(&["ImageNet", "CIFAR-100", "Fashion", "MNIST", "noise"]),
                y: Axis::linear("share of the score of noise", values.chain([0.0])),
                series,
            }
        });
    Figure(panels.collect()).write(&figures.join("lee-5.svg"))
}
