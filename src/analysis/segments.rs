//! The target's groups one by one: against the same group of the reference, or else against all of it.

use super::comparison::{Comparison, Explanation, Setting};
use super::index::index;
use super::units::{Basis, Groups, Paths};
use crate::evidence::{Cause, Finding, Level};
use crate::observation::{Group, Pooled};
use crate::report::GroupDrift;
use crate::stats::splits::Splits;
use crate::words::continued;
use crate::{Options, task};

/// With more groups than this, the largest are listed.
const MOST_PARTS: usize = 50;
/// A group that the reference lacks is compared with this many of its samples, and only if there are
/// no more than so many such groups.
const UNMATCHED_REFERENCE: usize = 400;
const MOST_UNMATCHED: usize = 12;
/// A group that is under this share of the target makes the whole no more than `moderate`.
const LARGE_SHARE: f64 = 0.1;

pub(super) struct Part<'a> {
    name: String,
    /// Of the target.
    samples: usize,
    /// The reference has this group too.
    matched: bool,
    /// Its samples and those to compare them with, and their groups within it.
    pooled: Pooled<'a>,
    paths: Vec<&'a [Group]>,
    setting: Setting<'a>,
    /// Of a segment. Other groups are compared only once the whole has drifted.
    comparison: Option<Box<Comparison<'a>>>,
    /// How many times its p-value counts.
    factor: f64,
}

impl Part<'_> {
    /// Whether it takes part in the verdict.
    pub fn counts(&self) -> bool {
        self.p_value().is_some()
    }

    /// To be compared with the threshold of the whole.
    pub fn p_value(&self) -> Option<f64> {
        Some(self.comparison.as_ref()?.p_value? * self.factor)
    }
}

/// From whichever side has its name. A saved profile may keep none.
fn name(paths: &Paths, samples: &[usize], depth: usize, number: usize) -> String {
    let spelt = |&sample: &usize| {
        let names = paths[sample]
            .iter()
            .take(depth)
            .map(|group| group.name.as_deref());
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    };
    (samples.iter().rev().find_map(spelt)).unwrap_or_else(|| format!("group {}", number + 1))
}

pub(super) fn parts<'a>(
    pooled: &Pooled<'a>,
    paths: &Paths<'a>,
    groups: &Groups,
    setting: Setting<'a>,
) -> Vec<Part<'a>> {
    let matched = groups
        .segments
        .iter()
        .map(|segment| (segment.samples.clone(), segment.depth, true));
    let is_matched = |sample| {
        groups
            .segments
            .iter()
            .any(|segment| segment.samples.binary_search(sample).is_ok())
    };
    let unmatched = groups.innermost[1]
        .iter()
        .filter(|group| !is_matched(&group[0]));
    let mut sets: Vec<_> = matched
        .chain(unmatched.map(|samples| (samples.clone(), usize::MAX, false)))
        .collect();
    // One group alone is the whole, and classes are no groups.
    if sets.len() < 2 || groups.segments.is_empty() && groups.pure && !groups.matter {
        return Vec::new();
    }
    let in_target =
        |samples: &[usize]| samples.len() - samples.partition_point(|&i| i < pooled.reference);
    sets.sort_by_key(|(samples, ..)| usize::MAX - in_target(samples));
    sets.truncate(MOST_PARTS);
    let factor = 2.0 * sets.len() as f64;
    let setting = Setting {
        threshold: setting.threshold / factor,
        profiles: None,
        ..setting
    };
    let parts = sets
        .into_iter()
        .enumerate()
        .map(|(number, (own, depth, matched))| {
            let others = if matched {
                0
            } else {
                pooled.reference.min(UNMATCHED_REFERENCE)
            };
            let samples: Vec<usize> = (0..others).chain(own.iter().copied()).collect();
            let inner = samples
                .iter()
                .map(|&i| paths[i].get(depth..).unwrap_or_default());
            let (part, inner): (Pooled, Vec<_>) = (pooled.among(&samples), inner.collect());
            Part {
                name: name(paths, &own, depth, number),
                samples: in_target(&own),
                comparison: matched.then(|| Comparison::new(part.clone(), &inner, setting).into()),
                pooled: part,
                paths: inner,
                matched,
                setting,
                factor,
            }
        });
    parts.collect()
}

/// Segments are compared like with like, which passes over a change in their shares. That is drift
/// only where it changes the mix of classes, as it does if the groups are classes by another name.
pub(super) fn new_mix(pooled: &Pooled, groups: &Groups, options: &Options) -> Option<Finding> {
    if !pooled.units.is_stratified() || !groups.pure || options.group.is_some() {
        return None;
    }
    let splits = Splits::new(
        pooled.reference,
        pooled.target(),
        options.permutations(),
        options.seed,
    );
    let task = task::of(pooled.identity);
    let level = task.mix_level(pooled, &splits);
    let cause = task
        .mix(pooled, &splits)
        .filter(|_| level > Level::Low)?
        .found
        .cause;
    let finding = Finding::new("", String::new(), cause.p_value?, level);
    Some(Finding { cause, ..finding })
}

/// Adds the table of groups, worst first. The worst one also sets the level and the first cause.
pub(super) fn explain(whole: &Comparison, explanation: &mut Explanation) {
    let unmatched = whole.parts.iter().filter(|part| !part.matched).count();
    // Where groups are chance units, each differs from the reference, and that is no drift.
    let by_samples = whole.moved
        && unmatched <= MOST_UNMATCHED
        && !matches!(whole.basis, Basis::Groups | Basis::Segments);
    let rows = whole.parts.iter().map(|part| {
        let late = (by_samples && !part.matched)
            .then(|| Comparison::new(part.pooled.clone(), &part.paths, part.setting));
        row(
            part,
            part.comparison.as_deref().or(late.as_ref()),
            whole.moved,
        )
    });
    let mut rows: Vec<(GroupDrift, Vec<Cause>)> = rows.collect();
    if rows.iter().all(|(group, _)| group.drift.is_none()) && whole.groups.segments.is_empty() {
        return;
    }
    rows.sort_by(|(a, _), (b, _)| {
        let by_index = b.index.unwrap_or(0.0).total_cmp(&a.index.unwrap_or(0.0));
        let by_name = || crate::files::natural(&a.name, &b.name);
        (b.drift, b.level)
            .cmp(&(a.drift, a.level))
            .then(by_index)
            .then_with(by_name)
    });
    let moved = rows.iter().filter(|(group, _)| group.drift == Some(true));
    for (group, _) in moved.clone() {
        let large = group.samples as f64 >= LARGE_SHARE * whole.pooled.target() as f64;
        let most = if large { Level::High } else { Level::Moderate };
        explanation.raise(
            group.level.unwrap_or(Level::Low).min(most),
            format!("the group “{}”", group.name),
        );
    }
    // A cause in a few groups is plainer there than in the whole.
    if let Some((group, causes)) = moved
        .clone()
        .next()
        .filter(|_| 2 * moved.count() <= rows.len())
    {
        let placed = causes.iter().map(|cause| Cause {
            summary: format!("In “{}”, {}", group.name, continued(&cause.summary)),
            ..cause.clone()
        });
        explanation.causes.truncate(whole.findings.len());
        explanation.causes.extend(placed);
    }
    explanation.groups = rows.into_iter().map(|(group, _)| group).collect();
}

fn row(
    part: &Part,
    comparison: Option<&Comparison>,
    whole_moved: bool,
) -> (GroupDrift, Vec<Cause>) {
    let mut group = GroupDrift {
        name: part.name.clone(),
        samples: part.samples,
        drift: None,
        level: None,
        index: None,
        summary: "The reference lacks this group, so it was not tested by itself.".into(),
    };
    let Some(comparison) = comparison else {
        return (group, Vec::new());
    };
    let index = index(&comparison.pooled, part.setting.noise, part.setting.options);
    group.index = index
        .filter(|index| index.interval.is_some())
        .map(|index| index.value);
    group.drift = comparison.drift();
    match group.drift {
        None => group.summary = "It has too few independent samples to test.".into(),
        Some(false) => {
            group.level = Some(Level::Low);
            group.summary = match whole_moved {
                true => "No drift was found in it alone.".into(),
                false => "No drift was found.".into(),
            };
        }
        Some(true) => {
            let Explanation { level, causes, .. } = comparison.explain(index);
            let cause = causes.first().map_or("", |cause| &cause.summary);
            group.summary = format!("It has drifted {}. {cause}", level.extent());
            group.level = Some(level);
            return (group, causes);
        }
    }
    (group, Vec::new())
}
