//! A change in the mix of predicted classes.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::Array2;

use super::answers::Classified;
use super::related;
use crate::evidence::{CAUSE_ALPHA, Cause, Found, Histograms, Mix};
use crate::observation::Pooled;
use crate::stats::clusters::bisect;
use crate::stats::products::Products;
use crate::stats::splits::{Splits, p_value, spread};
use crate::words::percents;

const PROPERTY: &str = "class mix";
const SHOWN: usize = 12;
/// How many kinds the classes are sorted into, where kinds have moved more plainly than classes.
const KINDS: usize = 8;
/// Comparing within bunches must keep this share of the comparison's effective size.
const OVERLAP: f64 = 0.25;

/// The samples of one predicted class, or of one kind of class.
struct Bunch {
    /// Its most typical class.
    class: usize,
    /// It holds other classes too.
    kind: bool,
    members: Vec<usize>,
}

pub(super) fn class_mix(pooled: &Pooled, splits: &Splits) -> Option<Mix> {
    let test = |kernel: Products| {
        let [distances, _] = splits.centred_distances(&kernel);
        let (usual, error) = spread(&distances[1..]);
        ((distances[0] - usual) / error, p_value(&distances))
    };
    let (z, p) = test(related::shared(pooled)?);
    let (z, p, bunches) = match related::places(pooled)
        .map(|places| (test(Products::of(places.clone())), places))
    {
        Some(((kind_z, p), places)) if kind_z > z => (kind_z, 2.0 * p, by_kind(pooled, &places)),
        Some(_) => (z, 2.0 * p, by_class(pooled)),
        None => (z, p, by_class(pooled)),
    };
    if p > CAUSE_ALPHA {
        return None;
    }
    let counts = |bunch: &Bunch| {
        let old = bunch.members.partition_point(|&i| i < pooled.reference);
        [old, bunch.members.len() - old].map(|count| count as f64)
    };
    let sizes = pooled.sides().map(|side| side.len() as f64);
    let mut shown: Vec<(&Bunch, [f64; 2])> = (bunches.iter())
        .map(|bunch| (bunch, [0, 1].map(|side| counts(bunch)[side] / sizes[side])))
        .collect();
    let change = |(_, [old, new]): &(&Bunch, [f64; 2])| f64::abs(new - old);
    shown.sort_by(|a, b| change(b).total_cmp(&change(a)));
    // Two classes can have one name, as the bird and the machine called crane do.
    let mut names = BTreeSet::new();
    shown.retain(|(bunch, _)| names.insert(pooled.identity.name("class", bunch.class)));
    shown.truncate(SHOWN);
    // Probabilities can move while no prediction does.
    let largest = Some(change(shown.first()?)).filter(|&size| size > 1e-9)?;

    let size = |[m, n]: [f64; 2]| m * n / (m + n);
    let within: f64 = bunches.iter().map(|bunch| size(counts(bunch))).sum();
    let mut strata = vec![0; pooled.all.len()];
    for (place, bunch) in bunches.iter().enumerate() {
        bunch.members.iter().for_each(|&i| strata[i] = place);
    }
    Some(Mix {
        found: Found {
            cause: describe(pooled, &shown, p),
            z,
            separation: largest,
        },
        more: Vec::new(),
        strata: (within >= OVERLAP * size(sizes)).then_some(strata),
    })
}

fn by_class(pooled: &Pooled) -> Vec<Bunch> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    for (i, sample) in pooled.all.iter().enumerate() {
        members.entry(sample.prediction()).or_default().push(i);
    }
    let bunches = members.into_iter().map(|(class, members)| Bunch {
        class,
        kind: false,
        members,
    });
    bunches.collect()
}

fn by_kind(pooled: &Pooled, places: &Array2<f32>) -> Vec<Bunch> {
    let clusters = bisect(places.view(), KINDS);
    // A class goes whole to the kind that has most of it, so that a kind's share is that of its classes.
    let mut kinds = vec![Vec::new(); clusters.len()];
    for Bunch { members, .. } in by_class(pooled) {
        let held = |kind: &usize| {
            members
                .iter()
                .filter(|i| clusters[*kind].binary_search(i).is_ok())
                .count()
        };
        let kind = (0..clusters.len()).max_by_key(held).unwrap_or_default();
        kinds[kind].extend(members);
    }
    let bunches = kinds
        .into_iter()
        .filter(|members| !members.is_empty())
        .map(|mut members| {
            members.sort_unstable();
            let direction = members.iter().map(|&i| places.row(i).to_owned());
            let direction = direction.reduce(|sum, row| sum + row).unwrap_or_default();
            // Summed by class, so that a frequent class wins over an odd sample.
            let mut weights = BTreeMap::<usize, f32>::new();
            for &i in &members {
                *weights.entry(pooled.all[i].prediction()).or_default() +=
                    places.row(i).dot(&direction);
            }
            let typical = weights.iter().max_by(|a, b| a.1.total_cmp(b.1));
            Bunch {
                class: typical.map_or(0, |(&class, _)| class),
                kind: weights.len() > 1,
                members,
            }
        });
    bunches.collect()
}

/// `shown` has each bunch's share of the reference and of the target, the largest change first.
fn describe(pooled: &Pooled, shown: &[(&Bunch, [f64; 2])], p_value: f64) -> Cause {
    let class = |bunch: &Bunch| pooled.identity.name("class", bunch.class);
    let changed = shown
        .iter()
        .filter(|(_, [old, new])| (new - old).abs() > 1e-9);
    let changes = changed.take(2).map(|(bunch, shares)| {
        let [old, new] = percents(*shares);
        let others = if bunch.kind { " and its like" } else { "" };
        format!("“{}”{others} from {old} to {new}", class(bunch))
    });
    let kinds = shown.iter().any(|(bunch, _)| bunch.kind);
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
            categories: shown.iter().map(|(bunch, _)| class(bunch)).collect(),
            reference: shown.iter().map(|(_, shares)| shares[0]).collect(),
            target: shown.iter().map(|(_, shares)| shares[1]).collect(),
        }),
    }
}
