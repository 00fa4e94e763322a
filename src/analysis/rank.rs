//! Several models in order of how well they suit one target.

use std::cmp::Ordering;

use super::admit::admit;
use super::index::index;
use super::layers::scores;
use crate::error::Skipped;
use crate::observation::{Pooled, borrowed};
use crate::profile::Profile;
use crate::report::{Drift, NotRun, Purpose, RankedModel, Ranking, Rule};
use crate::stats::columns::{mean, stack};
use crate::stats::draw::shuffled;
use crate::stats::logme::logme;
use crate::stats::units::numbered;
use crate::task::{Votes, agreement};
use crate::words::{listed, percent};
use crate::{Error, Options, Result, report, task};

/// Merits, accuracies and LogME that are no further apart tell nothing.
const NEAR: f64 = 0.01;

/// Among models with the same classes. Those that share their mistakes win a vote, and their confidence
/// and index tell on them. Confidence counts only as far as the vote bears it out, since a model is
/// sure of classes that it never saw too. The index counts only if all have one.
pub fn merit(agreement: f64, confidence: Option<f64>, index: Option<f64>) -> f64 {
    agreement + confidence.unwrap_or(0.0).min(agreement) - index.unwrap_or(0.0)
}

/// The rising positions that every model observes. Which samples a profile keeps depends on the
/// recipe, so each must be given no more than it can keep.
pub fn rank_positions(count: usize, options: &Options) -> Vec<usize> {
    let mut positions = shuffled(count, options.subset, options.seed);
    positions.sort_unstable();
    positions
}

/// All that a ranking needs of one model, so that the model and its profile can be dropped.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    model: RankedModel,
    votes: Votes,
    skipped: Vec<Skipped>,
    notes: Vec<String>,
    /// Why it has no accuracy, although the target has labels.
    mismatch: Option<String>,
}

impl Candidate {
    /// The profile needs its noise, which makes the indices of different models comparable.
    pub fn new(name: &str, profile: &Profile, options: &Options) -> Result<Self> {
        admit(profile, None, options).map_err(|error| Error {
            subject: name.into(),
            cause: format!("{}: {}", error.subject, error.cause),
            ..error
        })?;
        let (identity, subset) = (
            profile.identity(),
            profile.subset(options.subset, options.seed),
        );
        let samples = borrowed(&subset);
        let pooled = Pooled::new(identity, &[], &samples).in_scenes();
        let index = index(&pooled, profile.noise(), options);
        let Drift {
            index, interval, ..
        } = Drift::untested(samples.len(), index);
        let task = task::of(identity);
        let truth = (profile.labels().len() > 0).then(|| task.truth(&profile.labelled()));
        let quality = truth
            .iter()
            .flatten()
            .find_map(|truth| truth.quality(&samples));
        let own = identity.notes.iter().map(|note| format!("{name}: {note}"));
        Ok(Self {
            model: RankedModel {
                name: name.into(),
                samples: profile.used(),
                agreement: None,
                merit: None,
                index,
                interval,
                scores: scores(profile, None, options),
                confidence: task.confidence(&samples),
                sparsity: mean(samples.iter().map(|sample| sample.sparsity.into())),
                leep: task.transferability(&samples),
                logme: None,
                accuracy: quality.map(|quality| quality.accuracy),
                recipe: identity.recipe.to_string(),
            },
            votes: task.votes(identity, &samples),
            skipped: profile.skipped().0,
            notes: own.chain(profile.notes().cloned()).collect(),
            mismatch: truth.and_then(|truth| truth.err()),
        })
    }

    /// With what fine-tuning is judged by. The labels need not be the model's classes.
    pub fn for_fine_tuning(mut self, profile: &Profile) -> Self {
        let labelled = Vec::from_iter(profile.observations().filter(|it| it.label.is_some()));
        let features = stack(labelled.iter().map(|it| &it.embedding[..]));
        self.model.logme = logme(
            features.view(),
            &numbered(labelled.iter().map(|it| &it.label)),
        );
        self.mismatch = None;
        self
    }
}

/// The models' figures in the order given, their places from the best on, and the rule.
pub(super) fn order(
    candidates: &[&Candidate],
    purpose: Purpose,
) -> (Vec<RankedModel>, Vec<usize>, Rule) {
    let (models, mut order, rule) = unlabelled(candidates, purpose);
    let (by_labels, measure): (_, fn(&RankedModel) -> Option<f64>) = match purpose {
        Purpose::Answers => (Rule::Accuracy, |model| model.accuracy),
        Purpose::FineTuning => (Rule::Logme, |model| model.logme),
    };
    order.sort_by(|&a, &b| falling(measure(&models[a]), measure(&models[b])));
    let rule = models.iter().find_map(measure).map_or(rule, |_| by_labels);
    (models, order, rule)
}

/// The greatest first, and those without one last.
fn falling(a: Option<f64>, b: Option<f64>) -> Ordering {
    b.unwrap_or(f64::MIN).total_cmp(&a.unwrap_or(f64::MIN))
}

fn unlabelled(candidates: &[&Candidate], purpose: Purpose) -> (Vec<RankedModel>, Vec<usize>, Rule) {
    let mut models: Vec<RankedModel> = candidates
        .iter()
        .map(|candidate| candidate.model.clone())
        .collect();
    let mut order: Vec<usize> = (0..models.len()).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = (&models[a], &models[b]);
        let index = |model: &RankedModel| model.index.unwrap_or(f64::INFINITY);
        let by_index = index(a).total_cmp(&index(b));
        let sure = |model: &RankedModel| model.confidence.unwrap_or(0.0);
        (by_index.then(sure(b).total_cmp(&sure(a)))).then_with(|| a.name.cmp(&b.name))
    });
    if purpose == Purpose::FineTuning {
        let rule = models
            .iter()
            .find_map(|model| model.index)
            .map_or(Rule::Unranked, |_| Rule::Index);
        return (models, order, rule);
    }
    // The places in that order of the models that share their classes.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, &model) in order.iter().enumerate() {
        let alike = |&other: &usize| {
            candidates[model]
                .votes
                .shares_choices(&candidates[order[other]].votes)
        };
        match groups.iter_mut().find(|group| group.iter().all(alike)) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let mut largest_vote = 0;
    for places in groups.iter().filter(|places| places.len() > 1) {
        let voters: Vec<&Votes> = places
            .iter()
            .map(|&place| &candidates[order[place]].votes)
            .collect();
        let Some(shares) = agreement(&voters) else {
            continue;
        };
        let mut ranked = Vec::from_iter(places.iter().map(|&place| order[place]));
        let indexed = ranked.iter().all(|&model| models[model].index.is_some());
        for (&at, share) in ranked.iter().zip(shares) {
            let model = &mut models[at];
            model.agreement = Some(share);
            model.merit = Some(merit(
                share,
                model.confidence,
                model.index.filter(|_| indexed),
            ));
        }
        ranked.sort_by(|&a, &b| falling(models[a].merit, models[b].merit));
        for (&place, model) in places.iter().zip(ranked) {
            order[place] = model;
        }
        largest_vote = largest_vote.max(places.len());
    }
    let rule = match largest_vote {
        0 if models.iter().any(|model| model.index.is_some()) => Rule::Index,
        0 if models.iter().all(|model| model.confidence.is_some()) => Rule::Confidence,
        0 => Rule::Unranked,
        voters if voters == models.len() => Rule::Agreement,
        _ => Rule::Mixed,
    };
    (models, order, rule)
}

/// `failed` says why other models could not be run. They are named and left out.
pub fn rank(candidates: &[Candidate], failed: &[Skipped], purpose: Purpose) -> Result<Ranking> {
    if candidates.is_empty() {
        return Err(Error::new(
            "the models",
            "none was given",
            "Give two or more",
        ));
    }
    let (models, order, rule) = order(&candidates.iter().collect::<Vec<_>>(), purpose);
    let models: Vec<RankedModel> = order.iter().map(|&place| models[place].clone()).collect();
    let (mut skipped, mut notes) = (failed.to_vec(), Vec::new());
    let mut not_run = Vec::new();
    for candidate in order.iter().map(|&place| &candidates[place]) {
        add_new(&mut skipped, &candidate.skipped);
        add_new(&mut notes, &candidate.notes);
        let name = &candidate.model.name;
        if candidate.model.index.is_none() {
            let why = "It needs stored BatchNorm statistics and 2 different samples.";
            not_run.push(NotRun::new(format!("index of {name}"), why));
        }
        let mismatch = candidate.mismatch.iter();
        not_run.extend(mismatch.map(|why| NotRun::new(format!("accuracy of {name}"), why)));
    }
    if purpose == Purpose::FineTuning && rule != Rule::Logme {
        not_run.push(NotRun::new("LogME", "It needs a target with labels."));
    } else if purpose == Purpose::Answers && models.iter().all(|model| model.leep.is_none()) {
        let why = "It needs a classifier, and a target with labels.";
        not_run.extend(["leep", "accuracy"].map(|what| NotRun::new(what, why)));
    }
    let tied = models[1..]
        .iter()
        .take_while(|other| is_near(&models[0], other, rule))
        .count();
    Ok(Ranking {
        version: report::VERSION,
        summary: summary(&models, (rule, purpose), tied, failed.len()),
        purpose,
        tied,
        rule,
        models,
        skipped,
        notes,
        not_run,
        shown: Default::default(),
    }
    .worded())
}

pub(super) fn add_new<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}

fn is_near(best: &RankedModel, other: &RankedModel, rule: Rule) -> bool {
    let within = |measure: &dyn Fn(&RankedModel) -> Option<f64>, most: f64| {
        measure(best)
            .zip(measure(other))
            .is_some_and(|(a, b)| a - b <= most)
    };
    match (rule, best.agreement.and(other.agreement)) {
        (Rule::Accuracy, _) => {
            let error = best
                .accuracy
                .map_or(0.0, |it| (it * (1.0 - it) / best.samples as f64).sqrt());
            within(&|it| it.accuracy, error.max(NEAR))
        }
        (Rule::Logme, _) => within(&|it| it.logme, NEAR),
        (_, Some(_)) => within(&|it| it.merit, NEAR),
        (Rule::Confidence, _) => within(&|it| it.confidence, NEAR),
        _ => best
            .interval
            .zip(other.index)
            .is_some_and(|(interval, index)| index <= interval.high),
    }
}

fn summary(
    models: &[RankedModel],
    (rule, purpose): (Rule, Purpose),
    tied: usize,
    failed: usize,
) -> String {
    let (best, count) = (&models[0], models.len());
    let right = format!(
        "it gets {} of the labels right",
        percent(best.accuracy.unwrap_or_default())
    );
    let why = match rule {
        Rule::Accuracy => &right,
        Rule::Logme => "its features tell the target's labels apart best",
        Rule::Agreement => "the vote of all, confidence and drift together speak for it",
        Rule::Mixed if best.agreement.is_some() => "it leads those with its classes",
        Rule::Index | Rule::Mixed => "the target is closest to its training data",
        Rule::Confidence | Rule::Unranked => "it is the most confident, which is weak evidence",
    };
    let suits = match purpose {
        Purpose::Answers => "suits the target best",
        Purpose::FineTuning => "is likely the best to fine-tune",
    };
    let mut summary = match count {
        1 => format!(
            "{} is the only model, so there is nothing to compare.",
            best.name
        ),
        _ if rule == Rule::Unranked => {
            format!("Nothing tells which of the {count} models {suits}.")
        }
        _ if tied > 0 => {
            let names = Vec::from_iter(models[..=tied].iter().map(|model| model.name.clone()));
            format!(
                "It is a near tie between {}. The first leads narrowly: {why}.",
                listed(&names)
            )
        }
        _ => format!("{} {suits} of {count} models: {why}.", best.name),
    };
    if failed > 0 {
        summary += &format!(" {failed} more could not be run.");
    }
    summary
}
