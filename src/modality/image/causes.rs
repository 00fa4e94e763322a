//! The causes that an image can have. One cause moves several properties, so each is judged by
//! what only it would do.

use super::properties::BANDS;
use crate::evidence::{Clue, Evidence, Found, Scale, strongest};
use crate::words::{capital, figures, percent, percents, wholes};

/// Each cause's own property, and those that move with it, with signed weights.
const CLUES: [(&str, &[(&str, f64)]); 9] = [
    ("brightness", &[("shadows", 1.0), ("highlights", 1.0)]),
    ("contrast", &[("highlights", 1.0), ("shadows", -1.0)]),
    ("sharpness", &[("middle sharpness", 1.0)]),
    ("noise", &[]),
    ("warmth", &[("white point", 2.0)]),
    ("tint", &[]),
    ("saturation", &[]),
    ("resolution", &[]),
    ("aspect", &[]),
];
/// A side of the histogram has moved when it did so by this many standard errors.
const MOVED: f64 = 2.0;
/// A change of log contrast that goes this far beyond what the brightness implies is its own cause.
const OWN_CONTRAST: f64 = 0.2;
const NAMED_BANDS: usize = 4;

/// How the levels of properties are put to a reader.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    /// The stored value that one of them stands for.
    pub step: f64,
    /// They are those of 8-bit images.
    pub bytes: bool,
}

impl Unit {
    /// A clue about levels, in stored values.
    fn stored(self, clue: &Clue) -> Clue {
        let mut clue = clue.clone();
        clue.values
            .iter_mut()
            .chain(&mut clue.means)
            .for_each(|level| *level *= self.step);
        clue
    }

    fn levels(self, clue: &Clue) -> [String; 2] {
        if self.step == 1.0 {
            wholes(clue.means)
        } else {
            figures(clue.means)
        }
    }
}

/// The bands whose level has moved, unless all have. The first few explain most of what follows from it.
fn bands(evidence: &Evidence, unit: Unit) -> Vec<Found> {
    let all: Vec<Clue> = BANDS
        .iter()
        .map_while(|[level, _]| evidence.clue(level, &[]))
        .collect();
    let (count, moved) = (all.len(), strongest(all.clone(), all.len()));
    let named = moved
        .iter()
        .take(if moved.len() < count { NAMED_BANDS } else { 0 })
        .map(|clue| {
            let (clue, band) = (
                unit.stored(clue),
                capital(clue.name.trim_end_matches(" level")),
            );
            let [old, new] = unit.levels(&clue);
            let summary = format!(
                "{band} of {count} is {}: mean level {new} against {old}.",
                clue.word("darker", "brighter")
            );
            clue.cause(
                "band",
                summary,
                (&format!("{band}: mean level"), Scale::Linear),
                count,
            )
        });
    named.collect()
}

pub(super) fn causes(evidence: &Evidence, unit: Unit) -> Vec<Found> {
    let bands = bands(evidence, unit);
    if !bands.is_empty() {
        return bands;
    }
    let clues = CLUES
        .iter()
        .filter_map(|(name, with)| evidence.clue(name, with));
    let mut clues = strongest(clues, CLUES.len());
    // Sharpness is a ratio, which also rises where fog or glare leaves only rounding for detail.
    let detailed = evidence
        .clue("detail", &[])
        .is_some_and(|detail| detail.z > MOVED);
    clues.retain(|clue| clue.name != "sharpness" || clue.z < 0.0 || detailed);
    // Stronger colours move the ends of the histogram too, but hardly the grey levels' contrast.
    let saturation = clues.iter().find(|clue| clue.name == "saturation");
    let coloured = saturation.map_or(0.0, |clue| clue.rise().abs());
    clues.retain(|clue| clue.name != "contrast" || clue.rise().abs() >= coloured / 4.0);
    let all = clues.clone();
    let z = |name: &str| {
        all.iter()
            .find(|clue| clue.name == name)
            .map_or(0.0, |clue| clue.z)
    };
    let alone =
        |name: &str, with: &[(&str, f64)]| evidence.clue(name, with).map_or(0.0, |clue| clue.z);

    // Light moves both ends of the histogram one way, and contrast moves them apart or together.
    let ends = [("shadows", "darkest"), ("highlights", "brightest")];
    let [low, high] = ends.map(|(end, extreme)| alone(end, &[(extreme, 1.0)]));
    let opposed = low * high < 0.0 && low.abs().min(high.abs()) > MOVED;
    let mean_moved = !strongest(evidence.clue("brightness", &[]), CLUES.len()).is_empty();
    let tone = z("brightness").abs().max(z("contrast").abs());
    // Heavy noise adds as much detail as noise, and sharpening adds more detail.
    let sharpened = z("sharpness") > z("noise") + 1.0;
    let (blurred, noisy) = (z("sharpness") < 0.0, z("noise") > 0.0 && !sharpened);
    let fine = z("sharpness").abs().max(z("noise"));
    let cast = z("warmth").abs().max(z("tint").abs());

    clues.retain(|clue| match clue.name.as_str() {
        // Blur, noise and a cast reach the ends of the histogram, but hardly move its mean.
        "brightness" if opposed || fine.max(cast) > clue.z.abs() => mean_moved,
        "contrast" if fine.max(cast) > clue.z.abs() => false,
        "contrast" => opposed || z("brightness") == 0.0 || own_contrast(clue, &all),
        // Clipping sharpens edges.
        "sharpness" if clue.z > 0.0 => sharpened && clue.z > tone,
        "noise" if clue.z > 0.0 => noisy && !blurred && (z("contrast") <= 0.0 || clue.z > tone),
        "noise" => !blurred && -clue.z > tone,
        "warmth" | "tint" => clue.z.abs() >= cast,
        "saturation" => clue.z.abs() > cast.max(tone).max(z("noise")),
        _ => true,
    });
    let place = |name: &str| clues.iter().position(|clue| clue.name == name);
    if let (Some(brightness), Some(contrast)) = (place("brightness"), place("contrast"))
        && (opposed || is_fog(&clues[brightness], &clues[contrast])) == (brightness < contrast)
    {
        clues.swap(brightness, contrast);
    }
    clues.iter().map(|clue| describe(clue, unit)).collect()
}

/// More light alone would not lower the contrast.
fn is_fog(brightness: &Clue, contrast: &Clue) -> bool {
    brightness.rise() > 0.0 && contrast.rise() < -OWN_CONTRAST
}

/// Words for the change of a logarithm, to go before an adjective or a noun.
fn by(rise: f64) -> String {
    match rise.exp_m1() {
        change if !(-0.99..=1.0).contains(&change) => "far".into(),
        change if change.abs() < 0.0005 => "slightly".into(),
        change => percent(change.abs()),
    }
}

/// A gain changes the contrast as much as the brightness, and an offset not at all.
fn own_contrast(contrast: &Clue, clues: &[Clue]) -> bool {
    let brightness = clues.iter().find(|clue| clue.name == "brightness");
    let gain = brightness.map_or(0.0, |clue| {
        ((clue.means[1] + 1.0) / (clue.means[0] + 1.0)).ln()
    });
    !(gain.min(0.0) - OWN_CONTRAST..gain.max(0.0) + OWN_CONTRAST).contains(&contrast.rise())
}

fn describe(clue: &Clue, unit: Unit) -> Found {
    let mut stored = if clue.name == "brightness" {
        unit.stored(clue)
    } else {
        clue.clone()
    };
    if ["contrast", "noise"].contains(&&*clue.name) {
        stored
            .values
            .iter_mut()
            .chain(&mut stored.means)
            .for_each(|log| *log += unit.step.ln());
    }
    let clue = &stored;
    let (range, axis) = if unit.bytes {
        (", of 255", "Mean level, 0 to 255")
    } else {
        ("", "Mean level")
    };
    // Most properties are logarithms.
    let (by, sizes) = (by(clue.rise()), clue.means.map(f64::exp));
    let [old, new] = match clue.name.as_str() {
        "brightness" => unit.levels(clue),
        "resolution" => wholes(sizes),
        _ => figures(sizes),
    };
    let [_, cast] = percents([0.0, clue.rise().abs()]);
    let cause = |property, summary, axis| clue.cause(property, summary, axis, CLUES.len());
    match clue.name.as_str() {
        "brightness" => cause(
            "brightness",
            format!(
                "The images are {}: mean level {new} against {old}{range}.",
                clue.word("darker", "brighter")
            ),
            (axis, Scale::Linear),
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
                "The images have {} noise: {new} levels against {old} in their quiet parts.",
                clue.word("less", "more"),
            ),
            ("Noise in levels", Scale::Exponential),
        ),
        "warmth" => cause(
            "colour",
            format!(
                "The colours are {}: red moved by {cast} of the brightness against blue.",
                clue.word("bluer", "redder"),
            ),
            ("Red less blue, as a share of the brightness", Scale::Linear),
        ),
        "tint" => cause(
            "colour",
            format!(
                "The colours are {}: green moved by {cast} of the brightness.",
                clue.word("more purple", "greener"),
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
                "The images are {}: typically {new} pixels a side against {old}.",
                clue.word("smaller", "larger"),
            ),
            (
                "Side of a square of the same area, in pixels",
                Scale::Exponential,
            ),
        ),
        _ => cause(
            "aspect",
            format!(
                "The images are {}: typically {new} times as wide as high, against {old}.",
                clue.word("narrower", "wider"),
            ),
            ("Width over height", Scale::Exponential),
        ),
    }
}
