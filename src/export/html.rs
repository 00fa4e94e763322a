//! A check's report as a page.

use super::charts;
use super::markup::{each, item, list, table, wide};
use super::page::{facts, not_run, notes, page, section};
use crate::modality::Token;
use crate::observe::Look;
use crate::options::TaskName;
use crate::report::{Grid, Report};
use crate::words::escape;

const LEGEND: &str =
    "<p class='legend'><i class='reference'></i>reference<i class='target'></i>target</p>";

/// The page shows a sample itself only if `looks` has it.
pub fn html(report: &Report, looks: &[Look]) -> String {
    let shown = &report.shown;
    let tabled = |key: &str, body: &dyn Fn(&Grid) -> String| {
        each(shown.tables.get(key), |grid| {
            section(grid.title, body(grid))
        })
    };
    let sections = [
        notes(&report.notes),
        tabled("causes", &|grid| causes(report, grid)),
        tabled("predictions", &|grid| predictions(report, grid)),
        tabled("groups", &|grid| groups(report, grid)),
        tabled("kinds", &|grid| {
            if grid.rows.len() > 1 {
                table(grid)
            } else {
                String::new()
            }
        }),
        tabled("layers", &|grid| layers(report, grid)),
        tabled("samples", &|grid| samples(grid, looks)),
        section(
            "Map",
            each(&report.map, |map| {
                format!("{LEGEND}{}", wide(&charts::map(map)))
            }),
        ),
        tabled("tests", &|grid| tests(report, grid)),
        not_run(shown),
        section("Skipped", skipped(report)),
        facts(shown),
    ]
    .concat();
    page(
        &report.model.name,
        &report.verdict.summary,
        shown,
        &sections,
    )
}

fn causes(report: &Report, grid: &Grid) -> String {
    let figures = each(report.causes.iter().zip(&grid.rows), |(cause, row)| {
        let chart = each(&cause.histograms, |sides| {
            charts::sides(sides, &row.details)
        });
        format!(
            "<figure><figcaption>{}</figcaption>{chart}</figure>",
            escape(&cause.summary)
        )
    });
    match report.causes.iter().any(|cause| cause.histograms.is_some()) {
        true => format!("{LEGEND}<div class='charts'>{figures}</div>"),
        false => figures,
    }
}

fn predictions(report: &Report, grid: &Grid) -> String {
    let figures = each(report.predictions.iter().zip(&grid.rows), |(it, row)| {
        let (caption, chart) = (
            format!("{}: {}", it.name, row.get("change")),
            charts::sides(&it.histograms, &row.details),
        );
        format!(
            "<figure><figcaption>{}</figcaption>{chart}</figure>",
            escape(&caption)
        )
    });
    format!(
        "<p>{}</p>{LEGEND}<div class='charts'>{figures}</div>",
        escape(&grid.hint)
    )
}

fn groups(report: &Report, grid: &Grid) -> String {
    match report.groups.iter().any(|group| group.index.is_some()) {
        true => wide(&charts::groups(&report.groups)) + &table(grid),
        false => table(grid),
    }
}

fn layers(report: &Report, grid: &Grid) -> String {
    let (chart, table) = (
        wide(&charts::depth(
            &report.layers,
            grid,
            report.model.task != TaskName::Absent,
        )),
        table(grid),
    );
    format!("{chart}<details><summary>All scores as a table</summary>{table}</details>")
}

fn samples(grid: &Grid, looks: &[Look]) -> String {
    let shown = grid
        .rows
        .iter()
        .filter_map(|row| looks.iter().find(|look| look.name == row.get("name")));
    let gallery = each(shown, sample);
    if gallery.is_empty() {
        return table(grid);
    }
    let coloured = |Look { drawing, .. }: &Look| {
        drawing.heatmap.is_some()
            || drawing
                .tokens
                .iter()
                .flatten()
                .any(|token| token.colour.is_some())
    };
    let key = grid.figures.first().filter(|_| looks.iter().any(coloured));
    let key = each(key, |key| {
        format!("<p class='legend'>{}</p>", escape(&key.value))
    });
    format!(
        "{key}<div class='gallery'>{gallery}</div><details><summary>As a table</summary>{}</details>",
        table(grid)
    )
}

fn sample(
    Look {
        name,
        answer,
        drawing,
    }: &Look,
) -> String {
    // A look can come from JavaScript, so its addresses are not trusted to be pictures.
    let image = |url: &Option<String>, alt: &str| {
        let url = url.as_ref().filter(|url| url.starts_with("data:image/"))?;
        Some(format!("<img src='{}' alt='{alt}'>", escape(url)))
    };
    let picture = each(image(&drawing.thumbnail, "The sample"), |plain| {
        let heated = each(image(&drawing.heatmap, "Its attribution"), |heat| {
            format!("<span>{plain}{heat}</span>")
        });
        let marks = image(&drawing.overlay, "What the model found").unwrap_or_default();
        format!("<div class='pair'><div>{plain}{marks}</div>{heated}</div>")
    });
    let text = each(&drawing.tokens, |all| {
        format!("<p class='tokens'>{}</p>", each(all, token))
    });
    let class = if drawing.tokens.is_some() { "text" } else { "" };
    let (name, answer) = (escape(name), escape(answer));
    format!(
        "<figure class='{class}'>{picture}{text}<figcaption>{name}<br>{answer}</figcaption></figure>"
    )
}

fn token(token: &Token) -> String {
    let colour = u32::from_be_bytes(token.colour.unwrap_or_default());
    format!(
        "<span style='background:#{colour:08x}'>{}</span> ",
        escape(&token.text)
    )
}

fn tests(report: &Report, grid: &Grid) -> String {
    let charts = each(&report.tests, |test| {
        each(&test.permutations, |null| {
            let chart = charts::permutations(null, test.statistic);
            format!(
                "<figure><figcaption>{}</figcaption>{chart}</figure>",
                escape(&test.name)
            )
        })
    });
    let views = each(report.shown.tables.get("views"), table);
    format!("{}<div class='charts'>{charts}</div>{views}", table(grid))
}

fn skipped(report: &Report) -> String {
    each(
        report.sides().filter(|(_, side)| side.skipped_count > 0),
        |(name, side)| {
            let items = list(each(&side.skipped, |skipped| {
                item(&skipped.name, &skipped.reason)
            }));
            let open = if side.skipped.len() <= 10 {
                " open"
            } else {
                ""
            };
            format!(
                "<details{open}><summary>{} in the {name}</summary>{items}</details>",
                side.skipped_count
            )
        },
    )
}
