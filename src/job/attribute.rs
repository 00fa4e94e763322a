//! Gradient × input for each sample. The rows are too many to gather, so whoever asked takes them from
//! the workers as they come.

use std::sync::Arc;

use ndarray::ArrayD;
use serde::Deserialize;

use super::order::{Job, Needs, Order, Side, Survey, Views};
use super::worker::Worker;
use crate::data::Cursor;
use crate::error::{Skipped, guard};
use crate::model::{Input, Port};
use crate::profile::Profile;
use crate::{Error, Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AttributeJob {
    options: Options,
    #[serde(skip)]
    samples: usize,
}

impl AttributeJob {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            samples: 0,
        }
    }
}

impl Job for AttributeJob {
    /// How many positions to ask [`Worker::attribute`] for.
    type Output = usize;

    fn needs(&self, _: usize) -> Needs {
        Needs {
            gradients: true,
            ..Needs::new(&self.options, Views::Exact)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        if let Some(why) = survey.identity.undifferentiable {
            let cause = format!("gives no attributions: {}", why.trim_end_matches('.'));
            return Err(Error::new(
                survey.identity.model,
                cause,
                "A check works without them",
            ));
        }
        self.samples = survey.target.samples;
        Ok(Vec::new())
    }

    fn take(&mut self, _: Arc<Profile>) -> Result<()> {
        Ok(())
    }

    fn finish(self) -> Result<usize> {
        Ok(self.samples)
    }
}

pub struct Attributed {
    pub name: String,
    /// Shaped like the model's input without the batch axis, or tokens × width for a text.
    pub values: ArrayD<f32>,
}

#[derive(Default)]
pub struct AttributedRows {
    pub samples: Vec<Attributed>,
    pub skipped: Vec<Skipped>,
}

impl Worker {
    /// The target's files that could not be opened are named along with position 0.
    pub fn attribute(&self, cursor: &mut Cursor, positions: &[usize]) -> Result<AttributedRows> {
        let (data, setup) = (self.data(Side::Target)?, &self.observer().setup);
        let mut rows = AttributedRows::default();
        if positions.contains(&0) {
            rows.skipped
                .extend(data.skipped().iter().map(Skipped::from));
        }
        for &position in positions {
            let name = data.name(position);
            let attribution = guard(&name, || {
                let pass =
                    setup.attributed(&setup.preparer.prepare(data.read(cursor, position)?)?)?;
                pass.attribution
                    .ok_or_else(|| Error::new(&name, "has no finite gradient", "Check its values"))
            });
            match attribution {
                Ok(attribution) => rows.samples.push(Attributed {
                    name,
                    values: attribution.values,
                }),
                Err(error) => rows.skipped.push((&error).into()),
            }
        }
        Ok(rows)
    }

    /// The most tokens of any text of the target, for an array that holds all their attributions.
    pub fn longest_text(&self) -> Option<usize> {
        let setup = &self.observer().setup;
        let Port::Text { length } = setup.port else {
            return None;
        };
        let (data, mut cursor) = (self.data(Side::Target).ok()?, Cursor::default());
        let tokens = |position| {
            let sample = guard("", || {
                setup.preparer.prepare(data.read(&mut cursor, position)?)
            });
            match sample.ok()?.input {
                Input::Tokens(tokens) => Some(tokens.ids.len()),
                Input::Tensor(_) => None,
            }
        };
        length.or_else(|| (0..data.len()).filter_map(tokens).max())
    }
}
