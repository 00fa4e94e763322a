//! Results laid out for a terminal.

use crate::Report;
use crate::Skipped;
use crate::TaskName;
use crate::profile::Profile;
use crate::report::{Figure, Grid, Line, Repair, Shown};

use super::terminal::{table, wrap};

/// How many of a long list are shown. `--json` has the rest.
const SHOWN: usize = 5;
const SHOWN_SKIPS: usize = 20;

fn section(title: &str, body: String) -> String {
    if body.is_empty() {
        body
    } else {
        format!("\n{title}\n{body}")
    }
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|item| wrap("  - ", &item)).collect()
}

fn skipped(named: &[Skipped], count: usize) -> String {
    let shown = named.iter().take(SHOWN_SKIPS);
    let unnamed = count.saturating_sub(shown.len());
    let rest = (unnamed > 0).then(|| match named.is_empty() {
        true => format!("{unnamed}, whose names a saved profile does not keep"),
        false => format!("and {unnamed} more"),
    });
    bullets(
        shown
            .map(|skipped| format!("{}: {}", skipped.name, skipped.reason))
            .chain(rest),
    )
}

/// Each name beside its value.
fn aligned<'a>(figures: impl Iterator<Item = &'a Figure> + Clone) -> String {
    let width = figures
        .clone()
        .map(|figure| figure.name.len())
        .max()
        .unwrap_or(0);
    figures
        .map(|figure| {
            wrap(
                &format!("  {:width$}  ", figure.name),
                &figure.with_remark(),
            )
        })
        .collect()
}

fn remarks(notes: &[String], shown: &Shown) -> String {
    let not_run = shown
        .not_run
        .iter()
        .map(|gap| format!("{}: {}", gap.name, gap.value));
    section("Notes", bullets(notes.iter().cloned())) + &section("Not run", bullets(not_run))
}

/// A stress test, a ranking or a timeline, with its table of this key.
pub fn decision(
    summary: &str,
    shown: &Shown,
    key: &str,
    notes: &[String],
    left_out: &[Skipped],
) -> String {
    let rows = shown
        .tables
        .get(key)
        .map(|grid| table(grid, &grid.rows))
        .unwrap_or_default();
    let facts: String = shown
        .facts
        .iter()
        .map(|fact| wrap("", &fact.value))
        .collect();
    format!("{}\n{rows}\n{facts}", wrap("", summary))
        .trim_end()
        .to_owned()
        + "\n"
        + &remarks(notes, shown)
        + &section("Skipped", skipped(left_out, left_out.len()))
}

pub fn repair(repair: &Repair, file: &str) -> String {
    let shown = &repair.shown;
    let saved = match repair.offered {
        true => format!(
            "Saved {file}. It needs the old model's companions beside it, but for model.safetensors."
        ),
        false => "Nothing was saved.".into(),
    };
    let layers = shown
        .tables
        .get("layers")
        .map(|grid| section(grid.title, table(grid, &grid.rows)));
    format!(
        "{}\n{}{}\n",
        shown.headline.to_uppercase(),
        wrap("", &repair.summary),
        wrap("", &saved)
    ) + &aligned(shown.figures.iter())
        + &layers.unwrap_or_default()
        + &remarks(&repair.notes, shown)
        + &section("Skipped", skipped(&repair.skipped, repair.skipped.len()))
}

/// `top` is how many of the most drifted samples were asked for.
pub fn report(report: &Report, top: Option<usize>) -> String {
    let shown = &report.shown;
    let mut text = format!(
        "{}\n{}\n",
        shown.headline.to_uppercase(),
        wrap("", &report.verdict.summary)
    );
    // The facts count the samples in full.
    let figures = shown
        .figures
        .iter()
        .filter(|figure| figure.key != "samples");
    text += &aligned(figures.chain(&shown.facts));

    let part = |key: &str, title: Option<&str>, body: &dyn Fn(&Grid) -> String| {
        let grid = shown.tables.get(key);
        grid.map(|grid| section(title.unwrap_or(grid.title), body(grid)))
            .unwrap_or_default()
    };
    let whole = |grid: &Grid| table(grid, &grid.rows);
    text += &part("causes", None, &|grid| {
        bullets(grid.rows.iter().map(|row| row.get("why").into()))
    });
    text += &part("predictions", None, &whole);
    text += &part("groups", None, &|grid| {
        let moved = report
            .groups
            .iter()
            .filter(|group| group.drift == Some(true))
            .take(SHOWN);
        whole(grid) + &bullets(moved.map(|group| format!("{}: {}", group.name, group.summary)))
    });
    text += &part("tests", None, &whole);
    if report.verdict.drift == Some(true) {
        text += &part("views", None, &whole);
    }
    if report.verdict.drift == Some(true) || top.is_some() {
        text += &part("samples", None, &|grid| {
            table(grid, grid.rows.iter().take(top.unwrap_or(SHOWN)))
        });
    }
    text += &part(
        "layers",
        (report.model.task != TaskName::Absent).then_some("Most moved layers"),
        &|grid| {
            let scores = report.layers.iter().map(|layer| layer.scores.cosine);
            let mut rows: Vec<(f64, &Line)> = scores.zip(&grid.rows).collect();
            rows.sort_by(|a, b| b.0.total_cmp(&a.0));
            table(grid, rows.into_iter().take(SHOWN).map(|(_, row)| row))
        },
    );

    text += &remarks(&report.notes, shown);
    for (name, side) in report.sides() {
        text += &section(
            &format!("Skipped in the {name}"),
            skipped(&side.skipped, side.skipped_count),
        );
    }
    text
}

pub fn profile(profile: &Profile, what: &str, file: &str) -> String {
    let (identity, (named, count)) = (profile.identity(), profile.skipped());
    let (used, kept) = (profile.used(), profile.observations().len());
    let notes = identity.notes.iter().chain(profile.notes()).cloned();
    let kept = match profile.tally() {
        Some(_) => "as a histogram of each column, without rows or attributions".into(),
        None => format!("{kept} of them kept for tests"),
    };
    format!("Saved {what} to {file}: {used} samples, {kept}.\n")
        + &wrap("Recipe: ", &identity.recipe.to_string())
        + &section("Notes", bullets(notes))
        + &section("Skipped", skipped(&named, count))
}
