//! One permutation test over several views of the pooled samples.
//!
//! Nothing in a view depends on which side a sample came from, so the test is exact. Its statistic
//! is the logarithm of a weighted mean of 1/p over families of statistics.

use ndarray::{Array2, ArrayView2};

use super::{Pooled, classes};
use crate::kernels::gram;
use crate::report::View;
use crate::stats::columns::standardise;
use crate::stats::fusion::Family;
use crate::stats::ranks::{fractions, quantile};
use crate::stats::splits::{Splits, p_value};
use crate::stats::units::numbered;
use crate::stats::{mmd, whiten};

/// The first whitens almost fully, which finds small changes in directions that hardly vary.
const RIDGES: [f32; 2] = [1e-4, 1e-2];
/// What matters in an embedding lies in its leading directions.
const EMBEDDING_RIDGE: f32 = 3e-2;
/// The weight of the properties of texts and signals, which are few, against those of images.
const FEW_PROPERTIES: f64 = 0.25;
/// So high that only the strongest column counts. That holds the test's level where the columns
/// depend on each other and a tally's made-up rows do not show it.
const STRONGEST_ALONE: f64 = 8.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Combined {
    /// Under every split, the observed one first.
    pub statistic: Vec<f64>,
    pub p_value: f64,
    /// Strongest first.
    pub views: Vec<View>,
    /// For each pooled sample, how far it lies in the direction of the evidence.
    pub scores: Vec<f64>,
}

/// A view's name, its description, and its families with their weights.
type Families = (&'static str, &'static str, Vec<(f64, Family)>);

pub fn combined(pooled: &Pooled, splits: &Splits) -> Combined {
    let Some((tamed, wild)) = pooled.without_wild_cells() else {
        return of_all(pooled, splits);
    };
    let mut combined = of_all(&tamed, splits);
    let highest = combined.scores.iter().copied().fold(0.0, f64::max);
    for row in wild {
        combined.scores[row] = highest.next_up();
    }
    combined
}

fn of_all(pooled: &Pooled, splits: &Splits) -> Combined {
    let mut statistic = vec![0.0; splits.count()];
    let mut scores = vec![0.0; pooled.all.len()];
    let (mut views, mut total_weight) = (Vec::new(), 0.0);
    let all = match pooled.bins {
        Some(_) => vec![tallied(pooled, splits)],
        None => families(pooled, splits).into(),
    };
    for (name, description, families) in all {
        let mut own = vec![0.0; splits.count()];
        for (weight, family) in families {
            let Some(evidence) = family.evidence() else {
                continue;
            };
            total_weight += weight;
            own.iter_mut()
                .zip(&evidence)
                .for_each(|(sum, it)| *sum += weight * it);
            let witness = scores.iter_mut().zip(family.witness());
            witness.for_each(|(sum, it)| *sum += weight * evidence[0] * it);
        }
        statistic
            .iter_mut()
            .zip(&own)
            .for_each(|(sum, it)| *sum += it);
        if own[0] > 0.0 {
            let logs: Vec<f64> = own.iter().map(|it| it.ln()).collect();
            views.push(View {
                name: name.into(),
                description: description.into(),
                p_value: p_value(&logs),
                share: own[0],
            });
        }
    }
    if total_weight > 0.0 {
        views.iter_mut().for_each(|view| view.share /= statistic[0]);
        scores.iter_mut().for_each(|score| *score /= statistic[0]);
        statistic
            .iter_mut()
            .for_each(|it| *it = (*it / total_weight).ln());
    }
    views.sort_by(|a, b| b.share.total_cmp(&a.share));
    Combined {
        p_value: p_value(&statistic),
        statistic,
        views,
        scores,
    }
}

fn families(pooled: &Pooled, splits: &Splits) -> [Families; 6] {
    let mut outliers = Family::new(1.0);
    let mut layers = [Family::new(1.0), Family::new(1.0)];
    for group in pooled.layer_groups() {
        whitened(
            pooled.signatures(group).view(),
            splits,
            &mut layers,
            &mut outliers,
        );
    }

    let mut joint = [Family::new(1.0), Family::new(1.0)];
    let mut single = Family::new(2.0);
    let features = pooled.features();
    let rich = features.is_some() || pooled.identity.recipe.image().is_some();
    whitened(pooled.plain().view(), splits, &mut joint, &mut outliers);
    tails(pooled.plain().view(), splits, &mut single);
    let mut columns = Family::new(2.0);
    features.inspect(|features| shapes(features.view(), splits, &mut columns));

    let mut outputs = discrepancy(pooled.matrix(|it| &it.probabilities), splits);
    let related = classes::places(pooled).map(|places| gram(places.view()));
    let [mix, kinds] = [classes::shared(pooled), related].map(|kernel| {
        let mut family = Family::new(1.0);
        if let Some(kernel) = kernel {
            family.add(
                &splits.centred_distances(kernel.view())[0],
                &mmd::witness(kernel.view(), splits.units()),
            );
        }
        family
    });
    let margins = Array2::from_shape_fn((pooled.all.len(), 1), |(i, _)| pooled.all[i].margin());
    tails(standardise(margins.view()).0.view(), splits, &mut outputs);

    let rows = pooled.matrix(|it| &it.embedding);
    let z = rows.as_ref().map(|rows| standardise(rows.view()).0);
    let mut embedding = discrepancy(rows, splits);
    for hat in z
        .iter()
        .flat_map(|z| whiten::hats(z.view(), &[EMBEDDING_RIDGE]))
    {
        embedding.add(
            &splits.centred_distances(hat.view())[0],
            &whiten::likeness(hat.view(), splits.units()),
        );
    }
    let attribution = discrepancy(pooled.matrix(|it| &it.attribution), splits);

    let ([layers, layer_pairs], [joint, joint_pairs]) = (layers, joint);
    let properties = [
        (4.0, joint),
        (1.5, joint_pairs),
        (1.5, single),
        (4.0, columns),
    ]
    .map(|(weight, family)| (weight * if rich { 1.0 } else { FEW_PROPERTIES }, family));
    [
        (
            "properties",
            "plain measurements of the samples",
            properties.into(),
        ),
        (
            "layers",
            "the statistics of the model's layers",
            vec![(2.0, layers), (1.5, layer_pairs)],
        ),
        (
            "outliers",
            "samples that are unlike all others",
            vec![(1.0, outliers)],
        ),
        (
            "outputs",
            "the model's predictions",
            vec![(3.0, mix), (1.0, kinds), (0.5, outputs)],
        ),
        (
            "embedding",
            "the model's last embedding",
            vec![(1.0, embedding)],
        ),
        (
            "attribution",
            "what the model looks at",
            vec![(0.5, attribution)],
        ),
    ]
}

/// A tally knows each column and the model's answers, and nothing of how they go together.
fn tallied(pooled: &Pooled, splits: &Splits) -> Families {
    let mut family = Family::new(STRONGEST_ALONE);
    let predictions = numbered(pooled.all.iter().map(|row| row.prediction()));
    let classes = predictions.iter().max().map_or(0, |last| last + 1);
    let answers = Array2::from_shape_fn((pooled.all.len(), classes + 1), |(row, column)| {
        match column < classes {
            true => f32::from(predictions[row] == column),
            false => pooled.all[row].confidence(),
        }
    });
    for columns in pooled.features().iter().chain([&answers]) {
        tails(columns.view(), splits, &mut family);
        shapes(columns.view(), splits, &mut family);
    }
    (
        "properties",
        "the columns and the predictions, one at a time",
        vec![(1.0, family)],
    )
}

/// The whitened distance between the sides' means. With each sample's product with itself, a few
/// strange samples count as well; without, a small shift of all is not lost among them.
fn whitened(
    z: ArrayView2<f32>,
    splits: &Splits,
    [whole, pairs]: &mut [Family; 2],
    outliers: &mut Family,
) {
    let units = splits.units();
    for (place, hat) in whiten::hats(z, &RIDGES).iter().enumerate() {
        let likeness = whiten::likeness(hat.view(), units);
        let [without_own, with_own] = splits.centred_distances(hat.view());
        pairs.add(&without_own, &likeness);
        whole.add(&with_own, &likeness);
        if place == 0 {
            let remoteness = units.among_equals(&whiten::remoteness(hat.view()));
            let usual = quantile(remoteness.iter().copied(), 0.5);
            let excess = remoteness.iter().map(|it| (it - usual).max(0.0).powi(2));
            outliers.add(&splits.rises(&excess.collect::<Vec<_>>()), &remoteness);
        }
    }
}

/// Whether the target has more than its share of either end of any one column.
fn tails(columns: ArrayView2<f32>, splits: &Splits, family: &mut Family) {
    for column in columns.columns() {
        let below = fractions(&column.to_vec());
        for side in [0.0, 1.0] {
            let surprise: Vec<f64> = below.iter().map(|it| -f64::abs(side - it).ln()).collect();
            family.add(&splits.rises(&surprise), &surprise);
        }
    }
}

/// Whether the middle of any one column has moved, or has more than its share of the target, as it
/// does where a column is stuck or has shrunk.
fn shapes(columns: ArrayView2<f32>, splits: &Splits, family: &mut Family) {
    for column in columns.columns() {
        let below = fractions(&column.to_vec());
        let above = below.iter().map(|share| 1.0 - share).collect();
        let central = below.iter().map(|share| -f64::abs(share - 0.5)).collect();
        for scores in [below, above, central] {
            family.add(&splits.rises(&scores), &scores);
        }
    }
}

fn discrepancy(rows: Option<Array2<f32>>, splits: &Splits) -> Family {
    let mut family = Family::new(1.0);
    if let Some(kernel) = rows.and_then(|rows| mmd::kernel(rows.view())) {
        family.add(
            &splits.distances(kernel.view()),
            &mmd::witness(kernel.view(), splits.units()),
        );
    }
    family
}
