//! Typical samples of the reference and of the drift, which may be of a few kinds.

use std::collections::BTreeSet;

use ndarray::{Array1, Array2, Axis, s};

use super::causes::reasons;
use crate::Options;
use crate::evidence::Cause;
use crate::observation::{Pooled, SampleId};
use crate::report::{Contrast, DriftKind};
use crate::stats::clusters::bisect;
use crate::stats::columns::means;
use crate::words::{continued, percent};

const TYPICAL: usize = 6;
/// The drifted samples are cut into this many pieces, and those that lie the same way are joined.
const PIECES: usize = 10;
const MOST_KINDS: usize = 4;
// These are judgements, on the side of showing one kind: a wrong split misleads, and a missed one does not.
/// A property counts up to this many of the reference's standard deviations, so that no one decides alone.
const FARTHEST: f32 = 6.0;
/// A kind is at least this far off in some property, which the mere content of samples seldom is.
const PLAIN: f32 = 3.0;
/// Two pieces are of one kind if the cosine between their directions is above this.
const ALIKE: f32 = 0.5;
/// A kind has at least this many samples, and this share of the drifted ones.
const FEWEST: usize = 5;
const LEAST_SHARE: f64 = 0.1;

/// The drifted samples are the `affected` share of the target with the highest `scores`. Several kinds
/// come with a cause each.
pub(super) fn contrast(
    pooled: &Pooled,
    scores: &[f64],
    affected: f64,
    options: &Options,
) -> Option<(Contrast, Vec<Cause>)> {
    let [reference, mut drifted] = pooled.spans().map(Vec::from_iter);
    drifted.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    drifted.truncate(TYPICAL.max((affected * pooled.target() as f64).round() as usize));
    let offsets = offsets(pooled)?;
    let kind = |members: &[usize], share, summary| DriftKind {
        share,
        summary,
        samples: typical(pooled, &offsets, members),
    };
    let mut causes = Vec::new();
    let kinds = match &kinds(&offsets, &drifted)[..] {
        [] | [_] => vec![kind(&drifted, affected, None)],
        several => Vec::from_iter(several.iter().map(|members| {
            let share = members.len() as f64 / pooled.target() as f64;
            let own = cause(pooled, members, options);
            // The samples were chosen for standing out, so a p-value or a size would flatter.
            causes.extend(own.as_ref().map(|own| Cause {
                property: own.property.clone(),
                summary: format!(
                    "In about {} of the target, {}",
                    percent(share),
                    continued(&own.summary)
                ),
                size: None,
                p_value: None,
                histograms: None,
            }));
            kind(members, share, own.map(|own| own.summary))
        })),
    };
    let reference = typical(pooled, &offsets, &reference);
    (!kinds[0].samples.is_empty()).then_some((Contrast { reference, kinds }, causes))
}

/// Each sample's properties, or a row's cells, in standard deviations from the reference's mean.
fn offsets(pooled: &Pooled) -> Option<Array2<f32>> {
    let values = pooled
        .features()
        .or_else(|| pooled.matrix(|sample| &sample.properties))?;
    let reference = values.slice(s![..pooled.reference, ..]);
    let deviations = reference
        .std_axis(Axis(0), 0.0)
        .mapv(|deviation| deviation.max(1e-6));
    let offsets = (&values - &means(reference)) / deviations;
    Some(offsets.mapv(|offset| offset.clamp(-FARTHEST, FARTHEST)))
}

fn centre(offsets: &Array2<f32>, members: &[usize]) -> Array1<f32> {
    means(offsets.select(Axis(0), members).view())
}

fn kinds(offsets: &Array2<f32>, drifted: &[usize]) -> Vec<Vec<usize>> {
    let mut kinds: Vec<Vec<usize>> = Vec::new();
    let mut pieces = bisect(offsets.select(Axis(0), drifted).view(), PIECES);
    pieces.sort_by_key(|piece| usize::MAX - piece.len());
    for piece in pieces {
        let piece: Vec<usize> = piece.into_iter().map(|row| drifted[row]).collect();
        let own = centre(offsets, &piece);
        let is_alike = |kind: &&mut Vec<usize>| {
            let theirs = centre(offsets, kind);
            own.dot(&theirs) > ALIKE * (own.dot(&own) * theirs.dot(&theirs)).sqrt()
        };
        match kinds.iter_mut().find(is_alike) {
            Some(kind) => kind.extend(piece),
            None => kinds.push(piece),
        }
    }
    kinds.retain(|kind| {
        let is_plain = centre(offsets, kind)
            .iter()
            .any(|offset| offset.abs() >= PLAIN);
        is_plain && kind.len() >= FEWEST && kind.len() as f64 >= LEAST_SHARE * drifted.len() as f64
    });
    kinds.sort_by_key(|kind| usize::MAX - kind.len());
    kinds.truncate(MOST_KINDS);
    kinds
}

fn cause(pooled: &Pooled, members: &[usize], options: &Options) -> Option<Cause> {
    let mut samples: Vec<usize> = (0..pooled.reference)
        .chain(members.iter().copied())
        .collect();
    samples.sort_unstable();
    let part = pooled.among(&samples);
    let found = reasons(&part, &part.splits(options)?);
    found.causes.into_iter().next().filter(|_| found.named)
}

/// Those nearest to the middle of `members`, each content once.
fn typical(pooled: &Pooled, offsets: &Array2<f32>, members: &[usize]) -> Vec<SampleId> {
    let middle = centre(offsets, members);
    let distance = |&sample: &usize| ((&offsets.row(sample) - &middle).pow2().sum(), sample);
    let mut nearest: Vec<(f32, usize)> = members.iter().map(distance).collect();
    nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = BTreeSet::new();
    let samples = nearest
        .into_iter()
        .map(|(_, sample)| pooled.all[sample])
        .filter(|sample| seen.insert(sample.hash));
    samples
        .filter_map(|sample| sample.id.clone())
        .take(TYPICAL)
        .collect()
}
