//! The scores of channels, layers and the model, from the moments of all samples.

use super::index::{Index, varies, weight};
use crate::Options;
use crate::profile::{Profile, live};
use crate::report::{Baseline, ChannelDrift, LayerDrift, ModelScores, Normal, Scores};
use crate::stats::scores::{self, Channel, Four};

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
    let (identity, pool) = (target.identity(), target.pool());
    let refined = pool.is_refined();
    let [stored, stored_plain] = [refined, false].map(|refined| target.stored_scores(refined));
    let layers = identity.layers.iter().zip(identity.spans()).enumerate();
    let drifts = layers.filter_map(|(l, (layer, span))| {
        let baseline = |c| match reference {
            Some(reference) => Some(reference.pool().channel(l, c)).filter(|&it| varies(it)),
            None => layer.stored.then_some(Channel::STANDARD),
        };
        let live: Vec<_> = live(layer, span.clone())
            .filter_map(|c| Some((c, baseline(c)?)))
            .collect();
        let scored = |refined| {
            live.iter()
                .map(move |&(c, baseline)| pool.scores(l, c, baseline, refined))
        };
        let whole = |refined| scores::mean(scored(refined).map(|it| (1.0, it)));
        let (scores, plain) = match reference {
            Some(_) => (whole(refined)?, whole(false)?),
            None => (stored[l]?, stored_plain[l]?),
        };
        let mut channels: Vec<_> = (live.iter().zip(scored(refined)))
            .map(|(&(c, baseline), scores)| ChannelDrift {
                channel: c - span.start,
                scores: scores.into(),
                baseline: baseline.into(),
                observed: pool.channel(l, c).into(),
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
    model(&layers, Baseline::Stored, None, None).map(|it| it.scores)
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
