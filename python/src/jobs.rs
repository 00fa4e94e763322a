//! Each job from its request to what Python builds the result from.

use driftloupe::job::{self, Job, JobRequest, SavedProfile};
use driftloupe::native::{self, Finished, Paths, Progress};
use driftloupe::{Error, Result, export};
use pyo3::prelude::*;
use serde_json::json;

use crate::error::{json, raised, request};
use crate::inputs::{Input, Inputs, files};
use crate::watch::{Controls, Watch};

/// It becomes a dict.
#[derive(Default, IntoPyObject)]
pub struct Outcome {
    json: String,
    html: String,
    /// The JSON of a check's samples, which is read only if it is needed.
    scored: String,
    /// A profile, a repaired model, or each attribution's values.
    files: Vec<Vec<u8>>,
    warnings: Vec<String>,
}

#[pyfunction]
pub fn run(job: &str, thumbnails: bool, inputs: Inputs, controls: Controls) -> PyResult<Outcome> {
    let job = request(job).map_err(raised)?;
    controls.run(move |watch| {
        let runner = Runner::new(&inputs, watch);
        let outcome = runner.outcome(job, thumbnails)?;
        Ok(Outcome {
            warnings: runner.paths.unread_companions(),
            ..outcome
        })
    })
}

#[pyfunction]
pub fn merge(profiles: Vec<Input>, controls: Controls) -> PyResult<Outcome> {
    controls.run(move |_| saved(job::merge(&files(&profiles)?)?))
}

pub struct Runner<'a> {
    inputs: &'a Inputs,
    pub paths: Paths,
    watch: &'a Watch,
}

impl<'a> Runner<'a> {
    pub fn new(inputs: &'a Inputs, watch: &'a Watch) -> Self {
        let paths = inputs.paths();
        Self {
            inputs,
            paths,
            watch,
        }
    }

    pub fn run<J: Job>(&self, job: J) -> Result<Finished<J::Output>> {
        let files = |model| {
            self.watch.proceed()?;
            self.inputs.files(&self.paths, model)
        };
        native::run(job, files, self.watch)
    }

    fn outcome(&self, job: JobRequest, thumbnails: bool) -> Result<Outcome> {
        match job {
            JobRequest::Check(job) => {
                let Finished { mut output, worker } = self.run(*job)?;
                let scored = json(&std::mem::take(&mut output.scored))?;
                let looks = (worker.filter(|_| thumbnails)).map(|it| native::looks(&it, &output));
                let html = |report: &_| export::html(report, &looks.unwrap_or_default());
                Ok(Outcome {
                    scored,
                    ..drawn(&output, html)?
                })
            }
            JobRequest::Repair(job) => {
                let Finished { output, worker } = self.run(*job)?;
                let model = (output.statistics.zip(worker)).map(|(new, it)| it.repaired(&new));
                Ok(Outcome {
                    files: Vec::from_iter(model.transpose()?),
                    ..drawn(&output.repair, export::repair_html)?
                })
            }
            JobRequest::Attribute(job) => self.attributions(self.run(*job)?),
            JobRequest::Profile(job) => saved(self.run(*job)?.output),
            JobRequest::Rank(job) => drawn(&self.run(*job)?.output, export::ranking_html),
            JobRequest::Stress(job) => drawn(&self.run(*job)?.output, export::stress_html),
            JobRequest::Timeline(job) => drawn(&self.run(*job)?.output, export::timeline_html),
            JobRequest::Baseline(_) | JobRequest::Point(_) => Err(Error::new(
                "the job",
                "is a part of another",
                "Please report it",
            )),
        }
    }

    fn attributions(&self, Finished { output, worker }: Finished<usize>) -> Result<Outcome> {
        let (mut samples, mut skipped, mut files) = (Vec::new(), Vec::new(), Vec::new());
        if let Some(worker) = worker {
            native::attribute(&worker, output, self.watch, |rows| {
                for job::Attributed { name, values } in rows.samples {
                    samples.push(json!({ "name": name, "shape": values.shape() }));
                    files.push(bytemuck::cast_slice(&Vec::from_iter(values)).to_vec());
                }
                skipped.extend(rows.skipped);
                Ok(())
            })?;
        }
        Ok(Outcome {
            json: json!({ "samples": samples, "skipped": skipped }).to_string(),
            files,
            ..Outcome::default()
        })
    }
}

fn drawn<T: serde::Serialize>(result: &T, html: impl FnOnce(&T) -> String) -> Result<Outcome> {
    Ok(Outcome {
        json: json(result)?,
        html: html(result),
        ..Outcome::default()
    })
}

fn saved(SavedProfile { profile, bytes, .. }: SavedProfile) -> Result<Outcome> {
    let (identity, (skipped, skipped_count)) = (profile.identity(), profile.skipped());
    let facts = json!({
        "used": profile.used(),
        "recipe": identity.recipe,
        "notes": Vec::from_iter(identity.notes.iter().chain(profile.notes())),
        "skipped": skipped,
        "skipped_count": skipped_count,
    });
    Ok(Outcome {
        json: json(&facts)?,
        files: vec![bytes],
        ..Outcome::default()
    })
}
