//! Objects in an image.

mod decode;
mod layout;
mod summary;

pub(super) use layout::{Detector, detector};

use ndarray::{ArrayView2, s};

use super::classes::top_class;
use super::gauged::{Gauge, Gauged, Kinds, Measured, Role, first_few};
use super::interface::Answer;
use crate::observation::Identity;
use summary::{ACROSS, CLASSES, CONFIDENCE, COUNT, DOWN, SIZE};

pub struct Boxes;

impl Gauged for Boxes {
    const PROPERTIES: &[&str] = &["objects", "class mix", "confidence"];
    const SUBJECT: &str = "the objects that the model finds";
    const NARROWEST: usize = CLASSES;

    fn measured(identity: &Identity, summaries: ArrayView2<f32>) -> Measured {
        let of_objects = |at: usize| {
            let rows = summaries.rows().into_iter();
            rows.map(|row| (row[COUNT] > 0.0).then(|| row[at].into()))
                .collect()
        };
        let detail = |at, name: &str, leads| Gauge {
            role: Role::Detail,
            property: "objects",
            name: name.into(),
            leads,
            share: true,
            values: of_objects(at),
        };
        let gauges = vec![
            Gauge {
                role: Role::Count,
                property: "objects",
                name: "objects per image".into(),
                leads: [
                    "The model finds fewer objects",
                    "The model finds more objects",
                ],
                share: false,
                values: summaries
                    .column(COUNT)
                    .iter()
                    .map(|&count| Some(count.into()))
                    .collect(),
            },
            Gauge::confidence(of_objects(CONFIDENCE)),
            detail(
                SIZE,
                "side of a box",
                ["The objects are smaller", "The objects are larger"],
            ),
            detail(
                ACROSS,
                "distance from the left",
                [
                    "The objects lie further left",
                    "The objects lie further right",
                ],
            ),
            detail(
                DOWN,
                "distance from the top",
                ["The objects lie higher", "The objects lie lower"],
            ),
        ];
        let amounts = summaries.slice(s![.., CLASSES..]).to_owned();
        let kinds = Kinds {
            property: "class mix",
            lead: "The classes that the model finds have changed",
            names: (0..amounts.ncols())
                .map(|class| identity.name("class", class))
                .collect(),
            present: amounts.mapv(|count| f32::from(count > 0.0)),
            amounts,
            areas: false,
            noun: "image",
        };
        Measured {
            gauges,
            kinds: Some(kinds),
        }
    }

    /// Its most frequent class.
    fn answer(summary: &[f32]) -> Answer {
        match summary[COUNT] > 0.0 {
            true => Answer {
                choice: 1 + top_class(&summary[CLASSES..]),
                confidence: Some(summary[CONFIDENCE]),
            },
            false => Answer::default(),
        }
    }

    fn describe(identity: &Identity, summary: &[f32]) -> String {
        let counts = summary[CLASSES..].iter().enumerate();
        let mut found: Vec<_> = counts
            .map(|(class, &count)| (count, identity.name("class", class)))
            .collect();
        found.push((
            summary[COUNT] - summary[CLASSES..].iter().sum::<f32>(),
            "other".into(),
        ));
        let found = found.into_iter().filter(|(count, _)| *count > 0.0);
        first_few(
            found
                .map(|(count, name)| (count, format!("{name} ×{count}")))
                .collect(),
            "no objects",
        )
    }
}
