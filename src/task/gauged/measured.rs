//! What a task measures of each pooled sample.

use ndarray::Array2;

use crate::stats::splits::spread;
use crate::task::figures::Measure;
use crate::words::{figures, percents};

pub struct Measured {
    pub gauges: Vec<Gauge>,
    pub kinds: Option<Kinds>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// How much the model finds.
    Count,
    /// A predicted number.
    Value,
    Confidence,
    /// Its change is a cause, and no sign of harm.
    Detail,
}

/// One number of each sample.
pub struct Gauge {
    pub role: Role,
    /// That of its cause.
    pub property: &'static str,
    /// As an axis has it, in lower case.
    pub name: String,
    /// How a sentence on its fall and on its rise begins.
    pub leads: [&'static str; 2],
    /// It lies between 0 and 1.
    pub share: bool,
    /// An image without objects has no confidence.
    pub values: Vec<Option<f64>>,
}

impl Gauge {
    pub fn confidence(values: Vec<Option<f64>>) -> Self {
        Self {
            role: Role::Confidence,
            property: "confidence",
            name: "confidence".into(),
            leads: ["The model is less sure", "The model is surer"],
            share: true,
            values,
        }
    }

    /// With the mean of both sides where a sample has none, which speaks for neither.
    pub fn filled(&self) -> Vec<f64> {
        let mean = spread(&self.sides(0)[1]).0;
        let mean = if mean.is_finite() { mean } else { 0.0 };
        self.values
            .iter()
            .map(|value| value.unwrap_or(mean))
            .collect()
    }

    /// The values that there are. The first so many samples are the reference's.
    pub fn sides(&self, reference: usize) -> [Vec<f64>; 2] {
        <[_; 2]>::from(self.values.split_at(reference))
            .map(|side| side.iter().flatten().copied().collect())
    }

    pub fn means(&self, reference: usize) -> [Option<Measure>; 2] {
        self.sides(reference).map(|side| {
            (!side.is_empty()).then(|| Measure {
                value: spread(&side).0,
                share: self.share,
            })
        })
    }

    pub fn mean_name(&self) -> String {
        match self.role {
            Role::Count => self.name.clone(),
            _ => format!("mean {}", self.name),
        }
    }

    /// As in `from 2.40 to 1.30`.
    pub fn change(&self, pair: [f64; 2]) -> String {
        let [old, new] = if self.share {
            percents(pair)
        } else {
            figures(pair)
        };
        format!("from {old} to {new}")
    }
}

/// The classes in each sample, as samples × classes.
pub struct Kinds {
    /// That of their cause.
    pub property: &'static str,
    /// How a sentence on their change begins.
    pub lead: &'static str,
    pub names: Vec<String>,
    /// How much of each.
    pub amounts: Array2<f32>,
    /// 1 where there is enough of it to count, else 0.
    pub present: Array2<f32>,
    /// The amounts are shares of the pixels, and worth stating themselves.
    pub areas: bool,
    /// What samples are called.
    pub noun: &'static str,
}
