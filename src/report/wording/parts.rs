//! What several results say alike.

use crate::evidence::Level;
use crate::report::gaps::NotRun;
use crate::report::scores::Interval;
use crate::report::shown::{Figure, Gauge, Grid, Shown, Tone};
use crate::words::{p_value, thousandths};

/// Raised when a key of a figure, a table or a cell changes.
const LAYOUT: u32 = 2;

pub(super) fn shown<const N: usize>(
    tone: Tone,
    headline: String,
    tables: [(&str, Grid); N],
    not_run: &[NotRun],
) -> Shown {
    let tables = tables
        .into_iter()
        .filter(|(_, table)| !(table.rows.is_empty() && table.figures.is_empty()));
    let mut gaps: Vec<Figure> = Vec::new();
    for NotRun { what, why } in not_run {
        let what = match what.as_str() {
            "combined" => "the combined test",
            "affected" => "the share affected",
            "quality" => "accuracy and calibration",
            "leep" => "LEEP",
            "svd" => "SVD",
            other => other,
        };
        match gaps.iter_mut().find(|gap| gap.value == *why) {
            Some(gap) => gap.name += &format!(", {what}"),
            None => gaps.push(Figure::new("not run", what, why, "")),
        }
    }
    Shown {
        layout: LAYOUT,
        headline,
        tone,
        tables: tables.map(|(key, table)| (key.into(), table)).collect(),
        not_run: gaps,
        ..Shown::default()
    }
}

/// What a test found, in a few words.
pub(super) fn status(drift: Option<bool>, level: Option<Level>) -> (Tone, String) {
    match (drift, level) {
        (None, _) => (Tone::Open, "Not tested".into()),
        (Some(false), _) => (Tone::Clear, "No drift found".into()),
        (Some(true), None) => (Tone::Moderate, "Drift".into()),
        (Some(true), Some(level)) => (tone(level), format!("Drift: {level}")),
    }
}

pub(super) fn tone(level: Level) -> Tone {
    match level {
        Level::Low => Tone::Low,
        Level::Moderate => Tone::Moderate,
        Level::High => Tone::High,
    }
}

pub(super) fn between(low: f64, high: f64, write: fn(f64) -> String) -> String {
    format!("95% interval {} to {}", write(low), write(high))
}

pub(super) fn index_figure(index: Option<f64>, interval: Option<Interval>) -> Option<Figure> {
    let index = index?;
    let remark = interval.map(|interval| between(interval.low, interval.high, thousandths));
    Some(Figure::new(
        "index",
        "Drift index",
        thousandths(index),
        remark.unwrap_or_default(),
    ))
}

pub(super) fn level_figure(level: Level, sign: Option<&str>) -> Figure {
    let description = format!("{level}, of low, moderate and high");
    let remark = sign
        .map(|sign| format!("set by {sign}"))
        .unwrap_or_default();
    Figure {
        gauge: Some(Gauge { level, description }),
        ..Figure::new("level", "Level", level.to_string(), remark)
    }
}

pub(super) fn p_figure(p: Option<f64>, alpha: f64) -> Option<Figure> {
    Some(Figure::new(
        "p",
        "p-value",
        p_value(p?),
        format!("drift at {alpha} or less"),
    ))
}
