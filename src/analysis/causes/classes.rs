//! A change in the mix of predicted classes.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::Array2;

use super::{ALPHA, Found};
use crate::analysis::{Pooled, classes};
use crate::kernels::gram;
use crate::report::{Cause, Histograms, percents};
use crate::stats::clusters::bisect;
use crate::stats::splits::{Splits, p_value, spread};

pub(super) const PROPERTY: &str = "class mix";
const SHOWN: usize = 12;
/// How many kinds the classes are sorted into, where kinds have moved more plainly than classes.
const KINDS: usize = 8;
/// Comparing within groups must keep this share of the comparison's effective size.
const OVERLAP: f64 = 0.25;

pub(super) struct Mix {
    pub found: Found,
    /// Each sample's group, where the sides share enough groups to compare within them.
    pub strata: Option<Vec<usize>>,
}

/// The samples of one predicted class, or of one kind of class.
struct Group {
    /// Its most typical class.
    class: usize,
    /// It holds other classes too.
    kind: bool,
    members: Vec<usize>,
}

pub(super) fn class_mix(pooled: &Pooled, splits: &Splits) -> Option<Mix> {
    let test = |kernel: Array2<f32>| {
        let [distances, _] = splits.centred_distances(kernel.view());
        let (usual, error) = spread(&distances[1..]);
        ((distances[0] - usual) / error, p_value(&distances))
    };
    let (z, p) = test(classes::shared(pooled)?);
    let (z, p, groups) = match classes::places(pooled).map(|it| (test(gram(it.view())), it)) {
        Some(((kind_z, p), places)) if kind_z > z => (kind_z, 2.0 * p, by_kind(pooled, &places)),
        Some(_) => (z, 2.0 * p, by_class(pooled)),
        None => (z, p, by_class(pooled)),
    };
    if p > ALPHA {
        return None;
    }
    let counts = |group: &Group| {
        let old = group.members.partition_point(|&i| i < pooled.reference);
        [old, group.members.len() - old].map(|count| count as f64)
    };
    let sizes = pooled.sides().map(|side| side.len() as f64);
    let mut shown: Vec<(&Group, [f64; 2])> = (groups.iter())
        .map(|group| (group, [0, 1].map(|side| counts(group)[side] / sizes[side])))
        .collect();
    let change = |(_, [old, new]): &(&Group, [f64; 2])| f64::abs(new - old);
    shown.sort_by(|a, b| change(b).total_cmp(&change(a)));
    // Two classes can have one name, as the bird and the machine called crane do.
    let mut names = BTreeSet::new();
    shown.retain(|(group, _)| names.insert(pooled.identity.class_name(group.class)));
    shown.truncate(SHOWN);
    // Probabilities can move while no prediction does.
    let largest = Some(change(shown.first()?)).filter(|&it| it > 1e-9)?;

    let size = |[m, n]: [f64; 2]| m * n / (m + n);
    let within: f64 = groups.iter().map(|group| size(counts(group))).sum();
    let mut strata = vec![0; pooled.all.len()];
    for (place, group) in groups.iter().enumerate() {
        group.members.iter().for_each(|&i| strata[i] = place);
    }
    Some(Mix {
        found: Found {
            cause: describe(pooled, &shown, p),
            z,
            separation: largest,
        },
        strata: (within >= OVERLAP * size(sizes)).then_some(strata),
    })
}

fn by_class(pooled: &Pooled) -> Vec<Group> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    for (i, sample) in pooled.all.iter().enumerate() {
        members.entry(sample.prediction()).or_default().push(i);
    }
    let groups = members.into_iter().map(|(class, members)| Group {
        class,
        kind: false,
        members,
    });
    groups.collect()
}

fn by_kind(pooled: &Pooled, places: &Array2<f32>) -> Vec<Group> {
    let clusters = bisect(places.view(), KINDS);
    // A class goes whole to the kind that has most of it, so that a kind's share is that of its classes.
    let mut kinds = vec![Vec::new(); clusters.len()];
    for Group { members, .. } in by_class(pooled) {
        let held = |kind: &usize| {
            members
                .iter()
                .filter(|i| clusters[*kind].binary_search(i).is_ok())
                .count()
        };
        let kind = (0..clusters.len()).max_by_key(held).unwrap_or_default();
        kinds[kind].extend(members);
    }
    let groups = kinds
        .into_iter()
        .filter(|members| !members.is_empty())
        .map(|mut members| {
            members.sort_unstable();
            let direction = members.iter().map(|&i| places.row(i).to_owned());
            let direction = direction.reduce(|sum, it| sum + it).unwrap_or_default();
            // Summed by class, so that a frequent class wins over an odd sample.
            let mut weights = BTreeMap::<usize, f32>::new();
            for &i in &members {
                *weights.entry(pooled.all[i].prediction()).or_default() +=
                    places.row(i).dot(&direction);
            }
            let typical = weights.iter().max_by(|a, b| a.1.total_cmp(b.1));
            Group {
                class: typical.map_or(0, |(&class, _)| class),
                kind: weights.len() > 1,
                members,
            }
        });
    groups.collect()
}

/// `shown` has each group's share of the reference and of the target, the largest change first.
fn describe(pooled: &Pooled, shown: &[(&Group, [f64; 2])], p_value: f64) -> Cause {
    let class = |group: &Group| pooled.identity.class_name(group.class);
    let changed = shown
        .iter()
        .filter(|(_, [old, new])| (new - old).abs() > 1e-9);
    let changes = changed.take(2).map(|(group, shares)| {
        let [old, new] = percents(*shares);
        let others = if group.kind { " and its like" } else { "" };
        format!("“{}”{others} from {old} to {new}", class(group))
    });
    let kinds = shown.iter().any(|(group, _)| group.kind);
    Cause {
        property: PROPERTY.into(),
        summary: format!(
            "The mix of predicted classes has changed: {}.",
            changes.collect::<Vec<_>>().join(", ")
        ),
        size: None,
        p_value: Some(p_value),
        histograms: Some(Histograms {
            axis: match kinds {
                true => "Related classes, by a typical one".into(),
                false => "Predicted class".into(),
            },
            edges: Vec::new(),
            categories: shown.iter().map(|(group, _)| class(group)).collect(),
            reference: shown.iter().map(|(_, shares)| shares[0]).collect(),
            target: shown.iter().map(|(_, shares)| shares[1]).collect(),
        }),
    }
}
