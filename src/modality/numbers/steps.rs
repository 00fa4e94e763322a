//! The recipe for numbers, which go in as they are.

use std::sync::Arc;

use ndarray::{ArrayD, IxDyn};
use serde::{Deserialize, Serialize};

use super::properties::Numbers;
use crate::data::{Body, Nature};
use crate::error::Loss;
use crate::modality::interface::{Prepare, Prepared, other_kind};
use crate::modality::tensor::checked_hash;
use crate::model::Input;
use crate::words::{listed, spell};
use crate::{Error, Result};

/// The most features that are compared one by one.
pub(super) const LONGEST_ROW: usize = 4_096;
/// An input of so few numbers is a row in any shape.
const SHORT_ROW: usize = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NumberSteps {
    pub shape: Vec<usize>,
    /// The names of the columns that a table gives them in, if known.
    pub columns: Vec<String>,
    /// What each column is compared as, in a table that no model reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub natures: Vec<Nature>,
}

impl NumberSteps {
    pub(super) fn is_row(&self) -> bool {
        let values = self
            .shape
            .iter()
            .fold(1usize, |product, &side| product.saturating_mul(side));
        let flat = !self.columns.is_empty() || self.shape.len() == 1;
        values <= LONGEST_ROW && (flat || values <= SHORT_ROW)
    }

    /// The name of a feature of a row, or else its number from 1.
    pub(super) fn column(&self, place: usize) -> String {
        self.columns
            .get(place)
            .cloned()
            .unwrap_or_else(|| (place + 1).to_string())
    }
}

impl Prepare for NumberSteps {
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared> {
        let tensor = match body {
            Body::Tensor(tensor) => tensor,
            Body::Row(names, values) => features(name, &names, values, &self.shape, &self.columns)?,
            Body::Cells(names, cells) => {
                let compared = names
                    .iter()
                    .zip(cells)
                    .filter(|((_, nature), _)| nature.is_some());
                let values = compared.map(|(_, cell)| cell.number.unwrap_or(f32::NAN));
                features(name, &[], values.collect(), &self.shape, &[])?
            }
            _ => return Err(other_kind(name)),
        };
        let loss = |gaps: Vec<usize>| match self.is_row() {
            true => Loss::Cells(gaps.into_iter().map(|place| self.column(place)).collect()),
            false => Loss::Sample,
        };
        Ok(Prepared {
            hash: checked_hash(name, &tensor, &self.shape, loss)?,
            input: Input::Tensor(tensor),
            content: Arc::new(Numbers),
        })
    }
}

/// A table's row in the model's order: by name where both sides have names, else as it stands.
pub(super) fn features(
    name: &str,
    names: &[String],
    mut values: Vec<f32>,
    shape: &[usize],
    wanted: &[String],
) -> Result<ArrayD<f32>> {
    let remedy = "Name the model's features in their order with --feature-columns";
    if !names.is_empty() && !wanted.is_empty() && names != wanted {
        let picked = wanted.iter().map(|column| {
            let at = names.iter().position(|name| name == column);
            at.and_then(|at| values.get(at).copied()).ok_or_else(|| {
                let cause = format!(
                    "has no column of numbers named \"{column}\" among {}",
                    listed(names)
                );
                Error::new(name, cause, "Give every table the same column names")
            })
        });
        values = picked.collect::<Result<_>>()?;
    }
    let count = values.len();
    ArrayD::from_shape_vec(IxDyn(shape), values).map_err(|_| {
        let names = if names.is_empty() {
            String::new()
        } else {
            format!(" ({})", listed(names))
        };
        let cause = format!(
            "has {count} columns of numbers{names}, but the recipe takes {}",
            spell(shape)
        );
        Error::new(name, cause, remedy)
    })
}
