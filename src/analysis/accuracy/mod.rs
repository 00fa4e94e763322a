//! The accuracy of a target without labels, from a labelled reference.
//!
//! Confidence alone overrates a damaged target, since damage pushes the model towards a few classes
//! and it is sure of them. So the answers are judged by probabilities from which that push is taken
//! out. `docs/decisions.md` has the method.

mod balance;
mod line;
mod movement;

use ndarray::Array2;

use super::labels::{Classes, accuracy, mean};
use crate::profile::{Observation, Profile};
use crate::report::{Accuracy, percent};
use balance::{balance, calibrated, temperature};
use movement::Centres;

const FEWEST_LABELLED: usize = 10;
const FEWEST_IN_TARGET: usize = 2;
/// The most that a class's logit is corrected, for each standard deviation by which the embeddings
/// moved within their classes. A new mix of classes moves none, and so is left as it is.
const REACH: f64 = 12.0;
/// A movement this small is within the error of the estimated mix.
const SLACK: f64 = 0.1;
/// How far the estimated loss may fall short, and overshoot, as shares of itself.
const SHORTFALL: f64 = 0.65;
const OVERSHOOT: f64 = 0.2;
/// The share of the correction that may be wrong, as where damage and a new mix come together.
const DOUBT: f64 = 0.9;
const Z_95: f64 = 1.96;

/// What a labelled reference tells of the model.
#[derive(Debug, Clone)]
pub struct Calibration {
    classes: Classes,
    labelled: usize,
    accuracy: f64,
    /// Makes the reference's mean confidence equal its accuracy.
    temperature: f64,
    /// The reference's, at that temperature.
    probabilities: Array2<f32>,
    centres: Centres,
}

impl Calibration {
    /// The error is a sentence that says what the reference lacks.
    pub fn new(reference: &Profile) -> Result<Self, String> {
        if reference.labels().len() == 0 {
            return Err(NO_LABELS.into());
        }
        let classes = Classes::new(reference)?;
        let labelled = classes.label(reference.observations());
        if labelled.len() < FEWEST_LABELLED {
            return Err(format!(
                "It needs at least {FEWEST_LABELLED} labelled samples in the reference, and there are {}.",
                labelled.len()
            ));
        }
        let (samples, truths): (Vec<_>, Vec<_>) = labelled.iter().copied().unzip();
        let (accuracy, count) = (accuracy(&labelled), labelled.len() as f64);
        // A reference without a mistake would otherwise make every answer certain.
        let temperature = temperature(&samples, (accuracy * count + 0.5) / (count + 1.0));
        let probabilities = calibrated(&samples, temperature);
        Ok(Self {
            labelled: labelled.len(),
            accuracy,
            temperature,
            centres: Centres::new(&samples, &truths, &probabilities),
            probabilities,
            classes,
        })
    }

    /// `None` for a single sample. The target's own labels are used for [`Accuracy::measured`] alone.
    pub fn estimate(&self, target: &[&Observation]) -> Option<Accuracy> {
        if target.len() < FEWEST_IN_TARGET {
            return None;
        }
        let plain = calibrated(target, self.temperature);
        let limit = REACH * (self.centres.movement(target, &plain) - SLACK).max(0.0);
        let balanced = balance(&plain, &self.probabilities, limit);
        let [hopeful, estimate] = [plain, balanced].map(|probabilities| {
            let answers = target.iter().enumerate();
            mean(answers.map(|(row, it)| probabilities[(row, it.prediction())].into()))
        });

        let variance = |share: f64, count: usize| {
            let padded = count as f64 + 4.0;
            let share = (share * count as f64 + 2.0) / padded;
            share * (1.0 - share) / padded
        };
        let loss = (self.accuracy - estimate).max(0.0);
        let chance =
            Z_95 * (variance(estimate, self.labelled) + variance(estimate, target.len())).sqrt();
        let above = (OVERSHOOT * loss).hypot(DOUBT * (hopeful - estimate).max(0.0));
        let low = (estimate - chance.hypot(SHORTFALL * loss)).max(0.0);
        let high = (estimate + chance.hypot(above)).min(1.0);

        let labelled = self.classes.label(target.iter().copied());
        let measured = (2 * labelled.len() >= target.len()).then(|| accuracy(&labelled));
        let mut accuracy = Accuracy {
            estimate,
            low,
            high,
            reference: self.accuracy,
            measured,
            summary: String::new(),
            line: None,
        };
        accuracy.summary = format!(
            "Accuracy is likely {}, against {} on the reference{}.",
            accuracy.range(),
            percent(self.accuracy),
            measured.map_or(String::new(), |it| format!(
                "; the target's own labels give {}",
                percent(it)
            ))
        );
        Some(accuracy)
    }
}

const NO_LABELS: &str = "It needs a reference with labels, such as a folder for each class.";

/// For a check. `score` is the target's plain cosine score against the reference.
pub(super) fn estimate(
    reference: Option<&Profile>,
    target: &[&Observation],
    score: Option<f64>,
) -> Result<Accuracy, String> {
    let reference = reference.ok_or(NO_LABELS)?;
    let calibration = Calibration::new(reference)?;
    let accuracy = (calibration.estimate(target)).ok_or(format!(
        "It needs at least {FEWEST_IN_TARGET} different samples in the target."
    ))?;
    let labelled = calibration.classes.label(reference.observations());
    Ok(Accuracy {
        line: score.and_then(|score| line::line(reference.identity(), &labelled, score)),
        ..accuracy
    })
}
