//! How far one measurement moved, and how surely.

use ndarray::Array2;
use statrs::function::erf::erfc;

use super::cause::{Cause, Histograms};
use crate::stats::ranks::{dominance, logits};
use crate::stats::splits::{Splits, spread};
use crate::stats::units::{members, numbered, within};

/// The rate at which a cause may be named wrongly, over all that are looked at.
pub const CAUSE_ALPHA: f64 = 0.05;

/// The plain measurements of both sides' samples, the reference's first.
#[derive(Clone)]
pub struct Evidence<'a> {
    pub splits: &'a Splits,
    /// How many samples are the reference's.
    pub reference: usize,
    /// Each property's name and values.
    pub properties: Vec<(&'static str, Vec<f64>)>,
    /// Each sample's words, or a row's categories by column. A saved profile has none.
    pub words: Vec<&'a [String]>,
    pub features: Option<Features>,
    /// Each sample's stratum, where samples are to be compared within strata.
    pub strata: Option<Vec<usize>>,
}

/// The inputs themselves, where they are rows of features.
#[derive(Clone)]
pub struct Features {
    /// As finely as both sides know them.
    pub shared: Array2<f32>,
    /// As finely as each side knows its own.
    pub exact: Array2<f32>,
}

/// A cause with the strength of its evidence.
pub struct Found {
    pub cause: Cause,
    /// In standard errors.
    pub z: f64,
    /// From 0 where the sides' values mingle to 1 where they do not overlap.
    pub separation: f64,
}

#[derive(Debug, Clone)]
pub struct Clue {
    pub name: String,
    /// The target's rise in standard errors.
    pub z: f64,
    separation: f64,
    /// Of the reference and of the target.
    pub means: [f64; 2],
    pub values: Vec<f64>,
    reference: usize,
}

/// How a measurement becomes the number on an axis.
#[derive(Clone, Copy)]
pub enum Scale {
    Linear,
    Exponential,
}

impl Evidence<'_> {
    /// A property, judged together with others that move with it, by their signed weights.
    pub fn clue(&self, name: &str, with: &[(&str, f64)]) -> Option<Clue> {
        Some(self.measured(name.into(), self.property(name)?.into(), with))
    }

    fn property(&self, name: &str) -> Option<&[f64]> {
        let (_, values) = self.properties.iter().find(|(known, _)| *known == name)?;
        Some(values)
    }

    /// One for each property.
    pub fn clues(&self) -> Vec<Clue> {
        let clue = |(name, _): &(&str, _)| self.clue(name, &[]);
        self.properties.iter().filter_map(clue).collect()
    }

    /// A sample that lacks the measurement has NaN, and is left out of the clue.
    pub fn measured(&self, name: String, all: Vec<f64>, with: &[(&str, f64)]) -> Clue {
        let present =
            |values: &[f64]| Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        let values = present(&all);
        let mut scores = logits(&values);
        for (other, weight) in with {
            let others = logits(self.property(other).unwrap_or_default());
            scores
                .iter_mut()
                .zip(others)
                .for_each(|(sum, score)| *sum += weight * score);
        }
        let reference = present(&all[..self.reference]).len();
        let (old, new) = values.split_at(reference);
        Clue {
            name,
            z: self.rise(&with_gaps(&scores, &all)),
            separation: (2.0 * dominance(&scores, reference).chance - 1.0).abs(),
            means: [old, new].map(|side| spread(side).0),
            values,
            reference,
        }
    }

    /// The sum of the scores of the target's units, standardised over permutations within the strata.
    pub fn rise(&self, scores: &[f64]) -> f64 {
        let units = self.splits.units();
        let [reference, _] = units.counts();
        let classes = self.strata.clone().unwrap_or_else(|| vec![0; scores.len()]);
        let means = units.means(&within(scores, &classes));
        // A unit of several samples has no one class.
        let strata = members(units.of()).into_iter().zip(units.strata());
        let strata = numbered(
            strata.map(|(unit, stratum)| (stratum, (unit.len() == 1).then(|| classes[unit[0]]))),
        );
        let (mut excess, mut variance) = (0.0, 0.0);
        for stratum in members(&strata) {
            let values: Vec<f64> = stratum.iter().map(|&unit| means[unit]).collect();
            let (old, new) = values.split_at(stratum.partition_point(|&unit| unit < reference));
            let (mean, deviation) = spread(&values);
            let [m, n] = [old, new].map(|side| side.len() as f64);
            excess += new.iter().map(|score| score - mean).sum::<f64>();
            variance += deviation * deviation * m * n / (m + n - 1.0).max(1.0);
        }
        if variance > 1e-12 {
            excess / variance.sqrt()
        } else {
            0.0
        }
    }
}

impl Clue {
    /// Two-sided, and corrected for the number of clues that were looked at.
    pub fn p_value(&self, looked_at: usize) -> f64 {
        Self::p_value_of(self.z, looked_at)
    }

    pub fn p_value_of(z: f64, looked_at: usize) -> f64 {
        (erfc(z.abs() / std::f64::consts::SQRT_2) * looked_at as f64).clamp(f64::MIN_POSITIVE, 1.0)
    }

    pub fn rise(&self) -> f64 {
        self.means[1] - self.means[0]
    }

    /// The ranks and the means moved the same way, so that a sentence about the means is true.
    pub fn is_plain(&self) -> bool {
        self.z * self.rise() > 0.0
    }

    pub fn word<'a>(&self, fell: &'a str, rose: &'a str) -> &'a str {
        if self.rise() < 0.0 { fell } else { rose }
    }

    pub fn cause(
        &self,
        property: &str,
        summary: String,
        (axis, scale): (&str, Scale),
        looked_at: usize,
    ) -> Found {
        let deviation = spread(&self.values[..self.reference]).1;
        let shown: Vec<f64> = match scale {
            Scale::Linear => self.values.clone(),
            Scale::Exponential => self
                .values
                .iter()
                .map(|value| value.min(100.0).exp())
                .collect(),
        };
        let cause = Cause {
            property: property.into(),
            summary,
            size: (deviation > 1e-6).then(|| self.rise() / deviation),
            p_value: Some(self.p_value(looked_at)),
            histograms: Some(Histograms::of(axis, shown.split_at(self.reference).into())),
        };
        Found {
            cause,
            z: self.z.abs(),
            separation: self.separation,
        }
    }
}

/// A score for each of the `values`, from those of the ones that are not NaN. A gap gets the mean,
/// which speaks for neither side.
pub fn with_gaps(scores: &[f64], values: &[f64]) -> Vec<f64> {
    let (usual, mut scores) = (spread(scores).0, scores.iter().copied());
    values
        .iter()
        .map(|value| {
            if value.is_nan() {
                usual
            } else {
                scores.next().unwrap_or(usual)
            }
        })
        .collect()
}

/// The clues that stand out among this many, the largest first.
pub fn strongest(clues: impl IntoIterator<Item = Clue>, looked_at: usize) -> Vec<Clue> {
    let mut clues: Vec<Clue> = clues
        .into_iter()
        .filter(|clue| clue.p_value(looked_at) <= CAUSE_ALPHA && clue.is_plain())
        .collect();
    clues.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
    clues
}
