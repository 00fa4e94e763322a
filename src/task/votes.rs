//! Models with the same choices vote on each sample's label, and are judged by that vote.

use std::collections::BTreeMap;

use crate::observation::Observation;
use crate::stats::columns::mean;

/// How many of a sample's most probable choices vote. The rest hold next to nothing.
const BALLOT: usize = 10;
/// A model uses a choice if its mean probability is above this, for up to 100 choices.
const USED: f64 = 0.002;
/// A vote's shares are raised to this power. A clear winner then takes all, and a close vote counts
/// in part for each side, where taking its top choice alone would be a toss-up.
const SHARPNESS: i32 = 3;

/// One model's answers, small enough to hold for many models.
#[derive(Debug, Clone, PartialEq)]
pub struct Votes {
    /// How many choices the model has.
    choices: usize,
    /// Empty where the model's files name none.
    names: Vec<String>,
    /// Those that it uses at all on these samples.
    used: Vec<usize>,
    /// By rising position: the most probable choices, the top one first.
    ballots: Vec<(usize, Vec<(usize, f32)>)>,
}

impl Votes {
    /// From summaries that give each answer a weight.
    pub fn new(names: &[String], samples: &[&Observation]) -> Self {
        let choices = samples.first().map_or(0, |sample| sample.summary.len());
        let least = USED * (100.0 / choices as f64).min(1.0);
        let share =
            |choice: usize| mean(samples.iter().map(|sample| sample.summary[choice].into()));
        let ballot = |sample: &&Observation| {
            let mut top: Vec<_> = sample.summary.iter().copied().enumerate().collect();
            let order =
                |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
            let length = BALLOT.min(choices);
            top.select_nth_unstable_by(length.checked_sub(1)?, order);
            top[..length].sort_unstable_by(order);
            Some((sample.id.as_ref()?.position, top[..length].into()))
        };
        let mut ballots: Vec<_> = samples.iter().filter_map(ballot).collect();
        ballots.sort_by_key(|ballot| ballot.0);
        Self {
            choices,
            names: names.into(),
            used: (0..choices)
                .filter(|&choice| share(choice) > least)
                .collect(),
            ballots,
        }
    }

    /// Where either model names no choices, the same number of them must do.
    pub fn shares_choices(&self, other: &Self) -> bool {
        let unnamed = self.names.is_empty() || other.names.is_empty();
        // "tench" and "Tench, Tinca tinca" are one choice.
        let short = |name: &String| name.split(',').next().map(str::to_lowercase);
        let pairs = self.names.iter().zip(&other.names);
        let same = pairs.filter(|(a, b)| short(a) == short(b)).count();
        self.choices == other.choices
            && self.choices > 1
            && (unnamed || 10 * same >= 9 * self.names.len())
    }

    fn ballot(&self, position: usize) -> Option<&[(usize, f32)]> {
        let place = self
            .ballots
            .binary_search_by_key(&position, |ballot| ballot.0);
        Some(&self.ballots[place.ok()?].1)
    }
}

/// For each model, the mean share of the vote that its answers get, over the samples that all have.
/// A choice's votes are divided among the models that use it, so that a choice which few models know
/// can win.
pub fn agreement(models: &[&Votes]) -> Option<Vec<f64>> {
    let mut users = BTreeMap::<usize, f64>::new();
    for &choice in models.iter().flat_map(|model| &model.used) {
        *users.entry(choice).or_default() += 1.0;
    }
    let (mut sums, mut count) = (vec![0.0; models.len()], 0);
    for (position, _) in &models.first()?.ballots {
        let ballots: Option<Vec<_>> = models.iter().map(|model| model.ballot(*position)).collect();
        let Some(ballots) = ballots else { continue };
        let mut votes = BTreeMap::<usize, f64>::new();
        for &(choice, probability) in ballots.iter().copied().flatten() {
            *votes.entry(choice).or_default() +=
                f64::from(probability) / users.get(&choice).unwrap_or(&1.0);
        }
        let total: f64 = votes.values().map(|vote| vote.powi(SHARPNESS)).sum();
        for (sum, ballot) in sums.iter_mut().zip(ballots) {
            *sum += votes[&ballot.first()?.0].powi(SHARPNESS) / total.max(f64::MIN_POSITIVE);
        }
        count += 1;
    }
    (count > 0).then(|| sums.iter().map(|sum| sum / f64::from(count)).collect())
}
