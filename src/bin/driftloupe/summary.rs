//! Results in words, for a terminal.

use driftloupe::profile::Profile;
use driftloupe::report::{NotRun, Report, Skipped, figure, p_value, percent};

use crate::terminal::{table, wrap};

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
            .map(|it| format!("{}: {}", it.name, it.reason))
            .chain(rest),
    )
}

/// Nothing where there are no rows.
pub fn headed(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = head.iter().map(|&name| name.into()).collect();
    let rows: Vec<Vec<String>> = [head].into_iter().chain(rows).collect();
    if rows.len() > 1 {
        format!("\n{}", table(&rows))
    } else {
        String::new()
    }
}

/// A cell of a table.
pub fn or_dash<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or("-".into(), show)
}

/// What ends every result.
pub fn remarks(notes: &[String], not_run: &[NotRun], left_out: &[Skipped]) -> String {
    // Parts that lack the same thing share a line.
    let not_run = not_run.chunk_by(|a, b| a.why == b.why).map(|same| {
        let parts: Vec<&str> = same.iter().map(|it| it.what.as_str()).collect();
        format!("{}: {}", parts.join(", "), same[0].why)
    });
    section("Notes", bullets(notes.iter().cloned()))
        + &section("Not run", bullets(not_run))
        + &section("Skipped", skipped(left_out, left_out.len()))
}

pub fn report(report: &Report) -> String {
    let verdict = &report.verdict;
    let mut text = format!(
        "{}\n{}\n",
        verdict.headline().to_uppercase(),
        wrap("", &verdict.summary)
    );
    let figures =
        report
            .figures()
            .into_iter()
            .map(|(name, value, remark)| match remark.is_empty() {
                true => (name, value),
                false => (name, format!("{value} ({remark})")),
            });
    let lines: Vec<_> = figures.chain(report.facts()).collect();
    let width = lines.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    text.extend(
        lines
            .iter()
            .map(|(name, line)| wrap(&format!("  {name:width$}  "), line)),
    );
    text += &section(
        "Why",
        bullets(report.causes.iter().map(|it| it.summary.clone())),
    );

    let groups = report.groups.iter().map(|it| {
        let index = or_dash(it.index, |index| format!("{index:.3}"));
        vec![
            it.name.clone(),
            it.samples.to_string(),
            index,
            it.headline(),
        ]
    });
    text += &headed(&["Group", "samples", "index", "finding"], groups);
    let moved = report
        .groups
        .iter()
        .filter(|it| it.drift == Some(true))
        .take(SHOWN);
    text += &bullets(moved.map(|it| format!("{}: {}", it.name, it.summary)));

    let tests = report.tests.iter();
    text += &headed(
        &["Test", "statistic", "p-value"],
        tests.map(|it| vec![it.name.clone(), figure(it.statistic), p_value(it.p_value)]),
    );
    if verdict.drift == Some(true) {
        let views = report.views.iter().filter(|it| it.share >= 0.005);
        text += &headed(
            &["Evidence", "share", "p-value"],
            views.map(|it| vec![it.name.clone(), percent(it.share), p_value(it.p_value)]),
        );
        let samples = report.samples.iter().take(SHOWN);
        let samples = samples.map(|it| {
            vec![
                it.id.name.clone(),
                figure(it.score),
                it.prediction.chars().take(24).collect(),
            ]
        });
        text += &headed(&["Most drifted samples", "score", "prediction"], samples);
    }
    let mut layers: Vec<_> = report.layers.iter().collect();
    layers.sort_by(|a, b| b.scores.cosine.total_cmp(&a.scores.cosine));
    let layers = layers.iter().take(SHOWN);
    let layers = layers.map(|it| {
        [it.name.clone()]
            .into_iter()
            .chain(it.scores.all().map(figure))
            .collect()
    });
    text += &headed(
        &["Most moved layers", "cosine", "Wasserstein", "KL", "z"],
        layers,
    );

    text += &remarks(&report.notes, &report.not_run, &[]);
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
