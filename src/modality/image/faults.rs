//! What goes wrong with a camera, judged by its size and not by a test.
//!
//! Any two seconds of a lived-in scene differ, so a test would always alarm. A fault moves several
//! properties of the whole picture together, and a passer-by only some of them.

use serde::Serialize;

use crate::modality::interface::View;
use crate::stats::ranks::quantile;

/// The reference's frames between these quantiles are usual.
const USUAL: [f64; 2] = [0.05, 0.95];
/// Added to a level before its logarithm, since the darkest levels are mostly noise.
const DARK: f64 = 8.0;
/// The changes, as logarithms, at which each sign counts in full.
const LIGHT: f64 = 0.25;
const BLANK: f64 = 1.4;
const HAZE: f64 = 0.4;
const EDGES: f64 = 0.18;
const SHARPNESS: f64 = 0.08;
/// And as a share of the brightness.
const CAST: f64 = 0.25;
/// The brightness, contrast, edges and warmth of one view stay within this range.
const STEADY: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum CameraFault {
    Covered,
    Smeared,
    Darker,
    Brighter,
    Coloured,
}

impl CameraFault {
    /// A headline, and a sentence.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::Covered => [
                "Covered",
                "The picture is nearly blank, as when the lens is covered or the light is off.",
            ],
            Self::Smeared => [
                "Smeared",
                "The picture has lost its edges, as when the lens is smeared, misted or out of focus.",
            ],
            Self::Darker => ["Darker", "The whole picture is darker than the reference."],
            Self::Brighter => [
                "Brighter",
                "The whole picture is brighter than the reference.",
            ],
            Self::Coloured => [
                "Another colour",
                "The whole picture has another colour than the reference, as under another light.",
            ],
        }
    }
}

/// The few measurements of a frame that faults are judged by.
pub struct Gauges([f64; 9]);

impl Gauges {
    /// From an image's properties. A grey one has no colour.
    pub fn of(names: &[&str], values: &[f32]) -> Self {
        let property = |name: &str| {
            let place = names.iter().position(|known| *known == name);
            place
                .and_then(|place| values.get(place))
                .map_or(0.0, |&value| f64::from(value))
        };
        let level = |name| (property(name).max(0.0) + DARK).ln();
        let (contrast, sharpness) = (property("contrast"), property("coarse sharpness"));
        // Finer edges would be those of the sensor's noise, which no smear blurs.
        let edges = contrast + property("busyness") + sharpness;
        let tones = ["shadows", "midtones", "highlights", "brightness"].map(level);
        Self([
            tones[0],
            tones[1],
            tones[2],
            tones[3],
            contrast,
            sharpness,
            edges,
            property("warmth"),
            property("white point"),
        ])
    }
}

/// The range of each gauge over a reference.
pub struct Usual([[f64; 2]; 9]);

impl Usual {
    pub fn of(frames: &[Gauges]) -> Self {
        Self(std::array::from_fn(|gauge| {
            USUAL.map(|share| quantile(frames.iter().map(|frame| frame.0[gauge]), share))
        }))
    }

    /// The fault that a frame comes nearest to, and how near: it is there from 1 on.
    pub fn judge(&self, frame: &Gauges) -> (CameraFault, f64) {
        use CameraFault::*;
        let beyond = |gauge: usize| {
            frame.0[gauge] - frame.0[gauge].max(self.0[gauge][0]).min(self.0[gauge][1])
        };
        let [
            shadows,
            midtones,
            highlights,
            mean,
            contrast,
            sharpness,
            edges,
            warmth,
            white,
        ] = std::array::from_fn(beyond);
        let blurred = (-sharpness / SHARPNESS).min((mean.min(0.0) - edges) / EDGES);
        let hazy = (shadows / LIGHT).min(-contrast / HAZE).min(-edges / HAZE);
        let faults = [
            (Covered, -contrast / BLANK),
            (Smeared, blurred.max(hazy)),
            (Darker, -midtones.max(mean).max(highlights) / LIGHT),
            (
                Brighter,
                // Highlights clip, and shadows may be black under any light.
                midtones.min(mean).min(2.0 * shadows.max(highlights)) / LIGHT,
            ),
            (
                Coloured,
                (warmth.abs() / CAST).min(white * warmth.signum() / CAST),
            ),
        ];
        // An earlier fault brings the later ones with it.
        let nearest = faults
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or(faults[0]);
        (
            faults
                .into_iter()
                .find(|(_, size)| *size >= 1.0)
                .unwrap_or(nearest)
                .0,
            nearest.1.max(0.0),
        )
    }
}

/// What the frames of a reference and a target show. A fault must be in most of the target's.
pub(super) fn view([reference, target]: [Vec<Gauges>; 2]) -> View {
    let usual = Usual::of(&reference);
    let mut ranges = [3, 4, 6, 7].into_iter().map(|gauge| usual.0[gauge]);
    if !ranges.all(|[low, high]| high - low < STEADY) {
        return View::Varied;
    }
    let mut faults = Vec::from_iter(target.iter().map(|frame| usual.judge(frame)));
    faults.retain(|(_, size)| *size >= 1.0);
    let count = |fault: CameraFault| faults.iter().filter(|(other, _)| *other == fault).count();
    let most = faults
        .iter()
        .map(|(fault, _)| *fault)
        .max_by_key(|&fault| count(fault));
    match most.filter(|_| 2 * faults.len() > target.len()) {
        Some(fault) => View::Faulty(fault.words()[1]),
        None => View::Steady,
    }
}
