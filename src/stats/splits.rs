//! Random ways to split the pooled samples into a reference and a target.
//!
//! Pooled samples are numbered with the reference first. Every statistic here is computed for all
//! splits at once, and its first value is that of the observed split.

use ndarray::{Array2, ArrayView2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::kernels::matmul;

/// Looking up the pairs of a side beats the matrix product while it has under this share.
const SPARSE_SHARE: f64 = 0.15;
/// Splits in one matrix product, which bounds the memory of many permutations.
const BLOCK: usize = 1_024;
/// Columns of a symmetric matrix in one product. Blocks above the diagonal are left out.
const PANEL: usize = 256;

#[derive(Debug, Clone)]
pub struct Splits {
    pub reference: usize,
    pub target: usize,
    /// For each split, the samples of the smaller side in rising order.
    members: Array2<u32>,
}

impl Splits {
    /// Neither side may be empty.
    pub fn new(reference: usize, target: usize, permutations: usize, seed: u32) -> Self {
        // Drawn as u32, since a draw of usize differs between 32 and 64 bits.
        let total = (reference + target) as u32;
        let mut order: Vec<u32> = (0..total).collect();
        if target <= reference {
            order.rotate_left(reference);
        }
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        let size = reference.min(target);
        let mut members = Array2::zeros((permutations + 1, size));
        for mut split in members.rows_mut() {
            order[..size].sort_unstable();
            split
                .iter_mut()
                .zip(&order)
                .for_each(|(to, from)| *to = *from);
            for place in 0..size as u32 {
                order.swap(place as usize, random.random_range(place..total) as usize);
            }
        }
        Self {
            reference,
            target,
            members,
        }
    }

    /// The observed split and the permutations.
    pub fn count(&self) -> usize {
        self.members.nrows()
    }

    fn total(&self) -> usize {
        self.reference + self.target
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
        let (n, m) = (self.target as f32, self.reference as f32);
        let scale = (1.0 / n + 1.0 / m) * if n <= m { 1.0 } else { -1.0 };
        let centred = (&columns - &super::columns::means(columns)) * scale;
        let mut sums = Array2::zeros((self.count(), columns.ncols()));
        for (mut block, ones) in sums
            .axis_chunks_iter_mut(Axis(0), BLOCK)
            .zip(self.indicators())
        {
            block.assign(&matmul(ones.view(), centred.view()));
        }
        sums
    }

    /// For each split, the sum of a symmetric matrix over the ordered pairs of different samples on
    /// the smaller side.
    pub fn pair_sums(&self, matrix: ArrayView2<f32>) -> Vec<f64> {
        let total = self.total();
        // Without its mean, the sums lose no digits to a constant.
        let mean = matrix.row(0).slice(s![1..]).mean().unwrap_or_default();
        let mut lower = Array2::zeros((total, total));
        for (i, mut row) in lower.rows_mut().into_iter().enumerate() {
            row.slice_mut(s![..i])
                .zip_mut_with(&matrix.slice(s![i, ..i]), |to, from| *to = from - mean);
        }
        let size = self.members.ncols() as f64;
        let sums = match self.sparse() {
            true => self.looked_up(&lower),
            false => self.multiplied(&lower),
        };
        (sums.into_iter())
            .map(|sum| 2.0 * sum + f64::from(mean) * size * (size - 1.0))
            .collect()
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

    /// For each split, the sum of a vector over the smaller side.
    pub fn sums(&self, values: &[f64]) -> Vec<f64> {
        let splits = self.members.rows().into_iter();
        splits
            .map(|members| members.iter().map(|&i| values[i as usize]).sum())
            .collect()
    }

    /// For each split, the sum of a vector over the target, up to a constant.
    pub fn rises(&self, values: &[f64]) -> Vec<f64> {
        let sign = if self.target <= self.reference {
            1.0
        } else {
            -1.0
        };
        self.sums(values)
            .into_iter()
            .map(|sum| sign * sum)
            .collect()
    }
}

/// The smallest p-value that any permutation test can reach with these sizes. Where they are equal,
/// swapping the sides gives the same distance.
pub fn smallest_p(reference: usize, target: usize) -> f64 {
    let ways = statrs::function::factorial::ln_binomial((reference + target) as u64, target as u64);
    let mirrored = if reference == target { 2.0 } else { 1.0 };
    (mirrored * (-ways).exp()).min(1.0)
}

/// The mean and standard deviation of a statistic over all splits.
pub fn spread(statistic: &[f64]) -> (f64, f64) {
    let count = statistic.len() as f64;
    let mean = statistic.iter().sum::<f64>() / count;
    let variance = statistic.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count;
    (mean, variance.sqrt())
}

/// Values that differ by no more than this differ by rounding, and tie.
pub fn tolerance(statistic: &[f64]) -> f64 {
    1e-4 * spread(statistic).1
}

/// The share of splits, the observed one included, whose statistic is at least the observed.
pub fn p_value(statistic: &[f64]) -> f64 {
    let least = statistic[0] - tolerance(statistic);
    let smaller = statistic.iter().filter(|&&it| it < least).count();
    (statistic.len() - smaller) as f64 / statistic.len() as f64
}
