//! A report as one static page: no scripts, and nothing loaded from elsewhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ExtendedColorType;
use image::codecs::bmp::BmpEncoder;

use super::{Heatmap, Look, Report, Token, charts, figure, p_value, percent};

const STYLE: &str = include_str!("html.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const LEGEND: &str =
    "<p class='legend'><i class='reference'></i>reference<i class='target'></i>target</p>";
/// The colours for evidence against and for a prediction.
const AGAINST: [u8; 3] = [33, 102, 172];
const FOR: [u8; 3] = [230, 97, 1];

pub(super) fn escape(text: &str) -> String {
    let entities = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&#39;"),
    ];
    (entities.iter()).fold(text.into(), |text, (sign, entity)| {
        text.replace(sign, entity)
    })
}

/// The page shows a sample itself only if `looks` has it.
pub fn html(report: &Report, looks: &[Look]) -> String {
    let verdict = &report.verdict;
    let tone = match (verdict.drift, verdict.level) {
        (Some(true), Some(level)) => level.to_string(),
        (Some(false), _) => "clear".into(),
        _ => "open".into(),
    };
    let figures = each(report.figures(), |(name, value, remark)| {
        format!("<div><dt>{name}</dt><dd><b>{value}</b>{remark}</dd></div>")
    });
    let facts = each(report.facts(), |(name, fact)| {
        format!("<dt>{name}</dt><dd>{}</dd>", escape(&fact))
    });
    let sections = [
        (
            "Notes",
            list(each(&report.notes, |note| {
                format!("<li>{}</li>", escape(note))
            })),
        ),
        ("Why", causes(report)),
        ("Groups", groups(report)),
        ("Drift by depth", layers(report)),
        ("Most drifted samples", samples(report, looks)),
        (
            "Map",
            each(&report.map, |map| {
                format!("{LEGEND}{}", wide(&charts::map(map)))
            }),
        ),
        ("Tests", tests(report)),
        (
            "Not run",
            list(each(&report.not_run, |it| item(&it.what, &it.why))),
        ),
        ("Skipped", skipped(report)),
        (
            "What was checked",
            format!("<dl class='facts'>{facts}</dl>"),
        ),
    ];
    let sections = each(
        sections.iter().filter(|(_, body)| !body.is_empty()),
        |(title, body)| format!("<section><h2>{title}</h2>{body}</section>\n"),
    );
    let (headline, model) = (verdict.headline(), escape(&report.model.name));
    format!(
        "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\
         <meta http-equiv='Content-Security-Policy' content=\"{POLICY}\">\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\
         <title>{headline} · {model} · driftloupe</title><style>{STYLE}</style></head>\n\
         <body><main><p class='brand'>driftloupe report · {model}</p>\
         <header class='{tone}'><h1>{headline}</h1><p>{}</p><dl class='figures'>{figures}</dl></header>\n\
         {sections}</main></body></html>\n",
        escape(&verdict.summary),
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect()
}

fn list(items: String) -> String {
    if items.is_empty() {
        items
    } else {
        format!("<ul>{items}</ul>")
    }
}

fn item(name: &str, text: &str) -> String {
    format!("<li><b>{}</b>: {}</li>", escape(name), escape(text))
}

/// Takes the full width. A table in it scrolls sideways on a phone.
fn wide(content: &str) -> String {
    format!("<div class='wide' tabindex='0'>{content}</div>")
}

fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| {
        format!(
            "<tr>{}</tr>",
            each(cells, |it| format!("<td>{}</td>", escape(&it)))
        )
    };
    let rows = each(rows, row);
    if rows.is_empty() {
        return rows;
    }
    let head = each(head, |name| format!("<th scope='col'>{name}</th>"));
    wide(&format!(
        "<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
    ))
}

fn causes(report: &Report) -> String {
    let charted = report.causes.iter().any(|cause| cause.histograms.is_some());
    let figures = each(&report.causes, |cause| {
        let chart = each(&cause.histograms, charts::sides);
        format!(
            "<figure><figcaption>{}</figcaption>{chart}</figure>",
            escape(&cause.summary)
        )
    });
    match charted {
        true => format!("{LEGEND}<div class='charts'>{figures}</div>"),
        false => figures,
    }
}

fn groups(report: &Report) -> String {
    let rows = report.groups.iter().map(|group| {
        let index = group
            .index
            .map_or("–".into(), |index| format!("{index:.3}"));
        [
            group.name.clone(),
            group.samples.to_string(),
            index,
            group.headline(),
            group.summary.clone(),
        ]
    });
    let table = table(["Group", "Samples", "Index", "Finding", "Why"], rows);
    match report.groups.iter().any(|group| group.index.is_some()) {
        true => wide(&charts::groups(&report.groups)) + &table,
        false => table,
    }
}

fn layers(report: &Report) -> String {
    if report.layers.is_empty() {
        return String::new();
    }
    let rows = report.layers.iter().map(|layer| {
        let [cosine, wasserstein, kl, z] = layer.scores.all().map(figure);
        let channels: Vec<String> = layer
            .channels
            .iter()
            .take(3)
            .map(|it| it.channel.to_string())
            .collect();
        [
            layer.name.clone(),
            cosine,
            wasserstein,
            kl,
            z,
            channels.join(", "),
        ]
    });
    format!(
        "{}<details><summary>All {} layers</summary>{}</details>",
        wide(&charts::depth(&report.layers)),
        report.layers.len(),
        table(
            [
                "Layer",
                "Cosine",
                "Wasserstein",
                "KL",
                "z",
                "Most moved channels"
            ],
            rows
        ),
    )
}

fn samples(report: &Report, looks: &[Look]) -> String {
    let shown =
        (report.samples.iter()).filter_map(|it| looks.iter().find(|look| look.name == it.id.name));
    let gallery = each(shown, |look| {
        // A look can come from JavaScript, so its address is not trusted to be a picture.
        let picture = look
            .thumbnail
            .as_ref()
            .filter(|url| url.starts_with("data:image/"));
        let picture = each(picture, |url| {
            let image = format!("<img src='{}' alt='The sample'>", escape(url));
            let heated = each(look.heatmap.as_ref().and_then(heatmap), |heat| {
                format!("<span>{image}<img src='{heat}' alt='Its attribution'></span>")
            });
            format!("<div class='pair'>{image}{heated}</div>")
        });
        let text = each(&look.tokens, |all| {
            format!("<p class='tokens'>{}</p>", each(all, token))
        });
        let class = if look.tokens.is_some() { "text" } else { "" };
        let (name, prediction) = (escape(&look.name), escape(&look.prediction));
        format!(
            "<figure class='{class}'>{picture}{text}<figcaption>{name}<br>{prediction}, {}</figcaption></figure>",
            percent(look.confidence)
        )
    });
    let rows = report.samples.iter().map(|it| {
        let nearest = it.nearest.as_ref().map_or("–".into(), |id| id.name.clone());
        [
            it.id.name.clone(),
            figure(it.score),
            it.prediction.clone(),
            percent(it.confidence),
            nearest,
        ]
    });
    let table = table(
        [
            "Sample",
            "Score",
            "Prediction",
            "Confidence",
            "Nearest in the reference",
        ],
        rows,
    );
    if gallery.is_empty() {
        return table;
    }
    let weighted = |look: &Look| {
        look.heatmap.is_some() || look.tokens.iter().flatten().any(|it| it.weight.is_some())
    };
    let key = match looks.iter().any(weighted) {
        true => "<p class='legend'>Orange speaks for the prediction, and blue against it.</p>",
        false => "",
    };
    format!(
        "{key}<div class='gallery'>{gallery}</div><details><summary>As a table</summary>{table}</details>"
    )
}

fn heatmap(map: &Heatmap) -> Option<String> {
    if map.width.checked_mul(map.height)? != map.values.len() {
        return None;
    }
    let pixel = |&value: &u8| {
        let [r, g, b] = if value < 128 { AGAINST } else { FOR };
        [r, g, b, value.abs_diff(128).saturating_mul(2)]
    };
    let (rgba, mut bmp): (Vec<u8>, _) = (map.values.iter().flat_map(pixel).collect(), Vec::new());
    let (width, height) = (map.width as u32, map.height as u32);
    BmpEncoder::new(&mut bmp)
        .encode(&rgba, width, height, ExtendedColorType::Rgba8)
        .ok()?;
    Some(format!(
        "data:image/bmp;base64,{}",
        BASE64_STANDARD.encode(bmp)
    ))
}

fn token(token: &Token) -> String {
    let weight = token.weight.unwrap_or(0.0);
    let [r, g, b] = if weight < 0.0 { AGAINST } else { FOR };
    let (strength, text) = (0.6 * weight.abs(), escape(&token.text));
    format!("<span style='background:rgba({r},{g},{b},{strength:.2})'>{text}</span> ")
}

fn tests(report: &Report) -> String {
    let tests = report.tests.iter().map(|test| {
        let finding = if test.drift { "drift" } else { "none found" };
        [
            test.name.clone(),
            figure(test.statistic),
            p_value(test.p_value),
            finding.into(),
        ]
    });
    let views = (report.views.iter()).map(|view| {
        [
            view.description.clone(),
            p_value(view.p_value),
            percent(view.share),
        ]
    });
    let charts = each(&report.tests, |test| {
        each(&test.permutations, |null| {
            let chart = charts::permutations(null, test.statistic);
            format!(
                "<figure><figcaption>{}</figcaption>{chart}</figure>",
                escape(&test.name)
            )
        })
    });
    let charts = if charts.is_empty() {
        charts
    } else {
        format!("<div class='charts'>{charts}</div>")
    };
    table(["Test", "Statistic", "p-value", "Finding"], tests)
        + &charts
        + &table(["View", "p-value", "Share of the evidence"], views)
}

fn skipped(report: &Report) -> String {
    each(
        report.sides().filter(|(_, side)| side.skipped_count > 0),
        |(name, side)| {
            let items = list(each(&side.skipped, |it| item(&it.name, &it.reason)));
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
