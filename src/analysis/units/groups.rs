//! What the declared groups are to a test: segments to compare like with like, units, or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};

use crate::observation::{Group, Pooled};
use crate::stats::columns::{means, standardise};
use crate::stats::draw::shuffled;
use crate::stats::ranks::quantile;
use crate::stats::splits::spread;
use crate::stats::units::{class_means, members, numbered};
use crate::stats::whiten::hats;
use crate::task;

/// Groups differ if their samples are more alike than this many standard errors of chance.
const SURE: f64 = 3.0;
const SHUFFLES: u32 = 30;
const RIDGE: f32 = 1e-3;
/// A reference with this many groups shows by itself whether groups differ.
const TELLING: usize = 4;
/// Groups are like classes where their predictions agree this much beyond chance, from 0 to 1.
/// CIFAR-100's class folders reach 0.3 with a model that is right on 56%.
const CLASS_LIKE: f64 = 0.25;
/// Groups that keep less than this share of the variance are scenes, whatever their classes.
const TIGHT: f32 = 0.3;
/// Groups with the same name are the same thing if, on average, no more than this share of the other
/// groups resembles one more than its namesake does.
const NAMESAKES: f64 = 0.25;

/// Each pooled sample's groups, the outermost first.
pub type Paths<'a> = [&'a [Group]];

fn keys(path: &[Group]) -> Vec<u64> {
    path.iter().map(|group| group.key).collect()
}

/// A group that both sides have.
#[derive(Debug, Clone)]
pub(in crate::analysis) struct Segment {
    /// How many of a path's groups name it.
    pub depth: usize,
    /// Of both sides, in rising order.
    pub samples: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Groups {
    /// For each side, the samples of each innermost group. Samples without one are in none.
    pub innermost: [Vec<Vec<usize>>; 2],
    pub segments: Vec<Segment>,
    /// Samples of one group are more alike than those of different ones.
    pub matter: bool,
    /// A group holds mostly one predicted class, so a set of mixed classes is no single group.
    pub pure: bool,
}

impl Groups {
    /// `declared` groups are the user's choice. Others may be classes that the model does not name.
    pub fn find(pooled: &Pooled, paths: &Paths, declared: bool) -> Self {
        let innermost = pooled.spans().map(|side| {
            let grouped: Vec<usize> = side.filter(|&i| !paths[i].is_empty()).collect();
            let groups = members(&numbered(grouped.iter().map(|&i| keys(paths[i]))));
            let samples =
                |group: Vec<usize>| group.into_iter().map(|place| grouped[place]).collect();
            groups.into_iter().map(samples).collect::<Vec<Vec<usize>>>()
        });
        let mut groups = Self {
            segments: Vec::new(),
            matter: false,
            pure: false,
            innermost,
        };
        let mut sides: Vec<_> = groups.innermost.iter().zip(pooled.spans()).collect();
        sides.retain(|(groups, _)| groups.len() > 1);
        let Some((first, span)) = sides.first().cloned() else {
            return groups;
        };
        // Drift in some of the target's groups sets them apart too, so the reference is asked first.
        sides.truncate(if first.len() >= TELLING { 1 } else { 2 });
        groups.matter = sides
            .iter()
            .any(|(groups, side)| differ(pooled, groups, side.clone()));
        groups.pure = agreement(pooled, first) >= CLASS_LIKE;
        groups.segments = ([usize::MAX, 1].into_iter())
            .find_map(|depth| segments(pooled, paths, depth))
            .filter(|segments| !groups.matter || are_namesakes_alike(pooled, segments))
            .unwrap_or_default();
        if !declared && groups.pure && groups.segments.is_empty() {
            groups.matter &= variance_within(pooled, first, span) < TIGHT;
        }
        groups
    }
}

/// The groups of this depth that both sides have, if they hold at least half of the target.
fn segments(pooled: &Pooled, paths: &Paths, depth: usize) -> Option<Vec<Segment>> {
    let mut samples = BTreeMap::<Vec<u64>, Vec<usize>>::new();
    for (i, path) in paths
        .iter()
        .enumerate()
        .filter(|(_, path)| !path.is_empty())
    {
        samples
            .entry(keys(&path[..depth.min(path.len())]))
            .or_default()
            .push(i);
    }
    let in_target = |samples: &[usize]| samples.iter().filter(|&&i| i >= pooled.reference).count();
    samples.retain(|_, samples| (1..samples.len()).contains(&in_target(samples)));
    let covered: usize = samples.values().map(|samples| in_target(samples)).sum();
    let segments = samples.into_iter().map(|(path, samples)| Segment {
        depth: path.len(),
        samples,
    });
    (2 * covered >= pooled.target()).then(|| segments.collect())
}

/// Whether the samples of a group are more alike than chance, in the whitened spaces of the test.
fn differ(pooled: &Pooled, groups: &[Vec<usize>], side: Range<usize>) -> bool {
    let grouped = groups.concat();
    let alike = |hat: ArrayView2<f32>, order: &[usize]| {
        let (mut rest, mut sum) = (order, 0.0);
        for group in groups {
            let (group, later) = rest.split_at(group.len());
            for (place, &a) in group.iter().enumerate() {
                let row = hat.row(a - side.start);
                sum += f64::from(
                    group[..place]
                        .iter()
                        .map(|&b| row[b - side.start])
                        .sum::<f32>(),
                );
            }
            rest = later;
        }
        sum
    };
    [pooled.plain(), pooled.outline()].into_iter().any(|view| {
        let z = standardise(view.slice(s![side.clone(), ..])).0;
        hats(z.view(), &[RIDGE]).iter().any(|hat| {
            let by_chance = (0..SHUFFLES).map(|seed| {
                let order = shuffled(grouped.len(), grouped.len(), seed).into_iter();
                alike(
                    hat.matrix(),
                    &order.map(|place| grouped[place]).collect::<Vec<_>>(),
                )
            });
            let (usual, error) = spread(&by_chance.collect::<Vec<_>>());
            alike(hat.matrix(), &grouped) > usual + SURE * error + 1e-6
        })
    })
}

/// How much more often two samples get one class if they are of one group, as Cohen's κ measures it.
fn agreement(pooled: &Pooled, groups: &[Vec<usize>]) -> f64 {
    let task = task::of(pooled.identity);
    let choice = |&i: &usize| task.answer(&pooled.all[i].summary).choice;
    let agreeing = |sets: &[Vec<usize>]| {
        let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
        let same = sets
            .iter()
            .flat_map(|set| members(&numbered(set.iter().map(choice))));
        let same: f64 = same.map(|class| pairs(class.len())).sum();
        same / sets
            .iter()
            .map(|set| pairs(set.len()))
            .sum::<f64>()
            .max(1.0)
    };
    let chance = agreeing(&[groups.concat()]);
    (agreeing(groups) - chance) / (1.0 - chance).max(f64::EPSILON)
}

/// The share of a side's variance that lies within its groups.
fn variance_within(pooled: &Pooled, groups: &[Vec<usize>], side: Range<usize>) -> f32 {
    let portrait = pooled.portrait();
    let squares = |rows: ArrayView2<f32>| (&rows - &means(rows)).pow2().sum();
    let within: f32 = (groups.iter())
        .map(|group| squares(portrait.select(Axis(0), group).view()))
        .sum();
    let freedom: usize = groups.iter().map(|group| group.len() - 1).sum();
    let whole = squares(portrait.slice(s![side.clone(), ..])) / (side.len() - 1) as f32;
    within / freedom.max(1) as f32 / whole
}

/// Days 1 to 7 of two weeks have the same names, and are still other days.
fn are_namesakes_alike(pooled: &Pooled, segments: &[Segment]) -> bool {
    if segments.len() < TELLING {
        return true;
    }
    let portrait = pooled.portrait();
    let [old, new] = pooled.spans().map(|side| {
        let numbered = segments.iter().enumerate().flat_map(|(number, segment)| {
            let samples = segment
                .samples
                .iter()
                .filter(|sample| side.contains(sample));
            samples.map(move |&sample| (sample, number))
        });
        let (samples, numbers): (Vec<usize>, Vec<usize>) = numbered.unzip();
        let mut centres = class_means(portrait.select(Axis(0), &samples).view(), &numbers);
        // Without what all groups have in common, which may have drifted.
        for mut column in centres.columns_mut() {
            column -= quantile(column.iter().map(|&value| value.into()), 0.5) as f32;
        }
        centres
    });
    let nearer = new.rows().into_iter().enumerate().map(|(number, centre)| {
        let distances = (&old - &centre).pow2().sum_axis(Axis(1));
        distances
            .iter()
            .filter(|&&distance| distance < distances[number])
            .count()
    });
    nearer.sum::<usize>() as f64 <= NAMESAKES * (segments.len() * (segments.len() - 1)) as f64
}

/// Leaves out the outer groups that a whole side lies in, unless the other side has them too.
pub fn strip_shared(pooled: &Pooled, paths: &mut Paths) {
    let [reference, target] = pooled.spans();
    for (side, other) in [(target.clone(), reference.clone()), (reference, target)] {
        let outermost = |paths: &Paths| -> BTreeSet<Option<u64>> {
            paths
                .iter()
                .map(|path| path.first().map(|group| group.key))
                .collect()
        };
        let theirs = outermost(&paths[other]);
        loop {
            let ours = Vec::from_iter(outermost(&paths[side.clone()]));
            match ours[..] {
                [key @ Some(_)] if !theirs.contains(&key) => {
                    paths[side.clone()]
                        .iter_mut()
                        .for_each(|path| *path = &path[1..]);
                }
                _ => break,
            }
        }
    }
}
