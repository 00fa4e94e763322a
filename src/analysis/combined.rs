//! One permutation test over several views of the pooled samples.
//!
//! Nothing in a view depends on which side a sample came from, and every split is treated like the
//! observed one. So the test is exact, however its statistics are combined.

use ndarray::{Array2, ArrayView2};

use super::Pooled;
use crate::profile::Observation;
use crate::report::View;
use crate::stats::columns::standardise;
use crate::stats::ranks::quantile;
use crate::stats::splits::{Splits, p_value, spread};
use crate::stats::{mmd, whiten};

const RIDGES: [f32; 2] = [1e-4, 1e-2];

#[derive(Debug, Clone, PartialEq)]
pub struct Combined {
    /// Under every split, the observed one first.
    pub statistic: Vec<f64>,
    pub p_value: f64,
    /// Strongest first.
    pub views: Vec<View>,
    /// For each pooled sample, how far it lies in the direction of the evidence.
    pub scores: Vec<f64>,
}

const VIEWS: [(&str, &str); 6] = [
    ("layers", "the statistics of the model's layers"),
    ("outliers", "samples that are unlike all others"),
    ("properties", "plain measurements of the samples"),
    ("outputs", "the model's predictions"),
    ("embedding", "the model's last embedding"),
    ("attribution", "what the model looks at"),
];

struct Part {
    view: usize,
    z: Vec<f64>,
    witness: Vec<f64>,
}

fn standard(values: &[f64]) -> Option<Vec<f64>> {
    let (mean, deviation) = spread(values);
    (deviation > 1e-9 * (1.0 + mean.abs()))
        .then(|| values.iter().map(|it| (it - mean) / deviation).collect())
}

pub fn combined(pooled: &Pooled, splits: &Splits) -> Combined {
    let mut parts = Vec::new();
    let mut add = |view, statistic: Vec<f64>, witness: Vec<f64>| {
        if let Some(z) = standard(&statistic) {
            let witness = standard(&witness).unwrap_or_else(|| vec![0.0; witness.len()]);
            parts.push(Part { view, z, witness });
        }
    };
    let properties = pooled
        .matrix(|it| &it.properties)
        .map(|it| (2, standardise(it.view()).0));
    let signatures = pooled
        .layer_groups()
        .into_iter()
        .map(|layers| (0, pooled.signatures(layers)));
    for (view, z) in signatures.chain(properties) {
        for (ridge, hat) in whiten::hats(z.view(), &RIDGES).iter().enumerate() {
            let own: Vec<f64> = hat.diag().iter().map(|&it| it.into()).collect();
            let sums = splits
                .pair_sums(hat.view())
                .into_iter()
                .zip(splits.sums(&own));
            add(
                view,
                sums.map(|(a, b)| a + b).collect(),
                whiten::likeness(hat.view(), pooled.reference),
            );
            if ridge == 0 {
                let remoteness = whiten::remoteness(hat.view());
                let usual = quantile(remoteness.iter().copied(), 0.5);
                let excess = Array2::from_shape_fn((remoteness.len(), 1), |(i, _)| {
                    (remoteness[i] - usual).max(0.0).powi(2) as f32
                });
                add(
                    1,
                    splits
                        .differences(excess.view())
                        .iter()
                        .map(|&it| it.into())
                        .collect(),
                    remoteness,
                );
            }
        }
    }
    let rows: [fn(&Observation) -> &[f32]; 3] = [
        |it| &it.probabilities,
        |it| &it.embedding,
        |it| &it.attribution,
    ];
    for (view, row) in (3..).zip(rows) {
        if let Some(kernel) = pooled.matrix(row).and_then(|rows| mmd::kernel(rows.view())) {
            add(
                view,
                mmd::statistic(kernel.view(), splits),
                witness(kernel.view(), pooled.reference),
            );
        }
    }
    let evidence = |keep: &dyn Fn(usize) -> bool| -> Vec<f64> {
        let kept = || parts.iter().filter(|part| keep(part.view));
        (0..splits.count())
            .map(|b| {
                kept()
                    .map(|part| part.z[b].exp())
                    .sum::<f64>()
                    .max(1e-9)
                    .ln()
            })
            .collect()
    };
    let statistic = evidence(&|_| true);
    let mut views: Vec<View> = (VIEWS.iter().enumerate())
        .filter(|(view, _)| parts.iter().any(|part| part.view == *view))
        .map(|(view, (name, description))| {
            let own = evidence(&|it| it == view);
            View {
                name: (*name).into(),
                description: (*description).into(),
                p_value: p_value(&own),
                share: (own[0] - statistic[0]).exp(),
            }
        })
        .collect();
    views.sort_by(|a, b| b.share.total_cmp(&a.share));
    let score = |i: usize| {
        parts
            .iter()
            .map(|part| (part.z[0] - statistic[0]).exp() * part.witness[i])
            .sum()
    };
    Combined {
        p_value: p_value(&statistic),
        scores: (0..pooled.all.len()).map(score).collect(),
        statistic,
        views,
    }
}

/// Each sample's mean similarity to the other targets, less that to the other references.
fn witness(kernel: ArrayView2<f32>, reference: usize) -> Vec<f64> {
    let rows = kernel.rows().into_iter().enumerate().map(|(i, row)| {
        let mean = |side: std::ops::Range<usize>| {
            let (sum, count) = (side.filter(|&j| j != i)).fold((0.0, 0.0), |(sum, count), j| {
                (sum + f64::from(row[j]), count + 1.0)
            });
            sum / f64::max(count, 1.0)
        };
        mean(reference..row.len()) - mean(0..reference)
    });
    rows.collect()
}
