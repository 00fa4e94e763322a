//! The HTML report's charts, as inline SVG.

use crate::evidence::Histograms;
use crate::report::{
    Grid, GroupDrift, Histogram, LayerDrift, Line, Map, TimelineWindow, WindowState,
};
use crate::words::{escape, figure, thousandths};

const WIDTH: f64 = 400.0;
/// Below the plot, for the labels of its axis.
const MARGIN: f64 = 22.0;

fn svg(width: f64, height: f64, label: &str, body: &str) -> String {
    let (label, full) = (escape(label), height + MARGIN);
    format!(
        "<svg viewBox='0 0 {width} {full}' role='img' aria-label='{label}'>{body}\
         <line class='axis' x2='{width}' y1='{height}' y2='{height}'/></svg>"
    )
}

/// Labels for the two ends and the middle of the axis.
fn ends(width: f64, height: f64, [start, middle, end]: [&str; 3]) -> String {
    let labels = [
        (0.0, "start", start),
        (width / 2.0, "middle", middle),
        (width, "end", end),
    ];
    let text = |(x, anchor, text): (f64, &str, &str)| {
        format!(
            "<text x='{x}' y='{}' text-anchor='{anchor}'>{}</text>",
            height + 16.0,
            escape(text)
        )
    };
    labels.map(text).concat()
}

/// A bar that fills `span` of the width and `share` of the height.
fn bar(class: &str, [width, height]: [f64; 2], span: [f64; 2], share: f64, title: &str) -> String {
    let tall = (share.clamp(0.0, 1.0) * (height - 16.0)).max(0.0);
    format!(
        "<rect class='{class}' x='{:.1}' y='{:.1}' width='{:.1}' height='{tall:.1}'><title>{}</title></rect>",
        span[0] * width,
        height - tall,
        (span[1] - span[0]).max(0.0) * width,
        escape(title),
    )
}

fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(f64::MIN_POSITIVE, |a, &b| a.max(b))
}

/// Unless they are `deep`, the layers are columns or scales.
pub(super) fn depth(layers: &[LayerDrift], grid: &Grid, deep: bool) -> String {
    let size = [2.0 * WIDTH, 170.0];
    let most = largest(layers.iter().map(|layer| &layer.scores.cosine));
    let bars = layers
        .iter()
        .zip(&grid.rows)
        .enumerate()
        .map(|(at, (layer, row))| {
            let span = [0.1, 0.9].map(|edge| (at as f64 + edge) / layers.len() as f64);
            let score = layer.scores.cosine;
            bar(
                "target",
                size,
                span,
                score / most,
                &format!("{}: {}", layer.name, row.get("cosine")),
            )
        });
    let body = format!(
        "{}<line class='grid' x2='{}' y1='16' y2='16'/><text y='11'>cosine score {}</text>{}",
        bars.collect::<String>(),
        size[0],
        figure(most),
        ends(
            size[0],
            size[1],
            if deep {
                ["input", "layers in order of depth", "output"]
            } else {
                ["", "in the table's order", ""]
            }
        ),
    );
    svg(size[0], size[1], "The cosine score of each layer", &body)
}

/// A bar for each name with its index, which stands out where it has drifted.
fn indices(size: [f64; 2], bars: &[(&String, Option<f64>, bool)]) -> String {
    let most = largest(bars.iter().flat_map(|(_, index, _)| index));
    let mut body = format!(
        "<line class='grid' x2='{}' y1='16' y2='16'/><text y='11'>index {}</text>",
        size[0],
        thousandths(most)
    );
    for (at, &(name, index, drifted)) in bars.iter().enumerate() {
        let span = [0.15, 0.85].map(|edge| (at as f64 + edge) / bars.len() as f64);
        let class = if drifted { "target" } else { "reference" };
        body += &bar(class, size, span, index.unwrap_or(0.0) / most, name);
    }
    body
}

pub(super) fn groups(groups: &[GroupDrift]) -> String {
    let size = [2.0 * WIDTH, 130.0];
    let bars = groups
        .iter()
        .map(|it| (&it.name, it.index, it.drift == Some(true)));
    let body =
        indices(size, &Vec::from_iter(bars)) + &names(groups.iter().map(|it| &it.name), size);
    svg(size[0], size[1], "The index of each group", &body)
}

pub(super) fn windows(windows: &[TimelineWindow]) -> String {
    let size = [2.0 * WIDTH, 130.0];
    let bars = windows
        .iter()
        .map(|it| (&it.name, it.drift.index, it.state == WindowState::Alarm));
    let [first, last] = [windows.first(), windows.last()].map(|it| it.map_or("", |it| &it.name));
    let body = indices(size, &Vec::from_iter(bars)) + &ends(size[0], size[1], [first, "", last]);
    svg(size[0], size[1], "The index of each window", &body)
}

/// A label under each of some equal bands, cut to fit.
fn names<'a>(
    names: impl ExactSizeIterator<Item = &'a String>,
    [width, height]: [f64; 2],
) -> String {
    let band = width / names.len() as f64;
    let labels = names.enumerate().map(|(at, name)| {
        let name: String = name.chars().take((band / 6.5) as usize).collect();
        let (x, y) = ((at as f64 + 0.5) * band, height + 16.0);
        format!(
            "<text x='{x:.1}' y='{y}' text-anchor='middle'>{}</text>",
            escape(&name)
        )
    });
    labels.collect()
}

pub(super) fn sides(it: &Histograms, categories: &[Line]) -> String {
    let size = [WIDTH, 120.0];
    let (most, bins) = (
        largest(it.reference.iter().chain(&it.target)),
        it.target.len().max(it.reference.len()) as f64,
    );
    let mut body = String::new();
    for (class, shares, left) in [
        ("reference", &it.reference, 0.08),
        ("target", &it.target, 0.5),
    ] {
        for (at, share) in shares.iter().enumerate() {
            let span = [left, left + 0.42].map(|edge| (at as f64 + edge) / bins);
            let title = categories
                .get(at)
                .map(|row| format!("{}: {}", row.get("name"), row.get("change")));
            body += &bar(class, size, span, share / most, &title.unwrap_or_default());
        }
    }
    let edge = |edge: Option<&f64>| edge.map(|edge| figure(*edge)).unwrap_or_default();
    if it.categories.is_empty() {
        body += &ends(
            size[0],
            size[1],
            [&edge(it.edges.first()), &it.axis, &edge(it.edges.last())],
        );
    }
    body += &names(it.categories.iter(), size);
    svg(
        size[0],
        size[1],
        &format!("Reference and target by {}", it.axis),
        &body,
    )
}

/// The statistic under permutation, and the observed one.
pub(super) fn permutations(it: &Histogram, observed: f64) -> String {
    let size = [WIDTH, 100.0];
    let (low, high) =
        (it.edges.iter()).fold((observed, observed), |(a, b), &e| (a.min(e), b.max(e)));
    let place = |value: f64| 0.01 + 0.98 * (value - low) / (high - low).max(f64::MIN_POSITIVE);
    let most = it.counts.iter().max().map_or(1, |&most| most.max(1)) as f64;
    let bars = it.edges.windows(2).zip(&it.counts).map(|(edges, &count)| {
        let start = place(edges[0]);
        let span = [start, place(edges[1]).max(start + 0.003)];
        bar(
            "reference",
            size,
            span,
            count as f64 / most,
            &count.to_string(),
        )
    });
    let x = place(observed) * WIDTH;
    let anchor = if x > WIDTH / 2.0 { "end" } else { "start" };
    let body = format!(
        "{}<line class='mark' x1='{x:.1}' x2='{x:.1}' y1='15' y2='100'/>\
         <text x='{x:.1}' y='11' text-anchor='{anchor}'>observed</text>{}",
        bars.collect::<String>(),
        ends(
            size[0],
            size[1],
            [
                &figure(low),
                "statistic when the sides are shuffled",
                &figure(high)
            ]
        ),
    );
    svg(
        size[0],
        size[1],
        "The observed statistic against its permutations",
        &body,
    )
}

pub(super) fn map(it: &Map) -> String {
    let (width, height) = (2.0 * WIDTH, 340.0);
    let mut body = format!("<text y='11'>↑ {}</text>", escape(&it.axes[1]));
    for (class, points) in [("reference", &it.reference), ("target", &it.target)] {
        for point in points {
            let (x, y) = (
                8.0 + point.x * (width - 16.0),
                height - 8.0 - point.y * (height - 32.0),
            );
            // The shapes differ too, for print and for readers who see no colour.
            body += &match class {
                "target" => format!("<path class='dot target' d='M{x:.0} {y:.0}m0-4 4 7h-8z'/>"),
                _ => format!("<circle class='dot reference' cx='{x:.0}' cy='{y:.0}' r='3'/>"),
            };
        }
    }
    body += &ends(width, height, ["", "", &format!("{} →", it.axes[0])]);
    svg(width, height, "Both sets in a plane", &body)
}
