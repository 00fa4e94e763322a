//! The end of a detector that picks its own boxes. Its sizes depend on what is found, so it cannot be
//! typed in advance. It is cut off, and run node by node on the values that the rest gives it.

use std::collections::HashSet;

use tract_onnx::pb::{GraphProto, ModelProto, NodeProto, ValueInfoProto};
use tract_onnx::tract_hir::infer::*;
use tract_onnx::tract_hir::internal::*;

use super::file::{declared_shape, inner_reads, named, tidy};
use super::graph::floats;
use super::import::{self, Operands, Parsed};
use crate::stats::boxes::{Object, around, suppress};

const SUPPRESSION: &str = "NonMaxSuppression";

pub struct Tail {
    parsed: Parsed,
    order: Vec<usize>,
    /// Its outputs' names and declared shapes.
    pub outputs: Vec<(String, Vec<Option<usize>>)>,
    /// The place among its inputs of the confidence of the boxes.
    pub scores: usize,
    /// The suppression takes boxes by their centres and sizes.
    pub centred: bool,
}

fn reads(node: &NodeProto) -> impl Iterator<Item = &str> {
    named(&node.input).chain(inner_reads(node))
}

/// For each node, whether it picks values by the sample's content, or follows one that does.
fn picking(graph: &GraphProto) -> Vec<bool> {
    let weights: HashSet<&str> = graph.initializer.iter().map(|it| &*it.name).collect();
    let inputs = graph.input.iter().map(|input| &*input.name);
    let mut content: HashSet<&str> = inputs.filter(|name| !weights.contains(name)).collect();
    let mut picked = HashSet::new();
    let nodes = graph.node.iter().map(|node| {
        let kind = node.op_type.as_str();
        let sees = reads(node).any(|name| content.contains(name));
        let picks = sees && [SUPPRESSION, "NonZero", "Compress"].contains(&kind)
            || reads(node).any(|name| picked.contains(name));
        content.extend(named(&node.output).filter(|_| sees && !["Shape", "Size"].contains(&kind)));
        picked.extend(named(&node.output).filter(|_| picks));
        picks
    });
    nodes.collect()
}

impl Tail {
    /// Takes it off a model that has one. The values that it reads become the model's last outputs.
    pub fn cut(proto: &mut ModelProto) -> TractResult<Option<Self>> {
        let graph = proto.graph.as_mut().context("there is no graph")?;
        let Some(suppression) = graph.node.iter().find(|node| node.op_type == SUPPRESSION) else {
            return Ok(None);
        };
        let centred = suppression
            .get_attr_opt("center_point_box")?
            .unwrap_or(false);
        let mut scores = suppression
            .input
            .get(1)
            .context("a suppression has no scores")?
            .clone();
        let mut picks = picking(graph).into_iter();
        let nodes: Vec<NodeProto> = graph
            .node
            .extract_if(.., |_| picks.next() == Some(true))
            .collect();
        for node in nodes.iter().rev() {
            if let (true, Some(first)) = (node.output.contains(&scores), node.input.first()) {
                scores.clone_from(first);
            }
        }
        let made = |name: &String| nodes.iter().any(|node| node.output.contains(name));
        let output: Vec<ValueInfoProto> =
            graph.output.extract_if(.., |it| made(&it.name)).collect();
        let read: HashSet<&str> = nodes.iter().flat_map(reads).collect();
        let is_read = |node: &&NodeProto| {
            node.op_type == "Constant" && named(&node.output).any(|name| read.contains(name))
        };
        let constants = graph.node.iter().filter(is_read);
        let weights = graph
            .initializer
            .iter()
            .filter(|it| read.contains(&*it.name));
        let outputs = output
            .iter()
            .map(|it| (it.name.clone(), declared_shape(it).unwrap_or_default()));
        let outputs = outputs.collect();
        let parsed = import::parse(ModelProto {
            opset_import: proto.opset_import.clone(),
            graph: Some(GraphProto {
                initializer: weights.cloned().collect(),
                node: constants.chain(&nodes).cloned().collect(),
                output,
                ..GraphProto::default()
            }),
            ..ModelProto::default()
        })?;
        graph
            .output
            .extend(parsed.unresolved.iter().map(|name| ValueInfoProto {
                name: name.clone(),
                ..ValueInfoProto::default()
            }));
        tidy(graph);
        let scores = parsed.unresolved.iter().position(|name| *name == scores);
        Ok(Some(Self {
            order: parsed.model.eval_order()?,
            scores: scores.context("the scores of its suppression do not come from the model")?,
            parsed,
            outputs,
            centred,
        }))
    }

    /// How many values it reads.
    pub fn inputs(&self) -> usize {
        self.parsed.unresolved.len()
    }

    pub fn run(&self, inputs: &[TValue]) -> TractResult<Vec<TValue>> {
        let model = &self.parsed.model;
        let mut values: Vec<TVec<TValue>> = vec![tvec![]; model.nodes.len()];
        for (source, input) in model.inputs.iter().zip(inputs) {
            values[source.node].push(plain(input.clone())?);
        }
        let value = |values: &[TVec<TValue>], outlet: &OutletId| {
            values[outlet.node]
                .get(outlet.slot)
                .cloned()
                .context("a value is missing")
        };
        for node in self.order.iter().map(|&id| model.node(id)) {
            if values[node.id].is_empty() {
                let inputs = node.inputs.iter().map(|input| value(&values, input));
                let outputs = self.evaluate(node, inputs.collect::<TractResult<_>>()?);
                let outputs = outputs.with_context(|| format!("in node {}", node.name))?;
                values[node.id] = outputs.into_iter().map(plain).collect::<TractResult<_>>()?;
            }
        }
        model
            .outputs
            .iter()
            .map(|output| value(&values, output))
            .collect()
    }

    fn evaluate(&self, node: &InferenceNode, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        if let Some(proto) = self.parsed.nodes.get(&node.name) {
            let facts = inputs.iter().map(|input| InferenceFact {
                value: input.clone().into_arc_tensor().into(),
                ..InferenceFact::dt_shape(input.datum_type(), input.shape())
            });
            let facts: Vec<InferenceFact> = facts.collect();
            let operands = Operands {
                node: proto,
                facts: &facts,
            };
            operands.check()?;
            if proto.op_type == SUPPRESSION {
                return Ok(tvec![select(&operands)?.into()]);
            }
        }
        node.op.eval(&EvalContext::out_of_plan(), inputs)
    }
}

/// tract keeps sizes in a type of its own, which does not mix with whole numbers.
fn plain(value: TValue) -> TractResult<TValue> {
    match value.datum_type() {
        DatumType::TDim => Ok(value.cast_to::<i64>()?.into_owned().into()),
        _ => Ok(value),
    }
}

/// The image, class and box of each selection.
fn select(operands: &Operands) -> TractResult<Tensor> {
    let given = |slot| {
        operands
            .input(slot)
            .and_then(|fact| fact.value.concretize())
    };
    let number = |slot| {
        given(slot)
            .filter(|it| it.len() > 0)
            .map(|it| it.nth(0)?.cast_to_scalar::<f32>())
            .transpose()
    };
    let (boxes, scores) = given(0).zip(given(1)).context("an input is missing")?;
    let &[images, classes, count] = scores.shape() else {
        bail!("the scores have shape {:?}", scores.shape());
    };
    ensure!(
        boxes.shape() == [images, count, 4],
        "the boxes do not fit the scores"
    );
    let (most, limit) = (
        number(2)?.unwrap_or(0.0) as usize,
        number(3)?.unwrap_or(0.0),
    );
    let least = number(4)?.unwrap_or(f32::NEG_INFINITY);
    let centred = operands
        .node
        .get_attr_opt("center_point_box")?
        .unwrap_or(false);
    let (boxes, mut rows) = (floats(&boxes)?.as_chunks::<4>().0, Vec::new());
    for (row, scores) in floats(&scores)?.chunks(count.max(1)).enumerate() {
        let (image, class) = (row / classes, row % classes);
        let places: Vec<usize> = (0..count).filter(|&place| scores[place] > least).collect();
        let objects = places.iter().map(|&place| Object {
            corners: match boxes[image * count + place] {
                centre if centred => around(centre),
                [a, b, c, d] => [a.min(c), b.min(d), a.max(c), b.max(d)],
            },
            class,
            confidence: scores[place],
        });
        for kept in suppress(&objects.collect::<Vec<_>>(), limit, most) {
            rows.extend([image, class, places[kept]].map(|number| number as i64));
        }
    }
    Tensor::from_shape(&[rows.len() / 3, 3], &rows)
}
