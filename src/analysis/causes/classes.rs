//! A change in the mix of predicted classes.

use std::collections::BTreeMap;

use super::clue::percent;
use super::{ALPHA, Found};
use crate::analysis::Pooled;
use crate::report::{Cause, Histograms};
use crate::stats::splits::{Splits, p_value, spread};

const SHOWN: usize = 12;
/// Comparing within classes must keep this share of the comparison's effective size.
const OVERLAP: f64 = 0.25;

pub(super) fn class_mix(pooled: &Pooled, splits: &Splits) -> Option<Found> {
    // Among more classes than samples, two samples rarely have the very same one.
    let soften = pooled.all[0].probabilities.len() > pooled.all.len();
    let distances = splits.pair_sums(pooled.class_kernel(soften)?.view());
    let p_value = p_value(&distances);
    if p_value > ALPHA {
        return None;
    }
    let [old, new] = pooled.sides().map(|side| {
        let mut shares = vec![0.0; side[0].probabilities.len()];
        side.iter()
            .for_each(|it| shares[it.prediction()] += 1.0 / side.len() as f64);
        shares
    });
    let change = |class: usize| f64::abs(new[class] - old[class]);
    let mut classes: Vec<usize> = (0..old.len())
        .filter(|&class| old[class] + new[class] > 0.0)
        .collect();
    classes.sort_by(|&a, &b| change(b).total_cmp(&change(a)));
    classes.truncate(SHOWN);
    // Probabilities can move while no prediction does.
    let largest = Some(change(*classes.first()?)).filter(|&it| it > 1e-9)?;
    let name = |class: &usize| pooled.identity.class_name(*class);
    let changes: Vec<String> = (classes.iter().take(2))
        .map(|class| {
            format!(
                "“{}” from {} to {}",
                name(class),
                percent(old[*class]),
                percent(new[*class])
            )
        })
        .collect();
    let cause = Cause {
        property: "class mix".into(),
        summary: format!(
            "The mix of predicted classes has changed: {}.",
            changes.join(", ")
        ),
        size: None,
        p_value: Some(p_value),
        histograms: Some(Histograms {
            axis: "Predicted class".into(),
            edges: Vec::new(),
            categories: classes.iter().map(name).collect(),
            reference: classes.iter().map(|&class| old[class]).collect(),
            target: classes.iter().map(|&class| new[class]).collect(),
        }),
    };
    let (usual, error) = spread(&distances[1..]);
    Some(Found {
        cause,
        z: (distances[0] - usual) / error,
        separation: largest,
    })
}

/// Each sample's predicted class, where the sides share enough classes to compare within them.
pub(super) fn strata(pooled: &Pooled) -> Option<Vec<usize>> {
    let classes: Vec<usize> = pooled.all.iter().map(|it| it.prediction()).collect();
    let mut counts = BTreeMap::<usize, [usize; 2]>::new();
    for (i, &class) in classes.iter().enumerate() {
        counts.entry(class).or_default()[usize::from(i >= pooled.reference)] += 1;
    }
    let size = |[m, n]: [usize; 2]| (m * n) as f64 / (m + n) as f64;
    let within: f64 = counts.into_values().map(size).sum();
    (within >= OVERLAP * size([pooled.reference, pooled.target()])).then_some(classes)
}
