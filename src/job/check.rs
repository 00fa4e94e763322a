//! Whether a target has drifted, how much, where and why.

use std::sync::Arc;

use serde::Deserialize;

use super::order::{Job, Need, Needs, Order, Side, Survey, Views};
use super::run::unfinished;
use crate::analysis::check;
use crate::profile::Profile;
use crate::report::Report;
use crate::{Options, Result};

#[derive(Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CheckJob {
    options: Options,
    /// Samples will be looked at, with their attributions.
    #[serde(default)]
    looks: bool,
    /// The target's, then the reference's.
    #[serde(skip)]
    profiles: Vec<Arc<Profile>>,
    #[serde(skip)]
    titles: Vec<String>,
}

impl CheckJob {
    pub fn new(options: Options, looks: bool) -> Self {
        Self {
            options,
            looks,
            ..Self::default()
        }
    }
}

impl Job for CheckJob {
    type Output = Report;

    fn needs(&self, _: usize) -> Needs {
        Needs {
            gradients: self.looks,
            reference: true,
            saved: true,
            model: Need::UnlessReference,
            ..Needs::new(&self.options, Views::Checked)
        }
    }

    fn orders(&mut self, _: usize, survey: Survey) -> Result<Vec<Order>> {
        let mut orders = Vec::from_iter(survey.whole(Side::Target));
        if let Some(mut reference) = survey.whole(Side::Reference) {
            reference.work.probes = true;
            orders.push(reference);
        }
        let sides = [Some(survey.target), survey.reference]
            .into_iter()
            .flatten();
        self.titles = sides.map(|side| side.title).collect();
        Ok(orders)
    }

    fn take(&mut self, profile: Arc<Profile>) -> Result<()> {
        self.profiles.push(profile);
        Ok(())
    }

    fn early(&self, target: &Profile) -> Option<Report> {
        // A fault here is one that the final analysis meets as well, and reports.
        target
            .identity()
            .has_model()
            .then(|| check(target, None, &self.options).ok())?
    }

    fn finish(self) -> Result<Report> {
        let target = self.profiles.first().ok_or_else(unfinished)?;
        let mut report = check(target, self.profiles.get(1).map(Arc::as_ref), &self.options)?;
        let sides = [&mut report.target]
            .into_iter()
            .chain(&mut report.reference);
        for (side, title) in sides.zip(self.titles) {
            side.name = Some(title);
        }
        Ok(report.worded())
    }
}
