//! Which samples drifted, how many, and where they lie.

use ndarray::ArrayView1;

use crate::evidence::Affected;
use crate::observation::{Group, Pooled, Yardstick};
use crate::profile::{Profile, Scored};
use crate::report::{DriftedSample, Map, MapPoint};
use crate::stats::columns::{centre, squared_distances};
use crate::stats::project::principal;
use crate::stats::ranks::quantile;
use crate::stats::splits::spread;

const NEIGHBOURS: usize = 3;

/// The target's samples that have names, worst first. The scores of the test are the sharper, but
/// only its subset has them.
pub(super) fn scored(target: &Profile, pooled: &Pooled, tested: Option<&[f64]>) -> Vec<Scored> {
    if let Some(census) = target.census() {
        return census.worst();
    }
    let ([reference, samples], identity) = (pooled.sides(), pooled.identity);
    let scores: Vec<f64> = match (tested, reference.len()) {
        (Some(scores), 0 | 1) => scores[reference.len()..].into(),
        (Some(scores), count) => {
            let (mean, deviation) = spread(&scores[..count]);
            scores[count..]
                .iter()
                .map(|score| (score - mean) / deviation.max(1e-3))
                .collect()
        }
        (None, count) => {
            let stored = || (count == 0 && identity.stored_layers() > 0).then(Yardstick::default);
            let yardstick = Yardstick::new(identity, reference).or_else(stored);
            yardstick
                .iter()
                .flat_map(|it| samples.iter().map(|sample| it.score(identity, sample)))
                .collect()
        }
    };
    let samples = samples.iter().zip(scores);
    let mut samples =
        Vec::from_iter(samples.filter_map(|(sample, score)| Scored::new(identity, sample, score)));
    Scored::sort(&mut samples);
    samples
}

pub(super) fn row(sample: &Scored, groups: &[Group], map: Option<&Map>) -> DriftedSample {
    let names = Vec::from_iter(groups.iter().filter_map(|group| group.name.as_deref()));
    let nearest = map.and_then(|map| {
        let point = map
            .target
            .iter()
            .find(|point| point.sample.as_ref() == Some(&sample.id))?;
        map.reference[*point.nearest.first()?].sample.clone()
    });
    DriftedSample {
        id: sample.id.clone(),
        score: sample.score,
        group: (!names.is_empty()).then(|| names.join("/")),
        prediction: sample.prediction.clone(),
        confidence: sample.confidence.map(f64::from),
        nearest,
    }
}

/// Quantiles of the reference's scores. Beside each is how fast a normal share under it changes, in
/// parts of itself, as the scores move by a standard deviation.
const CUTS: [(f64, f64); 3] = [(0.5, 0.8), (0.75, 0.42), (0.9, 0.2)];
/// Scores are fitted to the two sides, so those of unaffected samples also move all together. They do
/// by about this many standard errors of a difference in means.
const TOGETHER: f64 = 2.0;

/// Unaffected samples score like the reference, so those under one of its quantiles tell their
/// number (Storey's estimator). A high quantile is the more precise, and a low one misses fewer
/// samples that changed little, so the one with the highest lower bound is taken.
pub(super) fn affected(pooled: &Pooled, scores: &[f64]) -> Option<Affected> {
    let (reference, target) = scores.split_at(pooled.reference);
    let together = TOGETHER * (1.0 / reference.len() as f64 + 1.0 / target.len() as f64).sqrt();
    let estimates = CUTS.map(|(share, slope)| {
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
        let error = new_error.hypot(unaffected * old_error) / old.max(f64::MIN_POSITIVE);
        let margin = 1.96 * error.hypot(unaffected * slope * together);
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
        let (row, mut nearest) = (distances.row(sample), Vec::<usize>::new());
        for other in (0..pooled.reference).filter(|&other| other != sample) {
            nearest.insert(nearest.partition_point(|&it| row[it] <= row[other]), other);
            nearest.truncate(NEIGHBOURS);
        }
        nearest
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
