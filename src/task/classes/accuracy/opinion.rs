//! A model with the target's own statistics in its shallow layers, as the judge of the original's answers.

use std::collections::BTreeMap;

use super::Calibration;
use super::balance::calibrated;
use crate::model::Trial;
use crate::observation::Observation;
use crate::stats::columns::mean;
use crate::stats::units::{members, numbered};
use crate::task::classes::answers::Classified;
use crate::task::classes::restated::{SHALLOW, is_lone, narrowness, ramp};

/// Fewer samples give no statistics worth having.
pub(super) const FEWEST: usize = 32;
/// From this movement of the embeddings on, the opinion counts in full. Without any, it does harm.
const TRUSTED: f64 = 0.1;
/// Where new statistics seem to find a narrow mix and also cost confidence, they have mended nothing.
/// Between these falls of it, the opinion goes from counting in full to not at all.
const HARMED: [f64; 2] = [0.03, 0.06];
/// Where one class has this share of the answers, the model has collapsed or the target is that class.
const DOMINANT: f64 = 0.6;

#[derive(Debug, Clone)]
pub(super) struct Opinion {
    /// By position: what it adds to the chance that the answer is right.
    corrections: BTreeMap<usize, f64>,
    weight: f64,
    narrowness: f64,
    lone: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Heard {
    pub correction: f64,
    pub samples: usize,
    pub weight: f64,
    pub narrowness: f64,
    /// The target may well be of one class, and then the model is right to give no other.
    pub lone: bool,
}

impl Opinion {
    pub fn new(
        calibration: &Calibration,
        target: &[&Observation],
        restated: &[&Observation],
        trial: &Trial,
    ) -> Self {
        let [_, chances] = calibration.both_chances(target);
        let first = target.iter().zip(chances);
        let first = BTreeMap::from_iter(
            first.filter_map(|(it, chance)| Some((it.place.position?, (it.prediction(), chance)))),
        );
        let known = restated
            .iter()
            .filter_map(|&it| Some((it, first.get_key_value(&it.place.position?)?)));
        let (restated, first): (Vec<_>, Vec<_>) = known.unzip();
        let answers = Vec::from_iter(first.iter().map(|(_, (answer, _))| *answer));
        let [plain, balanced] = calibration.chances_of(&answers, &restated);
        // Balancing takes the mix for the reference's, which a narrow one is not.
        let narrowness = narrowness(trial);
        let second = plain
            .iter()
            .zip(balanced)
            .map(|(plain, balanced)| balanced + narrowness * (plain - balanced));
        let movement = calibration.movement(target, &calibrated(target, calibration.temperature));
        let fall = mean(target.iter().map(|it| it.confidence().into())) - trial.confidence[SHALLOW];
        let classes = members(&numbered(target.iter().map(|it| it.prediction())));
        let dominant = |class: &Vec<usize>| class.len() as f64 >= DOMINANT * target.len() as f64;
        Self {
            lone: classes.iter().any(dominant) && is_lone(trial, calibration.usual),
            corrections: first
                .iter()
                .zip(second)
                .map(|((position, (_, first)), second)| (**position, second - first))
                .collect(),
            weight: ramp(movement, [0.0, TRUSTED]) * (1.0 - narrowness * ramp(fall, HARMED)),
            narrowness,
        }
    }

    /// `None` where it knows too few of these samples.
    pub fn on(&self, samples: &[&Observation]) -> Option<Heard> {
        let known = Vec::from_iter(
            samples
                .iter()
                .filter_map(|it| self.corrections.get(&it.place.position?)),
        );
        (known.len() >= FEWEST).then(|| Heard {
            correction: self.weight * mean(known.iter().map(|&&it| it)),
            samples: known.len(),
            weight: self.weight,
            narrowness: self.narrowness,
            lone: self.lone,
        })
    }
}
