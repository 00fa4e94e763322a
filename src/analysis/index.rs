//! The index: the cosine score without its bias from sample size, in units of the score of noise.

use std::ops::Range;

use super::Pooled;
use crate::Options;
use crate::profile::{Identity, Observation, Pool, live};
use crate::report::{Interval, Level};
use crate::stats::jackknife::{Estimate, correct};
use crate::stats::scores::Channel;

/// Where the levels `moderate` and `high` begin.
const BANDS: [f64; 2] = [0.075, 0.2];
/// The cosine score where every channel's mean has moved by one standard deviation. It is the unit
/// where there is no noise image to give one.
const FIXED_UNIT: f64 = (1.0 - std::f64::consts::FRAC_1_SQRT_2) / 2.0;
/// Data that is itself like noise would leave a unit near zero.
const LEAST_UNIT: f64 = FIXED_UNIT / 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Index {
    pub value: f64,
    /// A single sample has none.
    pub interval: Option<Interval>,
}

/// Against the reference, or against the stored statistics where that is empty. `None` where no
/// layer has a baseline.
pub fn index(pooled: &Pooled, noise: Option<&Pool>, options: &Options) -> Option<Index> {
    let [reference, target] = pooled.sides();
    if target.is_empty() {
        return None;
    }
    let mut sums = Sums {
        left_out: [reference, target].map(|side| vec![0.0; side.len()]),
        ..Sums::default()
    };
    let identity = pooled.identity;
    for (l, (layer, span)) in identity.layers.iter().zip(identity.spans()).enumerate() {
        if layer.stored || !reference.is_empty() {
            sums.add_layer(pooled, (l, span), noise, weight(identity, l, options));
        }
    }
    if sums.weight <= 0.0 {
        return None;
    }
    let unit = match noise {
        Some(_) => sums.noise.max(LEAST_UNIT * sums.weight),
        None => FIXED_UNIT * sums.weight,
    };
    // One reference sample is taken as it is, like stored statistics.
    let sides = &sums.left_out[usize::from(reference.len() < 2)..];
    let estimate = correct(sums.whole, sides);
    Some(Index {
        value: estimate.map_or(sums.whole, |it| it.value).max(0.0) / unit,
        interval: estimate.map(|Estimate { value, margin }| {
            let low = (value - margin).max(0.0) / unit;
            Interval {
                low,
                high: (value + margin).max(0.0) / unit,
                level: level(low),
                bands: BANDS,
            }
        }),
    })
}

fn level(index: f64) -> Level {
    [Level::Low, Level::Moderate, Level::High][BANDS.iter().filter(|&&band| index >= band).count()]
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
    /// With each sample of the reference, and of the target, left out in turn.
    left_out: [Vec<f64>; 2],
}

impl Sums {
    fn add_layer(
        &mut self,
        pooled: &Pooled,
        (l, span): (usize, Range<usize>),
        noise: Option<&Pool>,
        weight: f64,
    ) {
        let [reference, target] = pooled.sides();
        let channels: Vec<usize> = live(&pooled.identity.layers[l], span).collect();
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
        for (sum, sample) in self.left_out[0].iter_mut().zip(reference) {
            *sum += total(&|k, _, new| new.cosine(old.without(k, sample)));
        }
        for (sum, sample) in self.left_out[1].iter_mut().zip(target) {
            *sum += total(&|k, old, _| new.without(k, sample).cosine(old));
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
        [mean, variance + mean * mean].map(|it| it * f64::from(sample.positions[self.layer]))
    }

    fn channel(&self, k: usize) -> Channel {
        let [mean, square] = self.sums[k].map(|sum| sum / self.positions.max(1.0));
        Channel::from_raw(mean, square)
    }

    fn without(&self, k: usize, sample: &Observation) -> Channel {
        let positions = (self.positions - f64::from(sample.positions[self.layer])).max(1.0);
        let ([sum, square], part) = (self.sums[k], self.part(k, sample));
        Channel::from_raw((sum - part[0]) / positions, (square - part[1]) / positions)
    }
}
