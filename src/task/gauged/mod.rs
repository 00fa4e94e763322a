//! Tasks whose summary is a few plain measurements: how many, of which classes, how sure. They say
//! what they measure, and the statistics, causes and signs of harm follow from that.

mod causes;
mod charts;
mod harm;
mod measured;

pub use charts::by_class;
pub use measured::{Gauge, Kinds, Measured, Role};

use ndarray::{Array2, ArrayView2};

use super::figures::{Harm, Measure, Prediction};
use super::interface::{Answer, Drifted, Effects, Task};
use super::signs::{BY_EMBEDDING, column, frequent};
use crate::evidence::{Level, Mix};
use crate::observation::{Identity, Observation, Pooled};
use crate::stats::columns::standardise;
use crate::stats::families::{discrepancy, shapes, tails};
use crate::stats::fusion::Family;
use crate::stats::splits::Splits;

// Together they weigh as much as a classifier's outputs.
const SINGLE_WEIGHT: f64 = 3.0;
const JOINT_WEIGHT: f64 = 1.5;

pub trait Gauged {
    /// The `property` of its causes.
    const PROPERTIES: &[&str];
    /// What it predicts, as in "the objects that it finds".
    const SUBJECT: &str;
    /// A shorter summary counts as none.
    const NARROWEST: usize = 1;

    /// From a row for each sample.
    fn measured(identity: &Identity, summaries: ArrayView2<f32>) -> Measured;

    /// What a tally keeps of one number of a summary.
    fn coarse(value: f32) -> f32 {
        value
    }

    fn answer(_summary: &[f32]) -> Answer {
        Answer::default()
    }

    fn describe(identity: &Identity, summary: &[f32]) -> String;

    fn class_name(identity: &Identity, class: usize, _summary: &[f32]) -> String {
        identity.name("class", class)
    }
}

fn measured<T: Gauged>(pooled: &Pooled) -> Option<Measured> {
    let summaries = pooled.matrix(|sample| &sample.summary)?;
    (summaries.ncols() >= T::NARROWEST).then(|| T::measured(pooled.identity, summaries.view()))
}

/// Of the target alone, or with a reference that has outputs.
pub fn with_outputs<'a>(pooled: &Pooled<'a>) -> Pooled<'a> {
    let known = (0..pooled.all.len()).filter(|&i| !pooled.all[i].summary.is_empty());
    pooled.among(&known.collect::<Vec<_>>())
}

impl<T: Gauged> Task for T {
    fn answer(&self, summary: &[f32]) -> Answer {
        if summary.len() < T::NARROWEST {
            Answer::default()
        } else {
            <T as Gauged>::answer(summary)
        }
    }

    fn describe(&self, identity: &Identity, summary: &[f32]) -> String {
        if summary.len() < T::NARROWEST {
            "unknown".into()
        } else {
            <T as Gauged>::describe(identity, summary)
        }
    }

    fn class_name(&self, identity: &Identity, class: usize, summary: &[f32]) -> String {
        <T as Gauged>::class_name(identity, class, summary)
    }

    fn coarse(&self, value: f32) -> f32 {
        <T as Gauged>::coarse(value)
    }

    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)> {
        let Some(Measured { gauges, kinds }) = measured::<T>(pooled) else {
            return Vec::new();
        };
        let mut columns: Vec<Vec<f64>> = gauges.iter().map(Gauge::filled).collect();
        let matrix = |columns: &[Vec<f64>]| {
            Array2::from_shape_fn((pooled.all.len(), columns.len()), |(row, at)| {
                columns[at][row] as f32
            })
        };
        let mut single = Family::new(2.0);
        tails(matrix(&columns).view(), splits, &mut single);
        shapes(matrix(&columns).view(), splits, &mut single);
        if let Some(Kinds {
            amounts, present, ..
        }) = &kinds
        {
            for class in frequent(present.view()) {
                let present = column(present.view(), class);
                let rises = splits.rises(&present);
                let turned = |values: &[f64]| values.iter().map(|value| -value).collect::<Vec<_>>();
                single.add(&rises, &present);
                single.add(&turned(&rises), &turned(&present));
                columns.push(column(amounts.view(), class));
            }
        }
        let joint = Some(standardise(matrix(&columns).view()).0).filter(|it| !it.is_empty());
        vec![
            (SINGLE_WEIGHT, single),
            (JOINT_WEIGHT, discrepancy(joint, splits)),
        ]
    }

    fn mix(&self, pooled: &Pooled, splits: &Splits) -> Option<Mix> {
        causes::mix(&measured::<T>(pooled)?, pooled, splits)
    }

    fn mix_level(&self, pooled: &Pooled, splits: &Splits) -> Level {
        measured::<T>(pooled).map_or(Level::Low, |it| harm::of_outputs(&it, pooled, splits).level)
    }

    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
        let broken = drifted.is_some_and(|drifted| drifted.broken);
        harm::harm(measured::<T>(pooled).as_ref(), pooled, splits, broken)
    }

    fn effect(
        &self,
        Effects {
            level,
            harm,
            causes,
            ..
        }: Effects,
    ) -> Option<String> {
        let own = causes
            .iter()
            .find(|cause| T::PROPERTIES.contains(&&*cause.property));
        let compared = harm.class_shift.or(harm.output_shift).is_some();
        match (own, harm.level) {
            (Some(cause), _) => Some(cause.summary.clone()),
            (None, Level::Low) if compared && level == Level::Low => {
                Some(format!("No harm shows in {}.", T::SUBJECT))
            }
            _ if harm.sign == BY_EMBEDDING => Some("The model responds differently to it.".into()),
            _ => None,
        }
    }

    fn predictions(&self, pooled: &Pooled) -> Vec<Prediction> {
        let pooled = with_outputs(pooled);
        measured::<T>(&pooled).map_or_else(Vec::new, |it| charts::all(&it, pooled.reference))
    }

    fn measure(
        &self,
        identity: &Identity,
        samples: &[&Observation],
        _: &[&Observation],
    ) -> Option<(String, Measure)> {
        let gauges = measured::<T>(&Pooled::new(identity, &[], samples))?.gauges;
        let gauge =
            (gauges.into_iter()).find(|gauge| matches!(gauge.role, Role::Count | Role::Value))?;
        Some((gauge.mean_name(), gauge.means(0)[1]?))
    }
}

/// The first few of a sample's findings, in a line.
pub fn first_few(mut findings: Vec<(f32, String)>, none: &str) -> String {
    const SHOWN: usize = 4;
    findings.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut words: Vec<String> = findings.into_iter().map(|finding| finding.1).collect();
    if words.len() > SHOWN {
        let rest = words.split_off(SHOWN).len();
        words.push(format!("and {rest} more"));
    }
    if words.is_empty() {
        none.into()
    } else {
        words.join(", ")
    }
}
