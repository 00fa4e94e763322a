//! Plain measurements of an image.
//!
//! Energies and shares are logarithms, so that a gain or a blur moves every image by about as much.

use std::sync::LazyLock;

use ndarray::{Array1, Array2, Axis, Slice, Zip};

use super::steps::Picture;
use crate::data::Pixels;
use crate::files::limits;
use crate::modality::interface::Properties;
use crate::stats::planes::{average, mean, pairs, rms, shrink, step};

/// Added to a size in levels before its logarithm. It lies below the error of rounding to 8 bits.
const FLOOR: f32 = 0.1;
/// The side of the tiles among which the quietest show the noise.
const TILE: usize = 4;
const JPEG_BLOCK: usize = 8;

pub(super) fn measure(picture: &Picture) -> Properties {
    let mut planes: Vec<Array2<f32>> = match &picture.deep {
        Some(deep) => deep
            .levels
            .axis_iter(Axis(2))
            .map(|plane| &plane * deep.fineness)
            .collect(),
        None => picture
            .pixels
            .axis_iter(Axis(2))
            .map(|plane| plane.mapv(f32::from))
            .collect(),
    };
    let mut grey = match &planes[..] {
        [red, green, blue] => Zip::from(red)
            .and(green)
            .and(blue)
            .map_collect(|r, g, b| (r + g + b) / 3.0),
        [first, others @ ..] => {
            others.iter().fold(first.clone(), |sum, plane| sum + plane) / planes.len() as f32
        }
        [] => Array2::default((0, 0)),
    };
    let contrast = rms(&(&grey - mean(&grey)));
    let (width, height) = (
        picture.original.0.max(1) as f32,
        picture.original.1.max(1) as f32,
    );
    let mut named = vec![
        ("resolution", (width * height).ln() / 2.0),
        ("aspect", (width / height).ln()),
        ("brightness", mean(&grey)),
        ("contrast", log(contrast)),
    ];
    let detail = Detail::of(&grey);
    named.extend(tones(
        &picture.pixels,
        picture.deep.as_ref().map(|_| &planes[..]),
    ));
    let bands = bands(&planes);
    if picture.deep.is_some() {
        // Where the light lies, and its colour, make sense only above zero.
        let least = planes
            .iter()
            .flatten()
            .fold(0.0, |least, level| level.min(least));
        planes
            .iter_mut()
            .chain([&mut grey])
            .for_each(|plane| *plane -= least);
    }
    named.extend(texture(&grey, &detail, contrast));
    named.extend(layout(&grey, &detail, contrast));
    if let [red, green, blue] = &planes[..] {
        named.extend(colour([red, green, blue], &grey, &detail));
    }
    named.extend(bands);
    named
}

/// The names of each band's level and contrast.
pub(super) static BANDS: LazyLock<Vec<[String; 2]>> = LazyLock::new(|| {
    let names = |band| ["level", "contrast"].map(|what| format!("band {band} {what}"));
    (1..=limits::BANDS).map(names).collect()
});

/// Of an image that is neither grey nor RGB.
fn bands(planes: &[Array2<f32>]) -> Properties {
    let each = planes
        .iter()
        .zip(&*BANDS)
        .filter(|_| !matches!(planes.len(), 1 | 3));
    let each = each.flat_map(|(plane, [level, contrast])| {
        [
            (&**level, mean(plane)),
            (&**contrast, log(rms(&(plane - mean(plane))))),
        ]
    });
    each.collect()
}

/// What the histogram of levels shows: exposure, clipping and requantisation. The quantiles are those
/// of the `deep` planes, where there are any.
fn tones(pixels: &Pixels, deep: Option<&[Array2<f32>]>) -> Properties {
    let mut counts = [0u32; 256];
    pixels.for_each(|&level| counts[usize::from(level)] += 1);
    let total = pixels.len() as f32;
    let mut deep: Vec<f32> = deep.into_iter().flatten().flatten().copied().collect();
    let mut quantile = |share: f32| {
        if let Some(last) = deep.len().checked_sub(1) {
            return *deep
                .select_nth_unstable_by(((share * last as f32) as usize).min(last), f32::total_cmp)
                .1;
        }
        let mut below = 0;
        let reached = counts.iter().position(|count| {
            below += count;
            below as f32 >= (share * total).max(1.0)
        });
        reached.unwrap_or(255) as f32
    };
    let log_share = |count: u32| ((count as f32 + 1.0) / total).ln();
    let shares = counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| count as f32 / total);
    // In units of the counting error, so that a smooth histogram has the same value at any size.
    let (bends, mass) = counts[1..255]
        .windows(3)
        .fold((1.0, 6.0), |(bends, mass), three| {
            let [a, b, c] = [three[0], three[1], three[2]].map(|count| (count as f32).sqrt());
            (
                bends + (a - 2.0 * b + c).powi(2),
                mass + f32::from(a + b + c > 0.0),
            )
        });
    vec![
        ("darkest", quantile(0.0)),
        ("shadows", quantile(0.02)),
        ("midtones", quantile(0.5)),
        ("highlights", quantile(0.98)),
        ("brightest", quantile(1.0)),
        ("range", quantile(1.0) - quantile(0.0)),
        ("black", log_share(counts[0])),
        ("white", log_share(counts[255])),
        ("entropy", shares.map(|share| -share * share.ln()).sum()),
        ("banding", (bends / mass).ln()),
    ]
}

/// Differences between neighbours. Each higher order weighs finer detail more.
struct Detail {
    /// Downwards, then to the right.
    steps: [Array2<f32>; 2],
    /// The sizes of the second differences in those directions.
    bends: [f32; 2],
    /// The size of the mixed second difference, which edges along the axes do not have.
    twist: f32,
    /// The second difference in both directions at once, which leaves little but noise.
    grain: Array2<f32>,
}

impl Detail {
    fn of(plane: &Array2<f32>) -> Self {
        let steps = [0, 1].map(|axis| step(plane.view(), axis));
        let twist = step(steps[0].view(), 1);
        Self {
            bends: [0, 1].map(|axis| rms(&step(steps[axis].view(), axis))),
            twist: rms(&twist),
            grain: step(step(twist.view(), 0).view(), 1),
            steps,
        }
    }

    fn slope(&self) -> f32 {
        rms(&self.steps[0]).hypot(rms(&self.steps[1]))
    }

    fn bend(&self) -> f32 {
        self.bends[0].hypot(self.bends[1])
    }

    /// The grain of the quietest tenth of the tiles, and of the middle one, as the deviation of
    /// white noise that would give it.
    fn floors(&self) -> [f32; 2] {
        let mut tiles = shrink::<TILE>(&self.grain.mapv(|grain| grain * grain))
            .into_raw_vec_and_offset()
            .0;
        [10, 2].map(|part| match tiles.len() {
            0 => 0.0,
            count => {
                tiles
                    .select_nth_unstable_by(count / part, f32::total_cmp)
                    .1
                    .sqrt()
                    / 6.0
            }
        })
    }
}

fn texture(grey: &Array2<f32>, fine: &Detail, contrast: f32) -> Properties {
    let half = shrink::<2>(grey);
    let [middle, coarse] = [&half, &shrink::<2>(&half)].map(Detail::of);
    let (slope, grain, [quiet, usual]) = (fine.slope(), rms(&fine.grain), fine.floors());
    let both = |measure: &dyn Fn(usize, &Array2<f32>) -> f32| {
        (measure(0, &fine.steps[0]) + measure(1, &fine.steps[1])) / 2.0
    };
    // Steps that leave a flat area mark overlays, padding and enlarged pixels.
    let cliffs = both(&|axis, steps| {
        let cliff = |a: f32, b: f32| {
            if a == 0.0 || b == 0.0 {
                (a + b) * (a + b)
            } else {
                0.0
            }
        };
        mean(&pairs(steps.view(), axis, cliff))
    });
    let seams = both(&|axis, steps| {
        let first = (JPEG_BLOCK - 1).min(steps.len_of(Axis(axis)));
        let seams = steps.slice_axis(
            Axis(axis),
            Slice::from(first..).step_by(JPEG_BLOCK as isize),
        );
        average(&seams.to_owned(), f32::abs)
    });
    let size = both(&|_, steps| average(steps, f32::abs));
    let steepest = both(&|_, steps| steps.fold(0.0, |most, step| step.abs().max(most)));
    vec![
        ("detail", log(fine.bend())),
        ("sharpness", ratio(fine.bend(), slope)),
        ("fine sharpness", ratio(grain, fine.bend())),
        ("middle sharpness", ratio(slope, middle.slope())),
        ("coarse sharpness", ratio(middle.slope(), coarse.slope())),
        ("busyness", ratio(coarse.slope(), contrast)),
        ("noise", log(quiet)),
        ("grain", log(usual)),
        ("whiteness", ratio(usual, middle.floors()[1])),
        ("evenness", ratio(size, slope)),
        ("steepest edge", ratio(steepest, slope)),
        ("direction", ratio(fine.bends[0], fine.bends[1])),
        ("obliqueness", ratio(fine.twist, fine.bend())),
        (
            "flatness",
            (both(&|_, steps| average(steps, |step| f32::from(step == 0.0))) + 1e-3).ln(),
        ),
        ("cliffs", ratio(cliffs.sqrt(), slope)),
        ("blockiness", ratio(seams, size)),
    ]
}

/// Where the light lies in the frame, and what happens at its border.
fn layout(grey: &Array2<f32>, detail: &Detail, contrast: f32) -> Properties {
    let total = grey.sum().max(FLOOR);
    let [ys, xs] = [grey.nrows(), grey.ncols()]
        .map(|side| Array1::from_shape_fn(side, |at| (at as f32 + 0.5) / side as f32 - 0.5));
    let [(y, height), (x, width)] = [(&ys, 1), (&xs, 0)].map(|(places, across)| {
        let light = grey.sum_axis(Axis(across)) / total;
        let centre = light.dot(places);
        (centre, light.dot(&(places - centre).pow2()).sqrt())
    });
    let across = &xs - x;
    let rows = grey.rows().into_iter().zip(&ys);
    let tilt = rows
        .map(|(row, at)| row.dot(&across) * (at - y))
        .sum::<f32>()
        / total;
    let mirrored = grey.slice_axis(Axis(1), Slice::from(..).step_by(-1));
    let borders = |planes: [&Array2<f32>; 2], measure: fn(f32) -> f32| -> Vec<f32> {
        let sides = planes.into_iter().enumerate().flat_map(|(axis, plane)| {
            let mut lines = plane.axis_iter(Axis(axis));
            [lines.next(), lines.next_back()]
        });
        sides
            .flatten()
            .map(|line| line.mapv(measure).mean().unwrap_or_default())
            .collect()
    };
    let inwards = borders([&detail.steps[0], &detail.steps[1]], f32::abs);
    let frame = borders([grey, grey], |level| level).iter().sum::<f32>() / 4.0;
    vec![
        ("centre x", x),
        ("centre y", y),
        ("off centre", (x.hypot(y) + 1e-3).ln()),
        ("width", width),
        ("height", height),
        ("tilt", tilt / (width * height + 1e-6)),
        ("asymmetry", ratio(rms(&(grey - &mirrored)), contrast)),
        ("frame", (frame - mean(grey)) / (contrast + 1.0)),
        (
            "frame detail",
            ratio(inwards.iter().sum::<f32>() / 4.0, detail.slope()),
        ),
        (
            "padding",
            ratio(
                inwards.into_iter().reduce(f32::min).unwrap_or_default(),
                detail.slope(),
            ),
        ),
    ]
}

fn colour([red, green, blue]: [&Array2<f32>; 3], grey: &Array2<f32>, luma: &Detail) -> Properties {
    let warmth = red - blue;
    let tint = green - grey;
    let [a, b] = [&warmth, &tint].map(Detail::of);
    let grain = rms(&a.grain).hypot(rms(&b.grain));
    let light = mean(grey) + 1.0;
    vec![
        ("warmth", mean(&warmth) / light),
        ("tint", mean(&tint) / light),
        ("saturation", ratio(rms(&warmth).hypot(rms(&tint)), light)),
        // A cast shows most in the highlights, which are near white in most scenes.
        (
            "white point",
            ratio(
                rms(&red.mapv(|level| level * level)).sqrt(),
                rms(&blue.mapv(|level| level * level)).sqrt(),
            ),
        ),
        ("colour noise", log(a.floors()[1].hypot(b.floors()[1]))),
        ("colour sharpness", ratio(grain, a.slope().hypot(b.slope()))),
        ("colour grain", ratio(grain, rms(&luma.grain))),
    ]
}

fn log(size: f32) -> f32 {
    (size + FLOOR).ln()
}

fn ratio(size: f32, other: f32) -> f32 {
    log(size) - log(other)
}
