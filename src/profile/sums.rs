//! The moments of any number of samples, in constant memory.

use crate::model::Moments;
use crate::observation::Identity;
use crate::stats::scores::{Channel, Four, RefinedChannel};
use crate::stats::{fixed, scores};

/// Sums of z and z² for each channel.
const PLAIN: usize = 2;
/// Those and the sums of ẑ, ẑ² and ẑz.
const REFINED: usize = 5;

/// Fixed-point sums over samples and positions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MomentSums {
    layers: usize,
    /// Sums for each channel.
    stride: usize,
    /// The number of samples, each layer's number of positions, then each channel's sums.
    sums: Vec<i128>,
}

impl MomentSums {
    pub fn new(identity: &Identity, refined: bool) -> Self {
        let (layers, stride) = (identity.layers.len(), if refined { REFINED } else { PLAIN });
        Self {
            layers,
            stride,
            sums: vec![0; 1 + layers + stride * identity.channels()],
        }
    }

    /// How many sums [`Self::new`] would make, if that many can be counted.
    pub(super) fn width(identity: &Identity, refined: bool) -> Option<usize> {
        let stride = if refined { REFINED } else { PLAIN };
        identity.layers.iter().try_fold(1usize, |width, layer| {
            width
                .checked_add(layer.channels.checked_mul(stride)?)?
                .checked_add(1)
        })
    }

    pub(super) fn raw(&self) -> &[i128] {
        &self.sums
    }

    pub(super) fn add_sums(&mut self, sums: &[i128]) {
        fixed::merge(&mut self.sums, sums);
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_sums(&other.sums);
    }

    /// Adds one sample. A layer that was not refined counts as its own refinement.
    pub fn add(&mut self, layers: &[Moments]) {
        let (counts, channels) = self.sums.split_at_mut(1 + self.layers);
        let mut channels = channels.chunks_exact_mut(self.stride);
        fixed::add(&mut counts[0], 1.0);
        for (layer, count) in layers.iter().zip(&mut counts[1..]) {
            let weight = layer.positions as f64;
            fixed::add(count, weight);
            for (c, sums) in channels.by_ref().take(layer.mean.len()).enumerate() {
                let [m, v] = [layer.mean[c], layer.variance[c]].map(f64::from);
                let [rm, rv, covariance] = match &layer.refined {
                    Some(r) => [r.mean[c], r.variance[c], r.covariance[c]].map(f64::from),
                    None => [m, v, v],
                };
                let terms = [m, v + m * m, rm, rv + rm * rm, covariance + rm * m];
                for (sum, term) in sums.iter_mut().zip(terms) {
                    fixed::add(sum, weight * term);
                }
            }
        }
    }

    pub fn samples(&self) -> usize {
        fixed::value(self.sums[0]) as usize
    }

    pub fn is_refined(&self) -> bool {
        self.stride == REFINED
    }

    fn average(&self, layer: usize, channel: usize, which: usize) -> f64 {
        let sum = self.sums[1 + self.layers + channel * self.stride + which];
        fixed::value(sum) / fixed::value(self.sums[1 + layer]).max(1.0)
    }

    /// `channel` counts through all layers.
    pub fn channel(&self, layer: usize, channel: usize) -> Channel {
        let [mean, square] = [0, 1].map(|which| self.average(layer, channel, which));
        Channel::from_raw(mean, square)
    }

    /// SVD-refined where `refined` is set and the pool has those sums.
    pub fn scores(&self, layer: usize, channel: usize, baseline: Channel, refined: bool) -> Four {
        let plain = self.channel(layer, channel);
        if !(refined && self.is_refined()) {
            return plain.scores(baseline);
        }
        let [mean, square, product] = [2, 3, 4].map(|which| self.average(layer, channel, which));
        let refined = RefinedChannel {
            refined: Channel::from_raw(mean, square),
            covariance: product - mean * plain.mean,
        };
        refined.scores(plain, baseline)
    }

    /// Each layer's scores against its stored statistics, where it has some and a live channel.
    pub fn stored_scores(&self, identity: &Identity, refined: bool) -> Vec<Option<Four>> {
        let layers = identity.layers.iter().zip(identity.spans()).enumerate();
        layers
            .map(|(l, (layer, span))| {
                let live = layer.live(span.start).filter(|_| layer.stored);
                scores::mean(live.map(|c| (1.0, self.scores(l, c, Channel::STANDARD, refined))))
            })
            .collect()
    }
}
