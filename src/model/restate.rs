//! New statistics for the BatchNorm layers, each measured after those before it have theirs.
//!
//! The samples go through the graph side by side, a node at a time, so all layers cost one pass.

use std::mem::{replace, take};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tract_onnx::tract_core::internal::*;

use super::graph::floats;
use super::operators::{Filter, Operator, Stage, Tap, own};
use crate::kernels::Affine;

/// Calls a function with each number under a count, in any order and on any threads.
pub type Each<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Restated {
    /// Of the samples that gave the statistics.
    pub positions: Vec<usize>,
    pub layers: Vec<Change>,
    /// Of a classifier.
    pub trial: Option<Trial>,
}

/// How a classifier answers with new statistics in half of its layers, in three quarters, and in all.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub confidence: [f64; 3],
    /// How many classes its answers are spread over: the exponential of their entropy.
    pub classes: [f64; 3],
    /// The share of its answers that are the same with half and with all.
    pub agreement: f64,
    /// The variance of the embeddings between the samples, with all.
    pub variety: f64,
}

/// What becomes of one layer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    node: usize,
    /// The new statistics do what this map of the filter's output does under the old ones.
    pub(super) scale: Vec<f32>,
    pub(super) offset: Vec<f32>,
    pub(super) site: Site,
}

/// A layer is found in the file by the numbers that it has there, since exporters change names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Site {
    /// Its stored mean, and the new mean and variance. A dead channel has no new ones.
    Norm(Vec<f32>, Vec<Option<[f32; 2]>>),
    /// The bias of the filter that it was folded into.
    Folded(Vec<f32>),
}

impl Change {
    /// `moments` has each sample's output of the tap.
    fn new(node: usize, (tap, stored): (&Tap, &Affine), moments: &[TValue]) -> TractResult<Self> {
        let channels = tap.layer.channels;
        let (mut count, mut sums) = (0.0, vec![[0.0; 2]; channels]);
        for moments in moments {
            let moments = Tap::read(floats(moments)?, channels);
            let positions = moments.positions as f64;
            count += positions;
            for (sums, (&mean, &variance)) in sums
                .iter_mut()
                .zip(moments.mean.iter().zip(&moments.variance))
            {
                sums[0] += positions * f64::from(mean);
                sums[1] += positions * (f64::from(variance) + f64::from(mean).powi(2));
            }
        }
        let (
            Affine {
                mut scale,
                mut offset,
            },
            mut fresh,
        ) = (Affine::identity(channels), vec![None; channels]);
        for at in tap.layer.live(0) {
            let mean = sums[at][0] / count;
            let (mean, variance) = (
                mean as f32,
                (sums[at][1] / count - mean * mean).max(0.0) as f32,
            );
            let deviation = stored.scale[at];
            fresh[at] = Some([
                stored.offset[at] + deviation * mean,
                deviation.powi(2) * variance,
            ]);
            scale[at] = (variance + tap.epsilon / deviation.powi(2)).sqrt().recip();
            let (slope, level) = (tap.standardise.scale[at], tap.standardise.offset[at]);
            offset[at] = ((level - mean) * scale[at] - level) / slope;
        }
        ensure!(
            scale.iter().chain(&offset).all(|value| value.is_finite()),
            "layer {} gets no finite statistics",
            tap.layer.name
        );
        Ok(Self {
            name: tap.layer.name.clone(),
            site: (tap.folded.clone())
                .map_or_else(|| Site::Norm(stored.offset.clone(), fresh), Site::Folded),
            node,
            scale,
            offset,
        })
    }

    fn apply(&self, stage: Stage) -> Stage {
        let first = Affine {
            scale: self.scale.clone(),
            offset: self.offset.clone(),
        };
        let tap = stage.tap.map(|tap| Tap {
            standardise: first.then(&tap.standardise),
            ..tap
        });
        Stage {
            affine: first.then(&stage.affine),
            tap,
            ..stage
        }
    }
}

/// The step of the plan after which nothing reads a value. Outputs and constants have none.
fn last_reads(plan: &TypedSimplePlan, outputs: &[OutletId]) -> HashMap<OutletId, usize> {
    let mut last = HashMap::new();
    for (step, &id) in plan.order_without_consts().iter().enumerate() {
        let node = plan.model().node(id);
        for input in &node.inputs {
            last.entry(*input).and_modify(|last| *last = step);
        }
        last.extend((0..node.outputs.len()).map(|slot| (OutletId::new(id, slot), step)));
    }
    last.retain(|outlet, _| !outputs.contains(outlet));
    last
}

/// The most bytes that one sample holds between two nodes.
pub(super) fn held_bytes(plan: &TypedSimplePlan, outputs: &[OutletId]) -> u64 {
    let (order, last) = (plan.order_without_consts(), last_reads(plan, outputs));
    let (mut freed, mut held, mut most) = (vec![0; order.len()], 0, 0);
    for (step, &id) in order.iter().enumerate() {
        for (slot, output) in plan.model().node(id).outputs.iter().enumerate() {
            let bytes = 4 * output.fact.shape.volume().as_i64().unwrap_or(0) as u64;
            last.get(&OutletId::new(id, slot))
                .inspect(|&&step| freed[step] += bytes);
            held += bytes;
        }
        held -= freed[step];
        most = held.max(most);
    }
    most
}

/// One sample on its way.
struct Runner {
    state: TypedSimpleState,
    /// What the current node takes.
    inputs: TVec<TValue>,
    outcome: TractResult<()>,
}

/// Samples that have all come as far.
pub(super) struct Team<'a> {
    plan: &'a Arc<TypedSimplePlan>,
    outputs: &'a [OutletId],
    each: Each<'a>,
    runners: Vec<Mutex<Runner>>,
    step: usize,
    pub changes: Vec<Change>,
}

impl<'a> Team<'a> {
    pub fn new(
        plan: &'a Arc<TypedSimplePlan>,
        outputs: &'a [OutletId],
        samples: Vec<TVec<TValue>>,
        each: Each<'a>,
    ) -> TractResult<Self> {
        let start = |values| {
            let mut state = plan.spawn()?;
            state.set_inputs(values)?;
            Ok(Runner::of(state))
        };
        let runners = samples.into_iter().map(start).collect::<TractResult<_>>()?;
        Ok(Self {
            plan,
            outputs,
            each,
            runners,
            step: 0,
            changes: Vec::new(),
        })
    }

    /// A second team that goes on from here. The two share all values so far.
    pub fn fork(&self) -> Self {
        let copy = |at| {
            // tract's copy of a state leaves its values out.
            let own = &self.runner(at).state;
            let mut state = own.clone();
            state.turn_state.values.clone_from(&own.turn_state.values);
            state
                .turn_state
                .resolved_symbols
                .clone_from(&own.turn_state.resolved_symbols);
            Runner::of(state)
        };
        Self {
            runners: (0..self.runners.len()).map(copy).collect(),
            changes: self.changes.clone(),
            ..*self
        }
    }

    fn runner(&self, at: usize) -> MutexGuard<'_, Runner> {
        self.runners[at]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn all(&self, work: &(dyn Fn(&mut Runner) -> TractResult<()> + Sync)) -> TractResult<()> {
        let runners = &self.runners;
        (self.each)(runners.len(), &|at| {
            let runner = &mut *runners[at].lock().unwrap_or_else(PoisonError::into_inner);
            runner.outcome = work(runner);
        });
        (0..runners.len()).try_for_each(|at| replace(&mut self.runner(at).outcome, Ok(())))
    }

    /// Goes on until this share of the layers with stored statistics have new ones from these samples.
    pub fn learn(&mut self, share: f64) -> TractResult<()> {
        let order = self.plan.order_without_consts();
        let steps = Vec::from_iter(
            (0..order.len()).filter(|&step| stored(self.plan.model().node(order[step])).is_some()),
        );
        let end = steps.get((share * steps.len() as f64).ceil() as usize);
        self.run_to(end.copied().unwrap_or(order.len()), true)
    }

    /// Goes to the end without further changes. Returns those so far, and each sample's outputs.
    pub fn finish(mut self) -> TractResult<(Vec<Change>, Vec<TVec<TValue>>)> {
        self.run_to(self.plan.order_without_consts().len(), false)?;
        let read = |at: usize| {
            let values = &self.runner(at).state.turn_state.values;
            let value = |it: &OutletId| Some(values[it.node].as_ref()?.get(it.slot)?.clone());
            self.outputs
                .iter()
                .map(value)
                .collect::<Option<_>>()
                .context("an output is missing")
        };
        let outputs = (0..self.runners.len())
            .map(read)
            .collect::<TractResult<_>>()?;
        Ok((self.changes, outputs))
    }

    fn run_to(&mut self, end: usize, learning: bool) -> TractResult<()> {
        let (graph, last) = (self.plan.model(), last_reads(self.plan, self.outputs));
        let spent = TValue::from(Tensor::default());
        for step in replace(&mut self.step, end)..end {
            let node = graph.node(self.plan.order_without_consts()[step]);
            if graph.inputs.contains(&node.id.into()) {
                continue;
            }
            self.all(&|Runner { state, inputs, .. }| {
                *inputs = state.prepare_inputs(node.id)?;
                for input in node.inputs.iter().filter(|it| last.get(it) == Some(&step)) {
                    if let Some(values) = &mut state.turn_state.values[input.node] {
                        values[input.slot] = spent.clone();
                    }
                }
                Ok(())
            })?;
            let mut stage = own::<Stage>(node).cloned();
            if let Some((stage, stored)) = stage.as_mut().zip(stored(node)).filter(|_| learning) {
                let moments = self.measure(stage.filter.take(), stored.0)?;
                self.changes.push(Change::new(node.id, stored, &moments)?);
            }
            let change = self.changes.iter().find(|change| change.node == node.id);
            let stage = stage.zip(change).map(|(stage, change)| change.apply(stage));
            self.all(&|Runner { state, inputs, .. }| match &stage {
                Some(stage) => state.set_values(node.id, stage.run(take(inputs))?),
                None => state.compute_one_with_inputs(node.id, take(inputs)),
            })?;
        }
        Ok(())
    }

    /// Runs a stage's filter alone, so that the rest can wait for the statistics.
    fn measure(&self, filter: Option<Filter>, tap: &Tap) -> TractResult<Vec<TValue>> {
        let stage = Stage {
            tap: Some(tap.clone()),
            ..Stage::new(filter, Affine::identity(tap.layer.channels))
        };
        self.all(&|Runner { inputs, .. }| {
            let mut own: TVec<TValue> = inputs.drain(..1).collect();
            own.extend(inputs.iter().take(tap.masked.into()).cloned());
            let mut outputs = stage.run(own)?;
            inputs.insert(0, outputs.remove(0));
            inputs.extend(outputs);
            Ok(())
        })?;
        Ok(Vec::from_iter(
            (0..self.runners.len()).filter_map(|at| self.runner(at).inputs.pop()),
        ))
    }
}

impl Runner {
    fn of(state: TypedSimpleState) -> Mutex<Self> {
        Mutex::new(Self {
            state,
            inputs: tvec![],
            outcome: Ok(()),
        })
    }
}

/// A node's tap and stored statistics, if it has any.
fn stored(node: &TypedNode) -> Option<(&Tap, &Affine)> {
    let tap = own::<Stage>(node)?.tap.as_ref()?;
    Some((tap, tap.restore.as_ref()?))
}
