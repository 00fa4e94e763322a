//! How the columns of a table go together: the rank correlation of each pair.

use serde::{Deserialize, Serialize};

use super::ranks::fractions;

/// A column counts only if so many rows differ from its commonest value, and a pair only if so many
/// have both. With fewer, a correlation would tell of single rows.
const FEWEST: usize = 20;

/// Spearman's correlation of two columns.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub value: f32,
    /// The inverse of a variance that its own does not exceed, whatever the ties.
    pub weight: f32,
}

impl Link {
    /// As of both sets of rows together, if each column is distributed alike in the two.
    pub fn with(self, other: Self) -> Self {
        let weight = self.weight + other.weight;
        let value = (self.value * self.weight + other.value * other.weight) / weight;
        Self { value, weight }
    }

    /// So coarse that a single row hardly ever shows in it.
    pub fn rounded(self) -> Self {
        Self {
            value: (self.value * 20.0).round() / 20.0,
            weight: ((self.weight.log2() * 2.0).floor() / 2.0).exp2().round(),
        }
    }
}

/// The pairs of columns, in the order of [`links`].
pub fn pairs() -> impl Iterator<Item = [usize; 2]> {
    (1..).flat_map(|second| (0..second).map(move |first| [first, second]))
}

/// A cell is `None` where it holds no quantity.
pub fn links(rows: &[&[Option<f32>]]) -> Vec<Option<Link>> {
    let width = rows.iter().map(|row| row.len()).min().unwrap_or(0);
    let columns = Vec::from_iter((0..width).map(|at| ranks(rows.iter().map(|row| row[at]))));
    let pairs = pairs().take_while(|&[_, second]| second < width);
    pairs
        .map(|[a, b]| link(columns[a].as_ref()?, columns[b].as_ref()?))
        .collect()
}

fn ranks(cells: impl Iterator<Item = Option<f32>> + Clone) -> Option<Vec<Option<f64>>> {
    let mut present = Vec::from_iter(cells.clone().flatten());
    let mut fractions = fractions(&present).into_iter();
    present.sort_by(f32::total_cmp);
    let commonest = present.chunk_by(|a, b| a == b).map(<[f32]>::len).max()?;
    (present.len() - commonest >= FEWEST)
        .then(|| cells.map(|it| it.and_then(|_| fractions.next())).collect())
}

fn link(first: &[Option<f64>], second: &[Option<f64>]) -> Option<Link> {
    let both = Vec::from_iter(first.iter().zip(second).filter_map(|(a, b)| a.zip(*b)));
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        both.iter().map(|&(x, y)| of(x, y)).sum::<f64>() / both.len() as f64
    };
    let (u, v) = (mean(&|x, _| x), mean(&|_, y| y));
    let moments =
        |power: i32| mean(&|x, _| (x - u).powi(power)) * mean(&|_, y| (y - v).powi(power));
    let squares = moments(2);
    (both.len() >= FEWEST && squares > 1e-12).then(|| Link {
        value: (mean(&|x, y| (x - u) * (y - v)) / squares.sqrt()) as f32,
        weight: (both.len() as f64 * squares / moments(4).sqrt()) as f32,
    })
}
