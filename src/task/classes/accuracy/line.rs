//! Lee et al.'s line from the score to the loss of accuracy, fitted on the reference's probes.

use crate::observation::{Identity, Probe, probed_channels};
use crate::stats::columns::mean;
use crate::stats::line::fit;
use crate::stats::scores::Channel;
use crate::task::classes::answers::Classified;
use crate::task::classes::labels::{Labelled, accuracy};
use crate::task::figures::{AccuracyLine, AccuracyPoint};

/// A perturbation that fewer samples had gives no point.
const FEWEST_SAMPLES: usize = 4;
const FEWEST_POINTS: usize = 3;

pub(super) fn line(
    identity: &Identity,
    reference: &[Labelled],
    score: f64,
) -> Option<AccuracyLine> {
    let mut probed: Vec<(Labelled, &Probe)> = (reference.iter())
        .filter_map(|labelled| Some((*labelled, labelled.0.probe.as_ref()?)))
        .collect();
    let order = |probed: &(Labelled, &Probe)| (probed.1.shift as u8, probed.1.strength.to_bits());
    probed.sort_by_key(order);
    let channels = probed_channels(identity);
    let points: Vec<AccuracyPoint> = (probed.chunk_by(|a, b| order(a) == order(b)))
        .filter(|group| group.len() >= FEWEST_SAMPLES)
        .map(|group| point(&channels, group))
        .collect();
    let pairs = points.iter().map(|point| (point.score, point.loss));
    // The unchanged reference has no score and no loss.
    let (intercept, slope) = fit(&pairs.chain([(0.0, 0.0)]).collect::<Vec<_>>())?;
    (points.len() >= FEWEST_POINTS).then(|| AccuracyLine {
        intercept,
        slope,
        points,
        score,
        estimate: (accuracy(reference) - intercept - slope * score).clamp(0.0, 1.0),
    })
}

/// The same samples before and after, so that neither figure depends on which samples they are.
fn point(channels: &[Vec<usize>], group: &[(Labelled, &Probe)]) -> AccuracyPoint {
    let pooled = |moments: &dyn Fn(&(Labelled, &Probe)) -> [f32; 2]| {
        let each = || group.iter().map(|probed| moments(probed).map(f64::from));
        let square = mean(each().map(|[mean, variance]| variance + mean * mean));
        Channel::from_raw(mean(each().map(|[mean, _]| mean)), square)
    };
    let mut place = 0;
    let layers = channels.iter().map(|layer| {
        mean(layer.iter().map(|&c| {
            let before = pooled(&|((sample, _), _)| [sample.mean[c], sample.variance[c]]);
            let after = pooled(&|(_, probe)| [probe.moments[place], probe.moments[place + 1]]);
            place += 2;
            if after == before {
                0.0
            } else {
                after.cosine(before)
            }
        }))
    });
    let lost = group.iter().map(|((sample, class), probe)| {
        f64::from(sample.prediction() == *class) - f64::from(probe.prediction == *class)
    });
    AccuracyPoint {
        shift: group[0].1.shift,
        strength: group[0].1.strength,
        samples: group.len(),
        score: mean(layers),
        loss: mean(lost),
    }
}
