//! Why the target differs, in plain words.

mod classes;
mod clue;
mod columns;
mod image;
mod words;

use super::Pooled;
use crate::data::{Steps, properties};
use crate::report::{Cause, figures, percents, wholes};
use crate::stats::splits::Splits;
use clue::{Clue, Scale};

/// The rate at which a cause may be named wrongly, over all that are looked at.
const ALPHA: f64 = 0.05;
/// How many properties of a signal are named at most.
const PROPERTIES: usize = 5;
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

pub(super) struct Causes {
    pub causes: Vec<Cause>,
    /// Otherwise the one entry says that no cause was found.
    pub named: bool,
    /// A column is stuck or in another unit.
    pub broken: bool,
}

/// The causes of a drift that the verdict has found, strongest first. If none is found, the one
/// entry says so.
pub fn causes(pooled: &Pooled, splits: &Splits) -> Vec<Cause> {
    find(pooled, splits).causes
}

pub(super) fn class_mix(pooled: &Pooled, splits: &Splits) -> Option<Cause> {
    classes::class_mix(pooled, splits).map(|mix| mix.found.cause)
}

pub(super) fn find(pooled: &Pooled, splits: &Splits) -> Causes {
    let mix = classes::class_mix(pooled, splits);
    let (classes, strata) = mix.map_or((None, None), |it| (Some(it.found), it.strata));
    let mut evidence = clue::Evidence {
        pooled,
        units: splits.units(),
        strata: None,
    };
    let mut broken = false;
    let found = match (&pooled.identity.recipe.steps, pooled.features()) {
        // The columns are the whole input, so they cause the predictions and never the reverse.
        (_, Some(features)) => {
            let mut columns = columns::causes(&evidence, &features, splits);
            broken = columns.broken;
            let notable =
                |classes: &Found| columns.found.is_empty() || classes.separation >= NOTABLE;
            columns.found.extend(classes.filter(notable));
            columns.found
        }
        (steps, None) => {
            let mut found = words::cause(&evidence);
            // Where the class mix has changed, a property counts only if it changed within the classes.
            evidence.strata = strata;
            let properties = match steps {
                Steps::Image(_) => image::causes(&evidence),
                Steps::Text { .. } => text(&evidence),
                Steps::Tensor { .. } => numbers(&evidence),
            };
            let mut all = beside_classes(properties, classes, evidence.strata.is_some());
            // Longer texts or other tokens bring other words with them, and words bring the classes.
            let place = all
                .iter()
                .take_while(|it| it.cause.property != classes::PROPERTY)
                .count();
            all.splice(place..place, found.take());
            all
        }
    };
    let mut causes: Vec<Cause> = found.into_iter().map(|it| it.cause).collect();
    let named = !causes.is_empty();
    if !named {
        causes.push(unexplained(&evidence));
    }
    Causes {
        causes,
        named,
        broken,
    }
}

/// Damage changes the predictions, and other classes look different. So beside a new class mix, a
/// property is a cause only if the classes cannot account for it: it moved `within` them, or sets
/// nearly every sample apart.
fn beside_classes(mut found: Vec<Found>, classes: Option<Found>, within: bool) -> Vec<Found> {
    let Some(classes) = classes else {
        return found;
    };
    let enough = if within {
        SURE.min(classes.z)
    } else {
        classes.z
    };
    let own = |it: &Found| it.z >= enough || it.separation >= APART;
    found.truncate(found.iter().rposition(own).map_or(0, |last| last + 1));
    if found.is_empty() || classes.separation >= NOTABLE {
        found.push(classes);
    }
    found
}

/// The clues that stand out among this many, the largest first.
fn strongest(clues: impl IntoIterator<Item = Clue>, looked_at: usize) -> Vec<Clue> {
    let mut clues: Vec<Clue> = clues
        .into_iter()
        .filter(|it| it.p_value(looked_at) <= ALPHA && it.is_plain())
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
                let [old, new] = wholes(clue.means.map(f64::exp));
                let summary = format!(
                    "The texts are {}: typically {new} tokens against {old}.",
                    clue.word("shorter", "longer")
                );
                clue.cause("length", summary, ("Tokens", Scale::Exponential), 2)
            }
            _ => {
                let [old, new] = percents(clue.means);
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

/// The properties of a whole input, such as a signal.
fn numbers(evidence: &clue::Evidence) -> Vec<Found> {
    let clues = every_property(evidence);
    let looked_at = clues.len();
    let causes = strongest(clues, looked_at)
        .into_iter()
        .take(PROPERTIES)
        .map(|clue| {
            let ([old, new], name) = (figures(clue.means), format!("The input's {}", clue.name));
            let summary = format!(
                "{name} is {}: {new} on average against {old}.",
                clue.word("lower", "higher")
            );
            clue.cause("input", summary, (&name, Scale::Linear), looked_at)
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
