//! The causes that an image can have. One cause moves several properties, so each is judged by
//! what only it would do.

use super::clue::{Clue, Evidence, Scale, number, percent};
use super::strongest;
use crate::report::Cause;

/// Each cause's own property, and those that rise (1) or fall (−1) with it.
const CLUES: [(&str, &[(&str, f64)]); 9] = [
    ("brightness", &[("shadows", 1.0), ("highlights", 1.0)]),
    ("contrast", &[("range", 1.0), ("shadows", -1.0)]),
    (
        "sharpness",
        &[("fine sharpness", 1.0), ("middle sharpness", 1.0)],
    ),
    ("noise", &[("grain", 1.0), ("colour noise", 1.0)]),
    ("warmth", &[("white point", 1.0)]),
    ("tint", &[]),
    ("saturation", &[]),
    ("resolution", &[]),
    ("aspect", &[]),
];

pub(super) fn causes(evidence: &Evidence) -> Vec<Cause> {
    let clues = CLUES
        .iter()
        .filter_map(|(name, with)| evidence.clue(name, with));
    strongest(clues, CLUES.len()).iter().map(describe).collect()
}

fn describe(clue: &Clue) -> Cause {
    let [old, new] = clue.means;
    // Most properties are logarithms.
    let by = percent(clue.rise().exp_m1().abs());
    let cause = |property, summary, axis| clue.cause(property, summary, axis, CLUES.len());
    match clue.name.as_str() {
        "brightness" => cause(
            "brightness",
            format!(
                "The images are {}: mean level {new:.0} against {old:.0}, of 255.",
                clue.word("darker", "brighter")
            ),
            ("Mean level, 0 to 255", Scale::Linear),
        ),
        "contrast" => cause(
            "contrast",
            format!(
                "The images have {by} {} contrast.",
                clue.word("less", "more")
            ),
            ("Standard deviation of the levels", Scale::Exponential),
        ),
        "sharpness" => cause(
            "sharpness",
            format!(
                "The images are {}: their edges have {by} {} fine detail.",
                clue.word("blurrier", "sharper"),
                clue.word("less", "more")
            ),
            (
                "Fine detail for each unit of edge strength",
                Scale::Exponential,
            ),
        ),
        "noise" => cause(
            "noise",
            format!(
                "The images have {} noise: {:.1} levels against {:.1} in their quiet parts.",
                clue.word("less", "more"),
                new.exp(),
                old.exp()
            ),
            ("Noise in levels", Scale::Exponential),
        ),
        "warmth" => cause(
            "colour",
            format!(
                "The colours are {}: red moved by {} of the brightness against blue.",
                clue.word("bluer", "redder"),
                percent(clue.rise().abs())
            ),
            ("Red less blue, as a share of the brightness", Scale::Linear),
        ),
        "tint" => cause(
            "colour",
            format!(
                "The colours are {}: green moved by {} of the brightness.",
                clue.word("more purple", "greener"),
                percent(clue.rise().abs())
            ),
            (
                "Green less grey, as a share of the brightness",
                Scale::Linear,
            ),
        ),
        "saturation" => cause(
            "colour",
            format!(
                "The colours are {by} {} saturated.",
                clue.word("less", "more")
            ),
            ("Saturation", Scale::Exponential),
        ),
        "resolution" => cause(
            "resolution",
            format!(
                "The images are {}: typically {:.0} pixels a side against {:.0}.",
                clue.word("smaller", "larger"),
                new.exp(),
                old.exp()
            ),
            (
                "Side of a square of the same area, in pixels",
                Scale::Exponential,
            ),
        ),
        _ => cause(
            "aspect",
            format!(
                "The images are {}: typically {} times as wide as high, against {}.",
                clue.word("narrower", "wider"),
                number(new.exp()),
                number(old.exp())
            ),
            ("Width over height", Scale::Exponential),
        ),
    }
}
