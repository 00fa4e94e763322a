//! The results of the jobs other than a check, as pages.

use super::charts;
use super::markup::{each, item, list, table, wide};
use super::page::{facts, not_run, notes, page, section};
use crate::error::Skipped;
use crate::report::{Ranking, Repair, Shown, Stress, Timeline};
use crate::words::escape;

pub fn stress_html(it: &Stress) -> String {
    let body = tables(&it.shown, "") + &remarks(&it.shown, &it.notes, &it.skipped);
    page(&it.model, &it.summary, &it.shown, &body)
}

pub fn ranking_html(it: &Ranking) -> String {
    let body = tables(&it.shown, "") + &remarks(&it.shown, &it.notes, &it.skipped);
    page("ranking", &it.summary, &it.shown, &body)
}

pub fn timeline_html(it: &Timeline) -> String {
    let chart = wide(&charts::windows(&it.windows));
    let body = tables(&it.shown, &chart) + &remarks(&it.shown, &it.notes, &it.skipped);
    page("timeline", &it.summary, &it.shown, &body)
}

pub fn repair_html(it: &Repair) -> String {
    let body = tables(&it.shown, "") + &remarks(&it.shown, &it.notes, &it.skipped);
    page("repair", &it.summary, &it.shown, &body)
}

fn tables(shown: &Shown, chart: &str) -> String {
    each(shown.tables.values(), |grid| {
        let hint = escape(&grid.hint);
        section(grid.title, format!("<p>{hint}</p>{chart}{}", table(grid)))
    })
}

fn remarks(shown: &Shown, noted: &[String], skipped: &[Skipped]) -> String {
    let skipped = list(each(skipped, |it| item(&it.name, &it.reason)));
    [
        notes(noted),
        not_run(shown),
        section("Skipped", skipped),
        facts(shown),
    ]
    .concat()
}
