//! Many permutation statistics to one.
//!
//! Every split is treated like the observed one, so the result is exact whatever the rule. The rule
//! only decides the power.

use super::splits::{spread, tolerance};

/// The tail beyond a family's second-largest value is judged from this many of the largest.
const TAIL: usize = 20;
/// The most that a lead over all other splits can add to the logarithm of the evidence.
const MOST_LEAD: f64 = 25.0;

/// Statistics of one kind, whose tails are alike enough to be compared once standardised.
#[derive(Debug, Clone)]
pub struct Family {
    /// At 1, several large statistics add up. Higher values listen to the largest alone.
    focus: f64,
    /// For each split, Σ exp(focus·z).
    sums: Vec<f64>,
    /// For each sample, the statistics' standardised witnesses, weighted like the observed split's terms.
    witness: Vec<f64>,
}

/// Mean 0 and deviation 1, unless the values differ by rounding alone.
fn standard(values: &[f64]) -> Option<impl Iterator<Item = f64>> {
    let (mean, deviation) = spread(values);
    let varies = deviation > 1e-9 + 1e-6 * mean.abs();
    varies.then(|| values.iter().map(move |value| (value - mean) / deviation))
}

impl Family {
    pub fn new(focus: f64) -> Self {
        Self {
            focus,
            sums: Vec::new(),
            witness: Vec::new(),
        }
    }

    /// Adds a statistic under every split. Its witness says how much each sample speaks for it.
    pub fn add(&mut self, statistic: &[f64], witness: &[f64]) {
        let Some(z) = standard(statistic) else {
            return;
        };
        let terms: Vec<f64> = z.map(|z| (self.focus * z).exp()).collect();
        self.sums.resize(terms.len(), 0.0);
        self.sums
            .iter_mut()
            .zip(&terms)
            .for_each(|(sum, term)| *sum += term);
        self.witness.resize(witness.len(), 0.0);
        let scores = standard(witness).into_iter().flatten();
        self.witness
            .iter_mut()
            .zip(scores)
            .for_each(|(sum, score)| *sum += terms[0] * score);
    }

    /// For each sample, in standard deviations or less.
    pub fn witness(&self) -> impl Iterator<Item = f64> {
        self.witness
            .iter()
            .map(|part| part / self.sums[0].max(f64::MIN_POSITIVE))
    }

    /// For each split, one over its p-value within the family, unless nothing in it varies. Unlike
    /// the statistics themselves, these can be added across families with tails of any weight.
    pub fn evidence(&self) -> Option<Vec<f64>> {
        let values: Vec<f64> = self
            .sums
            .iter()
            .map(|sum| sum.max(f64::MIN_POSITIVE).ln())
            .collect();
        let mut sorted = values.clone();
        sorted.sort_by(|a, b| b.total_cmp(a));
        let (&[top, second, ..], tie) = (&sorted[..], tolerance(&values)) else {
            return None;
        };
        // Ranks end at the number of splits, which would cap what one family can prove. An
        // exponential tail carries them on.
        let tail = TAIL.min(sorted.len());
        let scale = (second - sorted[tail - 1]) / (tail as f64 / 2.0).ln();
        let lead = ((top - second) / scale.max(100.0 * tie).max(f64::MIN_POSITIVE)).min(MOST_LEAD);
        let evidence = values.iter().map(|&value| {
            let rank = sorted.partition_point(|&other| other >= value - tie);
            let beyond = if rank == 1 { lead.exp() } else { 1.0 };
            beyond * values.len() as f64 / rank as f64
        });
        Some(evidence.collect())
    }
}
