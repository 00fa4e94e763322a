//! The index: the cosine score without its bias from sample size, as a share of the score of noise.

use std::ops::Range;

use crate::Options;
use crate::evidence::Level;
use crate::observation::{Identity, Observation, Pooled};
use crate::profile::MomentSums;
use crate::report::Interval;
use crate::stats::jackknife::{Estimate, LeftOut, correct};
use crate::stats::scores::Channel;
use crate::stats::units::members;

/// Where the levels `moderate` and `high` begin. Chosen with the benchmark of levels in view.
pub(super) const BANDS: [f64; 2] = [0.075, 0.2];
/// The cosine score where every channel's mean has moved by one standard deviation. It is the scale
/// where there is no noise image to give one.
pub(super) const FIXED_SCALE: f64 = (1.0 - std::f64::consts::FRAC_1_SQRT_2) / 2.0;
/// Data that is itself like noise would leave a scale near zero.
const LEAST_SCALE: f64 = FIXED_SCALE / 4.0;
/// A unit that is over this share of its side is no chance draw. It is what the side is like.
const LARGEST_UNIT: f64 = 0.25;
/// So many copies of one sample are a set. Fewer are that one sample, whose score is mostly bias.
const FEWEST_COPIES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Index {
    pub value: f64,
    /// A single sample has none.
    pub interval: Option<Interval>,
}

/// Against the reference, or against the stored statistics where that is empty. `None` where no
/// layer has a baseline.
pub fn index(pooled: &Pooled, noise: Option<&MomentSums>, options: &Options) -> Option<Index> {
    let [reference, target] = pooled.sides();
    if target.is_empty() {
        return None;
    }
    let units = units(pooled);
    let mut sums = Sums {
        left_out: units.each_ref().map(|units| {
            let sizes = units.iter().map(Vec::len);
            sizes
                .map(|size| LeftOut {
                    estimate: 0.0,
                    size,
                })
                .collect()
        }),
        ..Sums::default()
    };
    let identity = pooled.identity;
    for (l, (layer, span)) in identity.layers.iter().zip(identity.spans()).enumerate() {
        if layer.stored || !reference.is_empty() {
            sums.add_layer(
                pooled,
                &units,
                (l, span),
                noise,
                weight(identity, l, options),
            );
        }
    }
    if sums.weight <= 0.0 {
        return None;
    }
    let scale = match noise {
        Some(_) => sums.noise.max(LEAST_SCALE * sums.weight),
        None => FIXED_SCALE * sums.weight,
    };
    // One reference sample is taken as it is, like stored statistics.
    let sides = &sums.left_out[usize::from(units[0].len() < 2)..];
    let estimate = correct(sums.whole, sides);
    Some(Index {
        value: estimate
            .map_or(sums.whole, |estimate| estimate.value)
            .max(0.0)
            / scale,
        interval: estimate.map(|Estimate { value, margin }| {
            let low = (value - margin).max(0.0) / scale;
            Interval {
                low,
                high: (value + margin).max(0.0) / scale,
                level: Level::of(low, BANDS),
                bands: BANDS,
            }
        }),
    })
}

/// What the jackknife leaves out in turn, on each side.
type SideUnits<'a> = [Vec<Vec<&'a Observation>>; 2];

fn units<'a>(pooled: &Pooled<'a>) -> SideUnits<'a> {
    let mut units = SideUnits::default();
    for unit in members(pooled.units.of()) {
        let side = usize::from(unit[0] >= pooled.reference);
        let samples: Vec<&Observation> = unit.iter().map(|&i| pooled.all[i]).collect();
        let large = samples.len() as f64 > LARGEST_UNIT * pooled.sides()[side].len() as f64;
        let one = samples.len() < FEWEST_COPIES
            && samples.iter().all(|sample| sample.hash == samples[0].hash);
        match large && !one {
            true => units[side].extend(samples.into_iter().map(|sample| vec![sample])),
            false => units[side].push(samples),
        }
    }
    units
}

pub(super) fn weight(identity: &Identity, layer: usize, options: &Options) -> f64 {
    let given = options.layer_weights.get(&identity.layers[layer].name);
    given.copied().unwrap_or(1.0)
}

/// A channel that is constant over the reference is dead, like one without stored variance.
pub(super) fn varies(channel: Channel) -> bool {
    channel.variance >= 1e-8 * (1.0 + channel.mean * channel.mean)
}

/// Cosine scores, summed over layers with their weights.
#[derive(Default)]
struct Sums {
    weight: f64,
    whole: f64,
    noise: f64,
    /// With each unit of the reference, and of the target, left out in turn.
    left_out: [Vec<LeftOut>; 2],
}

impl Sums {
    fn add_layer(
        &mut self,
        pooled: &Pooled,
        units: &SideUnits,
        (l, span): (usize, Range<usize>),
        noise: Option<&MomentSums>,
        weight: f64,
    ) {
        let [reference, target] = pooled.sides();
        let channels: Vec<usize> = pooled.identity.layers[l].live(span.start).collect();
        let [old, new] = [reference, target].map(|side| Totals::of(side, l, &channels));
        let baseline = |k: usize| {
            if reference.is_empty() {
                Channel::STANDARD
            } else {
                old.channel(k)
            }
        };
        let scored: Vec<(usize, Channel, Channel)> = (0..channels.len())
            .map(|k| (k, baseline(k), new.channel(k)))
            .filter(|&(_, baseline, _)| varies(baseline))
            .collect();
        if scored.is_empty() {
            return;
        }
        let share = weight / scored.len() as f64;
        let total = |score: &dyn Fn(usize, Channel, Channel) -> f64| {
            share
                * scored
                    .iter()
                    .map(|&(k, old, new)| score(k, old, new))
                    .sum::<f64>()
        };
        self.weight += weight;
        self.whole += total(&|_, old, new| new.cosine(old));
        if let Some(noise) = noise {
            self.noise += total(&|k, old, _| noise.channel(l, channels[k]).cosine(old));
        }
        for (sum, unit) in self.left_out[0].iter_mut().zip(&units[0]) {
            sum.estimate += total(&|k, _, new| new.cosine(old.without(k, unit)));
        }
        for (sum, unit) in self.left_out[1].iter_mut().zip(&units[1]) {
            sum.estimate += total(&|k, old, _| new.without(k, unit).cosine(old));
        }
    }
}

/// One side's sums of z and z² in some channels of a layer.
struct Totals<'a> {
    layer: usize,
    channels: &'a [usize],
    positions: f64,
    sums: Vec<[f64; 2]>,
}

impl<'a> Totals<'a> {
    fn of(side: &[&Observation], layer: usize, channels: &'a [usize]) -> Self {
        let mut totals = Self {
            layer,
            channels,
            positions: 0.0,
            sums: vec![[0.0; 2]; channels.len()],
        };
        for sample in side {
            totals.positions += f64::from(sample.positions[layer]);
            for k in 0..channels.len() {
                let [sum, square] = totals.part(k, sample);
                totals.sums[k][0] += sum;
                totals.sums[k][1] += square;
            }
        }
        totals
    }

    fn part(&self, k: usize, sample: &Observation) -> [f64; 2] {
        let channel = self.channels[k];
        let [mean, variance] = [sample.mean[channel], sample.variance[channel]].map(f64::from);
        [mean, variance + mean * mean]
            .map(|moment| moment * f64::from(sample.positions[self.layer]))
    }

    fn channel(&self, k: usize) -> Channel {
        let [mean, square] = self.sums[k].map(|sum| sum / self.positions.max(1.0));
        Channel::from_raw(mean, square)
    }

    fn without(&self, k: usize, unit: &[&Observation]) -> Channel {
        let (mut positions, [mut sum, mut square]) = (self.positions, self.sums[k]);
        for sample in unit {
            let part = self.part(k, sample);
            positions -= f64::from(sample.positions[self.layer]);
            (sum, square) = (sum - part[0], square - part[1]);
        }
        Channel::from_raw(sum / positions.max(1.0), square / positions.max(1.0))
    }
}
