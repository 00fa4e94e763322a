//! Lee et al.'s Table 1 and Figure 3, on models that were each trained on 25 classes of CIFAR-100.

use std::collections::BTreeMap;
use std::path::Path;

use driftloupe::Options;
use driftloupe::analysis::{index, merit};
use driftloupe::job::{Needs, Views};
use driftloupe::observation::{Observation, Pooled};
use driftloupe::profile::Profile;
use driftloupe::stats::scores;
use driftloupe::task::classes::{Classified, leep};
use driftloupe::task::{Votes, agreement};
use rayon::prelude::*;

use crate::chart::{Axis, Figure, Panel, Series};
use crate::support::{Result, Subject};
use crate::{correlation, folders, mean, row, shuffled};

const IMAGES: usize = 4_000;
const CLASSES: usize = 100;
const KNOWN: usize = 25;
const TARGETS: usize = 500;
const KEEP: f64 = 0.75;
/// Figure 3 needs each of its experts at a second share of the rank.
const OVERLAP_EXPERTS: usize = 4;

/// One model's profile of each class.
struct Expert(Vec<Profile>);

impl Expert {
    fn open(data: &Path, name: &str, keep: f64) -> Result<Self> {
        let options = Options {
            svd: Some(keep),
            ..Options::default()
        };
        let needs = Needs::new(&options, Views::Light);
        let (model, images) = (data.join("experts").join(name), data.join("cifar100/data"));
        let subject = Subject::open(
            Some(&model),
            &images,
            needs,
            None,
            &format!("decisions/experts/{name}"),
        )?;
        let (mut positions, mut reader) = (vec![Vec::new(); CLASSES], subject.data().reader());
        for position in 0..IMAGES {
            let class: usize = reader
                .read(position)?
                .label
                .ok_or("an image has no label")?
                .parse()?;
            positions[class].push(position);
        }
        let profiles = positions
            .into_iter()
            .enumerate()
            .map(|(class, positions)| subject.observe(&format!("{keep} {class}"), positions, None));
        Ok(Self(profiles.collect::<Result<_>>()?))
    }

    fn samples(&self, classes: &[usize]) -> Vec<&Observation> {
        classes
            .iter()
            .flat_map(|&it| self.0[it].observations())
            .collect()
    }

    fn accuracy(&self, classes: &[usize]) -> f64 {
        let right = |&class: &usize| {
            self.0[class]
                .observations()
                .map(move |it| f64::from(it.prediction() == class))
        };
        mean(classes.iter().flat_map(right))
    }

    /// The cosine score of these classes as one batch.
    fn score(&self, classes: &[usize], refined: bool) -> f64 {
        let mut pool = self.0[classes[0]].sums().clone();
        classes[1..]
            .iter()
            .for_each(|&it| pool.merge(self.0[it].sums()));
        let layers = pool
            .stored_scores(self.0[0].identity(), refined)
            .into_iter()
            .flatten();
        scores::mean(layers.map(|it| (1.0, it))).map_or(f64::NAN, |[cosine, ..]| cosine)
    }
}

/// What each rule makes of each expert on one target. The highest is chosen.
fn opinions(experts: &[Expert], classes: &[usize]) -> [(&'static str, Vec<f64>); 7] {
    let samples: Vec<_> = experts.iter().map(|it| it.samples(classes)).collect();
    let votes: Vec<_> = samples.iter().map(|it| Votes::new(&[], it)).collect();
    let score = |refined| {
        experts
            .iter()
            .map(|it| -it.score(classes, refined))
            .collect()
    };
    let average = |of: fn(&Observation) -> f32| {
        samples
            .iter()
            .map(|all| mean(all.iter().map(|it| of(it).into())))
            .collect()
    };
    let agreement = agreement(&votes.iter().collect::<Vec<_>>()).unwrap_or_default();
    let confidence: Vec<f64> = average(Observation::confidence);
    let merits = (experts
        .iter()
        .zip(&samples)
        .zip(agreement.iter().zip(&confidence)))
    .map(|((expert, samples), (&share, &sure))| {
        let like = &expert.0[0];
        let index = index(
            &Pooled::new(like.identity(), &[], samples),
            like.noise(),
            &Options::default(),
        );
        merit(share, Some(sure), index.map(|it| it.value))
    });
    [
        ("rank's rule", merits.collect()),
        ("LEEP", samples.iter().filter_map(|it| leep(it)).collect()),
        ("FSA", average(|it| it.sparsity)),
        ("score", score(false)),
        ("score with SVD", score(true)),
        ("confidence", confidence),
        ("agreement", agreement),
    ]
}

pub fn choice(data: &Path) -> Result<()> {
    let names = folders(&data.join("experts"))?;
    let experts = names.iter().map(|it| Expert::open(data, &it.0, KEEP));
    let experts = experts.collect::<Result<Vec<_>>>()?;
    let judge = |seed| {
        let classes = &shuffled(0..CLASSES, seed)[..KNOWN];
        let truth: Vec<f64> = experts.iter().map(|it| it.accuracy(classes)).collect();
        let top = truth.iter().copied().fold(0.0, f64::max);
        let best = truth.iter().position(|&it| it == top);
        let random = shuffled((0..experts.len()).map(|it| it as f64), TARGETS + seed);
        let rules = opinions(&experts, classes)
            .into_iter()
            .chain([("random", random)]);
        let outcomes = rules.map(|(rule, merits)| {
            let mut order: Vec<usize> = (0..experts.len()).collect();
            order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
            let among = |count| f64::from(order[..count].iter().any(|&it| Some(it) == best));
            (rule, [among(3), among(5), top - truth[order[0]]])
        });
        outcomes.collect::<BTreeMap<_, _>>()
    };
    let outcomes: Vec<_> = (0..TARGETS).into_par_iter().map(judge).collect();
    row(
        "Rule",
        ["best in the top 3", "in the top 5", "points lost"].map(String::from),
    );
    for rule in outcomes[0].keys() {
        let figure =
            |i: usize| format!("{:.1}", 100.0 * mean(outcomes.iter().map(|it| it[rule][i])));
        row(rule, [0, 1, 2].map(figure));
    }
    Ok(())
}

/// The overlapping test: a target shares 0 to 25 of its 25 classes with the expert's training set.
pub fn overlap(data: &Path, figures: &Path) -> Result<()> {
    let mut points = [const { Vec::new() }; 3];
    for (name, folder) in folders(&data.join("experts"))?
        .into_iter()
        .take(OVERLAP_EXPERTS)
    {
        let config: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)?;
        let known: Vec<usize> = serde_json::from_value(config["trained_classes"].clone())?;
        let (expert, halved) = (
            Expert::open(data, &name, KEEP)?,
            Expert::open(data, &name, 0.5)?,
        );
        for shared in 0..=KNOWN {
            let seed = points[0].len();
            let unknown = (0..CLASSES).filter(|it| !known.contains(it));
            let mut classes = shuffled(known.iter().copied(), seed)[..shared].to_vec();
            classes.extend(&shuffled(unknown, seed)[..KNOWN - shared]);
            let gap = 100.0 * (expert.accuracy(&known) - expert.accuracy(&classes));
            let variants = [(&expert, false), (&expert, true), (&halved, true)];
            for (points, (expert, refined)) in points.iter_mut().zip(variants) {
                points.push((gap, 1e3 * expert.score(&classes, refined)));
            }
        }
    }
    let head = [
        "correlation",
        "slope",
        "correlation, small gaps",
        "slope, small gaps",
    ];
    row("Score", head.map(String::from));
    let names = ["Without SVD", "SVD, 75% kept", "SVD, 50% kept"];
    let panels = names.into_iter().zip(points).map(|(name, points)| {
        let small: Vec<_> = points.iter().copied().filter(|it| it.0 < 20.0).collect();
        let figures = [&points, &small].map(|points| {
            let slope = driftloupe::stats::line::fit(points).unwrap_or_default().1;
            [format!("{:.2}", correlation(points)), format!("{slope:.4}")]
        });
        row(name, figures.concat());
        Panel {
            title: name.into(),
            x: Axis::linear("loss of accuracy, points", points.iter().map(|it| it.0)),
            y: Axis::linear("cosine score × 1,000", points.iter().map(|it| it.1)),
            series: vec![Series::scatter(points)],
        }
    });
    Figure(panels.collect()).write(&figures.join("lee-3.svg"))
}
