//! Signs of harm that several tasks share. Each is judged against the same permutations as the verdict.

use ndarray::{Array2, ArrayView2};

use super::figures::Harm;
use crate::evidence::{CAUSE_ALPHA, Level};
use crate::stats::columns::standardise;
use crate::stats::ranks::quantile;
use crate::stats::splits::{Splits, p_value, spread};

/// Where `moderate` and `high` begin, as the share of the predictions that moved.
pub const SHIFT_BANDS: [f64; 2] = [0.1, 0.3];
/// A model can be as sure as before of samples that it sees differently, and wrong more often. So a
/// move of its embedding by this many standard deviations is `moderate`.
const EMBEDDING_SHIFT: [f64; 2] = [0.125, f64::INFINITY];
/// A sign counts only this many standard errors away from no change.
pub const SURE: f64 = 2.5;
/// A class has vanished if it keeps no more than this share of its samples.
const VANISHED: f64 = 0.1;
/// Changes are looked for in this many of the most frequent classes.
const MOST_CLASSES: usize = 100;
/// A class in fewer samples than this can show no change.
const FEWEST: f32 = 3.0;

pub const BY_EMBEDDING: &str = "the move of the model's embedding";
pub const BY_CONFIDENCE: &str = "the fall in confidence";
pub const BY_VANISHING: &str = "a class that has vanished";
pub const BY_BROKEN: &str = "a column that is stuck or in another unit";

/// A sign's size, and the level that it is sure of.
#[derive(Clone, Copy)]
pub struct Sign {
    pub size: f64,
    pub level: Level,
}

impl Sign {
    pub fn new(size: f64, bands: [f64; 2], sure: bool) -> Self {
        let level = if sure {
            Level::of(size, bands)
        } else {
            Level::Low
        };
        Self { size, level }
    }

    /// From the share of the predictions that moved under each split.
    pub fn of_shift(moved: &[f64]) -> Self {
        let size = (moved[0] - quantile(moved[1..].iter().copied(), 0.5)).max(0.0);
        Self::new(size, SHIFT_BANDS, size > SURE * spread(&moved[1..]).1)
    }

    /// The root mean square of how far the means have moved, in standard deviations: the least that
    /// sampling error leaves room for.
    pub fn of_embeddings(embeddings: Option<Array2<f32>>, splits: &Splits) -> Option<Self> {
        let differences = splits.differences(standardise(embeddings?.view()).0.view());
        let squares = differences.rows().into_iter();
        let squares: Vec<f64> = squares
            .map(|row| row.pow2().mean().unwrap_or(0.0).into())
            .collect();
        let (usual, error) = spread(&squares[1..]);
        let size = (squares[0] - usual - SURE * error).max(0.0).sqrt();
        Some(Self::new(size, EMBEDDING_SHIFT, true))
    }
}

pub fn level(sign: Option<Sign>) -> Level {
    sign.map_or(Level::Low, |sign| sign.level)
}

pub fn moderate_if(holds: bool) -> Level {
    if holds { Level::Moderate } else { Level::Low }
}

impl Harm {
    /// At the first of the signs with the highest level, and without figures.
    pub(super) fn by(signs: &[(Level, &str)]) -> Self {
        let signs = signs.iter().rev().filter(|sign| sign.0 > Level::Low);
        let (level, sign) = *signs.max_by_key(|sign| sign.0).unwrap_or(&(Level::Low, ""));
        Self {
            level,
            sign: sign.into(),
            confidence_drop: None,
            class_shift: None,
            output_shift: None,
            embedding_shift: None,
            accuracy_loss: None,
        }
    }
}

/// For each split, half the summed differences between the sides' means. For probabilities that is
/// the total variation distance.
pub fn distances(amounts: ArrayView2<f32>, splits: &Splits) -> Vec<f64> {
    let differences = splits.differences(amounts);
    let rows = differences.rows().into_iter();
    rows.map(|row| row.fold(0.0, |sum, it| sum + f64::from(it.abs()) / 2.0))
        .collect()
}

/// How surely one of several measurements has risen.
#[derive(Clone, Copy)]
pub struct Move {
    /// In standard errors.
    pub z: f64,
    /// The chance that any of them moves this far either way.
    pub p_value: f64,
}

impl Move {
    pub fn each(columns: &[Vec<f64>], splits: &Splits) -> Vec<Self> {
        let mut largest = vec![0f64; splits.count()];
        let observed = columns.iter().map(|column| {
            let rises = splits.rises(column);
            let (mean, deviation) = spread(&rises);
            let z = |rise: f64| {
                if deviation > 1e-9 {
                    (rise - mean) / deviation
                } else {
                    0.0
                }
            };
            (largest.iter_mut().zip(&rises))
                .for_each(|(most, &rise)| *most = most.max(z(rise).abs()));
            z(rises[0])
        });
        let observed: Vec<f64> = observed.collect();
        let judged = observed.into_iter().map(|z| {
            largest[0] = z.abs();
            Self {
                z,
                p_value: p_value(&largest),
            }
        });
        judged.collect()
    }

    pub fn is_sure(self) -> bool {
        self.p_value <= CAUSE_ALPHA
    }
}

/// The columns of the classes that are in enough samples, the most frequent first.
pub fn frequent(present: ArrayView2<f32>) -> Vec<usize> {
    let counts = present.sum_axis(ndarray::Axis(0));
    let mut classes: Vec<usize> = (0..counts.len())
        .filter(|&class| counts[class] >= FEWEST)
        .collect();
    classes.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    classes.truncate(MOST_CLASSES);
    classes
}

pub fn column(matrix: ArrayView2<f32>, at: usize) -> Vec<f64> {
    matrix
        .column(at)
        .iter()
        .map(|&value| value.into())
        .collect()
}

/// The means of the reference, which has the first so many values, and of the target.
pub fn side_means(values: &[f64], reference: usize) -> [f64; 2] {
    <[_; 2]>::from(values.split_at(reference)).map(|side| spread(side).0)
}

pub fn is_vanished([old, new]: [f64; 2]) -> bool {
    old > 0.0 && new <= VANISHED * old
}

/// Whether some class is surely all but gone. `present` is 1 where a sample has a class.
pub fn any_vanished(present: ArrayView2<f32>, splits: &Splits) -> bool {
    let columns: Vec<_> = frequent(present)
        .into_iter()
        .map(|class| column(present, class))
        .collect();
    let gone =
        |column: &Vec<f64>| is_vanished(side_means(column, splits.units().reference_samples()));
    columns.iter().any(gone)
        && (columns.iter().zip(Move::each(&columns, splits)))
            .any(|(column, moved)| moved.is_sure() && gone(column))
}
