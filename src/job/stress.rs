//! Perturbs images at rising strength, and sees when the model fails and when the test notices.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Job, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::{StressOptions, StressPlan, stress, stress_point};
use crate::modality::image::{Perturbation, Shift};
use crate::profile::Profile;
use crate::report::{Line, Stress, StressPoint};
use crate::{Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct StressJob {
    options: Options,
    stress: StressOptions,
    /// In place of those that `stress` gives.
    #[serde(skip)]
    perturbations: Vec<Perturbation>,
    /// The reference's, then that of the clean samples.
    #[serde(skip)]
    baselines: Vec<Arc<Profile>>,
    #[serde(skip)]
    points: Vec<StressPoint>,
}

impl StressJob {
    pub fn new(options: Options, stress: StressOptions) -> Self {
        Self {
            options,
            stress,
            ..Self::default()
        }
    }
}

impl Job for StressJob {
    type Output = Stress;

    fn needs(&self, _: usize) -> Needs {
        let shifts = &self.stress.shifts;
        Needs {
            gradients: shifts.is_empty() || shifts.contains(&Shift::Fgsm),
            reference: true,
            trusted: true,
            ..Needs::new(&self.options, Views::Light)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        let given = survey.whole(Side::Reference);
        let plan = StressPlan::new(
            survey.target.samples,
            &survey.identity,
            given.is_some(),
            &self.options,
            &self.stress,
        )?;
        if self.perturbations.is_empty() {
            self.perturbations = plan.perturbations;
        }
        let reference = given.unwrap_or(Order {
            reusable: true,
            ..Order::passing("reference", plan.reference)
        });
        let mut orders = vec![reference, Order::new(Side::Target, plan.target.clone())];
        for &perturbation in &self.perturbations {
            let mut order = Order::passing(perturbation.shift.to_string(), plan.target.clone());
            order.work.perturbation = Some(perturbation);
            orders.push(order);
        }
        Ok(orders)
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        let [reference, clean] = &self.baselines[..] else {
            self.baselines.push(profile);
            return Ok(());
        };
        let perturbation = self.perturbations.get(self.points.len()).copied();
        self.points.push(stress_point(
            reference,
            clean,
            &profile,
            perturbation,
            &self.options,
        )?);
        Ok(())
    }

    fn finish(self) -> Result<Stress> {
        match &self.baselines[..] {
            [reference, clean] => stress(reference, clean, self.points, &self.options),
            _ => Err(unfinished()),
        }
    }
}

/// One more point of a stress test that has been run, as for a slider.
#[derive(Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PointJob {
    test: StressJob,
    /// That test's point of the clean samples.
    clean: StressPoint,
    perturbation: Perturbation,
}

impl Job for PointJob {
    type Output = Line;

    fn needs(&self, model: usize) -> Needs {
        self.test.needs(model)
    }

    fn orders(&mut self, model: usize, survey: Survey) -> Result<Vec<Order>> {
        self.perturbation.validate()?;
        self.test.perturbations = vec![self.perturbation];
        self.test.orders(model, survey)
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.test.take(profile)
    }

    fn finish(self) -> Result<Line> {
        let point = self.test.points.first().ok_or_else(unfinished)?;
        Ok(point.line(&self.clean, self.test.options.alpha))
    }
}
