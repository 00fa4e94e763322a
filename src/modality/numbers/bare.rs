//! Tables and arrays without a model: their recipe, and what stands in for layers.

use ndarray::ArrayD;

use super::cells::is_gap;
use super::steps::{LONGEST_ROW, NumberSteps};
use crate::data::{Body, Nature, Raw};
use crate::modality::config::Config;
use crate::modality::interface::{Provenance, Resolved};
use crate::modality::options::RecipeOptions;
use crate::model::{Layer, Moments};
use crate::stats::project::sketch;
use crate::{Error, Result};

/// A category is so many signs, which the bits of its code choose.
const SIGNS: usize = 8;
/// What is too long for a row is sketched to this width.
const SKETCH: usize = 512;

pub fn resolve_bare(
    config: &Config,
    options: &RecipeOptions,
    examples: &[Raw],
) -> Result<Resolved<NumberSteps>> {
    options.refuse_images()?;
    options.refuse_texts()?;
    let steps = match examples.first().map(|raw| (&raw.name, &raw.body)) {
        Some((_, Body::Tensor(tensor))) => NumberSteps {
            shape: tensor.shape().into(),
            columns: Vec::new(),
            natures: Vec::new(),
        },
        Some((name, Body::Cells(names, _))) => {
            let compared = names
                .iter()
                .filter_map(|(name, nature)| Some((name.clone(), (*nature)?)));
            let (columns, natures): (Vec<_>, Vec<_>) = compared.unzip();
            if columns.len() > LONGEST_ROW {
                let cause = format!(
                    "has {} columns, where the limit is {LONGEST_ROW}",
                    columns.len()
                );
                return Err(Error::new(name, cause, "Save it as a .npy array"));
            }
            NumberSteps {
                shape: vec![columns.len()],
                columns,
                natures,
            }
        }
        _ => {
            return Err(Error::new(
                "the data",
                "has no readable row to show its columns",
                "Give a table or an array",
            ));
        }
    };
    Resolved::new(steps, Provenance::stated("the data"), config)
}

pub(super) fn layers(steps: &NumberSteps) -> Vec<Layer> {
    let columns = steps.columns.iter().zip(&steps.natures);
    match (steps.natures.is_empty(), steps.is_row()) {
        (true, true) => vec![Layer::plain("values", steps.shape.iter().product())],
        (true, false) => vec![Layer::plain("values", SKETCH)],
        _ => columns
            .map(|(name, nature)| {
                Layer::plain(
                    name,
                    if *nature == Nature::Category {
                        SIGNS
                    } else {
                        1
                    },
                )
            })
            .collect(),
    }
}

/// The columns of a table have no common unit, so they make no vector.
pub(super) fn represent(steps: &NumberSteps, values: &ArrayD<f32>) -> (Vec<Moments>, Vec<f32>) {
    if steps.natures.is_empty() {
        let values = values.iter().copied();
        let vector = if steps.is_row() {
            values.collect()
        } else {
            sketch(values, SKETCH)
        };
        return (vec![Moments::single(vector.clone())], vector);
    }
    let columns = values
        .iter()
        .zip(&steps.natures)
        .map(|(&value, nature)| match nature {
            Nature::Category => Moments::single(
                (0..SIGNS)
                    .map(|bit| {
                        if value.to_bits() >> bit & 1 == 0 {
                            -1.0
                        } else {
                            1.0
                        }
                    })
                    .collect(),
            ),
            _ if is_gap(value) => Moments {
                positions: 0,
                ..Moments::single(vec![0.0])
            },
            _ => Moments::single(vec![value]),
        });
    (columns.collect(), Vec::new())
}
