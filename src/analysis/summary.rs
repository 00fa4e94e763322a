//! The verdict in words, for a reader who is no statistician.

use super::{Distinct, Pooled};
use crate::report::{Accuracy, Harm, Level, Report, Side, percent};
use crate::stats::splits::smallest_p;

/// The shift in standard errors that a test at 5% finds four times in five.
const DETECTABLE: f64 = 2.8;
/// About the mean error of the estimate of accuracy.
const NOTABLE_LOSS: f64 = 0.03;

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn drift(level: Level, harm: &Harm, report: &Report) -> String {
    let size = match level {
        Level::Low => "a little",
        Level::Moderate => "moderately",
        Level::High => "far",
    };
    let part = match report
        .affected
        .as_ref()
        .filter(|it| it.low > 0.0 && it.high < 0.75)
    {
        Some(affected) => format!(" in about {} of its samples", percent(affected.share)),
        None => String::new(),
    };
    let effect = match (harm.level, level) {
        (Level::Low, Level::Low) => "The model's outputs show no sign of harm.",
        (Level::Low, _) => "The model's outputs show no sign of harm yet.",
        _ if harm.confidence_drop > 0.55 => "The model is less sure, and probably less accurate.",
        _ => "The model responds differently to it.",
    };
    let cause = report.causes.first().map_or("", |cause| &cause.summary);
    let cost = report.accuracy.as_ref().and_then(|it| cost(it, harm));
    let effect = cost.as_deref().unwrap_or(effect);
    format!("The target has drifted {size}{part}. {cause} {effect}")
}

/// An attack can fool the estimate, so it never reassures against other signs of harm.
fn cost(accuracy: &Accuracy, harm: &Harm) -> Option<String> {
    let [before, likely] = [accuracy.reference, accuracy.estimate].map(percent);
    match accuracy.measured.map(percent) {
        Some(measured) => Some(format!(
            "By its own labels, accuracy is {measured}, against {before} on the reference."
        )),
        None if accuracy.reference - accuracy.estimate >= NOTABLE_LOSS => Some(format!(
            "Accuracy has likely fallen from {before} to about {likely}."
        )),
        None => {
            (harm.level == Level::Low).then(|| format!("Accuracy likely holds, at about {likely}."))
        }
    }
}

pub(super) fn no_drift(pooled: &Pooled, alpha: f64) -> String {
    let (m, n) = (pooled.reference as f64, pooled.target() as f64);
    format!(
        "No drift was found between the target and the reference. With {} against {}, the test \
         could have missed a shift of under {:.1} standard deviations, or one in under {} of the \
         samples.",
        count(pooled.target(), "distinct sample"),
        pooled.reference,
        (DETECTABLE * (1.0 / n + 1.0 / m).sqrt()).max(0.1),
        percent(1.0 - alpha.powf(1.0 / n)),
    )
}

pub(super) fn too_few(pooled: &Pooled, alpha: f64) -> String {
    // One sample on the other side would need the most: 1/α.
    let enough = |least_p: &dyn Fn(usize) -> f64| {
        let reaches = |&size: &usize| least_p(size) <= alpha * (1.0 + 1e-9);
        (1..=(1.0 / alpha).ceil() as usize)
            .find(reaches)
            .unwrap_or_default()
    };
    format!(
        "Too few samples to test: {} against {} in the reference. At least {} on each side are \
         needed, or {} in the reference for this target.",
        count(pooled.target(), "distinct sample"),
        pooled.reference,
        enough(&|size| smallest_p(size, size)),
        enough(&|size| smallest_p(size, pooled.target())),
    )
}

pub(super) fn without_reference(level: Option<Level>) -> &'static str {
    match level {
        None => {
            "One distinct sample is too few to judge drift, though it has scores. Give at least 2, and better 30."
        }
        Some(Level::Low) => {
            "The target's statistics are close to those of the model's training data. Subtler \
             shifts need a reference to be found."
        }
        Some(Level::Moderate) => {
            "The target has drifted moderately from the model's training data. A reference would \
             show why."
        }
        Some(Level::High) => {
            "The target has drifted far from the model's training data, or its recipe is wrong. A \
             reference would show why."
        }
    }
}

pub(super) const NO_BASELINE: &str = "Drift cannot be judged: this model stores no BatchNorm \
    statistics to compare with. Give a reference.";

/// What a reader of the summary alone must not miss about the target.
pub(super) fn caveats(target: &Side, distinct: &Distinct) -> String {
    let mut caveats = String::new();
    if target.skipped_count > 0 {
        caveats += &format!(
            " {} of the target could not be used.",
            count(target.skipped_count, "sample")
        );
    }
    if distinct.stuck > 0 {
        caveats += " The target repeats one sample, as a dead or frozen camera does.";
    } else if target.duplicates >= target.tested.max(1) {
        caveats += " Most of the target's samples are duplicates or nearly so.";
    }
    caveats
}

/// Remarks on how a side's samples were counted.
pub(super) fn notes(name: &str, side: &Side, distinct: &Distinct, kept: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if kept < side.used {
        notes.push(format!(
            "The scores cover all {} samples of the {name}. The index and the tests use a random {kept} of them.",
            side.used
        ));
    }
    if distinct.stuck > 0 {
        notes.push(format!(
            "{} samples of the {name} are duplicates that the reference has nothing like. They all count.",
            distinct.stuck
        ));
    }
    if side.duplicates > distinct.stuck {
        notes.push(format!(
            "The {name} holds {} or nearly so. Each group of them counts once in the index and the tests.",
            count(side.duplicates, "duplicate")
        ));
    }
    if side.truncated > 0 {
        notes.push(format!(
            "{} of the {name} went past the token limit and lost the end.",
            count(side.truncated, "text")
        ));
    }
    notes
}
