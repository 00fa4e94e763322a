//! Random ways to split the pooled samples into a reference and a target, unit by unit.
//!
//! Every statistic here takes a value for each sample and is computed for all splits at once. Its
//! first value is that of the observed split.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::products::Products;
use super::units::{Units, members, within};
use crate::kernels::matmul;

/// Looking up the pairs of a side beats the matrix product while it has under this share.
const SPARSE_SHARE: f64 = 0.15;
/// Splits in one matrix product, which bounds the memory of many permutations.
const BLOCK: usize = 1_024;
/// Columns of a symmetric matrix in one product. Blocks above the diagonal are left out.
const PANEL: usize = 256;
/// The variance of a kind of unit starts from this many terms of the variance of all.
const PRIOR_TERMS: f64 = 2.0;

#[derive(Debug, Clone)]
pub struct Splits {
    units: Units,
    /// For each split, the units of the smaller side in rising order.
    members: Array2<u32>,
    mixes: OnceLock<Option<Vec<Mix>>>,
}

impl Splits {
    /// Of single samples. Neither side may be empty.
    pub fn new(reference: usize, target: usize, permutations: usize, seed: u32) -> Self {
        Self::of(Units::singles(reference, target), permutations, seed)
    }

    pub fn of(units: Units, permutations: usize, seed: u32) -> Self {
        let [reference, target] = units.counts();
        // Each stratum's units with those of the smaller side first, and how many those are.
        let strata = members(units.strata()).into_iter().map(|stratum| {
            let old = stratum.partition_point(|&unit| unit < reference);
            let mut order: Vec<u32> = stratum.into_iter().map(|unit| unit as u32).collect();
            if target > reference {
                return (order, old);
            }
            order.rotate_left(old);
            let new = order.len() - old;
            (order, new)
        });
        let mut strata: Vec<(Vec<u32>, usize)> = strata.collect();
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        let (size, mut drawn) = (reference.min(target), Vec::new());
        for _ in 0..=permutations {
            let start = drawn.len();
            for (order, size) in &mut strata {
                order[..*size].sort_unstable();
                drawn.extend_from_slice(&order[..*size]);
                // Drawn as u32, since a draw of usize differs between 32 and 64 bits.
                for place in 0..*size as u32 {
                    let other = random.random_range(place..order.len() as u32);
                    order.swap(place as usize, other as usize);
                }
            }
            drawn[start..].sort_unstable();
        }
        Self {
            units,
            members: Array2::from_shape_vec((permutations + 1, size), drawn).unwrap_or_default(),
            mixes: OnceLock::new(),
        }
    }

    pub fn units(&self) -> &Units {
        &self.units
    }

    /// The observed split and the permutations.
    pub fn count(&self) -> usize {
        self.members.nrows()
    }

    fn total(&self) -> usize {
        self.units.sizes().len()
    }

    /// The numbers of units on the smaller side and on the larger.
    fn sides(&self) -> [f64; 2] {
        let small = self.members.ncols();
        [small as f64, (self.total() - small) as f64]
    }

    /// Turns the smaller side's sum of centred values into the target's mean less the reference's.
    fn scale(&self) -> f64 {
        let ([small, large], [reference, target]) = (self.sides(), self.units.counts());
        (1.0 / small + 1.0 / large) * if target <= reference { 1.0 } else { -1.0 }
    }

    fn sparse(&self) -> bool {
        (self.members.ncols() as f64) < SPARSE_SHARE * self.total() as f64
    }

    /// Blocks of rows with 1 for each member of the smaller side.
    fn indicators(&self) -> impl Iterator<Item = Array2<f32>> {
        self.members.axis_chunks_iter(Axis(0), BLOCK).map(|block| {
            let mut ones = Array2::zeros((block.nrows(), self.total()));
            for ((split, _), &member) in block.indexed_iter() {
                ones[(split, member as usize)] = 1.0;
            }
            ones
        })
    }

    /// For each split (row), the target's mean of each column less the reference's.
    pub fn differences(&self, columns: ArrayView2<f32>) -> Array2<f32> {
        let centred = self.units.rows(columns) * self.scale() as f32;
        self.row_sums(centred.view())
    }

    /// For each split, the sum of a row of each unit over the smaller side.
    fn row_sums(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let mut sums = Array2::zeros((self.count(), rows.ncols()));
        for (mut block, ones) in sums
            .axis_chunks_iter_mut(Axis(0), BLOCK)
            .zip(self.indicators())
        {
            block.assign(&matmul(ones.view(), rows));
        }
        sums
    }

    /// For each split, the target's mean value less the reference's.
    pub fn rises(&self, values: &[f64]) -> Vec<f64> {
        let centred = within(&self.units.means(values), self.units.strata());
        let mut rises = self.sums(&centred);
        rises.iter_mut().for_each(|rise| *rise *= self.scale());
        let kinds = self.units.kinds();
        if let Some(mixes) = self.mixes() {
            let squares = within(&centred, &kinds)
                .into_iter()
                .map(|value| value * value);
            let variances = variances(kinds.iter().copied().zip(squares));
            let [small, large] = self.sides();
            studentise(&mut rises, mixes, |mix| {
                let terms = mix.iter().zip(&variances);
                terms
                    .map(|([a, b], v)| v * (a / small.powi(2) + b / large.powi(2)))
                    .sum()
            });
        }
        rises
    }

    /// For each split, the mean of a kernel over the pairs within each side, less twice that across
    /// them: the unbiased squared distance between the sides' means. Pairs within a unit are left out.
    pub fn distances(&self, kernel: &Products) -> Vec<f64> {
        let pairs = self.units.pairs(kernel.matrix());
        let others: Vec<f64> = (pairs.rows().into_iter().zip(pairs.diag()))
            .map(|(row, &own)| row.fold(-f64::from(own), |sum, &value| sum + f64::from(value)))
            .collect();
        let (all, [small, large]) = (others.iter().sum::<f64>(), self.sides());
        let count = |units: f64| (units * (units - 1.0)).max(1.0);
        let sums = self
            .pair_sums(kernel, pairs.view())
            .into_iter()
            .zip(self.sums(&others));
        let distances = sums.map(|(within, touching)| {
            let across = touching - within;
            let rest = all - within - 2.0 * across;
            within / count(small) + rest / count(large) - 2.0 * across / (small * large)
        });
        let mut distances: Vec<f64> = distances.collect();
        if self.members.ncols() == 1 {
            let own = self.sums(&self.own_pairs(kernel.matrix(), pairs.view(), &others));
            distances
                .iter_mut()
                .zip(own)
                .for_each(|(sum, own)| *sum += own);
        } else {
            self.studentise_pairs(&mut distances, pairs.view(), &others);
        }
        distances
    }

    /// The same for a kernel whose rows add up to zero. Then the pairs of the smaller side alone are
    /// the sharper statistic, as long as the units are of one kind. The second statistic adds each
    /// sample's product with itself, so that a few strange samples count as well.
    pub fn centred_distances(&self, kernel: &Products) -> [Vec<f64>; 2] {
        let matrix = kernel.matrix();
        let diagonal: Vec<f64> = matrix.diag().iter().map(|&value| value.into()).collect();
        let own = self.units.among_equals(&diagonal);
        let (pairs, own) = if self.units.are_mostly_singles() && !self.units.is_stratified() {
            (
                self.pair_sums(kernel, self.units.pairs(matrix).view()),
                self.sums(&self.units.means(&own)),
            )
        } else {
            let [reference, target] = self.units.counts().map(|count| count as f64);
            let rises = self.rises(&own).into_iter();
            (
                self.distances(kernel),
                rises
                    .map(|rise| rise * (1.0 / target - 1.0 / reference))
                    .collect(),
            )
        };
        let whole = pairs
            .iter()
            .zip(own)
            .map(|(pairs, own)| pairs + own)
            .collect();
        [pairs, whole]
    }

    /// A side of one unit has no pairs of units, so those of its samples stand in. A single sample
    /// is taken to be as like itself as it is like the others.
    fn own_pairs(
        &self,
        kernel: ArrayView2<f32>,
        pairs: ArrayView2<f32>,
        others: &[f64],
    ) -> Vec<f64> {
        let diagonal: Vec<f64> = kernel.diag().iter().map(|&value| value.into()).collect();
        let units = self.units.sizes().iter().zip(self.units.means(&diagonal));
        let own = units
            .enumerate()
            .map(|(unit, (&size, diagonal))| match size as f64 {
                1.0 => others[unit] / self.sides()[1],
                size => (size * f64::from(pairs[(unit, unit)]) - diagonal) / (size - 1.0),
            });
        own.collect()
    }

    fn studentise_pairs(&self, distances: &mut [f64], pairs: ArrayView2<f32>, others: &[f64]) {
        let kinds = self.units.kinds();
        let Some(mixes) = self.mixes() else {
            return;
        };
        let (count, rest) = (mixes[0].len(), self.total() as f64 - 1.0);
        let usual = others.iter().sum::<f64>() / (rest * (rest + 1.0));
        let different = pairs.indexed_iter().filter(|((u, v), _)| u != v);
        let variances = variances(different.map(|((u, v), &pair)| {
            let centred = f64::from(pair) - (others[u] + others[v]) / rest + usual;
            (kinds[u] * count + kinds[v], centred * centred)
        }));
        let [small, large] = self.sides();
        studentise(distances, mixes, |mix| {
            let terms = variances.iter().enumerate().map(|(cell, variance)| {
                let (u, v) = (mix[cell / count], mix[cell % count]);
                let same = f64::from(cell / count == cell % count);
                let weight = u[0] * (v[0] - same) / (small * (small - 1.0)).powi(2)
                    + u[1] * (v[1] - same) / (large * (large - 1.0)).powi(2)
                    + 2.0 * u[0] * v[1] / (small * large).powi(2);
                weight * variance
            });
            terms.sum()
        });
    }

    /// For each split and kind of unit, how many the smaller and the larger side have, unless nearly
    /// all are of one kind.
    fn mixes(&self) -> Option<&[Mix]> {
        self.mixes.get_or_init(|| self.count_kinds()).as_deref()
    }

    fn count_kinds(&self) -> Option<Vec<Mix>> {
        let kinds = self.units.kinds();
        let totals: Vec<usize> = members(&kinds).iter().map(Vec::len).collect();
        let mixed = totals.len() > 1 && !self.units.are_mostly_singles();
        let mixes = self.members.rows().into_iter().map(|split| {
            let mut mix: Mix = totals.iter().map(|&total| [0.0, total as f64]).collect();
            for &unit in split {
                let [small, large] = &mut mix[kinds[unit as usize]];
                (*small, *large) = (*small + 1.0, *large - 1.0);
            }
            mix
        });
        mixed.then(|| mixes.collect())
    }

    /// For each split, the sum of a kernel over the ordered pairs of different units on the smaller
    /// side. `matrix` has its values for the pairs of units.
    fn pair_sums(&self, kernel: &Products, matrix: ArrayView2<f32>) -> Vec<f64> {
        let (total, size) = (self.total(), self.members.ncols() as f64);
        let pairs = (size / SPARSE_SHARE).min(total as f64).powi(2) / 2.0;
        let is_short = |rows: &ArrayView2<f32>| ((total * rows.ncols()) as f64) < pairs;
        if let Some(rows) = kernel.rows().filter(is_short) {
            return self.squared(self.units.factor(rows).view());
        }
        // Without its mean, the sums lose no digits to a constant.
        let mean = matrix.row(0).slice(s![1..]).mean().unwrap_or_default();
        let mut lower = Array2::zeros((total, total));
        for (i, mut row) in lower.rows_mut().into_iter().enumerate() {
            row.slice_mut(s![..i])
                .zip_mut_with(&matrix.slice(s![i, ..i]), |to, from| *to = from - mean);
        }
        let sums = match self.sparse() {
            true => self.looked_up(&lower),
            false => self.multiplied(&lower),
        };
        (sums.into_iter())
            .map(|sum| 2.0 * sum + f64::from(mean) * size * (size - 1.0))
            .collect()
    }

    /// The square of the rows' sum holds the product of every pair, and each row's own square.
    fn squared(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let squares = |rows: ArrayView2<f32>| -> Vec<f64> {
            let square =
                |row: ArrayView1<f32>| row.fold(0.0, |sum, &it| sum + f64::from(it).powi(2));
            rows.rows().into_iter().map(square).collect()
        };
        let all = squares(self.row_sums(rows).view()).into_iter();
        let own = self.sums(&squares(rows));
        all.zip(own).map(|(all, own)| all - own).collect()
    }

    fn looked_up(&self, lower: &Array2<f32>) -> Vec<f64> {
        let (values, total) = (lower.as_slice().unwrap_or_default(), self.total());
        let splits = self
            .members
            .as_slice()
            .unwrap_or_default()
            .chunks_exact(self.members.ncols());
        let sum = |members: &[u32]| -> f64 {
            let rows = members.iter().enumerate().map(|(place, &i)| {
                let row = &values[i as usize * total..][..total];
                members[..place]
                    .iter()
                    .map(|&j| row[j as usize])
                    .sum::<f32>()
            });
            rows.map(f64::from).sum()
        };
        splits.map(sum).collect()
    }

    fn multiplied(&self, lower: &Array2<f32>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count()];
        for (sums, ones) in sums.chunks_mut(BLOCK).zip(self.indicators()) {
            for start in (0..self.total()).step_by(PANEL) {
                let panel = start..(start + PANEL).min(self.total());
                let product = matmul(
                    ones.slice(s![.., start..]),
                    lower.slice(s![start.., panel.clone()]),
                );
                let own = ones.slice(s![.., panel]);
                for ((sum, row), own) in sums.iter_mut().zip(product.rows()).zip(own.rows()) {
                    *sum += f64::from(row.dot(&own));
                }
            }
        }
        sums
    }

    /// For each split, the sum of a value of each unit over the smaller side.
    fn sums(&self, values: &[f64]) -> Vec<f64> {
        let sum = |members: &[u32]| {
            // In lanes, so that no addition waits for the one before it.
            let (fours, rest) = members.as_chunks::<4>();
            let mut lanes = [
                rest.iter().map(|&i| values[i as usize]).sum(),
                0.0,
                0.0,
                0.0,
            ];
            for four in fours {
                lanes
                    .iter_mut()
                    .zip(four)
                    .for_each(|(sum, &i)| *sum += values[i as usize]);
            }
            lanes.iter().sum()
        };
        let splits = self.members.rows().into_iter();
        splits
            .map(|members| sum(members.to_slice().unwrap_or_default()))
            .collect()
    }
}

type Mix = Vec<[f64; 2]>;

/// The mean of the squares in each cell, drawn towards that of all where a cell has few.
fn variances(squares: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let (mut cells, mut all) = (Vec::<[f64; 2]>::new(), [0.0; 2]);
    for (cell, square) in squares {
        cells.resize(cells.len().max(cell + 1), [0.0; 2]);
        for [sum, count] in [&mut cells[cell], &mut all] {
            (*sum, *count) = (*sum + square, *count + 1.0);
        }
    }
    let prior = PRIOR_TERMS * all[0] / all[1];
    let variances = cells
        .into_iter()
        .map(|[sum, count]| (sum + prior) / (count + PRIOR_TERMS));
    variances.collect()
}

/// Gives every split the same variance. Bursts against single images are not exchangeable, and this
/// keeps the test's level for them (Chung and Romano).
fn studentise(statistic: &mut [f64], mixes: &[Mix], variance: impl Fn(&Mix) -> f64) {
    let variances: Vec<f64> = mixes.iter().map(variance).collect();
    let usual = spread(&variances).0;
    for (value, variance) in statistic.iter_mut().zip(variances) {
        if variance > 0.0 {
            *value *= (usual / variance).sqrt();
        }
    }
}

/// The mean and standard deviation of a statistic over all splits.
pub fn spread(statistic: &[f64]) -> (f64, f64) {
    let count = statistic.len() as f64;
    let mean = statistic.iter().sum::<f64>() / count;
    let variance = statistic
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / count;
    (mean, variance.sqrt())
}

/// Values that differ by no more than this differ by rounding, and tie.
pub fn tolerance(statistic: &[f64]) -> f64 {
    1e-4 * spread(statistic).1
}

/// The share of splits, the observed one included, whose statistic is at least the observed.
pub fn p_value(statistic: &[f64]) -> f64 {
    let least = statistic[0] - tolerance(statistic);
    let smaller = statistic.iter().filter(|&&value| value < least).count();
    (statistic.len() - smaller) as f64 / statistic.len() as f64
}
