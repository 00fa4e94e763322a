//! The observations of both sides, and their views as matrices.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{Array2, Axis, concatenate};

use super::identity::Identity;
use super::record::{Observation, is_attributed};
use crate::Options;
use crate::evidence::{Evidence, Features};
use crate::stats::bins::binned;
use crate::stats::columns::{stack, standardise};
use crate::stats::project::sketch;
use crate::stats::ranks::quantile;
use crate::stats::splits::Splits;
use crate::stats::units::Units;

/// Keeps the logarithm of a constant channel's variance finite.
const VARIANCE_FLOOR: f32 = 1e-6;
/// A sketch of this width keeps squared distances to within about 6%.
const OUTLINE: usize = 512;
/// A cell is wild if it is this many times as far from its column's median as any other.
const WILD: f32 = 5.0;
/// On a side with fewer rows, one wild cell may be all there is to see of a real fault.
const FEWEST_TO_TAME: usize = 50;

/// The samples of a reference and a target. Every matrix has a row for each, the
/// reference's first.
#[derive(Debug, Clone)]
pub struct Pooled<'a> {
    pub identity: &'a Identity,
    pub all: Vec<&'a Observation>,
    /// How many of them are the reference's.
    pub reference: usize,
    /// What a test may shuffle.
    pub units: Units,
    /// Where a side is a tally of rows, the width of each column's bins. Its rows are made up, and only
    /// single columns can be compared.
    pub bins: Option<&'a [u32]>,
    /// As [`is_attributed`] takes it.
    pub thinning: u32,
    outline: OnceLock<Array2<f32>>,
    plain: OnceLock<Array2<f32>>,
}

impl<'a> Pooled<'a> {
    /// Each sample is a unit.
    pub fn new(
        identity: &'a Identity,
        reference: &[&'a Observation],
        target: &[&'a Observation],
    ) -> Self {
        Self {
            identity,
            all: [reference, target].concat(),
            reference: reference.len(),
            units: Units::singles(reference.len(), target.len()),
            bins: None,
            thinning: 0,
            outline: OnceLock::new(),
            plain: OnceLock::new(),
        }
    }

    /// These samples alone, which must be in rising order.
    pub fn among(&self, samples: &[usize]) -> Self {
        let all: Vec<&Observation> = samples.iter().map(|&i| self.all[i]).collect();
        let (reference, target) = all.split_at(samples.partition_point(|&i| i < self.reference));
        Self {
            units: self.units.among(samples),
            bins: self.bins,
            thinning: self.thinning,
            ..Self::new(self.identity, reference, target)
        }
    }

    /// The numbers of the samples whose attributions count.
    pub fn attributed(&self) -> Vec<usize> {
        let drawn = |it: &Observation| is_attributed(it.hash, it.place.position, self.thinning);
        Vec::from_iter((0..self.all.len()).filter(|&i| drawn(self.all[i])))
    }

    /// The numbers of the reference's samples, then of the target's.
    pub fn spans(&self) -> [Range<usize>; 2] {
        [0..self.reference, self.reference..self.all.len()]
    }

    /// The reference, then the target.
    pub fn sides(&self) -> [&[&'a Observation]; 2] {
        self.all.split_at(self.reference).into()
    }

    pub fn target(&self) -> usize {
        self.all.len() - self.reference
    }

    /// The permutations that all tests share, unless the units are too few.
    pub fn splits(&self, options: &Options) -> Option<Splits> {
        let splits = || Splits::of(self.units.clone(), options.permutations(), options.seed);
        can_reach(self.units.smallest_p(), options.alpha).then(splits)
    }

    /// One row of numbers of each observation, if all have it.
    pub fn matrix(&self, row: fn(&Observation) -> &[f32]) -> Option<Array2<f32>> {
        let rows = self.all.iter().map(|observation| row(observation));
        let width = rows.clone().next()?.len();
        (width > 0 && rows.clone().all(|row| row.len() == width)).then(|| stack(rows))
    }

    /// One property of each observation, if the samples have it.
    pub fn property(&self, name: &str) -> Option<Vec<f64>> {
        let names = self.identity.recipe.steps.properties();
        let column = names.iter().position(|known| *known == name)?;
        let values = self
            .all
            .iter()
            .map(|sample| sample.properties.get(column).map(|&value| value.into()));
        values.collect()
    }

    /// What causes are found in.
    pub fn evidence<'b>(&'b self, splits: &'b Splits) -> Evidence<'b> {
        let names = self.identity.recipe.steps.properties().into_iter();
        let measured = self.matrix(|sample| &sample.properties).unwrap_or_default();
        let columns = measured.columns().into_iter();
        let columns = columns.map(|column| column.iter().map(|&value| value.into()).collect());
        let features = self.cells().zip(self.exact_features());
        Evidence {
            splits,
            reference: self.reference,
            properties: names.zip(columns).collect(),
            words: self.all.iter().map(|sample| &sample.words[..]).collect(),
            features: features.map(|(shared, exact)| Features { shared, exact }),
            strata: None,
        }
    }

    /// The inputs themselves, where they are rows of features and both sides kept them.
    fn exact_features(&self) -> Option<Array2<f32>> {
        let recipe = &self.identity.recipe;
        let rows = recipe
            .steps
            .traits()
            .row
            .then(|| self.matrix(|sample| &sample.pixels))?;
        rows.filter(|rows| rows.ncols() == recipe.steps.shape().iter().product::<usize>())
    }

    /// The cells as numbers that can be compared by their size.
    pub fn features(&self) -> Option<Array2<f32>> {
        Some(self.identity.recipe.steps.spread(self.cells()?))
    }

    /// The inputs as finely as both sides know them.
    fn cells(&self) -> Option<Array2<f32>> {
        let mut rows = self.exact_features()?;
        for (mut column, &width) in rows
            .columns_mut()
            .into_iter()
            .zip(self.bins.unwrap_or_default())
        {
            column.mapv_inplace(|value| binned(value, width));
        }
        Some(rows)
    }

    /// With an ordinary row in place of each that has a wild cell, and the numbers of those rows. Such
    /// a cell would count against whichever side is smaller, and hide the rest of its column.
    pub fn without_wild_cells(&self) -> Option<(Self, Vec<usize>)> {
        let large = self.reference.min(self.target()) >= FEWEST_TO_TAME;
        let (mut all, mut wild) = (self.all.clone(), Vec::new());
        for column in self.features().filter(|_| large)?.columns() {
            let median = quantile(column.iter().map(|&value| value.into()), 0.5) as f32;
            let off = |row: usize| (column[row] - median).abs();
            let mut rows = Vec::from_iter(0..column.len());
            rows.sort_by(|&a, &b| {
                off(a)
                    .total_cmp(&off(b))
                    .then(self.all[a].hash.cmp(&self.all[b].hash))
            });
            if let [ordinary, .., next, last] = rows[..]
                && off(next) > 0.0
                && off(last) > WILD * off(next)
            {
                all[last] = self.all[ordinary];
                wild.push(last);
            }
        }
        let (reference, target) = all.split_at(self.reference);
        let tamed = || Self {
            units: self.units.clone(),
            bins: self.bins,
            thinning: self.thinning,
            ..Self::new(self.identity, reference, target)
        };
        (!wild.is_empty()).then(|| (tamed(), wild))
    }

    /// What needs no model, standardised: the properties, and any features.
    pub fn plain(&self) -> &Array2<f32> {
        self.plain.get_or_init(|| {
            let parts = [self.matrix(|sample| &sample.properties), self.features()];
            let parts: Vec<_> = parts.iter().flatten().map(|part| part.view()).collect();
            match concatenate(Axis(1), &parts) {
                Ok(columns) => standardise(columns.view()).0,
                Err(_) => Array2::zeros((self.all.len(), 0)),
            }
        })
    }

    /// The outline, with a quarter as much of the plain measurements. They tell samples apart where
    /// the model's layers do not.
    pub fn portrait(&self) -> Array2<f32> {
        let plain = self.plain() / (8.0 * self.plain().ncols() as f32).sqrt();
        concatenate(Axis(1), &[self.outline().view(), plain.view()]).unwrap_or_default()
    }

    /// The first layer, then the four quarters of depth.
    pub fn layer_groups(&self) -> Vec<Range<usize>> {
        let depth = self.identity.layers.len();
        let quarters = (0..4).map(|i| (i * depth).div_ceil(4)..((i + 1) * depth).div_ceil(4));
        let mut groups: Vec<_> = std::iter::once(0..depth.min(1)).chain(quarters).collect();
        groups.retain(|layers| !layers.is_empty());
        groups.dedup();
        groups
    }

    /// Each live channel's mean and log deviation in these layers, standardised.
    pub fn signatures(&self, layers: Range<usize>) -> Array2<f32> {
        let spans = self.identity.spans();
        let channels: Vec<usize> = layers
            .flat_map(|l| self.identity.layers[l].live(spans[l].start))
            .collect();
        let mut values = Vec::with_capacity(self.all.len() * channels.len() * 2);
        for it in &self.all {
            values.extend(channels.iter().map(|&c| it.mean[c]));
            values.extend(channels.iter().map(|&c| log_deviation(it.variance[c])));
        }
        let matrix = Array2::from_shape_vec((self.all.len(), channels.len() * 2), values);
        standardise(matrix.unwrap_or_default().view()).0
    }

    /// A sketch of all signatures and the outputs, for distances between samples. The mean squared
    /// distance is about 1.
    pub fn outline(&self) -> &Array2<f32> {
        self.outline.get_or_init(|| self.sketch())
    }

    fn sketch(&self) -> Array2<f32> {
        let quarters = self.layer_groups().into_iter().rev().take(4);
        let mut parts: Vec<Array2<f32>> = quarters.map(|layers| self.signatures(layers)).collect();
        parts.retain(|part| part.ncols() > 0);
        if parts.is_empty() {
            parts.extend(
                self.matrix(|sample| &sample.output)
                    .map(|logits| standardise(logits.view()).0),
            );
        }
        let count = parts.len();
        for part in &mut parts {
            *part /= (2.0 * (count * part.ncols()) as f32).sqrt();
        }
        let width: usize = parts.iter().map(Array2::ncols).sum();
        let rows = (0..self.all.len()).map(|i| {
            let values = parts.iter().flat_map(|part| part.row(i)).copied();
            if width > OUTLINE {
                sketch(values, OUTLINE)
            } else {
                values.collect()
            }
        });
        stack(rows.collect::<Vec<_>>().iter().map(Vec::as_slice))
    }
}

pub(super) fn log_deviation(variance: f32) -> f32 {
    (variance + VARIANCE_FLOOR).ln() / 2.0
}

/// Whether a p-value is at most a threshold, but for rounding.
pub fn can_reach(p: f64, threshold: f64) -> bool {
    p <= threshold * (1.0 + 1e-9)
}
