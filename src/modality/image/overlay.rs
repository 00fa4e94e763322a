//! The boxes or the mask that a model found, as an SVG that covers the thumbnail.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::Array2;

use crate::model::Marks;
use crate::stats::boxes::Object;
use crate::words::escape;

/// Light enough for black letters, and apart for most kinds of colour blindness.
const COLOURS: [&str; 10] = [
    "#56b4e9", "#ffb000", "#2fd6a2", "#ff7eb6", "#f0e442", "#b69cff", "#ff8a5c", "#9be564",
    "#7fe3f0", "#d9d9d9",
];
/// The longer side, in the units of the drawing.
const SIDE: f32 = 200.0;
const LETTER: f32 = 11.0;
/// More names would hide the image.
const MOST_NAMES: usize = 8;
const MASK_CELLS: usize = 128;

type Name<'a> = &'a dyn Fn(usize) -> String;

/// As a `data:` URL, for an input of this height and width.
pub fn overlay(size: [usize; 2], marks: &Marks, name: Name) -> Option<String> {
    let [height, width] = size.map(|side| SIDE * side as f32 / size[0].max(size[1]) as f32);
    let body = match marks {
        Marks::None => return None,
        Marks::Objects(objects) => boxes(objects, [width, height], name),
        Marks::Mask(mask) => areas(mask, [width, height], name),
    };
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}' \
         font-family='sans-serif' font-size='{LETTER}'>{body}</svg>"
    );
    Some(format!(
        "data:image/svg+xml;base64,{}",
        BASE64_STANDARD.encode(svg)
    ))
}

fn colour(class: usize) -> &'static str {
    COLOURS[class % COLOURS.len()]
}

/// A class's name, with its top left near a point and all of it inside.
fn tag(class: usize, [x, y]: [f32; 2], [width, height]: [f32; 2], name: Name) -> String {
    let name = name(class);
    let text: String = name
        .chars()
        .filter(|it| !it.is_control())
        .take(18)
        .collect();
    let length = 0.55 * LETTER * text.chars().count() as f32;
    let (x, y) = (
        x.min(width - length - 4.0).max(0.0),
        y.min(height - LETTER - 2.0).max(0.0),
    );
    format!(
        "<rect x='{x:.1}' y='{y:.1}' width='{:.1}' height='{}' fill='{}'/>\
         <text x='{:.1}' y='{:.1}' textLength='{length:.1}' lengthAdjust='spacingAndGlyphs'>{}</text>",
        length + 4.0,
        LETTER + 2.0,
        colour(class),
        x + 2.0,
        y + LETTER - 1.0,
        escape(&text)
    )
}

fn boxes(objects: &[Object], size: [f32; 2], name: Name) -> String {
    let corners = |object: &Object| [0, 1, 2, 3].map(|at| object.corners[at] * size[at % 2]);
    let frames = objects.iter().map(|object| {
        let [left, top, right, bottom] = corners(object);
        let colour = colour(object.class);
        format!("<path d='M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}z' fill='none' stroke='{colour}' stroke-width='1.5'/>")
    });
    // The most confident is drawn last, over the others.
    let tags = objects.iter().take(MOST_NAMES).rev().map(|object| {
        let [left, top, ..] = corners(object);
        tag(object.class, [left - 0.75, top - LETTER - 2.0], size, name)
    });
    frames.chain(tags).collect()
}

/// The runs of one class along the rows.
#[derive(Default)]
struct Area {
    path: String,
    cells: usize,
    /// The length, row and first column of each.
    runs: Vec<[usize; 3]>,
}

fn areas(mask: &Array2<Option<u16>>, size: [f32; 2], name: Name) -> String {
    let step = mask.nrows().max(mask.ncols()).div_ceil(MASK_CELLS).max(1);
    let mask = mask.slice(ndarray::s![..;step, ..;step]);
    let mut areas = BTreeMap::<u16, Area>::new();
    for (y, row) in mask.rows().into_iter().enumerate() {
        let mut x = 0;
        for run in row.to_vec().chunk_by(|a, b| a == b) {
            if let Some(area) = run[0].map(|class| areas.entry(class).or_default()) {
                area.path += &format!("M{x} {y}h{0}v1h-{0}z", run.len());
                area.cells += run.len();
                area.runs.push([run.len(), y, x]);
            }
            x += run.len();
        }
    }
    let [across, down] = [size[0] / mask.ncols() as f32, size[1] / mask.nrows() as f32];
    let mut areas: Vec<(usize, Area)> = areas
        .into_iter()
        .map(|(class, area)| (class.into(), area))
        .collect();
    areas.sort_by_key(|(_, area)| usize::MAX - area.cells);
    let paths = areas
        .iter()
        .map(|(class, area)| format!("<path d='{}' fill='{}'/>", area.path, colour(*class)));
    let named = areas
        .iter()
        .take(MOST_NAMES)
        .filter(|(_, area)| 500 * area.cells >= mask.len());
    let tags = named.filter_map(|(class, area)| {
        let &[_, y, x] = area.runs.iter().rev().max_by_key(|run| run[0])?;
        // A small area would be hidden by its name.
        let lift = if 20 * area.cells < mask.len() {
            LETTER + 2.0
        } else {
            0.0
        };
        Some(tag(
            *class,
            [x as f32 * across, y as f32 * down - lift],
            size,
            name,
        ))
    });
    format!(
        "<g transform='scale({across} {down})' opacity='0.5' shape-rendering='crispEdges'>{}</g>{}",
        paths.collect::<String>(),
        tags.collect::<String>()
    )
}
