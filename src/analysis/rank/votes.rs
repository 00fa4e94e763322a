//! Models with the same classes vote on each sample's label, and are judged by that vote.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::labels::{LEAST_PROBABILITY, mean};
use crate::profile::Observation;

/// How many of a sample's most probable classes vote. The rest hold next to nothing.
const BALLOT: usize = 10;
/// A model uses a class if its mean probability is above this, for up to 100 classes.
const USED: f64 = 0.002;
/// A vote's shares are raised to this power. A clear winner then takes all, and a close vote counts
/// in part for each side, where taking its top class alone would be a toss-up.
const SHARPNESS: i32 = 3;

/// One model's answers, small enough to hold for many models.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Votes {
    /// How many classes the model has.
    pub(super) classes: usize,
    /// Those that it uses at all on these samples.
    used: Vec<usize>,
    /// By rising position: the most probable classes, the top one first.
    ballots: Vec<(usize, Vec<(usize, f32)>)>,
}

impl Votes {
    pub fn new(samples: &[&Observation]) -> Self {
        let classes = samples.first().map_or(0, |it| it.probabilities.len());
        let least = USED * (100.0 / classes as f64).min(1.0);
        let share = |class: usize| mean(samples.iter().map(|it| it.probabilities[class].into()));
        let ballot = |it: &&Observation| {
            let mut top: Vec<_> = it.probabilities.iter().copied().enumerate().collect();
            let order =
                |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
            let length = BALLOT.min(classes);
            top.select_nth_unstable_by(length.checked_sub(1)?, order);
            top[..length].sort_unstable_by(order);
            Some((it.id.as_ref()?.position, top[..length].into()))
        };
        let mut ballots: Vec<_> = samples.iter().filter_map(ballot).collect();
        ballots.sort_by_key(|it| it.0);
        Self {
            classes,
            used: (0..classes).filter(|&class| share(class) > least).collect(),
            ballots,
        }
    }

    fn ballot(&self, position: usize) -> Option<&[(usize, f32)]> {
        let place = self.ballots.binary_search_by_key(&position, |it| it.0);
        Some(&self.ballots[place.ok()?].1)
    }
}

/// For each model, the mean share of the vote that its answers get, over the samples that all have.
/// A class's votes are divided among the models that use it, so that a class which few models know
/// can win.
pub fn agreement(models: &[&Votes]) -> Option<Vec<f64>> {
    let mut users = BTreeMap::<usize, f64>::new();
    for &class in models.iter().flat_map(|it| &it.used) {
        *users.entry(class).or_default() += 1.0;
    }
    let (mut sums, mut count) = (vec![0.0; models.len()], 0);
    for (position, _) in &models.first()?.ballots {
        let ballots: Option<Vec<_>> = models.iter().map(|it| it.ballot(*position)).collect();
        let Some(ballots) = ballots else { continue };
        let mut votes = BTreeMap::<usize, f64>::new();
        for &(class, probability) in ballots.iter().copied().flatten() {
            *votes.entry(class).or_default() +=
                f64::from(probability) / users.get(&class).unwrap_or(&1.0);
        }
        let total: f64 = votes.values().map(|it| it.powi(SHARPNESS)).sum();
        for (sum, ballot) in sums.iter_mut().zip(ballots) {
            *sum += votes[&ballot.first()?.0].powi(SHARPNESS) / total.max(f64::MIN_POSITIVE);
        }
        count += 1;
    }
    (count > 0).then(|| sums.iter().map(|sum| sum / f64::from(count)).collect())
}

/// The log expected empirical prediction (Nguyen et al.), if the samples have two labels or more.
/// The labels need not be the model's classes.
pub fn leep(samples: &[&Observation]) -> Option<f64> {
    let labelled: Vec<_> = (samples.iter())
        .filter_map(|it| Some((it.label.as_ref()?, &it.probabilities)))
        .collect();
    let mut totals = vec![0.0; labelled.first()?.1.len()];
    let mut joint = BTreeMap::new();
    for (label, probabilities) in &labelled {
        let row = joint
            .entry(label)
            .or_insert_with(|| vec![0.0; totals.len()]);
        for ((sum, total), &p) in row.iter_mut().zip(&mut totals).zip(*probabilities) {
            *sum += f64::from(p);
            *total += f64::from(p);
        }
    }
    let likelihoods = labelled.iter().map(|(label, probabilities)| {
        let terms = joint[label].iter().zip(&totals).zip(*probabilities);
        let terms =
            terms.map(|((sum, total), &p)| f64::from(p) * sum / total.max(LEAST_PROBABILITY));
        terms.sum::<f64>().clamp(LEAST_PROBABILITY, 1.0).ln()
    });
    (joint.len() > 1).then(|| mean(likelihoods))
}
