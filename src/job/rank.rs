//! Puts models in order of how well they suit a target. One that cannot be run is named and left out.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Contender, Job, Needs, Order, Survey, left_out};
use crate::analysis::{Candidate, rank, rank_positions};
use crate::profile::Profile;
use crate::report::{Purpose, Ranking};
use crate::{Error, Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RankJob {
    options: Options,
    models: Vec<Contender>,
    #[serde(default, rename = "for")]
    purpose: Purpose,
    /// The name of the model whose turn it is.
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    candidates: Vec<Candidate>,
    #[serde(skip)]
    failed: Vec<(usize, Error)>,
}

impl RankJob {
    pub fn new(options: Options, models: Vec<Contender>) -> Self {
        Self {
            options,
            models,
            ..Self::default()
        }
    }

    pub fn aiming(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }
}

impl Job for RankJob {
    type Output = Ranking;

    fn models(&self) -> usize {
        self.models.len()
    }

    fn needs(&self, model: usize) -> Needs {
        self.models[model].needs(&self.options)
    }

    fn orders(&mut self, model: usize, survey: Survey) -> Result<Vec<Order>> {
        self.name.clone_from(&self.models[model].name);
        let mut order = Order::passing(
            &self.name,
            rank_positions(survey.target.samples, &self.options),
        );
        order.work.unopened = true;
        Ok(vec![order])
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        let candidate = Candidate::new(&self.name, &profile, &self.options)?;
        self.candidates.push(match self.purpose {
            Purpose::Answers => candidate,
            Purpose::FineTuning => candidate.for_fine_tuning(&profile),
        });
        Ok(())
    }

    fn fail(&mut self, model: usize, error: Error) -> Result<()> {
        self.failed.push((model, error));
        Ok(())
    }

    fn finish(self) -> Result<Ranking> {
        if let ([], [(_, first), ..]) = (&self.candidates[..], &self.failed[..]) {
            return Err(first.clone());
        }
        let failed = self
            .failed
            .iter()
            .map(|(model, error)| left_out(&self.models[*model].name, error));
        rank(&self.candidates, &failed.collect::<Vec<_>>(), self.purpose)
    }
}
