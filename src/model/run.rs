//! A model that is ready to run, one sample at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ndarray::{ArrayD, ArrayView2, Axis};
use tract_onnx::tract_core::internal::*;

use super::build::{self, Built, EMBEDDING, Entry, FEATURES, MAIN, MOMENTS, POINT};
use super::file::Feed;
use super::graph::floats;
use super::head::Head;
use super::import;
use super::operators::Tap;
use super::{Attribution, Input, Layer, Onnx, Pass, Readout, Settings};
use crate::Error;

/// What an error says of a panic. That is a gap in the checks, and fatal in WebAssembly.
pub const PANICKED: &str = "its graph is inconsistent";

pub struct Model {
    name: String,
    feeds: Vec<(Feed, DatumType)>,
    entry: Entry,
    head: Head,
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
        readout: &'static dyn Readout,
    ) -> crate::Result<Self> {
        let Onnx {
            name,
            proto,
            inputs,
            checkpoint,
            ..
        } = onnx;
        let remedy =
            "Check the input size in the recipe, or export the model again with a fixed size";
        guarded(&name, "the model cannot be run", remedy, || {
            let Built {
                graph,
                entry,
                head,
                layers,
                notes,
                undifferentiable,
            } = build::build(
                import::parse(proto)?,
                &inputs,
                shape,
                checkpoint.as_ref(),
                settings,
                readout,
            )?;
            let graph = Arc::new(graph);
            // tract's undeprecated way to choose outputs would copy the graph.
            #[allow(deprecated)]
            let forward = SimplePlan::new_for_outputs(
                graph.clone(),
                &graph.outputs[..MOMENTS + layers.len()],
            )?;
            let whole = SimplePlan::new(graph)?;
            Ok(Self {
                name: name.clone(),
                feeds: inputs.feeds.clone(),
                entry,
                head,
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
            || {
                let tokens = match input {
                    Input::Tokens(ids) => Some(ids.len()),
                    Input::Tensor(_) => None,
                };
                self.read(&plan.run(self.feed(input)?)?, tokens)
            },
        )
    }

    fn feed(&self, input: &Input) -> TractResult<TVec<TValue>> {
        let batch = self.entry.batch;
        let mut values = tvec![];
        for &(feed, kind) in &self.feeds {
            let (shape, one): (Vec<usize>, Tensor) = match input {
                Input::Tensor(array) => {
                    let expected = self.entry.shape.as_deref().unwrap_or_default();
                    ensure!(
                        array.shape() == expected,
                        "it has shape {:?} in place of {expected:?}",
                        array.shape()
                    );
                    if feed == Feed::PixelMask {
                        (
                            expected[1..].to_vec(),
                            tensor0(1i64).broadcast_scalar_to_shape(&expected[1..])?,
                        )
                    } else {
                        (
                            expected.to_vec(),
                            Tensor::from_shape(
                                expected,
                                array
                                    .as_standard_layout()
                                    .as_slice()
                                    .context("the layout is standard")?,
                            )?,
                        )
                    }
                }
                Input::Tokens(ids) => {
                    let length = self
                        .entry
                        .shape
                        .as_ref()
                        .map_or(ids.len(), |shape| shape[0]);
                    ensure!(
                        (1..=length).contains(&ids.len()),
                        "it has {} tokens, and the model takes 1 to {length}",
                        ids.len()
                    );
                    let value = |at: usize| match feed {
                        Feed::Sample => ids.get(at).map_or(0, |&id| i64::from(id)),
                        Feed::Mask => i64::from(at < ids.len()),
                        Feed::Positions => at as i64,
                        Feed::Segments | Feed::PixelMask => 0,
                    };
                    (
                        vec![length],
                        tensor1(&(0..length).map(value).collect::<Vec<i64>>()),
                    )
                }
            };
            let one = if one.datum_type() == kind {
                one
            } else {
                one.cast_to_dt(kind)?.into_owned()
            };
            let one = one.into_shape(&[&[1], &shape[..]].concat())?;
            values.push(
                if batch == 1 {
                    one
                } else {
                    one.broadcast_to_shape(&[&[batch], &shape[..]].concat())?
                }
                .into(),
            );
        }
        if let (Input::Tokens(ids), Some(_)) = (input, &self.entry.shape) {
            values.push(tensor0(ids.len() as i64).into());
        }
        Ok(values)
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

    fn read(&self, outputs: &[TValue], tokens: Option<usize>) -> TractResult<Pass> {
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
        let read = self.head.read(output, padded)?;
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

        let attribute = |gradient: &TValue| {
            let (direction, point) = (
                self.rows(gradient, tokens)?,
                self.rows(&outputs[POINT], tokens)?,
            );
            let shape = tokens.map_or_else(
                || gradient.shape()[1..].to_vec(),
                |_| direction.shape().to_vec(),
            );
            let factor = self.head.seed(output, padded)?.1 as f32;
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
        let attribution = outputs
            .get(MOMENTS + layers.len())
            .map(attribute)
            .transpose()?;
        Ok(Pass {
            layers,
            output: read.output,
            summary: read.summary,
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
