//! Samples that are not independent: the frames of a scene, near-copies, and runs of similar rows.
//!
//! Joining too many costs a test only power, and joining too few makes it alarm.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array2, ArrayView1, s};

use crate::observation::{Identity, Observation, Pooled};
use crate::stats::clusters::isolated;
use crate::stats::columns::{means, squared_distances};
use crate::stats::ranks::quantile;
use crate::stats::units::{members, numbered};
use crate::task;

// Distances in a run are relative: 0 for equal images, and about 1 for unrelated ones. On MNIST,
// Fashion-MNIST and CIFAR-100, half of the neighbours in a moving burst were within 0.2 and 99%
// within 0.5. In a folder sorted by class, half were beyond 0.5.
const NEAR: f32 = 0.25;
const LINKED: f32 = 0.5;
/// A frame that is this near to one of the last few belongs to its scene, whatever lies between.
const BRIDGED: f32 = 0.15;
const BRIDGE: usize = 8;
/// A side has runs if its near neighbours exceed chance by this many standard errors.
const SURE: f64 = 4.0;
/// A few scattered samples cannot show runs so clearly, and a wary search goes by this many.
const SUSPECT: f64 = 1.5;
/// No set of classes was seen to make this share of the neighbours near.
const BEYOND_CLASSES: f64 = 0.4;
/// With no more classes than this, two images of one are often near.
const FEW_CLASSES: usize = 20;
/// The share of one side's links that are short enough to be looked for on the other side.
const USUAL_LINKS: f64 = 0.75;
/// They are looked for this many times further. Moving bursts of Fashion-MNIST against a profile
/// without an order alarmed in 21 of 100 trials at 1, in 6 at 1.5 and in 7 at 2.
const BEYOND_REACH: f32 = 1.5;

/// Rows have runs if this share of the neighbours is near, and leaves so many runs. Fewer are a
/// slow series, which can drift like any other table.
const ROWS_NEAR: f64 = 0.5;
const FEWEST_RUNS: usize = 12;
/// Rows of one run lie within this many times the median squared distance of neighbours.
const ROW_REACH: f32 = 6.0;

/// Near-copies lie within this share of the side's median squared distance…
const TIGHT: f64 = 0.1;
/// …and this many times further from all other images than from each other.
const GAP: f32 = 6.0;

#[derive(Debug, Clone)]
pub struct Scenes {
    /// Each pooled sample's scene.
    pub of: Vec<usize>,
    /// For each side, the samples of each picture with its near-copies. Rows and texts have none.
    pub stills: [Vec<Vec<usize>>; 2],
}

/// Samples that have been joined, each with a way to the first of its scene.
struct Joined(Vec<usize>);

impl Joined {
    fn first(&mut self, mut sample: usize) -> usize {
        while self.0[sample] != sample {
            self.0[sample] = self.0[self.0[sample]];
            sample = self.0[sample];
        }
        sample
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// One side's images, numbered from 0.
struct Images {
    start: usize,
    centred: Array2<f32>,
    /// Most tables are seen to have no runs without them.
    distances: OnceCell<Array2<f32>>,
    /// Each one's squared distance from the side's mean.
    sizes: Vec<f32>,
    /// Those of each folder or array in name order. Empty where a profile kept no order.
    series: Vec<Vec<usize>>,
    classes: Vec<usize>,
    wary: bool,
}

impl Images {
    fn new(pooled: &Pooled, portrait: &Array2<f32>, side: Range<usize>, wary: bool) -> Self {
        let (rows, samples) = (
            portrait.slice(s![side.clone(), ..]),
            &pooled.all[side.clone()],
        );
        let centred = &rows - &means(rows);
        let mut ordered: Vec<usize> = (0..samples.len()).collect();
        ordered.retain(|&i| samples[i].place.position.is_some());
        ordered.sort_by_key(|&i| samples[i].place.position);
        let series = members(&numbered(ordered.iter().map(|&i| samples[i].place.series)));
        let classes = samples.iter().map(|sample| match sample.summary.len() {
            1..=FEW_CLASSES => task::of(pooled.identity).answer(&sample.summary).choice,
            _ => 0,
        });
        Self {
            wary,
            start: side.start,
            distances: OnceCell::new(),
            sizes: centred
                .rows()
                .into_iter()
                .map(|row| row.dot(&row))
                .collect(),
            series: (series.iter())
                .map(|places| places.iter().map(|&place| ordered[place]).collect())
                .collect(),
            classes: classes.collect(),
            centred,
        }
    }

    fn distances(&self) -> &Array2<f32> {
        (self.distances).get_or_init(|| squared_distances(self.centred.view()))
    }

    fn relative(&self, a: usize, b: usize) -> f32 {
        self.in_proportion(self.distances()[(a, b)], a, b)
    }

    fn in_proportion(&self, distance: f32, a: usize, b: usize) -> f32 {
        distance / (self.sizes[a] + self.sizes[b]).max(f32::MIN_POSITIVE)
    }

    /// The pairs that lie so many places apart in their series.
    fn pairs(&self, lag: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        let runs = self
            .series
            .iter()
            .flat_map(move |series| series.windows(lag + 1));
        runs.map(move |run| (run[0], run[lag]))
    }

    /// By how many standard errors the near neighbours outnumber those that shuffling each series
    /// would leave, if images changed places only with others of their `kind`.
    fn excess(&self, kind: impl Fn(usize) -> usize) -> f64 {
        let (mut excess, mut variance) = (0.0, 1.0);
        for series in &self.series {
            // For each pair of kinds: the pairs of images that are near, and all.
            let mut chances = BTreeMap::<(usize, usize), [f64; 2]>::new();
            let kinds = members(&numbered(series.iter().map(|&i| kind(i))));
            for (ours, theirs) in kinds.iter().flat_map(|a| kinds.iter().map(move |b| (a, b))) {
                let mut counts = [0.0; 2];
                for &a in ours {
                    for &b in theirs.iter().filter(|&&b| b != a) {
                        counts[0] += f64::from(self.relative(series[a], series[b]) < NEAR);
                        counts[1] += 1.0;
                    }
                }
                chances.insert((kind(series[ours[0]]), kind(series[theirs[0]])), counts);
            }
            for pair in series.windows(2) {
                let [near, all] = chances[&(kind(pair[0]), kind(pair[1]))];
                excess += f64::from(self.relative(pair[0], pair[1]) < NEAR) - near / all;
                variance += near / all * (1.0 - near / all);
            }
        }
        excess / variance.sqrt()
    }

    fn near_share(&self) -> f64 {
        let near = self.pairs(1).filter(|&(a, b)| {
            let step = &self.centred.row(a) - &self.centred.row(b);
            self.in_proportion(step.dot(&step), a, b) < NEAR
        });
        near.count() as f64 / self.pairs(1).count().max(1) as f64
    }

    /// Whether neighbours are nearer than chance, and than a folder sorted by class would make them.
    fn has_runs(&self) -> bool {
        if self.wary {
            return self.excess(|_| 0) > SUSPECT;
        }
        self.excess(|_| 0) > SURE
            && (self.near_share() >= BEYOND_CLASSES || self.excess(|i| self.classes[i]) > SURE)
    }

    /// The neighbours that are of one run, as the rows of one customer are. `cells` has the pooled rows.
    fn row_links(&self, cells: &Array2<f32>) -> Vec<(usize, usize)> {
        let sorted = |column: ArrayView1<f32>| {
            let steps =
                (self.pairs(1)).map(|(a, b)| column[self.start + b] - column[self.start + a]);
            steps.clone().any(|step| step > 0.0) != steps.clone().any(|step| step < 0.0)
        };
        let least = if self.wary {
            f64::MIN_POSITIVE
        } else {
            ROWS_NEAR
        };
        if self.near_share() < least || cells.columns().into_iter().any(sorted) {
            return Vec::new();
        }
        // By plain distance, since relative ones would cut up the runs that lie near the mean.
        let usual = quantile(self.pairs(1).map(|pair| self.distances()[pair].into()), 0.5) as f32;
        let unrelated = 2.0 * self.sizes.iter().sum::<f32>() / self.sizes.len() as f32;
        let reach = (ROW_REACH * usual).min(LINKED * unrelated);
        let links = self.links(|a, b| self.distances()[(a, b)] <= reach, |_, _| false);
        let runs = (self.wary || self.sizes.len() - links.len() >= FEWEST_RUNS) && self.has_runs();
        if runs { links } else { Vec::new() }
    }

    /// The neighbours that pass one test, and the nearly neighbours that pass another.
    fn links(
        &self,
        linked: impl Fn(usize, usize) -> bool,
        bridged: impl Fn(usize, usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let bridges = (2..=BRIDGE).flat_map(|lag| self.pairs(lag));
        let links = self.pairs(1).filter(|&(a, b)| linked(a, b));
        links
            .chain(bridges.filter(|&(a, b)| bridged(a, b)))
            .collect()
    }

    /// The squared distance within which most neighbours of one scene lie.
    fn reach(&self) -> f32 {
        let links = self.pairs(1).filter(|&(a, b)| self.relative(a, b) < LINKED);
        quantile(links.map(|pair| self.distances()[pair].into()), USUAL_LINKS) as f32
    }

    /// A side that is a single scene, or has no order, shows no runs by itself. The other side's tell
    /// how near its frames would be.
    fn links_within(&self, reach: f32) -> Vec<(usize, usize)> {
        let within = |share: f32| move |a, b| self.distances()[(a, b)] <= share * reach;
        if !self.series.is_empty() {
            return self.links(within(BEYOND_REACH), within(0.5));
        }
        let pairs = (0..self.sizes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.filter(|&(a, b)| within(BEYOND_REACH)(a, b)).collect()
    }

    fn stills(&self) -> Vec<Vec<usize>> {
        // Some thousand pairs settle the median.
        let step = self.distances().len() / 10_000 * 2 + 1;
        let usual = quantile(
            self.distances()
                .iter()
                .step_by(step)
                .map(|&distance| distance.into()),
            0.5,
        );
        let mut stills = isolated(self.distances().view(), (TIGHT * usual) as f32, GAP);
        stills
            .iter_mut()
            .flatten()
            .for_each(|sample| *sample += self.start);
        stills
    }
}

impl Scenes {
    pub fn find(pooled: &Pooled, wary: bool) -> Self {
        let mut joined = Joined((0..pooled.all.len()).collect());
        let stills = match pooled.identity.recipe.steps.traits().scenes {
            true => join_frames(pooled, wary, &mut joined),
            false => {
                join_rows(pooled, wary, &mut joined);
                Default::default()
            }
        };
        let of = numbered((0..pooled.all.len()).map(|sample| joined.first(sample)));
        Self { of, stills }
    }
}

/// How many runs these rows come in, going by their properties.
pub fn runs_of_rows(identity: &Identity, rows: &[Observation]) -> usize {
    let pooled = Pooled::new(identity, &Vec::from_iter(rows), &[]);
    let side = Images::new(&pooled, pooled.plain(), 0..rows.len(), false);
    rows.len() - side.row_links(pooled.plain()).len()
}

fn join_rows(pooled: &Pooled, wary: bool, joined: &mut Joined) {
    let Some(cells) = pooled.features() else {
        return;
    };
    for span in pooled.spans() {
        let side = Images::new(pooled, pooled.plain(), span, wary);
        for (a, b) in side.row_links(&cells) {
            joined.join(side.start + a, side.start + b);
        }
    }
}

/// Returns each side's stills.
fn join_frames(pooled: &Pooled, wary: bool, joined: &mut Joined) -> [Vec<Vec<usize>>; 2] {
    let portrait = pooled.portrait();
    let sides = pooled
        .spans()
        .map(|side| Images::new(pooled, &portrait, side, wary));
    let reaches = sides
        .each_ref()
        .map(|side| side.has_runs().then(|| side.reach()));
    for (number, side) in sides.iter().enumerate() {
        let under = |limit: f32| move |a, b| side.relative(a, b) < limit;
        let links = match (reaches[number], reaches[1 - number]) {
            (Some(_), _) => side.links(under(LINKED), under(BRIDGED)),
            (None, Some(reach)) => side.links_within(reach),
            (None, None) => Vec::new(),
        };
        for (a, b) in links {
            joined.join(side.start + a, side.start + b);
        }
    }
    let stills = sides.each_ref().map(Images::stills);
    let others = pooled.spans().into_iter().rev();
    for (stills, other) in stills.iter().zip(others) {
        for still in stills.iter().filter(|still| still.len() > 1) {
            if !recurs(&portrait, still, other.clone()) {
                still
                    .iter()
                    .for_each(|&sample| joined.join(still[0], sample));
            }
        }
    }
    stills
}

/// A picture that the other side has too is no accident of one recording. It is a kind of sample, such
/// as one product under a fixed camera, and how often it comes is for the test to judge.
fn recurs(portrait: &Array2<f32>, still: &[usize], other: Range<usize>) -> bool {
    let first = portrait.row(still[0]);
    let distance = |sample: usize| {
        let pairs = portrait.row(sample).into_iter().zip(&first);
        pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
    };
    let radius = still
        .iter()
        .map(|&sample| distance(sample))
        .fold(0.0, f32::max);
    other
        .into_iter()
        .any(|sample| distance(sample) <= radius + 1e-9)
}
