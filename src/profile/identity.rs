//! The model and recipe that a profile is tied to.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::data::Recipe;
use crate::model::{Layer, Onnx};
use crate::{Error, Result};

/// All that an analysis needs to know of the model, so that it can run without it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The model's file name.
    pub model: String,
    /// A hash of its graph and weights, in hexadecimal.
    pub fingerprint: String,
    pub recipe: Recipe,
    pub layers: Vec<Layer>,
    /// Empty where the model's files name none.
    pub classes: Vec<String>,
    pub notes: Vec<String>,
    /// Why attributions were asked for and cannot be had.
    pub undifferentiable: Option<String>,
    /// The fingerprint of the user's encoder.
    pub encoder: Option<String>,
}

/// A model's fingerprint as an [`Identity`] holds it.
pub(super) fn fingerprint(onnx: &Onnx) -> String {
    format!("{:032x}", onnx.fingerprint())
}

impl Identity {
    /// What makes observations of `other` incomparable with ours, as clauses for an error.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        if self.fingerprint != other.fingerprint {
            let named = |it: &Self| format!("{} ({:.8})", it.model, it.fingerprint);
            return vec![format!("model {} against {}", named(self), named(other))];
        }
        let mut differences = self.recipe.differences(&other.recipe);
        if self.layers != other.layers {
            differences.push(format!(
                "layers ({} with stored statistics against {}, as when only one had model.safetensors)",
                self.stored_layers(),
                other.stored_layers()
            ));
        }
        differences
    }

    /// Refuses the profile of this identity, by its name, unless it can be compared with `other`.
    pub fn require(&self, name: &str, other: &Self) -> Result<()> {
        let differences = self.differences(other);
        if differences.is_empty() {
            return Ok(());
        }
        let cause = format!("the profile was made with {}", differences.join("; "));
        Err(Error::new(
            name,
            cause,
            "Use the model and recipe that it was made with, or make it anew",
        ))
    }

    pub fn stored_layers(&self) -> usize {
        self.layers.iter().filter(|layer| layer.stored).count()
    }

    /// The channels of all layers.
    pub fn channels(&self) -> usize {
        self.layers.iter().map(|layer| layer.channels).sum()
    }

    /// Where each layer lies among the channels of all layers.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let spans = self.layers.iter().map(|layer| {
            end += layer.channels;
            end - layer.channels..end
        });
        spans.collect()
    }

    pub fn class_name(&self, class: usize) -> String {
        let named = self.classes.get(class).cloned();
        named.unwrap_or_else(|| format!("class {class}"))
    }
}
