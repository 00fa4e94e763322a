//! The drift scores of one channel (Lee et al., equations 4 and 7).

/// The cosine, Wasserstein, KL and z scores.
pub type Four = [f64; 4];

/// Keeps the KL score of a constant channel finite.
const KL_DEVIATION_FLOOR: f64 = 1e-3;

/// The mean and variance of a channel over samples and positions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Channel {
    pub mean: f64,
    pub variance: f64,
}

/// The same of the channel's low-rank form, with the covariance of the two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RefinedChannel {
    pub refined: Channel,
    pub covariance: f64,
}

impl Channel {
    /// What stored statistics are in their own units.
    pub const STANDARD: Self = Self {
        mean: 0.0,
        variance: 1.0,
    };

    /// From the means of x and of x².
    pub fn from_raw(mean: f64, square: f64) -> Self {
        Self {
            mean,
            variance: (square - mean * mean).max(0.0),
        }
    }

    /// The mean square of the distance from the baseline's mean.
    fn energy(self, baseline: Self) -> f64 {
        self.variance + (self.mean - baseline.mean).powi(2)
    }

    pub fn cosine(self, baseline: Self) -> f64 {
        let energy = self.energy(baseline);
        let similarity = if energy > 0.0 {
            (self.variance / energy).sqrt()
        } else {
            0.0
        };
        (1.0 - similarity) / 2.0
    }

    /// The baseline's variance must be positive.
    pub fn scores(self, baseline: Self) -> Four {
        let m = (self.mean - baseline.mean) / baseline.variance.sqrt();
        let s = (self.variance / baseline.variance).sqrt();
        let floored = s.max(KL_DEVIATION_FLOOR);
        let kl = floored.ln() + (1.0 + m * m) / (2.0 * floored * floored) - 0.5;
        [
            self.cosine(baseline),
            m * m + (s - 1.0).powi(2),
            kl,
            m.abs(),
        ]
    }
}

impl RefinedChannel {
    /// The cosine pairs the refined values with the plain ones. The rest use the refined alone.
    pub fn scores(self, plain: Channel, baseline: Channel) -> Four {
        let norm = (self.refined.variance * plain.energy(baseline)).sqrt();
        let similarity = if norm > 0.0 {
            (self.covariance / norm).clamp(-1.0, 1.0)
        } else {
            0.0
        };
        let [_, wasserstein, kl, z] = self.refined.scores(baseline);
        [(1.0 - similarity) / 2.0, wasserstein, kl, z]
    }
}

/// The weighted mean of scores, if any weight is positive.
pub fn mean(weighted: impl IntoIterator<Item = (f64, Four)>) -> Option<Four> {
    let (mut total, mut sums) = (0.0, [0.0; 4]);
    for (weight, scores) in weighted {
        total += weight;
        sums = std::array::from_fn(|i| sums[i] + weight * scores[i]);
    }
    (total > 0.0).then(|| sums.map(|sum| sum / total))
}
