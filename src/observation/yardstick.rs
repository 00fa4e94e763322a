//! Scores one sample at a time by how unusual it is for a reference, or for the stored statistics.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::pooled::{Pooled, log_deviation};
use super::record::Observation;
use crate::model::Input;
use crate::stats::columns::stack;
use crate::stats::ranks::quantile;
use crate::stats::ruler::Ruler;
use crate::stats::scores::Channel;
use crate::stats::splits::spread;

/// The reference's own samples are scored by rulers that did not see them, in so many parts.
const FOLDS: usize = 5;
/// So many evenly spaced channels stand for a group of layers.
const CHANNELS: usize = 128;
/// The ranks, from the top, of the reference's scores that a target's are counted against.
pub const RANKS: [usize; 3] = [1, 3, 10];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Source {
    Properties,
    Cells,
    Channels(Vec<usize>),
}

impl Source {
    fn of_layers(identity: &Identity, layers: Range<usize>) -> Self {
        let spans = identity.spans();
        let live = layers.flat_map(|layer| identity.layers[layer].live(spans[layer].start));
        let live = Vec::from_iter(live);
        let step = live.len().div_ceil(CHANNELS).max(1);
        Self::Channels(live.into_iter().step_by(step).collect())
    }

    /// Empty where the sample lacks it.
    fn row(&self, identity: &Identity, sample: &Observation) -> Vec<f32> {
        let steps = &identity.recipe.steps;
        match self {
            Self::Properties => sample.properties.clone(),
            Self::Cells if identity.has_model() => sample.pixels.clone(),
            // The codes of categories are no sizes. The layers have signs for them, unless the row is made up.
            Self::Cells if !sample.mean.is_empty() => sample.mean.clone(),
            Self::Cells => ndarray::ArrayD::from_shape_vec(steps.shape(), sample.pixels.clone())
                .map(|row| steps.represent(&Input::Tensor(row)).0)
                .map_or(Vec::new(), |layers| {
                    layers.into_iter().flat_map(|layer| layer.mean).collect()
                }),
            Self::Channels(channels) => {
                let moments = |&at: &usize| {
                    Some([
                        *sample.mean.get(at)?,
                        log_deviation(*sample.variance.get(at)?),
                    ])
                };
                channels.iter().filter_map(moments).flatten().collect()
            }
        }
    }
}

/// A ruler, with the usual distance of the reference's samples and their spread above it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct View(Source, Ruler, [f64; 2]);

/// The default one has no reference.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Yardstick {
    views: Vec<View>,
    /// The mean and the deviation of the reference's scores.
    scale: [f64; 2],
    /// The number of the reference's samples, and its scores at those of the [`RANKS`] that it has.
    pub samples: usize,
    pub cuts: Vec<f64>,
}

impl Yardstick {
    /// `None` where the reference holds nothing of single samples.
    pub fn new(identity: &Identity, reference: &[&Observation]) -> Option<Self> {
        let groups = Pooled::new(identity, &[], &[]).layer_groups().into_iter();
        let cells = identity.recipe.steps.traits().row.then_some(Source::Cells);
        let sources = (groups.map(|layers| Source::of_layers(identity, layers)))
            .chain([Source::Properties])
            .chain(cells);
        let (mut views, mut scores) = (Vec::new(), vec![f64::MIN; reference.len()]);
        for source in sources {
            let rows = Vec::from_iter(reference.iter().map(|it| source.row(identity, it)));
            let Some((ruler, unseen)) = cross_fitted(&rows) else {
                continue;
            };
            let [usual, high] = [0.5, 0.9].map(|share| quantile(unseen.iter().copied(), share));
            let view = View(source, ruler, [usual, (high - usual).max(0.05)]);
            for (score, distance) in scores.iter_mut().zip(unseen) {
                *score = score.max(view.standard(distance));
            }
            views.push(view);
        }
        views.first()?;
        let (mean, deviation) = spread(&scores);
        let scale = [mean, deviation.max(0.1)];
        scores.sort_by(|a, b| b.total_cmp(a));
        let cuts = RANKS.iter().filter_map(|rank| scores.get(rank - 1));
        Some(Self {
            cuts: cuts.map(|score| (score - scale[0]) / scale[1]).collect(),
            samples: reference.len(),
            views,
            scale,
        })
    }

    /// By the view in which it lies furthest out, in deviations of the reference's scores. Without a
    /// reference it is the sample's own cosine score.
    pub fn score(&self, identity: &Identity, sample: &Observation) -> f64 {
        let scores = (self.views.iter())
            .map(|view| view.standard(view.1.distance(&view.0.row(identity, sample))));
        match scores.reduce(f64::max) {
            Some(score) => (score - self.scale[0]) / self.scale[1],
            None => against_stored(identity, sample),
        }
    }
}

impl View {
    fn standard(&self, distance: f64) -> f64 {
        (distance - self.2[0]) / self.2[1]
    }
}

/// The ruler of all rows, and each row's distance by that of the other folds.
fn cross_fitted(rows: &[Vec<f32>]) -> Option<(Ruler, Vec<f64>)> {
    let without = |fold: Option<usize>| {
        let kept = rows
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(at % FOLDS) != fold);
        Ruler::fit(stack(kept.map(|(_, row)| &row[..])).view())
    };
    let folds: Vec<Ruler> = (0..FOLDS).map(Some).map(without).collect::<Option<_>>()?;
    let unseen = rows.iter().zip(folds.iter().cycle());
    Some((
        without(None)?,
        unseen.map(|(row, ruler)| ruler.distance(row)).collect(),
    ))
}

fn against_stored(identity: &Identity, sample: &Observation) -> f64 {
    let layers = identity.layers.iter().zip(identity.spans());
    let by_layer = layers
        .filter(|(layer, _)| layer.stored && layer.dead.len() < layer.channels)
        .map(|(layer, span)| {
            let scores = layer.live(span.start).map(|at| {
                // A channel of one position has no spread, and its cosine score would always be ½.
                let variance = Some(sample.variance[at]).filter(|&it| it > 0.0);
                let channel = Channel {
                    mean: sample.mean[at].into(),
                    variance: variance.unwrap_or(1.0).into(),
                };
                channel.cosine(Channel::STANDARD)
            });
            scores.sum::<f64>() / (layer.channels - layer.dead.len()) as f64
        });
    let by_layer = Vec::from_iter(by_layer);
    by_layer.iter().sum::<f64>() / by_layer.len().max(1) as f64
}
