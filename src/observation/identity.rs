//! The model and recipe that a profile is tied to.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::modality::Recipe;
use crate::model::{Fingerprints, Layer};
use crate::options::TaskName;
use crate::{Error, Result};

/// All that an analysis needs to know of the model, so that it can run without it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The model's file name. Empty where there is none.
    pub model: String,
    /// A hash of its files, in hexadecimal.
    pub fingerprint: String,
    /// A hash of its operators and weights alone. A profile of format 1 has none.
    #[serde(default)]
    pub graph: Option<String>,
    pub recipe: Recipe,
    /// A profile of format 1 has none: every output was read as a classifier's.
    #[serde(default)]
    pub recognition: Option<Recognition>,
    pub layers: Vec<Layer>,
    /// The names of the outputs. Empty where the model's files name none.
    pub classes: Vec<String>,
    pub notes: Vec<String>,
    /// Why attributions were asked for and cannot be had.
    pub undifferentiable: Option<String>,
    /// The fingerprint of the user's encoder.
    pub encoder: Option<String>,
}

/// What a model's output was taken for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recognition {
    pub task: TaskName,
    /// A clause that follows "since".
    pub reason: String,
}

/// Refuses a profile by its name, if anything differs.
pub fn refuse_profile(name: &str, differences: &[String]) -> Result<()> {
    if differences.is_empty() {
        return Ok(());
    }
    let cause = format!("the profile was made with {}", differences.join("; "));
    let remedy = "Use the model, recipe and options that it was made with, or make it anew";
    Err(Error::new(name, cause, remedy))
}

/// A fingerprint as an [`Identity`] holds it.
pub fn hexadecimal(fingerprint: u128) -> String {
    format!("{fingerprint:032x}")
}

impl Identity {
    /// Of observations that no model made.
    pub fn bare(recipe: Recipe) -> Self {
        Self {
            model: String::new(),
            fingerprint: String::new(),
            graph: None,
            recognition: Some(Recognition {
                task: TaskName::Absent,
                reason: "no model was given".into(),
            }),
            layers: recipe.steps.layers(),
            recipe,
            classes: Vec::new(),
            notes: Vec::new(),
            undifferentiable: None,
            encoder: None,
        }
    }

    pub fn has_model(&self) -> bool {
        self.task() != TaskName::Absent
    }

    pub fn task(&self) -> TaskName {
        self.recognition
            .as_ref()
            .map_or(TaskName::Classes, |it| it.task)
    }

    /// The name of one of the model's classes. `noun` and its number stand in for it.
    pub fn name(&self, noun: &str, class: usize) -> String {
        let named = self.classes.get(class).cloned();
        named.unwrap_or_else(|| format!("{noun} {class}"))
    }

    /// Whether this is that model, whatever its metadata.
    pub fn is_of(&self, model: Fingerprints) -> bool {
        self.fingerprint == hexadecimal(model.file) || self.graph == Some(hexadecimal(model.graph))
    }

    /// What makes observations of `other` incomparable with ours, as clauses for an error.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        if self.fingerprint != other.fingerprint
            && (self.graph.is_none() || self.graph != other.graph)
        {
            let named = |identity: &Self| match identity.has_model() {
                true => format!("{} ({:.8})", identity.model, identity.fingerprint),
                false => "none".into(),
            };
            return vec![format!("model {} against {}", named(self), named(other))];
        }
        let mut differences = self.recipe.differences(&other.recipe);
        if self.task() != other.task() {
            differences.push(format!("task {} against {}", self.task(), other.task()));
        }
        if self.layers != other.layers && (self.has_model() || differences.is_empty()) {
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
        refuse_profile(name, &self.differences(other))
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
}
