//! Near-duplicates, such as video frames and bursts, count as one sample.
//!
//! Each side is grouped on its own and in its own units. Were the other side to set the scale, a
//! large drift would make all of a side's samples look alike.

use ndarray::{Axis, Zip, s};

use super::Pooled;
use crate::profile::{Identity, Observation};
use crate::stats::clusters::isolated;
use crate::stats::columns::{squared_distances, standardise};
use crate::stats::ranks::quantile;

/// Squared distances within a group are at most this share of the side's mean one.
const TIGHT: f32 = 0.1;
/// The squared distance from a group to its nearest outsider is this many times its longest link.
const GAP: f32 = 6.0;
/// A whole side is one scene where most channels' means vary by less than this share of what
/// independent positions would give. Distinct samples reach 1 even if they are all plain noise.
const ONE_SCENE: f64 = 0.1;
/// A group is far off where its squared distance from the reference is this many times that between
/// the reference's own samples, but for the most isolated twentieth.
const FAR: f64 = 5.0;
/// It is also far off where this share of a view's columns lie a whole range outside the reference's.
/// Against a small reference, a group inflates the very deviations that distances are measured in.
const OUTSIDE: f64 = 0.2;
/// Fewer reference samples give no such scale.
const FEWEST_FOR_SCALE: usize = 5;
/// A target of one group is frozen where that is this many times the reference's largest.
const FROZEN: usize = 5;

/// The samples of a side that stand for the rest.
#[derive(Debug, Clone, Default)]
pub struct Distinct<'a> {
    pub samples: Vec<&'a Observation>,
    /// How many samples repeat another one.
    pub duplicates: usize,
    /// How many samples come from a dead or frozen camera. They all count.
    pub stuck: usize,
}

/// The reference's distinct samples, then the target's. The reference may be empty. The first
/// sample of a group stands for it, so both should come in a random order.
pub fn distinct<'a>(
    identity: &'a Identity,
    reference: &[&'a Observation],
    target: &[&'a Observation],
) -> [Distinct<'a>; 2] {
    let subset = target.len();
    let groups = [reference, target].map(|side| group(identity, side));
    let [reference, mut target] = groups.each_ref().map(|groups| Distinct {
        samples: groups.iter().map(|group| group[0]).collect(),
        duplicates: groups.iter().map(|group| size(group) - 1).sum(),
        stuck: 0,
    });
    // A dead camera repeats one frame. As a single sample, it could pass for a chance outlier.
    if target.duplicates > 0 && reference.samples.len() >= FEWEST_FOR_SCALE {
        let far = far_off(&Pooled::new(identity, &reference.samples, &target.samples));
        let longest = groups[0].iter().map(|group| size(group)).max().unwrap_or(1);
        let total = target.samples.len() + target.duplicates;
        let frozen = groups[1].len() == 1 && total >= FROZEN.saturating_mul(longest);
        // Exact copies are unbounded in number, so groups count in proportion.
        let room = subset.max(reference.samples.len()) as f64 / total as f64;
        for (group, far) in groups[1].iter().zip(far) {
            if (far || frozen) && size(group) > 1 {
                let count = (size(group) as f64 * room.min(1.0)).ceil() as usize;
                target
                    .samples
                    .extend(group.iter().cycle().take(count).skip(1));
                target.stuck += size(group);
            }
        }
    }
    [reference, target]
}

fn size(group: &[&Observation]) -> usize {
    group.iter().map(|it| it.copies.max(1)).sum()
}

fn group<'a>(identity: &'a Identity, side: &[&'a Observation]) -> Vec<Vec<&'a Observation>> {
    if side.is_empty() {
        return Vec::new();
    }
    if one_scene(identity, side) {
        return vec![side.to_vec()];
    }
    let distances = squared_distances(Pooled::new(identity, &[], side).outline().view());
    let clusters = isolated(distances.view(), TIGHT, GAP).into_iter();
    clusters
        .map(|rows| rows.into_iter().map(|row| side[row]).collect())
        .collect()
}

/// Frames of one scene leave no typical distance to compare with, but each has its own spread.
fn one_scene(identity: &Identity, side: &[&Observation]) -> bool {
    let mut sums = vec![[0.0f64; 3]; side[0].mean.len()];
    for it in side {
        for (c, [shift, square, within]) in sums.iter_mut().enumerate() {
            let difference = f64::from(it.mean[c] - side[0].mean[c]);
            *shift += difference;
            *square += difference * difference;
            *within += f64::from(it.variance[c]);
        }
    }
    let layers = identity.layers.iter().zip(&side[0].positions);
    let positions =
        layers.flat_map(|(layer, &count)| std::iter::repeat_n(f64::from(count), layer.channels));
    let shares = sums
        .iter()
        .zip(positions)
        .filter_map(|([shift, square, within], positions)| {
            let between = square - shift * shift / side.len() as f64;
            (between + within > 0.0).then(|| between * positions / within)
        });
    !sums.is_empty() && quantile(shares, 0.75) < ONE_SCENE
}

/// For each target sample.
fn far_off(pooled: &Pooled) -> Vec<bool> {
    let mut distances = squared_distances(pooled.outline().view());
    distances.diag_mut().fill(f32::MAX);
    let to_reference = distances.slice(s![.., ..pooled.reference]);
    let nearest: Vec<f64> = (to_reference.rows().into_iter())
        .map(|row| row.fold(f32::MAX, |least, &it| least.min(it)).into())
        .collect();
    let (reference, target) = nearest.split_at(pooled.reference);
    let limit = FAR * quantile(reference.iter().copied(), 0.95);
    let mut far: Vec<bool> = target.iter().map(|&distance| distance > limit).collect();
    let layers = pooled
        .layer_groups()
        .into_iter()
        .map(|group| pooled.signatures(group));
    let properties = pooled
        .matrix(|it| &it.properties)
        .map(|it| standardise(it.view()).0);
    for view in layers.chain(properties) {
        let (reference, target) = view.view().split_at(Axis(0), pooled.reference);
        let least = reference.fold_axis(Axis(0), f32::MAX, |a, b| a.min(*b));
        let most = reference.fold_axis(Axis(0), f32::MIN, |a, b| a.max(*b));
        for (far, row) in far.iter_mut().zip(target.rows()) {
            let outside =
                Zip::from(row)
                    .and(&least)
                    .and(&most)
                    .fold(0.0, |count, &it, least, most| {
                        count + f64::from(it < 2.0 * least - most || it > 2.0 * most - least)
                    });
            *far |= outside > OUTSIDE * row.len() as f64;
        }
    }
    far
}
