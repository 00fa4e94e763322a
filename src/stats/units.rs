//! What a permutation test may shuffle.
//!
//! Pooled samples are numbered with the reference first. The samples of a unit stay together, and a
//! unit changes places only with others of its stratum. Every unit counts as the mean of its samples,
//! so that no large one can drown the rest.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use statrs::function::factorial::ln_binomial;

/// Units up to each of these sizes are of one kind, and larger ones of a last. The means of large
/// units vary less than single samples do, which matters where the sides have different kinds.
const KINDS: [usize; 3] = [1, 3, 10];
/// With no more than this share of its samples in larger units, a side is as good as single samples.
const FEW_JOINED: f64 = 0.1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Units {
    /// Each sample's unit. Units are numbered by their first samples.
    of: Vec<usize>,
    sizes: Vec<usize>,
    /// Each unit's stratum, numbered likewise.
    strata: Vec<usize>,
    /// How many units, and how many samples, the reference has.
    reference: usize,
    reference_samples: usize,
}

/// Numbers keys from 0 in the order in which they first come.
pub fn numbered<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// The places of each number in a list of numbers from 0.
pub fn members(numbers: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); numbers.iter().max().map_or(0, |last| last + 1)];
    for (place, &number) in numbers.iter().enumerate() {
        members[number].push(place);
    }
    members
}

/// Each value less the mean of those in its class. Classes are numbered from 0.
pub fn within(values: &[f64], classes: &[usize]) -> Vec<f64> {
    let mut residuals = values.to_vec();
    for class in members(classes) {
        let mean = class.iter().map(|&i| values[i]).sum::<f64>() / class.len() as f64;
        class.iter().for_each(|&i| residuals[i] -= mean);
    }
    residuals
}

/// The mean of the rows of each class.
pub fn class_means(rows: ArrayView2<f32>, classes: &[usize]) -> Array2<f32> {
    let classes = members(classes);
    let mut means = Array2::zeros((classes.len(), rows.ncols()));
    for (mut mean, class) in means.rows_mut().into_iter().zip(&classes) {
        class.iter().for_each(|&i| mean += &rows.row(i));
        mean /= class.len().max(1) as f32;
    }
    means
}

fn rows_within(rows: &mut Array2<f32>, classes: &[usize]) {
    let means = class_means(rows.view(), classes);
    for (mut row, &class) in rows.rows_mut().into_iter().zip(classes) {
        row -= &means.row(class);
    }
}

fn transposed(matrix: &Array2<f32>) -> Array2<f32> {
    matrix.t().as_standard_layout().into_owned()
}

impl Units {
    /// Each sample by itself.
    pub fn singles(reference: usize, target: usize) -> Self {
        Self::new((0..reference + target).map(|sample| (0, sample)), reference)
    }

    /// From each sample's stratum and unit. No unit spans two strata or both sides.
    pub fn new<S: Ord + Copy, U: Ord>(
        keys: impl IntoIterator<Item = (S, U)>,
        reference_samples: usize,
    ) -> Self {
        let keys: Vec<(S, U)> = keys.into_iter().collect();
        let sided = keys.iter().enumerate();
        let of = numbered(sided.map(|(sample, key)| (sample >= reference_samples, key)));
        let units = members(&of);
        Self {
            sizes: units.iter().map(Vec::len).collect(),
            strata: numbered(units.iter().map(|unit| keys[unit[0]].0)),
            reference: units.partition_point(|unit| unit[0] < reference_samples),
            reference_samples,
            of,
        }
    }

    /// The units of these samples alone, which must be in rising order.
    pub fn among(&self, samples: &[usize]) -> Self {
        let keys = samples
            .iter()
            .map(|&i| (self.strata[self.of[i]], self.of[i]));
        Self::new(
            keys,
            samples.partition_point(|&i| i < self.reference_samples),
        )
    }

    /// Each sample's unit.
    pub fn of(&self) -> &[usize] {
        &self.of
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Each unit's stratum.
    pub fn strata(&self) -> &[usize] {
        &self.strata
    }

    /// How many units the reference and the target have.
    pub fn counts(&self) -> [usize; 2] {
        [self.reference, self.sizes.len() - self.reference]
    }

    pub fn reference_samples(&self) -> usize {
        self.reference_samples
    }

    pub fn are_singles(&self) -> bool {
        self.sizes.len() == self.of.len()
    }

    /// On each side, as where independent images have a few duplicates.
    pub(super) fn are_mostly_singles(&self) -> bool {
        let sides = <[_; 2]>::from(self.sizes.split_at(self.reference));
        sides.into_iter().all(|sizes| {
            let joined: usize = sizes.iter().filter(|&&size| size > 1).sum();
            joined as f64 <= FEW_JOINED * sizes.iter().sum::<usize>() as f64
        })
    }

    pub fn is_stratified(&self) -> bool {
        self.strata.iter().any(|&stratum| stratum > 0)
    }

    /// Each unit's kind by its size, numbered from 0.
    pub(super) fn kinds(&self) -> Vec<usize> {
        numbered((self.sizes.iter()).map(|size| KINDS.partition_point(|most| most < size)))
    }

    /// Each sample's value less the mean of those in units of its kind. It is for values that the
    /// size of a unit decides, as a sample's distance from all others.
    pub fn among_equals(&self, values: &[f64]) -> Vec<f64> {
        let kinds = self.kinds();
        let kinds: Vec<usize> = self.of.iter().map(|&unit| kinds[unit]).collect();
        within(values, &kinds)
    }

    /// Each unit's mean value.
    pub fn means(&self, values: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.sizes.len()];
        for (value, &unit) in values.iter().zip(&self.of) {
            means[unit] += value / self.sizes[unit] as f64;
        }
        means
    }

    /// Each unit's mean row, less that of its stratum.
    pub(super) fn rows(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let mut means = class_means(rows, &self.of);
        rows_within(&mut means, &self.strata);
        means
    }

    /// For each pair of units, the mean of a symmetric matrix over the pairs of their samples. What
    /// sets the strata apart is taken out.
    pub(super) fn pairs<'a>(&self, matrix: ArrayView2<'a, f32>) -> CowArray<'a, f32, Ix2> {
        match self.are_singles() && !self.is_stratified() {
            true => matrix.into(),
            false => self.factor(transposed(&self.factor(matrix)).view()).into(),
        }
    }

    /// The rows whose products are the [`Self::pairs`] of these rows' products.
    pub(super) fn factor(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        match self.is_stratified() {
            true => self.rows(rows),
            false => class_means(rows, &self.of),
        }
    }

    /// The smallest p-value that any permutation test can reach. Where the sides have equally many
    /// units, swapping them gives the same distance.
    pub fn smallest_p(&self) -> f64 {
        if !self.is_stratified() {
            let [reference, target] = self.counts();
            return smallest_p(reference, target);
        }
        let (mut ways, mut mirrored) = (0.0, true);
        for units in members(&self.strata) {
            let old = units.partition_point(|&unit| unit < self.reference);
            ways += ln_binomial(units.len() as u64, old as u64);
            mirrored &= 2 * old == units.len();
        }
        (if mirrored { 2.0 } else { 1.0 } * (-ways).exp()).min(1.0)
    }
}

/// [`Units::smallest_p`] for these numbers of units in one stratum.
pub fn smallest_p(reference: usize, target: usize) -> f64 {
    let ways = ln_binomial((reference + target) as u64, target as u64);
    let mirrored = if reference == target { 2.0 } else { 1.0 };
    (mirrored * (-ways).exp()).min(1.0)
}
