//! Why the target differs, in plain words.

mod classes;
mod clue;
mod image;

use super::Pooled;
use crate::data::{Steps, properties};
use crate::report::{Cause, figure, percent};
use crate::stats::splits::Splits;
use clue::{Clue, Scale};

/// The rate at which a cause may be named wrongly, over all that are looked at.
const ALPHA: f64 = 0.05;
/// How many features of a row are named at most.
const FEATURES: usize = 5;
/// A property with this much [`Found::separation`] sets the target apart.
const APART: f64 = 0.8;
/// A change within the classes is beyond doubt at this many standard errors.
const SURE: f64 = 3.5;
/// After another cause, the class mix is named only if some class's share moved this much.
const NOTABLE: f64 = 0.05;

/// A cause with the strength of its evidence.
struct Found {
    cause: Cause,
    /// In standard errors.
    z: f64,
    /// From 0 where the sides' values mingle to 1 where they do not overlap.
    separation: f64,
}

/// The causes of a drift that the verdict has found, strongest first. If none is found, the one
/// entry says so.
pub fn causes(pooled: &Pooled, splits: &Splits) -> Vec<Cause> {
    let mix = classes::class_mix(pooled, splits);
    // Where the class mix has changed, a property counts only if it changed within the classes.
    let (classes, strata) = mix.map_or((None, None), |it| (Some(it.found), it.strata));
    let evidence = clue::Evidence { pooled, strata };
    let mut found = match pooled.identity.recipe.steps {
        Steps::Image(_) => image::causes(&evidence),
        Steps::Text { .. } => text(&evidence),
        Steps::Tensor { ref columns, .. } => numbers(&evidence, columns),
    };
    // Damage changes the predictions, and other classes look different. A property comes first if
    // the classes cannot account for it: it moved within them, or sets nearly every sample apart.
    if let Some(classes) = classes {
        let enough = if evidence.strata.is_some() {
            SURE.min(classes.z)
        } else {
            classes.z
        };
        let first = |it: &Found| it.z >= enough || it.separation >= APART;
        let place = found.iter().rposition(first).map_or(0, |last| last + 1);
        if place == 0 || classes.separation >= NOTABLE {
            found.insert(place, classes);
        }
    }
    let mut causes: Vec<Cause> = found.into_iter().map(|it| it.cause).collect();
    if causes.is_empty() {
        causes.push(unexplained(&evidence));
    }
    causes
}

/// The clues that stand out among this many, the largest first.
fn strongest(clues: impl IntoIterator<Item = Clue>, looked_at: usize) -> Vec<Clue> {
    let mut clues: Vec<Clue> = clues
        .into_iter()
        .filter(|it| it.p_value(looked_at) <= ALPHA)
        .collect();
    clues.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
    clues
}

fn text(evidence: &clue::Evidence) -> Vec<Found> {
    let clues = ["length", "unknown tokens"]
        .into_iter()
        .filter_map(|name| evidence.clue(name, &[]));
    let causes = strongest(clues, 2)
        .into_iter()
        .map(|clue| match clue.name.as_str() {
            "length" => {
                let [old, new] = clue.means.map(f64::exp);
                let summary = format!(
                    "The texts are {}: typically {new:.0} tokens against {old:.0}.",
                    clue.word("shorter", "longer")
                );
                clue.cause("length", summary, ("Tokens", Scale::Exponential), 2)
            }
            _ => {
                let [old, new] = clue.means.map(percent);
                let summary = format!(
                    "The texts have {} unknown tokens: {new} of all against {old}.",
                    clue.word("fewer", "more")
                );
                clue.cause(
                    "unknown tokens",
                    summary,
                    ("Share of unknown tokens", Scale::Linear),
                    2,
                )
            }
        });
    causes.collect()
}

/// The features of a row where they were kept, or else the properties of the whole input.
fn numbers(evidence: &clue::Evidence, columns: &[String]) -> Vec<Found> {
    let name = |place: usize| match columns.get(place) {
        Some(column) => format!("Feature “{column}”"),
        None => format!("Feature {}", place + 1),
    };
    let clues: Vec<Clue> = match evidence.pooled.features() {
        Some(features) => (features.columns().into_iter().zip(0..))
            .map(|(column, place)| {
                let values: Vec<f64> = column.iter().map(|&it| it.into()).collect();
                evidence.measured(name(place), values, &[])
            })
            .collect(),
        None => (every_property(evidence).into_iter())
            .map(|mut clue| {
                clue.name = format!("The input's {}", clue.name);
                clue
            })
            .collect(),
    };
    let looked_at = clues.len();
    let causes = strongest(clues, looked_at)
        .into_iter()
        .take(FEATURES)
        .map(|clue| {
            let [old, new] = clue.means.map(figure);
            let summary = format!(
                "{} is {}: {new} on average against {old}.",
                clue.name,
                clue.word("lower", "higher")
            );
            clue.cause("input", summary, (&clue.name, Scale::Linear), looked_at)
        });
    causes.collect()
}

fn every_property(evidence: &clue::Evidence) -> Vec<Clue> {
    let names = properties::names(&evidence.pooled.identity.recipe);
    names
        .iter()
        .filter_map(|name| evidence.clue(name, &[]))
        .collect()
}

fn unexplained(evidence: &clue::Evidence) -> Cause {
    const SUMMARY: &str = "No named cause explains the drift.";
    let clues = every_property(evidence);
    let looked_at = clues.len();
    match strongest(clues, looked_at).first() {
        Some(clue) => {
            let summary = format!(
                "{SUMMARY} Of the plain measurements, “{}” moved most.",
                clue.name
            );
            clue.cause(
                "unexplained",
                summary,
                (&clue.name, Scale::Linear),
                looked_at,
            )
            .cause
        }
        None => Cause {
            property: "unexplained".into(),
            summary: format!("{SUMMARY} The most drifted samples may show it."),
            size: None,
            p_value: None,
            histograms: None,
        },
    }
}
