//! The scores of channels, layers and the model, from the moments of all samples.

use super::index::{BANDS, FIXED_SCALE, Index, varies, weight};
use crate::Options;
use crate::evidence::Level;
use crate::profile::Profile;
use crate::report::{Baseline, ChannelDrift, Interval, LayerDrift, ModelScores, Normal, Scores};
use crate::stats::scores::{self, Channel, Four};

const Z_95: f64 = 1.96;
/// How many of a layer's channels the report shows.
const SHOWN_CHANNELS: usize = 8;

impl From<Four> for Scores {
    fn from([cosine, wasserstein, kl, z]: Four) -> Self {
        Self {
            cosine,
            wasserstein,
            kl,
            z,
        }
    }
}

impl From<Channel> for Normal {
    fn from(channel: Channel) -> Self {
        Self {
            mean: channel.mean,
            deviation: channel.variance.sqrt(),
        }
    }
}

/// The layers that have a baseline and a live channel.
pub(super) fn layers(
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) -> Vec<LayerDrift> {
    let (identity, sums) = (target.identity(), target.sums());
    let refined = sums.is_refined();
    let [stored, stored_plain] = [refined, false].map(|refined| target.stored_scores(refined));
    let layers = identity.layers.iter().zip(identity.spans()).enumerate();
    let drifts = layers.filter_map(|(l, (layer, span))| {
        let baseline = |c| match reference {
            Some(reference) => {
                Some(reference.sums().channel(l, c)).filter(|&channel| varies(channel))
            }
            None => layer.stored.then_some(Channel::STANDARD),
        };
        let live: Vec<_> = layer
            .live(span.start)
            .filter_map(|c| Some((c, baseline(c)?)))
            .collect();
        let scored = |refined| {
            live.iter()
                .map(move |&(c, baseline)| sums.scores(l, c, baseline, refined))
        };
        let whole = |refined| scores::mean(scored(refined).map(|layer| (1.0, layer)));
        let (scores, plain) = match reference {
            Some(_) => (whole(refined)?, whole(false)?),
            None => (stored[l]?, stored_plain[l]?),
        };
        let mut channels: Vec<_> = (live.iter().zip(scored(refined)))
            .map(|(&(c, baseline), scores)| ChannelDrift {
                channel: c - span.start,
                scores: scores.into(),
                baseline: baseline.into(),
                observed: sums.channel(l, c).into(),
            })
            .collect();
        // Unlike the cosine score, this one sees a change of scale.
        channels.sort_by(|a, b| b.scores.wasserstein.total_cmp(&a.scores.wasserstein));
        channels.truncate(SHOWN_CHANNELS);
        Some(LayerDrift {
            name: layer.name.clone(),
            scores: scores.into(),
            unrefined: refined.then(|| plain.into()),
            stored: reference.and(stored[l]).map(Scores::from),
            weight: weight(identity, l, options),
            live: live.len(),
            dead: layer.channels - live.len(),
            channels,
        })
    });
    drifts.collect()
}

/// The model's scores against its stored statistics, or else against the reference.
pub(super) fn scores(
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) -> Option<Scores> {
    let reference = reference.filter(|_| target.identity().stored_layers() == 0);
    let layers = layers(target, reference, options);
    model(&layers, Baseline::Stored, None, None).map(|model| model.scores)
}

/// The weighted mean over layers, if any has weight.
pub(super) fn model(
    layers: &[LayerDrift],
    baseline: Baseline,
    keep: Option<f64>,
    index: Option<Index>,
) -> Option<ModelScores> {
    let mean = |of: fn(&LayerDrift) -> Option<Scores>| {
        let weighted = layers.iter().filter_map(|layer| {
            let Scores {
                cosine,
                wasserstein,
                kl,
                z,
            } = of(layer)?;
            Some((layer.weight, [cosine, wasserstein, kl, z]))
        });
        scores::mean(weighted).map(Scores::from)
    };
    Some(ModelScores {
        baseline,
        scores: mean(|layer| Some(layer.scores))?,
        index: index.map(|index| index.value),
        interval: index.and_then(|index| index.interval),
        keep,
        unrefined: mean(|layer| layer.unrefined),
        stored: mean(|layer| layer.stored),
    })
}

/// From the pooled moments of rows, where a side kept no observations. A channel's score is about a
/// quarter of the square of its mean's shift, which gives the bias and the error.
pub(super) fn index_of_moments(
    target: &Profile,
    reference: Option<&Profile>,
    options: &Options,
) -> Option<Index> {
    let layers = layers(target, reference, options);
    let scores = model(&layers, Baseline::Reference, None, None)?;
    let sides = reference.into_iter().chain([target]);
    let variance: f64 = sides.map(|side| 1.0 / side.used() as f64).sum();
    let square = (4.0 * scores.unrefined.unwrap_or(scores.scores).cosine - variance).max(0.0);
    let [low, value, high] = [-Z_95, 0.0, Z_95].map(|errors| {
        (square.sqrt() + errors * variance.sqrt()).max(0.0).powi(2) / 4.0 / FIXED_SCALE
    });
    let interval = Interval {
        low,
        high,
        level: Level::of(low, BANDS),
        bands: BANDS,
    };
    Some(Index {
        value,
        interval: Some(interval),
    })
}
