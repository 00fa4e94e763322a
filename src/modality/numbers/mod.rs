//! Rows of features, signals and volumes.

mod bare;
mod categories;
mod cells;
mod columns;
mod formats;
mod properties;
mod steps;

pub(super) use bare::resolve_bare;
pub use formats::Tensors;
pub use properties::Numbers;
pub use steps::NumberSteps;

use std::collections::BTreeSet;

use ndarray::{Array2, ArrayD};

use super::config::Config;
use super::drawing::{Drawing, coloured};
use super::interface::{Causes, Modality, Prepare, Provenance, Resolved, Sample, Traits, names_of};
use super::options::RecipeOptions;
use super::tensor::check_shape;
use crate::data::{Body, Nature, Raw};
use crate::evidence::{Evidence, Mix, beside_mix};
use crate::model::{Input, Layer, Moments};
use crate::words::{listed, spell};
use crate::{Error, Result};
use steps::features;

/// A longer row is an embedding, whose values tell a reader nothing.
const SHOWN_CELLS: usize = 200;

pub(super) fn resolve(
    config: &Config,
    axes: &[Option<usize>],
    options: &RecipeOptions,
    examples: &[Raw],
) -> Result<Resolved<NumberSteps>> {
    options.refuse_images()?;
    options.refuse_texts()?;
    let mut columns = config.features();
    let mut shape: Option<Vec<usize>> = axes.iter().copied().collect();
    match examples.first().map(|raw| (&raw.name, &raw.body)) {
        Some((_, Body::Tensor(tensor))) => shape = shape.or(Some(tensor.shape().into())),
        Some((name, Body::Row(names, values))) => {
            let known = axes
                .iter()
                .flatten()
                .fold(1usize, |n, &side| n.saturating_mul(side));
            let free = values.len() / known.max(1);
            let shape = shape.insert(axes.iter().map(|axis| axis.unwrap_or(free)).collect());
            let table = name
                .rsplit_once('[')
                .map_or(name.as_str(), |(table, _)| table);
            features(table, names, values.clone(), shape, &columns)?;
            let distinct: BTreeSet<&String> = names.iter().collect();
            if columns.is_empty() && distinct.len() == names.len() {
                columns = names.to_vec();
            }
        }
        _ => {}
    }
    let shape = shape.ok_or_else(|| {
        let cause = "takes samples of any length, and no readable one shows which";
        Error::new("the model", cause, "Give a .npy array of samples")
    })?;
    let provenance = Provenance::stated("the model's input");
    Resolved::new(
        NumberSteps {
            shape,
            columns,
            natures: Vec::new(),
        },
        provenance,
        config,
    )
}

impl Modality for NumberSteps {
    fn noun(&self) -> &'static str {
        if self.is_row() { "row" } else { "sample" }
    }

    fn shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = vec![("numbers of shape", spell(&self.shape))];
        facts.extend((!self.columns.is_empty()).then(|| ("columns", listed(&self.columns))));
        facts
    }

    fn details(&self) -> Vec<(&'static str, String, bool)> {
        let columns = self.columns.iter().zip(&self.natures);
        let names = Vec::from_iter(
            columns
                .filter(|(_, nature)| **nature == Nature::Category)
                .map(|(name, _)| name.clone()),
        );
        let listed = if names.is_empty() {
            "none".into()
        } else {
            listed(&names)
        };
        vec![("categories in", listed, names.is_empty())]
    }

    fn preparer(&self, subject: &str, _: &Config) -> Result<Box<dyn Prepare>> {
        check_shape(subject, &self.shape)?;
        match self.natures.len() {
            0 => Ok(Box::new(self.clone())),
            count if self.shape == [count] && self.columns.len() == count => {
                Ok(Box::new(cells::Coding(self.clone())))
            }
            _ => Err(Error::new(
                subject,
                "does not name each of its columns",
                "Make the profile again",
            )),
        }
    }

    fn properties(&self) -> Vec<&'static str> {
        match self.natures.is_empty() {
            true => names_of(properties::measure(ArrayD::zeros(vec![1]).view())),
            false => Vec::new(),
        }
    }

    fn causes(&self, evidence: &Evidence, mix: Option<Mix>) -> Causes {
        let Some(features) = &evidence.features else {
            return beside_mix(evidence, mix, properties::causes).into();
        };
        // The columns are the whole input, so they cause the answers and never the reverse.
        let mut causes = columns::causes(self, evidence, features);
        if let Some(mix) = mix {
            mix.follow(&mut causes.found);
        }
        causes
    }

    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn draw(&self, sample: &Sample, attribution: Option<&ArrayD<f32>>) -> Drawing {
        let (true, Input::Tensor(cells)) = (self.is_row(), &sample.input) else {
            return Drawing::default();
        };
        let mut weights = attribution.into_iter().flatten();
        let cells = cells
            .iter()
            .take(SHOWN_CELLS)
            .enumerate()
            .map(|(place, cell)| {
                let weight = weights.next().copied().unwrap_or_default();
                let word = sample
                    .content
                    .words()
                    .get(place)
                    .filter(|word| !word.is_empty());
                let cell = word.cloned().unwrap_or_else(|| {
                    if cells::is_gap(*cell) {
                        "missing".into()
                    } else {
                        cell.to_string()
                    }
                });
                (format!("{}: {cell}", self.column(place)), weight.into())
            });
        Drawing {
            tokens: Some(coloured(cells.collect(), attribution.is_some())),
            ..Drawing::default()
        }
    }

    fn spread(&self, rows: Array2<f32>) -> Array2<f32> {
        if self.natures.is_empty() {
            rows
        } else {
            cells::spread(&self.natures, &rows)
        }
    }

    fn quantities(&self, row: &[f32]) -> Vec<Option<f32>> {
        let quantity = |(at, &cell): (usize, &f32)| {
            (self.natures.get(at) != Some(&Nature::Category) && !cells::is_gap(cell))
                .then_some(cell)
        };
        row.iter().enumerate().map(quantity).collect()
    }

    fn layers(&self) -> Vec<Layer> {
        bare::layers(self)
    }

    fn represent(&self, input: &Input) -> (Vec<Moments>, Vec<f32>) {
        match input {
            Input::Tensor(values) => bare::represent(self, values),
            Input::Tokens(_) => Default::default(),
        }
    }

    fn traits(&self) -> Traits {
        Traits {
            row: self.is_row(),
            ..Traits::default()
        }
    }
}
