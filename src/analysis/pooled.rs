//! The observations of both sides, and their views as matrices.

use std::ops::Range;

use ndarray::Array2;

use crate::Options;
use crate::data::properties;
use crate::profile::{Identity, Observation, live};
use crate::stats::columns::{stack, standardise};
use crate::stats::project::sketch;
use crate::stats::splits::{Splits, smallest_p};

/// Keeps the logarithm of a constant channel's variance finite.
const VARIANCE_FLOOR: f32 = 1e-6;
/// A sketch of this width keeps squared distances to within about 6%.
const OUTLINE: usize = 512;

/// Independent samples of a reference and a target. Every matrix has a row for each, the
/// reference's first.
#[derive(Debug, Clone)]
pub struct Pooled<'a> {
    pub identity: &'a Identity,
    pub all: Vec<&'a Observation>,
    /// How many of them are the reference's.
    pub reference: usize,
}

impl<'a> Pooled<'a> {
    pub fn new(
        identity: &'a Identity,
        reference: &[&'a Observation],
        target: &[&'a Observation],
    ) -> Self {
        Self {
            identity,
            all: [reference, target].concat(),
            reference: reference.len(),
        }
    }

    /// The reference, then the target.
    pub fn sides(&self) -> [&[&'a Observation]; 2] {
        self.all.split_at(self.reference).into()
    }

    pub fn target(&self) -> usize {
        self.all.len() - self.reference
    }

    /// Whether no test of so few samples could reach `alpha`.
    pub fn too_few(&self, alpha: f64) -> bool {
        smallest_p(self.reference, self.target()) > alpha * (1.0 + 1e-9)
    }

    /// The permutations that all tests share, unless the samples are too few.
    pub fn splits(&self, options: &Options) -> Option<Splits> {
        let splits = || {
            Splits::new(
                self.reference,
                self.target(),
                options.permutations,
                options.seed,
            )
        };
        (!self.too_few(options.alpha)).then(splits)
    }

    /// One row of numbers of each observation, if all have it.
    pub fn matrix(&self, row: fn(&Observation) -> &[f32]) -> Option<Array2<f32>> {
        let rows = self.all.iter().map(|observation| row(observation));
        let width = rows.clone().next()?.len();
        (width > 0 && rows.clone().all(|it| it.len() == width)).then(|| stack(rows))
    }

    /// One property of each observation, if the samples have it.
    pub fn property(&self, name: &str) -> Option<Vec<f64>> {
        let names = properties::names(&self.identity.recipe);
        let column = names.iter().position(|it| it == name)?;
        let values = self
            .all
            .iter()
            .map(|it| it.properties.get(column).map(|&it| it.into()));
        values.collect()
    }

    /// The inputs themselves, where they are rows of features and both sides kept them.
    pub fn features(&self) -> Option<Array2<f32>> {
        let shape = self.identity.recipe.shape();
        let rows = (shape.len() == 1).then(|| self.matrix(|it| &it.pixels))?;
        rows.filter(|rows| shape == [rows.ncols()])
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
            .flat_map(|l| live(&self.identity.layers[l], spans[l].clone()))
            .collect();
        let mut values = Vec::with_capacity(self.all.len() * channels.len() * 2);
        for it in &self.all {
            values.extend(channels.iter().map(|&c| it.mean[c]));
            values.extend(
                channels
                    .iter()
                    .map(|&c| (it.variance[c] + VARIANCE_FLOOR).ln() / 2.0),
            );
        }
        let matrix = Array2::from_shape_vec((self.all.len(), channels.len() * 2), values);
        standardise(matrix.unwrap_or_default().view()).0
    }

    /// A sketch of all signatures and the outputs, for distances between samples. The mean squared
    /// distance is about 1.
    pub fn outline(&self) -> Array2<f32> {
        let quarters = self.layer_groups().into_iter().rev().take(4);
        let mut parts: Vec<Array2<f32>> = quarters.map(|layers| self.signatures(layers)).collect();
        parts.retain(|part| part.ncols() > 0);
        if parts.is_empty() {
            parts.extend(
                self.matrix(|it| &it.logits)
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
