//! No model, and so no outputs. Drift has a size and causes, but nothing tells what it costs.

use super::figures::Harm;
use super::interface::{Drifted, Effects, Estimator, Task};
use super::signs::moderate_if;
use crate::observation::{Identity, LabelledSet, Pooled};
use crate::stats::fusion::Family;
use crate::stats::splits::Splits;

pub const NEEDS_MODEL: &str = "It needs a model.";

pub struct NoModel;

impl Task for NoModel {
    fn describe(&self, _: &Identity, _: &[f32]) -> String {
        String::new()
    }

    fn families(&self, _: &Pooled, _: &Splits) -> Vec<(f64, Family)> {
        Vec::new()
    }

    /// It sets the level, and no report gives it as a sign of harm.
    fn harm(&self, _: &Pooled, _: &Splits, drifted: Option<Drifted>) -> Harm {
        Harm::by(&[(
            moderate_if(drifted.is_some_and(|drifted| drifted.broken)),
            "a column that has changed markedly",
        )])
    }

    fn effect(&self, _: Effects) -> Option<String> {
        Some("Without a model, it cannot be judged whether this does harm.".into())
    }

    fn estimator(&self, _: Option<&LabelledSet>) -> Result<Box<dyn Estimator>, String> {
        Err(NEEDS_MODEL.into())
    }
}
