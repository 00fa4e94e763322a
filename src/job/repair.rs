//! Gives a model the BatchNorm statistics of a target, where that would help.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::order::{Job, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::{Patient, rank_positions};
use crate::model::Restated;
use crate::observe::{RESTATED, Restating};
use crate::profile::Profile;
use crate::report::Repair;
use crate::{Options, Result, TaskName};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RepairJob {
    options: Options,
    /// The target's, and the reference's if there is one. Then the same under their own statistics.
    #[serde(skip)]
    profiles: Vec<Arc<Profile>>,
    #[serde(skip)]
    patient: Option<Patient>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Repaired {
    pub repair: Repair,
    /// For [`super::Worker::repaired`], unless the repair was declined.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "unknown"))]
    pub statistics: Option<Restated>,
}

impl RepairJob {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }
}

impl Job for RepairJob {
    type Output = Repaired;

    fn needs(&self, _: usize) -> Needs {
        let options = Options {
            svd: None,
            batch_size: None,
            ..self.options.clone()
        };
        Needs {
            reference: true,
            ..Needs::new(&options, Views::Light)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        // Half of the target's samples give no statistics, and so show what new ones will meet.
        let options = Options {
            subset: self.options.subset.min(2 * RESTATED),
            ..self.options.clone()
        };
        let order = |side| {
            Some(Order::new(
                side,
                rank_positions(survey.side(side)?.samples, &options),
            ))
        };
        Ok([Side::Target, Side::Reference]
            .into_iter()
            .filter_map(order)
            .collect())
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.profiles.push(profile);
        Ok(())
    }

    fn more(&mut self) -> Result<Vec<Order>> {
        let (None, [target, reference @ ..]) = (&self.patient, &self.profiles[..]) else {
            return Ok(Vec::new());
        };
        let patient = Patient::new(
            target.clone(),
            reference.first().cloned(),
            &self.needs(0).options,
        )?;
        let mut orders = Vec::new();
        if patient.obstacle().is_none()
            && let Some(order) = Order::restating(target, Restating::Repair)
        {
            orders.push(order);
            let classifier = reference
                .first()
                .filter(|it| it.identity().task() == TaskName::Classes);
            if let Some(mut order) =
                classifier.and_then(|it| Order::restating(it, Restating::Opinion))
            {
                order.work.side = Side::Reference;
                orders.push(order);
            }
        }
        (self.patient, self.profiles) = (Some(patient), Vec::new());
        Ok(orders)
    }

    fn finish(self) -> Result<Repaired> {
        let [after, usual] = [0, 1].map(|at| self.profiles.get(at).map(Arc::as_ref));
        let repair = self.patient.ok_or_else(unfinished)?.repair(after, usual);
        Ok(Repaired {
            statistics: after
                .filter(|_| repair.offered)
                .and_then(|it| it.restated.clone()),
            repair,
        })
    }
}
