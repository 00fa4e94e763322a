//! Which samples drifted, how many, and where they lie.

use std::collections::BTreeSet;

use ndarray::ArrayView1;

use crate::evidence::Affected;
use crate::observation::{Observation, Pooled};
use crate::report::{DriftedSample, Map, MapPoint};
use crate::stats::columns::{centre, squared_distances};
use crate::stats::project::principal;
use crate::stats::ranks::quantile;
use crate::stats::scores::Channel;
use crate::stats::splits::spread;
use crate::task;

const SHOWN: usize = 24;
const NEIGHBOURS: usize = 3;

/// Each sample's own cosine score against the stored statistics, for when there is no reference.
pub(super) fn own_scores(pooled: &Pooled) -> Vec<f64> {
    let identity = pooled.identity;
    let layers = identity.layers.iter().zip(identity.spans());
    let layers: Vec<Vec<usize>> = (layers.filter(|(layer, _)| layer.stored))
        .map(|(layer, span)| layer.live(span.start).collect())
        .filter(|channels: &Vec<usize>| !channels.is_empty())
        .collect();
    let score = |sample: &&Observation| {
        let by_layer = layers.iter().map(|channels| {
            let channel = |&c: &usize| Channel {
                mean: sample.mean[c].into(),
                variance: sample.variance[c].into(),
            };
            // A channel of one position has no spread, and its cosine score would always be ½.
            let score = |channel: Channel| Channel {
                variance: if channel.variance > 0.0 {
                    channel.variance
                } else {
                    1.0
                },
                ..channel
            };
            let scores = channels
                .iter()
                .map(channel)
                .map(|channel| score(channel).cosine(Channel::STANDARD));
            scores.sum::<f64>() / channels.len() as f64
        });
        by_layer.sum::<f64>() / layers.len().max(1) as f64
    };
    pooled.all.iter().map(score).collect()
}

/// The target's highest-scoring samples that have names.
pub(super) fn most_drifted(pooled: &Pooled, scores: &[f64]) -> Vec<DriftedSample> {
    let (outline, task) = (pooled.outline(), task::of(pooled.identity));
    let (mean, deviation) = match pooled.reference {
        0 | 1 => (0.0, 1.0),
        reference => spread(&scores[..reference]),
    };
    let mut order: Vec<usize> = (pooled.reference..pooled.all.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut seen = BTreeSet::new();
    order.retain(|&i| seen.insert(pooled.all[i].hash));
    let samples = order.into_iter().filter_map(|i| {
        let sample = pooled.all[i];
        let id = sample.id.clone()?;
        let distances =
            (0..pooled.reference).map(|j| (j, (&outline.row(j) - &outline.row(i)).pow2().sum()));
        let nearest = distances.min_by(|a, b| a.1.total_cmp(&b.1));

        Some(DriftedSample {
            id,
            score: (scores[i] - mean) / deviation.max(1e-3),
            prediction: task.describe(pooled.identity, &sample.summary),
            confidence: task.answer(&sample.summary).confidence.map(f64::from),
            nearest: nearest.and_then(|(j, _)| pooled.all[j].id.clone()),
        })
    });
    samples.take(SHOWN).collect()
}

/// Unaffected samples score like the reference, so those under one of its quantiles tell their
/// number (Storey's estimator). A high quantile is the more precise, and a low one misses fewer
/// samples that changed little, so the one with the highest lower bound is taken.
pub(super) fn affected(pooled: &Pooled, scores: &[f64]) -> Option<Affected> {
    let (reference, target) = scores.split_at(pooled.reference);
    let estimates = [0.5, 0.75, 0.9].map(|share| {
        let cut = quantile(reference.iter().copied(), share);
        let [(old, old_error), (new, new_error)] = [reference, target].map(|side| {
            let (under, count) = (
                side.iter().filter(|&&score| score <= cut).count() as f64,
                side.len() as f64,
            );
            // Agresti and Coull's error, which is not zero at none or all.
            let smoothed = (under + 2.0) / (count + 4.0);
            (
                under / count,
                (smoothed * (1.0 - smoothed) / (count + 4.0)).sqrt(),
            )
        });
        let unaffected = new / old.max(f64::MIN_POSITIVE);
        let margin = 1.96 * new_error.hypot(unaffected * old_error) / old.max(f64::MIN_POSITIVE);
        let [share, low, high] =
            [0.0, -margin, margin].map(|by| (1.0 - unaffected + by).clamp(0.0, 1.0));
        Affected { share, low, high }
    });
    estimates.into_iter().max_by(|a, b| a.low.total_cmp(&b.low))
}

/// Subtle drift does not show in the leading components, so its scores are an axis where there is any.
pub(super) fn map(pooled: &Pooled, drift: Option<&[f64]>) -> Option<Map> {
    let components = principal(pooled.outline().view(), 2).mapv(f64::from);
    let drift = drift.map(|scores| ("Drift score", ArrayView1::from(scores)));
    let names = [
        "First principal component of the layers",
        "Second principal component of the layers",
    ];
    let mut axes = drift
        .into_iter()
        .chain(names.into_iter().zip(components.columns()));
    let [(x_name, xs), (y_name, ys)] = [axes.next()?, axes.next()?].map(|(name, values)| {
        let (least, most) = values.fold((f64::MAX, f64::MIN), |(a, b), &value| {
            (a.min(value), b.max(value))
        });
        let scaled = |value: f64| {
            ((value - least) / (most - least).max(f64::MIN_POSITIVE) * 1e4).round() / 1e4
        };
        (name.to_string(), values.mapv(scaled))
    });
    // A reference without names has no sample to show.
    let named = pooled.sides()[0].iter().any(|sample| sample.id.is_some());
    let distances = named.then(|| squared_distances(centre(pooled.outline().view()).view()));
    let nearest = |sample: usize| {
        let Some(distances) = &distances else {
            return Vec::new();
        };
        let mut others: Vec<usize> = (0..pooled.reference)
            .filter(|&other| other != sample)
            .collect();
        others.sort_by(|&a, &b| distances[(sample, a)].total_cmp(&distances[(sample, b)]));
        others[..NEIGHBOURS.min(others.len())].to_vec()
    };
    let points = pooled.all.iter().enumerate();
    let mut reference: Vec<_> = points
        .map(|(i, sample)| MapPoint {
            x: xs[i],
            y: ys[i],
            sample: sample.id.clone(),
            nearest: nearest(i),
        })
        .collect();
    let target = reference.split_off(pooled.reference);
    Some(Map {
        axes: [x_name, y_name],
        reference,
        target,
    })
}
