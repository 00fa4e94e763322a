//! One permutation test over several views of the pooled samples.
//!
//! Nothing in a view depends on which side a sample came from, so the test is exact. Its statistic
//! is the logarithm of a weighted mean of 1/p over families of statistics.

use ndarray::ArrayView2;

use crate::observation::Pooled;
use crate::report::View;

use crate::stats::families::{partial_discrepancy, shapes, tails, vectors};
use crate::stats::fusion::Family;
use crate::stats::ranks::quantile;
use crate::stats::splits::{Splits, p_value};

use crate::stats::whiten;
use crate::task;

/// The first whitens almost fully, which finds small changes in directions that hardly vary.
const RIDGES: [f32; 2] = [1e-4, 1e-2];
/// The weight of the properties of texts and signals, which are few, against those of images.
const FEW_PROPERTIES: f64 = 0.25;
/// Each family's weight in the verdict. They were chosen on the sensitivity benchmark, with MNIST,
/// Fashion-MNIST and CIFAR-100, and `columns` on tables. The task weighs its own outputs.
const WEIGHTS: Weights = Weights {
    properties: 4.0,
    property_pairs: 1.5,
    property_tails: 1.5,
    columns: 4.0,
    layers: 2.0,
    layer_pairs: 1.5,
    outliers: 1.0,
    embedding: 1.0,
    attribution: 0.5,
};
/// So high that only the strongest column counts. That holds the test's level where the columns
/// depend on each other and a tally's made-up rows do not show it.
const STRONGEST_ALONE: f64 = 8.0;

struct Weights {
    properties: f64,
    property_pairs: f64,
    property_tails: f64,
    columns: f64,
    layers: f64,
    layer_pairs: f64,
    outliers: f64,
    embedding: f64,
    attribution: f64,
}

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

/// One view's statistics.
struct Families {
    name: &'static str,
    description: &'static str,
    weighted: Vec<(f64, Family)>,
}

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
    for Families {
        name,
        description,
        weighted,
    } in all
    {
        let mut own = vec![0.0; splits.count()];
        for (weight, family) in weighted {
            let Some(evidence) = family.evidence() else {
                continue;
            };
            total_weight += weight;
            own.iter_mut()
                .zip(&evidence)
                .for_each(|(sum, term)| *sum += weight * term);
            let witness = scores.iter_mut().zip(family.witness());
            witness.for_each(|(sum, part)| *sum += weight * evidence[0] * part);
        }
        statistic
            .iter_mut()
            .zip(&own)
            .for_each(|(sum, term)| *sum += term);
        if own[0] > 0.0 {
            let logs: Vec<f64> = own.iter().map(|term| term.ln()).collect();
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
            .for_each(|sum| *sum = (*sum / total_weight).ln());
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
    let rich = features.is_some() || pooled.identity.recipe.steps.traits().rich;
    whitened(pooled.plain().view(), splits, &mut joint, &mut outliers);
    tails(pooled.plain().view(), splits, &mut single);
    let mut columns = Family::new(2.0);
    features.inspect(|features| shapes(features.view(), splits, &mut columns));

    // The columns of a table have no common unit until they are standardised.
    let modelled = pooled.identity.has_model();
    let embedding = pooled
        .matrix(|sample| &sample.embedding)
        .or_else(|| (!modelled).then(|| pooled.plain().clone()));
    let embedding = vectors(embedding, splits);
    let attribution = pooled.matrix(|sample| &sample.attribution);
    let attribution = partial_discrepancy(attribution, &pooled.attributed(), splits);

    let ([layers, layer_pairs], [joint, joint_pairs]) = (layers, joint);
    let properties = [
        (WEIGHTS.properties, joint),
        (WEIGHTS.property_pairs, joint_pairs),
        (WEIGHTS.property_tails, single),
        (WEIGHTS.columns, columns),
    ]
    .map(|(weight, family)| (weight * if rich { 1.0 } else { FEW_PROPERTIES }, family));
    [
        Families {
            name: "properties",
            description: "plain measurements of the samples",
            weighted: properties.into(),
        },
        Families {
            name: "layers",
            description: if modelled {
                "the statistics of the model's layers"
            } else {
                "the statistics of a fixed representation"
            },
            weighted: vec![(WEIGHTS.layers, layers), (WEIGHTS.layer_pairs, layer_pairs)],
        },
        Families {
            name: "outliers",
            description: "samples that are unlike all others",
            weighted: vec![(WEIGHTS.outliers, outliers)],
        },
        Families {
            name: "outputs",
            description: "the model's predictions",
            weighted: task::of(pooled.identity).families(pooled, splits),
        },
        Families {
            name: "embedding",
            description: if modelled {
                "the model's last embedding"
            } else {
                "each sample as one vector"
            },
            weighted: vec![(WEIGHTS.embedding, embedding)],
        },
        Families {
            name: "attribution",
            description: "what the model looks at",
            weighted: vec![(WEIGHTS.attribution, attribution)],
        },
    ]
}

/// A tally knows each column and the model's answers, and nothing of how they go together.
fn tallied(pooled: &Pooled, splits: &Splits) -> Families {
    let mut family = Family::new(STRONGEST_ALONE);
    let answers = task::of(pooled.identity).columns(pooled);
    for columns in pooled.features().iter().chain(&answers) {
        tails(columns.view(), splits, &mut family);
        shapes(columns.view(), splits, &mut family);
    }
    Families {
        name: "properties",
        description: if answers.is_some() {
            "the columns and the predictions, one at a time"
        } else {
            "the columns, one at a time"
        },
        weighted: vec![(1.0, family)],
    }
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
        let likeness = whiten::likeness(hat.matrix(), units);
        let [without_own, with_own] = splits.centred_distances(hat);
        pairs.add(&without_own, &likeness);
        whole.add(&with_own, &likeness);
        if place == 0 {
            let remoteness = units.among_equals(&whiten::remoteness(hat.matrix()));
            let usual = quantile(remoteness.iter().copied(), 0.5);
            let excess = remoteness
                .iter()
                .map(|distance| (distance - usual).max(0.0).powi(2));
            outliers.add(&splits.rises(&excess.collect::<Vec<_>>()), &remoteness);
        }
    }
}
