//! What a drift costs, in words.

use crate::evidence::Level;
use crate::task::figures::{Accuracy, Harm};
use crate::task::interface::UNKNOWABLE;
use crate::words::percent;

/// About the mean error of the estimate of accuracy.
const NOTABLE_LOSS: f64 = 0.03;
/// One figure does not stand for an interval that is wider than this.
const WIDE: f64 = 0.15;

/// What the drift costs. It reassures only where no sign and no part speaks against that.
pub(super) fn effect(level: Level, harm: &Harm, accuracy: Option<&Accuracy>) -> Option<String> {
    let calm = harm.level == Level::Low && level == Level::Low;
    let cost = accuracy.and_then(|accuracy| cost(accuracy, calm));
    cost.or_else(|| match harm.level {
        Level::Low => calm.then(|| "The model's outputs show no sign of harm.".into()),
        _ if harm.confidence_drop > Some(0.55) => {
            Some("The model is less sure, and probably less accurate.".into())
        }
        _ if harm.class_shift > Some(0.0) || harm.embedding_shift > Some(0.0) => {
            Some("The model responds differently to it.".into())
        }
        _ => None,
    })
}

/// An attack can fool the estimate, so it never reassures against other signs of harm.
fn cost(accuracy: &Accuracy, calm: bool) -> Option<String> {
    let before = percent(accuracy.reference);
    if let Some(measured) = accuracy.measured.map(percent) {
        return Some(format!(
            "By its own labels, accuracy is {measured}, against {before} on the reference."
        ));
    }
    if !accuracy.is_informative() {
        return Some(UNKNOWABLE.into());
    }
    let [likely, low, high] = [accuracy.estimate, accuracy.low, accuracy.high].map(percent);
    let fallen = accuracy.reference - accuracy.estimate >= NOTABLE_LOSS;
    match (accuracy.high - accuracy.low > WIDE, fallen) {
        (_, false) if !calm => None,
        (true, _) => Some(format!(
            "Accuracy is likely between {low} and {high}, against {before} on the reference."
        )),
        (false, true) => Some(format!(
            "Accuracy has likely fallen from {before} to about {likely}."
        )),
        (false, false) => Some(format!("Accuracy likely holds, at about {likely}.")),
    }
}
