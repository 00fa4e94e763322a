//! What the model predicts on either side, whether or not that has changed.

use ndarray::{ArrayView2, Axis};

use super::measured::{Gauge, Kinds, Measured};
use crate::evidence::Histograms;
use crate::task::figures::Prediction;
use crate::words::capital;

const CLASSES_SHOWN: usize = 12;
const GAUGES_SHOWN: usize = 6;

/// Each class's mean on either side, the largest change first, or without a reference the largest.
/// The first so many samples are the reference's.
pub fn by_class(
    axis: &str,
    amounts: ArrayView2<f32>,
    reference: usize,
    name: &dyn Fn(usize) -> String,
) -> Prediction {
    let (old, new) = amounts.split_at(Axis(0), reference);
    let [old, new] =
        [old, new].map(|side| side.mapv(f64::from).mean_axis(Axis(0)).unwrap_or_default());
    let at = |class: usize| [&old, &new].map(|side| side.get(class).copied().unwrap_or_default());
    let mut classes: Vec<usize> = (0..amounts.ncols())
        .filter(|&class| at(class) != [0.0; 2])
        .collect();
    let change = |class: usize| (at(class)[1] - at(class)[0]).abs();
    classes.sort_by(|&a, &b| change(b).total_cmp(&change(a)));
    classes.truncate(CLASSES_SHOWN);
    let [reference, target] = [&old, &new].map(|side| {
        classes
            .iter()
            .filter_map(|&class| side.get(class).copied())
            .collect()
    });
    Prediction {
        name: axis.into(),
        reference: None,
        target: None,
        histograms: Histograms {
            axis: axis.into(),
            edges: Vec::new(),
            categories: classes.into_iter().map(name).collect(),
            reference,
            target,
        },
    }
}

pub(super) fn of_gauge(gauge: &Gauge, reference: usize) -> Prediction {
    let ([old, new], name) = (gauge.sides(reference), capital(&gauge.name));
    let [reference, target] = gauge.means(reference);
    let histograms = Histograms::of(&name, [&old, &new]);
    Prediction {
        name,
        reference,
        target,
        histograms,
    }
}

/// By the samples that have each class, or by its area.
pub(super) fn of_kinds(kinds: &Kinds, area: bool, reference: usize) -> Prediction {
    let name = |class: usize| kinds.names[class].clone();
    match area {
        true => by_class(
            "Share of the pixels",
            kinds.amounts.view(),
            reference,
            &name,
        ),
        false => by_class(
            &format!("Share of the {}s", kinds.noun),
            kinds.present.view(),
            reference,
            &name,
        ),
    }
}

pub(super) fn all(Measured { gauges, kinds }: &Measured, reference: usize) -> Vec<Prediction> {
    let known = gauges
        .iter()
        .filter(|gauge| gauge.values.iter().any(Option::is_some));
    let gauges = known
        .take(GAUGES_SHOWN)
        .map(|gauge| of_gauge(gauge, reference));
    let classes = kinds.iter().flat_map(|kinds| {
        let areas = [false, true]
            .into_iter()
            .filter(|&area| !area || kinds.areas);
        areas.map(move |area| of_kinds(kinds, area, reference))
    });
    let classes = classes.filter(|chart| !chart.histograms.categories.is_empty());
    classes.chain(gauges).collect()
}
