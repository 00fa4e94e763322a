//! Plain measurements of a sample, which need no model: the verdict's sixth view, and its causes.
//!
//! Energies and shares are logarithms, so that a gain or a blur moves every image by about as much.
//! Saved profiles hold these numbers, so a property's definition is fixed with its name.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewD, Axis, Slice, Zip};

use super::{Content, Input, Picture, Pixels, Recipe, Sample, Steps, Text};

type Named = Vec<(&'static str, f32)>;

/// Added to a size in levels before its logarithm. It lies below the error of rounding to 8 bits.
const FLOOR: f32 = 0.1;
/// The side of the tiles among which the quietest show the noise.
const TILE: usize = 4;
const JPEG_BLOCK: usize = 8;

/// In the order of [`names`].
pub fn measure(sample: &Sample) -> Vec<f32> {
    let named = match (&sample.content, &sample.input) {
        (Content::Image(picture), _) => image(picture),
        (Content::Text(text), _) => self::text(text),
        (Content::Numbers, Input::Tensor(values)) => numbers(values.view()),
        (Content::Numbers, Input::Tokens(_)) => Vec::new(),
    };
    // Squares of huge inputs overflow.
    let finite = |(_, value): (_, f32)| if value.is_finite() { value } else { 0.0 };
    named.into_iter().map(finite).collect()
}

/// The properties that the samples of a recipe have.
pub fn names(recipe: &Recipe) -> Vec<String> {
    let named = match &recipe.steps {
        Steps::Image(steps) => image(&Picture {
            pixels: Pixels::zeros((1, 1, if steps.channels() == 3 { 3 } else { 1 })),
            original: (1, 1),
        }),
        Steps::Text { .. } => text(&Text {
            tokens: Vec::new(),
            words: Vec::new(),
            length: 0,
            unknown: 0,
            truncated: false,
        }),
        Steps::Tensor { .. } => numbers(Array1::zeros(1).into_dyn().view()),
    };
    named.into_iter().map(|(name, _)| name.into()).collect()
}

fn text(text: &Text) -> Named {
    let count = text.tokens.len().max(1) as f32;
    let share =
        |test: fn(&str) -> bool| text.tokens.iter().filter(|it| test(it)).count() as f32 / count;
    let letters: usize = text.tokens.iter().map(|token| token.chars().count()).sum();
    let distinct: std::collections::BTreeSet<&String> = text.tokens.iter().collect();
    vec![
        ("length", (text.length.max(1) as f32).ln()),
        ("unknown tokens", text.unknown as f32 / count),
        ("token length", letters as f32 / count),
        ("variety", distinct.len() as f32 / count),
        ("word pieces", share(|token| token.starts_with("##"))),
        (
            "punctuation",
            share(|token| !token.chars().any(char::is_alphanumeric)),
        ),
        ("digits", share(|token| token.chars().any(char::is_numeric))),
    ]
}

fn numbers(values: ArrayViewD<f32>) -> Named {
    let width = values.shape().last().map_or(1, |&width| width.max(1));
    let rows = Array2::from_shape_vec(
        (values.len() / width, width),
        values.iter().copied().collect(),
    );
    let rows = rows.unwrap_or_default();
    let deviation = rms(&(&rows - mean(&rows)));
    vec![
        ("mean", mean(&rows)),
        ("deviation", deviation),
        ("least", rows.fold(f32::MAX, |least, &it| least.min(it))),
        ("greatest", rows.fold(f32::MIN, |most, &it| most.max(it))),
        ("roughness", rms(&step(rows.view(), 1)) / deviation),
        ("zeros", average(&rows, |it| f32::from(it == 0.0))),
    ]
}

fn image(picture: &Picture) -> Named {
    let planes: Vec<Array2<f32>> = (picture.pixels.axis_iter(Axis(2)))
        .map(|plane| plane.mapv(f32::from))
        .collect();
    let grey = match &planes[..] {
        [red, green, blue] => Zip::from(red)
            .and(green)
            .and(blue)
            .map_collect(|r, g, b| (r + g + b) / 3.0),
        _ => planes.first().cloned().unwrap_or_default(),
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
    named.extend(tones(&picture.pixels));
    named.extend(texture(&grey, &detail, contrast));
    named.extend(layout(&grey, &detail, contrast));
    if let [red, green, blue] = &planes[..] {
        named.extend(colour([red, green, blue], &grey, &detail));
    }
    named
}

/// What the histogram of levels shows: exposure, clipping and requantisation.
fn tones(pixels: &Pixels) -> Named {
    let mut counts = [0u32; 256];
    pixels.for_each(|&level| counts[usize::from(level)] += 1);
    let total = pixels.len() as f32;
    let quantile = |share: f32| {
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
        .fold((1.0, 6.0), |(bends, mass), it| {
            let [a, b, c] = [it[0], it[1], it[2]].map(|count| (count as f32).sqrt());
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
        let mut tiles = shrink(&self.grain.mapv(|it| it * it), TILE)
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

fn texture(grey: &Array2<f32>, fine: &Detail, contrast: f32) -> Named {
    let half = shrink(grey, 2);
    let [middle, coarse] = [&half, &shrink(&half, 2)].map(Detail::of);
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
    let steepest = both(&|_, steps| steps.fold(0.0, |most, it| it.abs().max(most)));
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
            (both(&|_, steps| average(steps, |it| f32::from(it == 0.0))) + 1e-3).ln(),
        ),
        ("cliffs", ratio(cliffs.sqrt(), slope)),
        ("blockiness", ratio(seams, size)),
    ]
}

/// Where the light lies in the frame, and what happens at its border.
fn layout(grey: &Array2<f32>, detail: &Detail, contrast: f32) -> Named {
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

fn colour([red, green, blue]: [&Array2<f32>; 3], grey: &Array2<f32>, luma: &Detail) -> Named {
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
                rms(&red.mapv(|it| it * it)).sqrt(),
                rms(&blue.mapv(|it| it * it)).sqrt(),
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

/// Summed in lanes, which is quick, accurate and the same on every machine.
fn average(plane: &Array2<f32>, of: impl Fn(f32) -> f32) -> f32 {
    let plane = plane.as_standard_layout();
    let mut lanes = [0.0; 32];
    for chunk in plane.as_slice().unwrap_or_default().chunks(lanes.len()) {
        lanes
            .iter_mut()
            .zip(chunk)
            .for_each(|(sum, &it)| *sum += of(it));
    }
    lanes.iter().sum::<f32>() / plane.len().max(1) as f32
}

fn mean(plane: &Array2<f32>) -> f32 {
    average(plane, |it| it)
}

fn rms(plane: &Array2<f32>) -> f32 {
    average(plane, |it| it * it).sqrt()
}

/// A function of each value and the next along an axis.
fn pairs(plane: ArrayView2<f32>, axis: usize, of: impl Fn(f32, f32) -> f32) -> Array2<f32> {
    let length = plane.len_of(Axis(axis));
    let [before, after] = [0..length.saturating_sub(1), length.min(1)..length]
        .map(|range| plane.slice_axis(Axis(axis), range.into()));
    Zip::from(before).and(after).map_collect(|&a, &b| of(a, b))
}

fn step(plane: ArrayView2<f32>, axis: usize) -> Array2<f32> {
    pairs(plane, axis, |before, after| after - before)
}

/// The means of square tiles.
fn shrink(plane: &Array2<f32>, side: usize) -> Array2<f32> {
    let mut tiles = Array2::zeros((plane.nrows() / side, plane.ncols() / side));
    for (mut line, band) in tiles
        .rows_mut()
        .into_iter()
        .zip(plane.axis_chunks_iter(Axis(0), side))
    {
        let sums = band.sum_axis(Axis(0)).to_vec();
        for (tile, values) in line.iter_mut().zip(sums.chunks_exact(side)) {
            *tile = values.iter().sum::<f32>() / (side * side) as f32;
        }
    }
    tiles
}
