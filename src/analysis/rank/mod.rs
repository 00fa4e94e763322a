//! Several models in order of how well they suit one target.

mod votes;

use serde::{Deserialize, Serialize};

use super::Pooled;
use super::check::admit;
use super::labels::{Classes, accuracy, mean};
use super::layers::scores;
use super::sides::borrowed;
use crate::profile::{Profile, shuffled};
use crate::report::{self, Drift, NotRun, RankedModel, Ranking, Rule, Skipped, percent};
use crate::{Error, Options, Result};
pub use votes::{Votes, agreement, leep};

/// The rising positions that every model observes. Which samples a profile keeps depends on the
/// recipe, so each must be given no more than it can keep.
pub fn rank_positions(count: usize, options: &Options) -> Vec<usize> {
    let mut positions = shuffled(count, options.subset, options.seed);
    positions.sort_unstable();
    positions
}

/// All that a ranking needs of one model, so that the model and its profile can be dropped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    model: RankedModel,
    /// Empty where the model's files name none.
    classes: Vec<String>,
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
        let index = super::index(&pooled, profile.noise(), options);
        let Drift {
            index, interval, ..
        } = Drift::untested(samples.len(), index);
        let classes = (profile.labels().len() > 0).then(|| Classes::new(profile));
        let own = identity.notes.iter().map(|note| format!("{name}: {note}"));
        Ok(Self {
            model: RankedModel {
                name: name.into(),
                samples: profile.used(),
                agreement: None,
                index,
                interval,
                scores: scores(profile, None, options),
                confidence: mean(samples.iter().map(|it| it.confidence().into())),
                sparsity: mean(samples.iter().map(|it| it.sparsity.into())),
                leep: leep(&samples),
                accuracy: (classes.iter().flatten())
                    .map(|it| accuracy(&it.label(samples.iter().copied())))
                    .next(),
                recipe: identity.recipe.to_string(),
            },
            classes: identity.classes.clone(),
            votes: Votes::new(&samples),
            skipped: profile.skipped().0,
            notes: own.chain(profile.notes().cloned()).collect(),
            mismatch: classes.and_then(|it| it.err()),
        })
    }

    /// Where either model names no classes, the same number of them must do.
    fn shares_classes(&self, other: &Self) -> bool {
        let unnamed = self.classes.is_empty() || other.classes.is_empty();
        // "tench" and "Tench, Tinca tinca" are one class.
        let short = |name: &String| name.split(',').next().map(str::to_lowercase);
        let pairs = self.classes.iter().zip(&other.classes);
        let same = pairs.filter(|(a, b)| short(a) == short(b)).count();
        self.votes.classes == other.votes.classes
            && self.votes.classes > 1
            && (unnamed || 10 * same >= 9 * self.classes.len())
    }
}

/// The models' figures in the order given, their places from the best on, and the rule.
pub(super) fn order(candidates: &[&Candidate]) -> (Vec<RankedModel>, Vec<usize>, Rule) {
    let mut models: Vec<RankedModel> = candidates.iter().map(|it| it.model.clone()).collect();
    let mut order: Vec<usize> = (0..models.len()).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = (&models[a], &models[b]);
        let index = |it: &RankedModel| it.index.unwrap_or(f64::INFINITY);
        let by_index = index(a).total_cmp(&index(b));
        (by_index.then(b.confidence.total_cmp(&a.confidence))).then_with(|| a.name.cmp(&b.name))
    });
    // The places in that order of the models that share their classes.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, &model) in order.iter().enumerate() {
        let alike = |&other: &usize| candidates[model].shares_classes(candidates[order[other]]);
        match groups.iter_mut().find(|group| group.iter().all(alike)) {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    let mut largest_vote = 0;
    for places in groups.iter().filter(|places| places.len() > 1) {
        let voters: Vec<&Votes> = places
            .iter()
            .map(|&it| &candidates[order[it]].votes)
            .collect();
        let Some(shares) = agreement(&voters) else {
            continue;
        };
        let mut ranked: Vec<_> = places.iter().map(|&it| order[it]).zip(shares).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (&place, (model, share)) in places.iter().zip(ranked) {
            order[place] = model;
            models[model].agreement = Some(share);
        }
        largest_vote = largest_vote.max(places.len());
    }
    let rule = match largest_vote {
        0 if models.iter().all(|it| it.index.is_none()) => Rule::Confidence,
        0 => Rule::Index,
        voters if voters == models.len() => Rule::Agreement,
        _ => Rule::Mixed,
    };
    (models, order, rule)
}

/// `failed` says why other models could not be run. They are named and left out.
pub fn rank(candidates: &[Candidate], failed: &[Error]) -> Result<Ranking> {
    if candidates.is_empty() {
        let none = || Error::new("the models", "none was given", "Give two or more");
        return Err(failed.first().cloned().unwrap_or_else(none));
    }
    let (models, order, rule) = order(&candidates.iter().collect::<Vec<_>>());
    let models: Vec<RankedModel> = order.iter().map(|&it| models[it].clone()).collect();
    let (mut skipped, mut notes) = (Vec::from_iter(failed.iter().map(Skipped::from)), Vec::new());
    let mut not_run = Vec::new();
    for candidate in order.iter().map(|&it| &candidates[it]) {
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
    if models.iter().all(|it| it.leep.is_none()) {
        let why = "It needs a target with labels.";
        not_run.extend(["leep", "accuracy"].map(|what| NotRun::new(what, why)));
    }
    Ok(Ranking {
        version: report::VERSION,
        summary: summary(&models, rule, failed.len()),
        rule,
        models,
        skipped,
        notes,
        not_run,
    })
}

pub(super) fn add_new<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}

fn summary(models: &[RankedModel], rule: Rule, failed: usize) -> String {
    let (best, count) = (&models[0], models.len());
    let why = match rule {
        Rule::Agreement => "its answers agree most with the vote of all",
        Rule::Mixed if best.agreement.is_some() => "it wins the vote among those with its classes",
        Rule::Index | Rule::Mixed => "the target is closest to its training data",
        Rule::Confidence => "it is the most confident, which is weak evidence",
    };
    let mut summary = match count {
        1 => format!(
            "{} is the only model, so there is nothing to compare.",
            best.name
        ),
        _ => format!(
            "{} suits the target best of {count} models: {why}.",
            best.name
        ),
    };
    let accuracies = models
        .iter()
        .rev()
        .filter_map(|it| Some((it.accuracy?, &it.name)));
    if let Some((top, name)) = accuracies.max_by(|a, b| a.0.total_cmp(&b.0))
        && *name != best.name
    {
        summary += &format!(
            " By the target's labels, {name} is the most accurate, at {}.",
            percent(top)
        );
    }
    if failed > 0 {
        summary += &format!(" {failed} more could not be run.");
    }
    summary
}
