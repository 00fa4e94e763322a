//! What the pages of all results share. Each is static: no scripts, and nothing loaded from elsewhere.

use super::markup::{each, item, list};
use crate::report::Shown;
use crate::words::escape;

const STYLE: &str = include_str!("html.css");
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// `sections` is HTML, and the rest is text.
pub(super) fn page(subject: &str, summary: &str, shown: &Shown, sections: &str) -> String {
    let figures = each(&shown.figures, |figure| {
        let [name, value, remark] =
            [&figure.name, &figure.value, &figure.remark].map(|text| escape(text));
        format!("<div><dt>{name}</dt><dd><b>{value}</b>{remark}</dd></div>")
    });
    let tone = format!("{:?}", shown.tone).to_lowercase();
    let (headline, model) = (escape(&shown.headline), escape(subject));
    format!(
        "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\
         <meta http-equiv='Content-Security-Policy' content=\"{POLICY}\">\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\
         <title>{headline} · {model} · driftloupe</title><style>{STYLE}</style></head>\n\
         <body><main><p class='brand'>driftloupe report · {model}</p>\
         <header class='{tone}'><h1>{headline}</h1><p>{}</p><dl class='figures'>{figures}</dl></header>\n\
         {sections}</main></body></html>\n",
        escape(summary),
    )
}

pub(super) fn section(title: &str, body: String) -> String {
    match body.is_empty() {
        true => body,
        false => format!("<section><h2>{title}</h2>{body}</section>\n"),
    }
}

pub(super) fn notes(notes: &[String]) -> String {
    let items = each(notes, |note| format!("<li>{}</li>", escape(note)));
    section("Notes", list(items))
}

pub(super) fn not_run(shown: &Shown) -> String {
    let items = each(&shown.not_run, |gap| item(&gap.name, &gap.value));
    section("Not run", list(items))
}

pub(super) fn facts(shown: &Shown) -> String {
    if shown.facts.is_empty() {
        return String::new();
    }
    let facts = each(&shown.facts, |fact| {
        format!(
            "<dt>{}</dt><dd>{}</dd>",
            escape(&fact.name),
            escape(&fact.with_remark())
        )
    });
    section(
        "What was checked",
        format!("<dl class='facts'>{facts}</dl>"),
    )
}
