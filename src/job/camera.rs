//! A live camera. It keeps a few numbers of the reference, and nothing of any frame.

use serde::Serialize;

use super::monitor::prepared;
use crate::analysis::admit;
use crate::data::{Body, Pixels, Raw};
use crate::files::ModelFiles;
use crate::modality::image::{CameraFault, Gauges, Usual};
use crate::observe::Setup;
use crate::profile::Profile;
use crate::report::Tone;
use crate::words::sure;
use crate::{Error, Options, Result, task};

/// In seconds: while a camera sets its exposure, and then while its frames serve as the reference.
const SETTLING: f64 = 1.0;
const LEARNING: f64 = 4.0;
const FEWEST_FRAMES: usize = 3;
/// A fault alarms once it has lasted so many seconds, which someone who passes the lens does not.
const PERSISTING: f64 = 2.0;
/// An alarm ends when the change has been under this for so many seconds.
const CALM: f64 = 0.8;
const CALMING: f64 = 1.0;

/// What a frame shows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(missing_as_null))]
pub struct Sighting {
    /// How near the frame is to a fault, which begins at 1. `None` while the reference is taken.
    pub change: Option<f64>,
    pub alarm: Option<CameraFault>,
    pub tone: Tone,
    pub headline: String,
    pub summary: String,
    /// The model's prediction in words. Empty without one.
    pub answer: String,
}

pub struct Camera {
    setup: Setup,
    names: Vec<&'static str>,
    /// The time of the first frame, and the frames that will make the reference.
    first: Option<f64>,
    learning: Vec<Gauges>,
    usual: Option<Usual>,
    alarm: Option<CameraFault>,
    /// Since when the frames have spoken against the alarm or its absence.
    doubted: Option<f64>,
}

impl Camera {
    /// Without a reference, the first seconds serve as one.
    pub fn new(
        model: Option<&ModelFiles>,
        reference: Option<Profile>,
        options: &Options,
    ) -> Result<Self> {
        let (setup, reference) = prepared(model, reference, options)?;
        let steps = &setup.identity.recipe;
        if steps.image().is_none_or(|steps| steps.white.is_some()) {
            let subject = if reference.is_some() {
                "the reference"
            } else {
                &setup.identity.model
            };
            return Err(Error::new(
                subject,
                "is not for ordinary images, which a camera gives",
                "Take it away, or give another",
            ));
        }
        let mut camera = Self {
            names: steps.steps.properties(),
            setup,
            first: None,
            learning: Vec::new(),
            usual: None,
            alarm: None,
            doubted: None,
        };
        if let Some(reference) = reference {
            admit(&reference, None, options).map_err(|error| error.about("the reference"))?;
            let frames = reference
                .observations()
                .map(|sample| Gauges::of(&camera.names, &sample.properties));
            camera.usual = Some(Usual::of(&Vec::from_iter(frames)));
        }
        Ok(camera)
    }

    /// Frames may come at any rate. `seconds` is their time, from any start.
    pub fn frame(&mut self, pixels: Pixels, seconds: f64) -> Result<Sighting> {
        let sample = self
            .setup
            .preparer
            .prepare(Raw::new("the frame", Body::Pixels(pixels)))?;
        let gauges = Gauges::of(&self.names, &sample.properties());
        let (identity, mut answer) = (&self.setup.identity, String::new());
        if identity.has_model() {
            let (task, summary) = (task::of(identity), self.setup.forward(&sample)?.summary);
            answer = sure(
                &task.describe(identity, &summary),
                task.answer(&summary).confidence.map(f64::from),
            );
        }
        let change = self.follow(gauges, seconds);
        let (tone, [headline, summary]) = match (change, self.alarm) {
            (None, _) => (
                Tone::Open,
                [
                    "Taking the reference",
                    "Leave the camera as it should be for a few seconds.",
                ],
            ),
            (_, Some(fault)) => (Tone::High, fault.words()),
            _ => (
                Tone::Clear,
                [
                    "No fault found",
                    "No lasting cover, smear or change of light shows against the reference.",
                ],
            ),
        };
        Ok(Sighting {
            change,
            alarm: self.alarm,
            tone,
            headline: headline.into(),
            summary: summary.into(),
            answer,
        })
    }

    fn follow(&mut self, gauges: Gauges, seconds: f64) -> Option<f64> {
        let Some(usual) = &self.usual else {
            let age = seconds - *self.first.get_or_insert(seconds);
            self.learning.extend((age >= SETTLING).then_some(gauges));
            if age >= SETTLING + LEARNING && self.learning.len() >= FEWEST_FRAMES {
                self.usual = Some(Usual::of(&std::mem::take(&mut self.learning)));
            }
            return None;
        };
        let (fault, change) = usual.judge(&gauges);
        let (doubt, patience) = match self.alarm {
            None => (change >= 1.0, PERSISTING),
            Some(_) => (change < CALM, CALMING),
        };
        self.doubted = doubt.then(|| self.doubted.unwrap_or(seconds));
        let turns = self
            .doubted
            .take_if(|since| seconds - *since >= patience)
            .is_some();
        self.alarm = match (self.alarm, turns) {
            (None, false) | (Some(_), true) => None,
            _ if change >= 1.0 => Some(fault),
            (alarm, _) => alarm,
        };
        Some(change)
    }
}
