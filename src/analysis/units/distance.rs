//! How far some of the target's units lie from the reference, by the measure of its own.

use ndarray::{Array1, Array2, Axis, s};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::observation::Pooled;
use crate::stats::ranks::quantile;

/// A unit that is far off is this many times as far as any of the reference's, in squared distance.
const FAR: f64 = 4.0;
/// The share of the threshold that may go to calling an ordinary unit far off.
const RISK: f64 = 0.2;
/// This squared distance, in the reference's variances, is far off whatever its units are like.
const OUTSIDE: f64 = 50.0;
/// A column counts as varying by at least this share of what it does over both sides.
const LEAST_DEVIATION: f32 = 0.2;
/// The median of χ² with one degree of freedom.
const MEDIAN_SQUARE: f64 = 0.455;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::analysis) struct Standing {
    /// Its squared distance over that of the furthest unit of the reference.
    pub ratio: f64,
    /// No chance unit would be so far off, however few the units are.
    pub far: bool,
}

/// Centred on the reference, and in its deviations.
fn scaled(view: &Array2<f32>, reference: usize) -> Option<Array2<f32>> {
    let own = view.slice(s![..reference, ..]);
    let floor = view.std_axis(Axis(0), 0.0) * LEAST_DEVIATION + 1e-9;
    let mut deviations = own.std_axis(Axis(0), 0.0);
    deviations.zip_mut_with(&floor, |deviation, &least| {
        *deviation = deviation.max(least)
    });
    let centre = own.mean_axis(Axis(0)).filter(|centre| !centre.is_empty())?;
    Some((view - &centre) / deviations)
}

fn distance(view: &Array2<f32>, unit: &[usize]) -> f64 {
    let mut sum = Array1::<f32>::zeros(view.ncols());
    unit.iter().for_each(|&sample| sum += &view.row(sample));
    f64::from(sum.dot(&sum)) / (unit.len().pow(2) * view.ncols()) as f64
}

/// The standing of each of the target's units. Where the reference has fewer than two, the target's
/// own give the measure, if they are enough.
pub(super) fn standings(
    pooled: &Pooled,
    [reference, target]: [&[Vec<usize>]; 2],
    threshold: f64,
) -> Vec<Standing> {
    if target.is_empty() {
        return Vec::new();
    }
    let mut standings = vec![Standing::default(); target.len()];
    let views = [pooled.outline(), pooled.plain()].map(|view| scaled(view, pooled.reference));
    for view in views.iter().flatten() {
        let distances: Vec<f64> = target.iter().map(|unit| distance(view, unit)).collect();
        let (usual, most, freedom) = if reference.len() > 1 {
            let own = reference.iter().map(|unit| {
                let rest = 1.0 - unit.len() as f64 / pooled.reference as f64;
                distance(view, unit) / (rest * rest)
            });
            let (sum, most) = own.fold((0.0, 0.0), |(sum, most), distance| {
                (sum + distance, distance.max(most))
            });
            (sum / reference.len() as f64, most, reference.len() - 1)
        } else {
            let usual = quantile(distances.iter().copied(), 0.5) / MEDIAN_SQUARE;
            (usual, usual, target.len() / 2)
        };
        // At worst the units differ in one direction, and a distance is the square of a t statistic.
        let tail = RISK * threshold / (2 * views.len() * target.len()) as f64;
        let t = StudentsT::new(0.0, 1.0, freedom as f64).map(|t| t.inverse_cdf(tail));
        let least = t.map_or(f64::INFINITY, |t| t * t);
        for ((standing, distance), unit) in standings.iter_mut().zip(distances).zip(target) {
            let error = 1.0 / unit.len() as f64;
            let ratio = distance / (most + error);
            standing.ratio = standing.ratio.max(ratio);
            standing.far |= match reference.len() {
                0 | 1 if distance > OUTSIDE => true,
                _ => ratio > FAR && distance > OUTSIDE.min(least * (usual + error)),
            };
        }
    }
    standings
}
