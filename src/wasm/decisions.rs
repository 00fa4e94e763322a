//! The analyses of the stress test, the ranking and the timeline.

use wasm_bindgen::prelude::*;

use super::tally::Tally;
use super::{parse, to_js, unconvertible};
use crate::analysis::{self, Candidate, TimelinePlan, Watch};
use crate::profile::Profile;
use crate::report::TimelineWindow;
use crate::{Error, Result};

#[wasm_bindgen(js_name = stressPoint, unchecked_return_type = "StressPoint")]
pub fn stress_point(
    options: &str,
    reference: &Tally,
    clean: &Tally,
    perturbed: &Tally,
    perturbation: &str,
) -> Result<JsValue> {
    let (perturbation, options) = (parse(perturbation)?, parse(options)?);
    to_js(&analysis::stress_point(
        &reference.0,
        &clean.0,
        &perturbed.0,
        perturbation,
        &options,
    )?)
}

#[wasm_bindgen(unchecked_return_type = "Stress")]
pub fn stress(options: &str, reference: &Tally, clean: &Tally, points: &str) -> Result<JsValue> {
    to_js(&analysis::stress(
        &reference.0,
        &clean.0,
        parse(points)?,
        &parse(options)?,
    )?)
}

/// As JSON, which JavaScript only hands back.
#[wasm_bindgen]
pub fn candidate(options: &str, name: &str, profile: &Tally) -> Result<String> {
    let candidate = Candidate::new(name, &profile.0, &parse(options)?)?;
    serde_json::to_string(&candidate).map_err(unconvertible)
}

#[wasm_bindgen(unchecked_return_type = "Ranking")]
pub fn rank(candidates: &str, failed: &str) -> Result<JsValue> {
    let (candidates, failed): (Vec<Candidate>, Vec<Error>) = (parse(candidates)?, parse(failed)?);
    to_js(&analysis::rank(&candidates, &failed)?)
}

/// A timeline whose windows are arriving, in order.
#[wasm_bindgen]
pub struct Windows {
    plan: TimelinePlan,
    watch: Watch,
    seen: Vec<TimelineWindow>,
}

#[wasm_bindgen]
impl Windows {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str, plan: &str, reference: Option<Vec<u8>>) -> Result<Windows> {
        let plan = parse(plan)?;
        let reference = reference.map(|it| Profile::from_bytes("the reference", &it));
        let watch = Watch::new(reference.transpose()?, Some(&plan), &parse(options)?)?;
        Ok(Self {
            plan,
            watch,
            seen: Vec::new(),
        })
    }

    pub fn add(&mut self, name: &str, window: &Tally) -> Result<()> {
        self.seen.push(self.watch.add(name, &window.0)?);
        Ok(())
    }

    /// `models` pairs each model's name with its candidates, by window.
    #[wasm_bindgen(unchecked_return_type = "Timeline")]
    pub fn finish(self, models: &str) -> Result<JsValue> {
        let models: Vec<_> = parse(models)?;
        to_js(&self.watch.timeline(&self.plan, self.seen, &models))
    }
}
