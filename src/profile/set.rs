//! A profile: the pooled moments of every sample, and the observations of a random subset.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::batches::Batches;
use super::census::{Census, Scoring};
use super::links::Links;
use super::losses::Losses;
use super::plan::{Plan, Rows};
use super::sums::MomentSums;
use super::tally::{MOST_LABELS, Tally};
use crate::error::Skipped;
use crate::modality::Flaws;
use crate::model::{Moments, Restated};
use crate::observation::{Identity, Observation, Recognition, refuse_profile, turn};
use crate::stats::links::Link;
use crate::stats::scores::Four;
use crate::{Error, Result};

/// How many skipped samples are named. The rest are counted.
const NAMED_SKIPS: usize = 1_000;

/// Neither the order of samples nor their division among workers changes a profile, and its size
/// does not grow with their number.
#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    pub(super) identity: Identity,
    pub(super) plan: Plan,
    pub(super) sums: MomentSums,
    pub(super) noise: Option<MomentSums>,
    pub(super) batches: Option<Batches>,
    /// The observations with the lowest keys.
    pub(super) kept: BTreeMap<u128, Observation>,
    /// Stands in for the observations where rows must not be kept.
    pub(super) tally: Option<Tally>,
    /// The profile that this one is a part of has no room for higher keys.
    pub(super) bound: Option<u128>,
    pub(super) skipped: BTreeSet<Skipped>,
    pub(super) skipped_count: usize,
    pub(super) losses: Losses,
    pub(super) truncated: usize,
    pub(super) notes: BTreeSet<String>,
    /// Of all samples, since the kept ones may lack some of the classes.
    pub(super) labels: BTreeSet<String>,
    pub(super) census: Option<Census>,
    /// The statistics that its samples were observed with, in place of the stored ones.
    pub restated: Option<Restated>,
}

impl Profile {
    pub fn new(identity: Identity, plan: Plan) -> Self {
        let refined = plan.keep.is_some();
        Self {
            sums: MomentSums::new(&identity, refined),
            noise: None,
            batches: (plan.batch_size).map(|size| Batches::new(&identity, size, refined)),
            kept: BTreeMap::new(),
            tally: (plan.rows == Rows::Tallied).then(Tally::default),
            bound: None,
            skipped: BTreeSet::new(),
            skipped_count: 0,
            losses: Losses::default(),
            truncated: 0,
            notes: BTreeSet::new(),
            labels: BTreeSet::new(),
            census: None,
            restated: None,
            identity,
            plan,
        }
    }

    /// An empty part, for a worker to fill and for this profile to merge. It knows which samples
    /// this one can no longer keep, and so spares their backward pass.
    pub fn blank(&self) -> Self {
        Self {
            bound: self.highest_key(),
            census: self.census.as_ref().map(Census::blank),
            ..Self::new(self.identity.clone(), self.plan)
        }
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn sums(&self) -> &MomentSums {
        &self.sums
    }

    /// The moments of the noise images that give the index its scale.
    pub fn noise(&self) -> Option<&MomentSums> {
        self.noise.as_ref()
    }

    /// How many samples were observed, copies included.
    pub fn used(&self) -> usize {
        self.sums.samples()
    }

    /// The kept observations, in the random order of the plan's seed.
    pub fn observations(&self) -> impl ExactSizeIterator<Item = &Observation> {
        self.kept.values()
    }

    /// The first skipped samples by name, and the number of all.
    pub fn skipped(&self) -> (Vec<Skipped>, usize) {
        (self.skipped.iter().cloned().collect(), self.skipped_count)
    }

    pub fn losses(&self) -> &Losses {
        &self.losses
    }

    pub fn tally(&self) -> Option<&Tally> {
        self.tally.as_ref()
    }

    /// A draw of a table's rows, which its tally holds until it is saved.
    pub fn tallied_rows(&self) -> Vec<Observation> {
        (self.tally.as_ref()).map_or(Vec::new(), |tally| tally.links.rows())
    }

    /// Says that those are only so many independent units.
    pub fn set_runs(&mut self, runs: usize) {
        if let Some(tally) = &mut self.tally {
            tally.runs = Some(runs);
        }
    }

    /// Of each pair of a table's columns.
    pub fn correlations(&self) -> Vec<Option<Link>> {
        if let Some(tally) = &self.tally {
            return tally.links.correlations();
        }
        let mut links = Links::default();
        (self.observations()).for_each(|row| links.add(&self.identity, row));
        links.correlations()
    }

    pub fn census(&self) -> Option<&Census> {
        self.census.as_ref()
    }

    /// Enters a sample in the census.
    pub fn score(&mut self, scoring: &Scoring, sample: &Observation) {
        (self.census.get_or_insert_default()).add(scoring, &self.identity, sample);
    }

    pub fn truncated(&self) -> usize {
        self.truncated
    }

    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.notes.iter()
    }

    /// Each once, sorted.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &String> {
        self.labels.iter()
    }

    pub fn add_labels(&mut self, labels: impl IntoIterator<Item = String>) {
        self.labels.extend(labels);
        while self.labels.len() > MOST_LABELS {
            self.labels.pop_last();
        }
    }

    /// For labels that are no classes, and may be private.
    pub fn forget_labels(&mut self) {
        self.labels.clear();
        self.tally.iter_mut().for_each(Tally::forget_labels);
        for sample in self.kept.values_mut() {
            (sample.label, sample.probe, sample.place.folder_label) = (None, None, false);
        }
    }

    /// As if it had been made for a task. `change` makes what it can of each observation's outputs.
    pub fn for_task(
        &self,
        recognition: Option<Recognition>,
        change: impl Fn(&mut Observation),
    ) -> Self {
        let mut profile = self.clone();
        profile.identity.recognition = recognition;
        profile.kept.values_mut().for_each(change);
        if profile.observations().any(|it| it.attribution.is_empty()) {
            profile.plan.attributed = false;
        }
        profile
    }

    /// Each layer's scores against its stored statistics, over mini-batches if the plan has them.
    pub fn stored_scores(&self, refined: bool) -> Vec<Option<Four>> {
        let whole = self.sums.stored_scores(&self.identity, refined);
        let Some(batches) = &self.batches else {
            return whole;
        };
        let layers = whole
            .into_iter()
            .zip(batches.scores(&self.identity, refined));
        layers.map(|(whole, mean)| whole.and(Some(mean))).collect()
    }

    /// A remark on the data, for the report.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.insert(note.into());
    }

    /// Records a sample that cannot be used, or without a position, a whole file.
    pub fn skip(&mut self, position: Option<usize>, error: &Error) {
        if let (Some(batches), Some(position)) = (&mut self.batches, position) {
            batches.add(&self.identity, position, None);
        }
        self.skipped_count = self.skipped_count.saturating_add(1);
        self.skipped.insert(error.into());
        self.losses.add(error);
        self.trim();
    }

    /// Whether a sample with this content and position needs a full observation.
    pub fn wants(&self, hash: u128, position: usize) -> bool {
        let key = turn(hash, Some(position), self.plan.seed);
        self.highest_key().is_none_or(|highest| key <= highest)
    }

    fn highest_key(&self) -> Option<u128> {
        let full = self.kept.len() >= self.plan.subset;
        let own = self.kept.keys().next_back().filter(|_| full).copied();
        own.into_iter().chain(self.bound).min()
    }

    /// Pools a sample's moments. Every usable sample passes here once.
    pub fn count(&mut self, position: usize, layers: &[Moments], flaws: Flaws) {
        self.sums.add(layers);
        if let Some(batches) = &mut self.batches {
            batches.add(&self.identity, position, Some(layers));
        }
        self.truncated += usize::from(flaws.truncated);
        self.losses.holed += usize::from(flaws.holed);
    }

    /// Offers an observation to the subset. Its sample must be counted as well.
    pub fn keep(&mut self, observation: Observation) -> Result<()> {
        if let Some(first) = self.kept.values().next()
            && !first.fits(&observation)
        {
            let name = observation.id.map_or("a profile".into(), |id| id.name);
            return Err(Error::new(
                name,
                "its outputs have another size than those of the other samples",
                "Use a model whose output has one size",
            ));
        }
        self.add_labels(observation.label.clone());
        match (
            &mut self.tally,
            self.kept.entry(observation.turn(self.plan.seed)),
        ) {
            (Some(tally), _) => tally.add(&self.identity, &observation),
            (None, Entry::Vacant(place)) => drop(place.insert(observation)),
            (None, Entry::Occupied(mut kept)) => kept.get_mut().absorb(observation),
        }
        self.trim();
        Ok(())
    }

    /// Machines round differently, so the choice between two is by value and not by arrival.
    pub fn set_noise(&mut self, noise: MomentSums) {
        self.noise = self.noise.take().into_iter().chain([noise]).min();
    }

    /// Adds the samples of another profile of the same model, recipe and plan. `name` is its name
    /// for an error, after which this profile is unchanged.
    pub fn merge(&mut self, name: &str, other: Self) -> Result<()> {
        let mut differences = other.conflicts(self);
        differences.extend(other.plan.differences(&self.plan));
        let [ours, theirs] = [&*self, &other].map(|profile| profile.kept.values().next());
        let fits = ours.zip(theirs).is_none_or(|(a, b)| a.fits(b));
        if differences.is_empty() && (!fits || other.identity.encoder != self.identity.encoder) {
            differences.push("encoder or size of outputs".into());
        }
        if !differences.is_empty() {
            return Err(Error::new(
                name,
                format!(
                    "this profile differs from the others in {}",
                    differences.join("; ")
                ),
                "Make all parts with the same model, recipe and options",
            ));
        }
        self.sums.merge(&other.sums);
        other
            .noise
            .into_iter()
            .for_each(|noise| self.set_noise(noise));
        if let (Some(ours), Some(theirs)) = (&mut self.batches, other.batches) {
            ours.merge(&self.identity, theirs);
        }
        self.skipped.extend(other.skipped);
        self.skipped_count = self.skipped_count.saturating_add(other.skipped_count);
        self.losses.merge(other.losses);
        if let (Some(ours), Some(theirs)) = (&mut self.tally, other.tally) {
            ours.merge(theirs);
        }
        self.truncated = self.truncated.saturating_add(other.truncated);
        self.notes.extend(other.notes);
        if let Some(theirs) = other.census {
            self.census.get_or_insert_default().merge(theirs);
        }
        self.restated = self.restated.take().or(other.restated);
        self.add_labels(other.labels);
        self.trim();
        other
            .kept
            .into_values()
            .try_for_each(|sample| self.keep(sample))
    }

    /// Refuses this profile, by its name, unless it can be compared with `other`.
    pub fn require(&self, name: &str, other: &Self) -> Result<()> {
        refuse_profile(name, &self.conflicts(other))
    }

    /// What keeps two profiles' views from being compared, as clauses for an error. A view that only
    /// one of them holds is left out of a check, and is no obstacle.
    fn conflicts(&self, other: &Self) -> Vec<String> {
        let mut conflicts = self.identity.differences(&other.identity);
        let (ours, theirs) = (self.views(), other.views());
        for ((what, ours), (_, theirs)) in ours.into_iter().zip(theirs) {
            if let Some((ours, theirs)) = ours.zip(theirs).filter(|(a, b)| a != b) {
                conflicts.push(format!("{what} {ours} against {theirs}"));
            }
        }
        conflicts
    }

    /// How each optional view was made, where the observations hold it.
    fn views(&self) -> [(&'static str, Option<String>); 2] {
        let encoder = self.identity.encoder.as_ref();
        [
            (
                "attributions",
                self.plan.kept_attributions().map(|made| made.to_string()),
            ),
            (
                "encoder",
                encoder.map(|fingerprint| format!("{fingerprint:.8}")),
            ),
        ]
    }

    fn trim(&mut self) {
        if let Some(tally) = &mut self.tally {
            tally.trim(self.labels.len());
        }
        while self.kept.len() > self.plan.subset {
            self.kept.pop_last();
        }
        while self.skipped.len() > NAMED_SKIPS {
            self.skipped.pop_last();
        }
    }
}
