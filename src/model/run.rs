//! A model that is ready to run, one sample at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ndarray::{ArrayD, ArrayView2, Axis};
use tract_onnx::tract_core::internal::*;

use super::build::{self, Beside, Built, Choose, EMBEDDING, FEATURES, MAIN, MOMENTS, POINT};
use super::feed::Entry;
use super::graph::floats;
use super::head::{Head, first_of};
use super::narrow::narrow;
use super::operators::Tap;
use super::plan::plan;
use super::restate::{Each, Restated, Team, held_bytes};
use super::{Attribution, Input, Layer, Onnx, Pass, Settings};
use crate::Error;

/// What an error says of a panic. That is a gap in the checks, and fatal in WebAssembly.
pub const PANICKED: &str = "its graph is inconsistent";

pub struct Model {
    name: String,
    entry: Entry,
    head: Head,
    beside: Beside,
    layers: Vec<Layer>,
    notes: Vec<String>,
    undifferentiable: Option<String>,
    /// Both plans share one graph. The second leaves out the backward pass.
    whole: Arc<TypedSimplePlan>,
    forward: Arc<TypedSimplePlan>,
}

impl Model {
    /// `shape` is that of one [`Input::Tensor`] or, for texts, holds the most tokens that one may have.
    pub fn new(
        onnx: Onnx,
        shape: &[usize],
        settings: Settings,
        choose: Choose,
    ) -> crate::Result<Self> {
        let (name, port) = (onnx.name.clone(), onnx.port());
        let remedy =
            "Check the input size in the recipe, or export the model again with a fixed size";
        guarded(&name, "the model cannot be run", remedy, || {
            let Built {
                graph,
                entry,
                head,
                beside,
                layers,
                notes,
                undifferentiable,
            } = build::build(onnx, shape, settings, choose)?;
            let graph = Arc::new(graph);
            let forward = plan(&graph, MOMENTS + layers.len() + beside.count)?;
            let whole = plan(&graph, graph.outputs.len())?;
            if settings.narrow {
                narrow([&forward, &whole], &entry, &port);
            }
            Ok(Self {
                name: name.clone(),
                entry,
                head,
                beside,
                layers,
                notes,
                undifferentiable,
                whole,
                forward,
            })
        })
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Remarks for the report, a line each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Why there are no attributions although the settings ask for them.
    pub fn undifferentiable(&self) -> Option<&str> {
        self.undifferentiable.as_deref()
    }

    /// An error concerns this sample alone.
    pub fn run(&self, input: &Input) -> crate::Result<Pass> {
        self.run_plan(&self.whole, input)
    }

    /// As [`Self::run`], without the attribution.
    pub fn forward(&self, input: &Input) -> crate::Result<Pass> {
        self.run_plan(&self.forward, input)
    }

    fn run_plan(&self, plan: &Arc<TypedSimplePlan>, input: &Input) -> crate::Result<Pass> {
        guarded(
            &self.name,
            "the model fails on this sample",
            "Check the sample and the recipe",
            || self.read(&plan.run(self.entry.values(input)?)?, input),
        )
    }

    /// How many samples fit into so many bytes in [`Self::restate`].
    pub fn room(&self, bytes: u64) -> usize {
        (bytes / held_bytes(&self.forward, self.forward_outputs()).max(1)).min(1 << 20) as usize
    }

    /// New statistics from these inputs for each of some rising shares of the layers, with the passes
    /// under them.
    pub fn restate(
        &self,
        inputs: &[&Input],
        shares: &[f64],
        each: Each,
    ) -> crate::Result<Vec<(Restated, Vec<Pass>)>> {
        self.in_team(inputs, each, |mut team| {
            let tried = shares.iter().map(|&share| {
                team.learn(share)?;
                self.passes(team.fork(), inputs)
            });
            tried.collect()
        })
    }

    /// As [`Self::forward`], under new statistics.
    pub fn forward_with(
        &self,
        restated: &Restated,
        inputs: &[&Input],
        each: Each,
    ) -> crate::Result<Vec<Pass>> {
        self.in_team(inputs, each, |mut team| {
            team.changes.clone_from(&restated.layers);
            Ok(self.passes(team, inputs)?.1)
        })
    }

    fn in_team<T>(
        &self,
        inputs: &[&Input],
        each: Each,
        work: impl FnOnce(Team) -> TractResult<T>,
    ) -> crate::Result<T> {
        guarded(
            &self.name,
            "the model fails with new statistics",
            "Keep the model as it is",
            || {
                let values = inputs
                    .iter()
                    .map(|input| self.entry.values(input))
                    .collect::<TractResult<_>>()?;
                work(Team::new(
                    &self.forward,
                    self.forward_outputs(),
                    values,
                    each,
                )?)
            },
        )
    }

    fn passes(&self, team: Team, inputs: &[&Input]) -> TractResult<(Restated, Vec<Pass>)> {
        let (layers, outputs) = team.finish()?;
        let passes = outputs
            .iter()
            .zip(inputs)
            .map(|(outputs, input)| self.read(outputs, input));
        Ok((
            Restated {
                layers,
                ..Restated::default()
            },
            passes.collect::<TractResult<_>>()?,
        ))
    }

    fn forward_outputs(&self) -> &[OutletId] {
        &self.forward.model().outputs[..MOMENTS + self.layers.len() + self.beside.count]
    }

    /// The outputs that are read beside the main one, from those that the graph has for them.
    fn others(&self, given: &[TValue]) -> TractResult<Vec<ArrayD<f32>>> {
        let mut all = given.to_vec();
        if let Some(tail) = &self.beside.tail {
            all.extend(tail.run(given)?);
        }
        let places = self.beside.places.iter();
        places
            .map(|&place| first_of(self.entry.batch, &all[place]))
            .collect()
    }

    /// The first sample of a batch as positions × channels, without a text's padding.
    fn rows<'a>(
        &self,
        tensor: &'a Tensor,
        tokens: Option<usize>,
    ) -> TractResult<ArrayView2<'a, f32>> {
        let width = tensor.shape().last().copied().unwrap_or(1).max(1);
        let mut count = (tensor.len() / self.entry.batch / width).max(1);
        if let (Some(tokens), Some(&[length])) = (tokens, self.entry.shape.as_deref())
            && count == length
        {
            count = tokens;
        }
        Ok(ArrayView2::from_shape(
            (count, width),
            floats(tensor)?
                .get(..count * width)
                .context("a tensor is empty")?,
        )?)
    }

    fn read(&self, outputs: &[TValue], input: &Input) -> TractResult<Pass> {
        let tokens = match input {
            Input::Tokens(tokens) => Some(tokens.ids.len()),
            Input::Tensor(_) => None,
        };
        let finite = |values: &[f32]| {
            values
                .iter()
                .fold(true, |all, value| all & value.is_finite())
        };
        let mut layers = Vec::with_capacity(self.layers.len());
        for (layer, moments) in self.layers.iter().zip(&outputs[MOMENTS..]) {
            ensure!(
                finite(floats(moments)?),
                "it gives NaN or infinity in layer {}",
                layer.name
            );
            layers.push(Tap::read(floats(moments)?, layer.channels));
        }
        let output = &outputs[MAIN];
        let padded = tokens.filter(|_| {
            self.entry
                .shape
                .as_ref()
                .is_some_and(|shape| output.rank() > 2 && output.shape()[1] == shape[0])
        });
        let (beside, backward) = outputs[MOMENTS + layers.len()..].split_at(self.beside.count);
        let read = self.head.read(output, &self.others(beside)?, padded)?;
        let embedding = self
            .rows(&outputs[EMBEDDING], tokens)?
            .mean_axis(Axis(0))
            .context("the embedding is empty")?
            .to_vec();
        ensure!(
            finite(&read.output) && finite(&read.summary) && finite(&embedding),
            "it gives NaN or infinity as its output"
        );
        let features = self.rows(&outputs[FEATURES], tokens)?;
        let sparsity =
            features.iter().filter(|&&value| value <= 0.0).count() as f32 / features.len() as f32;

        let attribute = |[gradient, factor]: &[TValue; 2]| {
            let (direction, point) = (
                self.rows(gradient, tokens)?,
                self.rows(&outputs[POINT], tokens)?,
            );
            let shape = self.entry.shape.clone().filter(|_| tokens.is_none());
            let shape = shape.unwrap_or_else(|| direction.shape().to_vec());
            let factor = factor.cast_to_scalar::<f32>()?;
            let values: Vec<f32> = direction
                .iter()
                .zip(&point)
                .map(|(slope, x)| slope * x * factor)
                .collect();
            ensure!(finite(&values), "its gradient is NaN or infinite");
            Ok(Attribution {
                values: ArrayD::from_shape_vec(&*shape, values)?,
                direction: direction.to_owned().into_shape_with_order(&*shape)?,
            })
        };
        let attribution = backward.first_chunk().map(attribute).transpose()?;
        Ok(Pass {
            layers,
            output: read.output,
            summary: read.summary,
            marks: read.marks,
            embedding,
            sparsity,
            attribution,
        })
    }
}

/// Gives tract's errors, and its panics on malformed graphs, the product's form.
fn guarded<T>(
    model: &str,
    what: &str,
    remedy: &str,
    work: impl FnOnce() -> TractResult<T>,
) -> crate::Result<T> {
    let error = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error,
        Err(_) => anyhow!(PANICKED),
    };
    if let Some(ours) = error.downcast_ref::<Error>() {
        return Err(Error {
            subject: format!("{model}, {}", ours.subject),
            ..ours.clone()
        });
    }
    // The outermost message names the node, and the innermost the cause.
    let brief = |message: String| {
        message
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(200)
            .collect::<String>()
    };
    let (place, cause) = (
        brief(error.to_string()),
        brief(error.root_cause().to_string()),
    );
    let place = if place == cause {
        String::new()
    } else {
        format!(" ({place})")
    };
    Err(Error::new(model, format!("{what}: {cause}{place}"), remedy))
}
