//! The results of the jobs other than a check, as pages.

use super::charts;
use super::markup::{each, item, list, table, wide};
use super::page::{facts, not_run, notes, page, section};
use crate::error::Skipped;
use crate::report::{Ranking, Repair, Shown, Stress, Timeline};
use crate::words::escape;

pub fn stress_html(it: &Stress) -> String {
    laid_out(
        &it.model,
        &it.summary,
        &it.shown,
        "",
        &it.notes,
        &it.skipped,
    )
}

pub fn ranking_html(it: &Ranking) -> String {
    laid_out(
        "ranking",
        &it.summary,
        &it.shown,
        "",
        &it.notes,
        &it.skipped,
    )
}

pub fn timeline_html(it: &Timeline) -> String {
    let chart = wide(&charts::windows(&it.windows));
    laid_out(
        "timeline",
        &it.summary,
        &it.shown,
        &chart,
        &it.notes,
        &it.skipped,
    )
}

pub fn repair_html(it: &Repair) -> String {
    laid_out("repair", &it.summary, &it.shown, "", &it.notes, &it.skipped)
}

fn laid_out(
    title: &str,
    summary: &str,
    shown: &Shown,
    chart: &str,
    noted: &[String],
    skipped: &[Skipped],
) -> String {
    let tables = each(shown.tables.values(), |grid| {
        let hint = escape(&grid.hint);
        section(grid.title, format!("<p>{hint}</p>{chart}{}", table(grid)))
    });
    let skipped = list(each(skipped, |it| item(&it.name, &it.reason)));
    let parts = [
        tables,
        notes(noted),
        not_run(shown),
        section("Skipped", skipped),
        facts(shown),
    ];
    page(title, summary, shown, &parts.concat())
}
