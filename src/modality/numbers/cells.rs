//! A row of numbers, categories and gaps as floats, so that a profile holds it like any other row.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{Array1, Array2};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::steps::NumberSteps;
use crate::data::{Body, Cell, Nature, tidy};
use crate::modality::interface::{Content, Prepare, Prepared, Properties, other_kind};
use crate::model::Input;
use crate::stats::ranks::quantile;
use crate::words::listed;
use crate::{Error, Result};

/// Stands for an empty cell. It lies so far below all numbers that no histogram's bin holds both.
const GAP: f32 = -1e36;
const LOWEST: f32 = -1e20;
/// So many of a column's most frequent categories are compared one by one.
const FREQUENT: usize = 30;
/// A category's name is cut to so many letters.
const NAME_LENGTH: usize = 60;

pub(super) fn is_gap(value: f32) -> bool {
    value < LOWEST
}

/// The whole numbers from 2²³ to 2²⁴ are floats in even steps, which a histogram cuts evenly.
fn code(category: &str) -> f32 {
    (1 << 23 | xxh3_64(category.as_bytes()) as u32 >> 9) as f32
}

/// For each column, the name of the row's category or flag. The others are empty.
#[derive(Debug)]
struct Names(Vec<String>);

impl Content for Names {
    fn properties(&self, _: &Input) -> Properties {
        Vec::new()
    }

    fn words(&self) -> &[String] {
        &self.0
    }
}

pub(super) struct Coding(pub NumberSteps);

impl Prepare for Coding {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        let steps = &self.0;
        let (names, cells) = match body {
            Body::Cells(names, cells) => (names, cells),
            Body::Tensor(values) if values.shape() == steps.shape => {
                let cells = values.iter().map(|value| Cell {
                    text: value.to_string(),
                    number: Some(*value).filter(|it| it.is_finite()),
                });
                (
                    steps
                        .columns
                        .iter()
                        .map(|name| (name.clone(), None))
                        .collect(),
                    cells.collect(),
                )
            }
            _ => return Err(other_kind(name)),
        };
        // Columns mostly come in the reference's order, so each is looked for after the last.
        let mut next = 0;
        let mut find = |column: &String| {
            let at = (next..names.len())
                .chain(0..next)
                .find(|&at| names[at].0 == *column)?;
            next = at + 1;
            cells.get(at)
        };
        let found: Vec<Option<&Cell>> = steps.columns.iter().map(&mut find).collect();
        if 2 * found.iter().flatten().count() < found.len() {
            let cause = format!("lacks most of the columns {}", listed(&steps.columns));
            return Err(Error::new(
                name,
                cause,
                "Give every table the same column names",
            ));
        }
        let coded =
            found
                .into_iter()
                .zip(&steps.natures)
                .map(|(cell, nature)| match (cell, nature) {
                    (Some(cell), Nature::Category) => match tidy(&cell.text) {
                        Some(category) => (
                            code(&category),
                            category.chars().take(NAME_LENGTH).collect(),
                        ),
                        None => (GAP, String::new()),
                    },
                    (
                        Some(&Cell {
                            number: Some(number @ (0.0 | 1.0)),
                            ..
                        }),
                        Nature::Flag,
                    ) => (number, (number == 1.0).to_string()),
                    (
                        Some(&Cell {
                            number: Some(number),
                            ..
                        }),
                        _,
                    ) => (number.max(LOWEST), String::new()),
                    _ => (GAP, String::new()),
                });
        let (values, names): (Vec<f32>, Vec<String>) = coded.unzip();
        Ok(Prepared {
            hash: xxh3_128(bytemuck::cast_slice(&values)),
            input: Input::Tensor(Array1::from(values).into_dyn()),
            content: Arc::new(Names(names)),
        })
    }
}

/// Each frequent category becomes a column of 0 and 1, and so do gaps. Nothing here depends on
/// which side a row came from.
pub(super) fn spread(natures: &[Nature], rows: &Array2<f32>) -> Array2<f32> {
    let mut columns: Vec<Array1<f32>> = Vec::new();
    for (column, nature) in rows.columns().into_iter().zip(natures) {
        if *nature != Nature::Category {
            let present = column.iter().filter(|&&value| !is_gap(value));
            let usual = present.clone().next().map_or(0.0, |_| {
                quantile(present.map(|&value| value.into()), 0.5) as f32
            });
            columns.push(column.mapv(|value| if is_gap(value) { usual } else { value }));
            columns.extend(
                column
                    .iter()
                    .copied()
                    .any(is_gap)
                    .then(|| column.mapv(|value| f32::from(is_gap(value)))),
            );
            continue;
        }
        let mut counts = BTreeMap::<u32, usize>::new();
        column.for_each(|value| *counts.entry(value.to_bits()).or_default() += 1);
        let mut frequent = Vec::from_iter(counts.iter().filter(|(_, count)| **count > 1));
        frequent.sort_by_key(|(_, count)| usize::MAX - **count);
        frequent.truncate(FREQUENT);
        columns.extend(
            frequent
                .iter()
                .map(|(code, _)| column.mapv(|value| f32::from(value.to_bits() == **code))),
        );
        // How rare its category is stands for all the others.
        if counts.len() > frequent.len() {
            columns.push(column.mapv(|value| (counts[&value.to_bits()] as f32).ln()));
        }
    }
    Array2::from_shape_fn((rows.nrows(), columns.len()), |(row, column)| {
        columns[column][row]
    })
}
