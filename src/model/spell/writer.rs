//! Writes the nodes that stand for one node. Rules keep to operators that are alike in every opset.

use tract_onnx::data_resolver::FopenDataResolver;
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto};
use tract_onnx::tensor::load_tensor;
use tract_onnx::tract_hir::internal::*;

/// Where each value of a graph comes from.
pub struct Surroundings<'a> {
    constants: HashMap<&'a str, &'a TensorProto>,
    makers: HashMap<&'a str, &'a NodeProto>,
}

impl<'a> Surroundings<'a> {
    pub fn of(graph: &'a GraphProto) -> Self {
        let tensors = graph.initializer.iter();
        let mut constants: HashMap<_, _> = tensors.map(|it| (&*it.name, it)).collect();
        let mut makers = HashMap::new();
        for node in &graph.node {
            makers.extend(node.output.iter().map(|output| (&**output, node)));
            if let ("Constant", [output], [value]) =
                (&*node.op_type, &node.output[..], &node.attribute[..])
            {
                constants.extend(value.t.iter().map(|tensor| (&**output, tensor)));
            }
        }
        Self { constants, makers }
    }

    pub fn constant(&self, value: &str) -> Option<&'a TensorProto> {
        self.constants.get(value).copied()
    }

    /// The node that computes a value, if it is of this kind.
    pub fn maker(&self, value: &str, kind: &str) -> Option<&'a NodeProto> {
        let maker = self.makers.get(value).copied();
        maker.filter(|node| node.op_type == kind)
    }

    /// The first of a constant's values.
    pub fn number(&self, value: &str) -> Option<f32> {
        let tensor = load_tensor(&FopenDataResolver, self.constant(value)?, None).ok()?;
        let first = (tensor.len() > 0).then(|| tensor.nth(0).ok())??;
        first.cast_to_scalar().ok()
    }
}

pub fn optional(node: &NodeProto, slot: usize) -> Option<&str> {
    let name = node.input.get(slot)?;
    (!name.is_empty()).then_some(name)
}

pub fn input(node: &NodeProto, slot: usize) -> TractResult<&str> {
    optional(node, slot).with_context(|| format!("input {} is missing", slot + 1))
}

fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto {
        name: name.into(),
        r#type: kind as i32,
        ..AttributeProto::default()
    }
}

pub fn whole(name: &str, i: i64) -> AttributeProto {
    let attribute = attribute(name, AttributeType::Int);
    AttributeProto { i, ..attribute }
}

pub fn real(name: &str, f: f32) -> AttributeProto {
    let attribute = attribute(name, AttributeType::Float);
    AttributeProto { f, ..attribute }
}

pub fn list(name: &str, values: &[i64]) -> AttributeProto {
    let (attribute, ints) = (attribute(name, AttributeType::Ints), values.into());
    AttributeProto { ints, ..attribute }
}

pub struct Writer<'a> {
    pub node: &'a NodeProto,
    pub around: &'a Surroundings<'a>,
    nodes: Vec<NodeProto>,
    tensors: Vec<TensorProto>,
}

impl<'a> Writer<'a> {
    pub fn new(node: &'a NodeProto, around: &'a Surroundings<'a>) -> Self {
        Self {
            node,
            around,
            nodes: Vec::new(),
            tensors: Vec::new(),
        }
    }

    pub fn finish(self) -> (Vec<NodeProto>, Vec<TensorProto>) {
        (self.nodes, self.tensors)
    }

    pub fn input(&self, slot: usize) -> TractResult<&'a str> {
        input(self.node, slot)
    }

    pub fn optional(&self, slot: usize) -> Option<&'a str> {
        optional(self.node, slot)
    }

    /// Refuses a node that is given any of these inputs.
    pub fn refuse(&self, slots: impl IntoIterator<Item = usize>, what: &str) -> TractResult<()> {
        let mut slots = slots.into_iter();
        ensure!(
            slots.all(|slot| self.optional(slot).is_none()),
            "it takes {what}"
        );
        Ok(())
    }

    fn fresh(&self) -> String {
        let output = self.node.output.iter().find(|name| !name.is_empty());
        let count = self.nodes.len() + self.tensors.len();
        format!("{}#{count}", output.map_or("", String::as_str))
    }

    pub fn op(&mut self, kind: &str, inputs: &[&str]) -> String {
        self.op_with(kind, inputs, [])
    }

    pub fn op_with(
        &mut self,
        kind: &str,
        inputs: &[&str],
        attributes: impl IntoIterator<Item = AttributeProto>,
    ) -> String {
        let output = self.fresh();
        // tract counts the inputs that are left out at the end.
        let inputs = &inputs[..inputs
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1)];
        self.nodes.push(NodeProto {
            name: self.node.name.clone(),
            op_type: kind.into(),
            input: inputs.iter().map(|&name| name.into()).collect(),
            output: vec![output.clone()],
            attribute: attributes.into_iter().collect(),
            ..NodeProto::default()
        });
        output
    }

    /// The node itself, changed.
    pub fn keep(&mut self, change: impl FnOnce(&mut NodeProto)) {
        let mut node = self.node.clone();
        change(&mut node);
        self.nodes.push(node);
    }

    pub fn tensor(&mut self, kind: DataType, dims: &[i64], raw_data: Vec<u8>) -> String {
        let name = self.fresh();
        self.tensors.push(TensorProto {
            name: name.clone(),
            data_type: kind as i32,
            dims: dims.into(),
            raw_data,
            ..TensorProto::default()
        });
        name
    }

    pub fn floats(&mut self, values: &[f32]) -> String {
        let bytes = bytemuck::cast_slice(values).into();
        self.tensor(DataType::Float, &[values.len() as i64], bytes)
    }

    pub fn wholes(&mut self, values: &[i64]) -> String {
        let bytes = bytemuck::cast_slice(values).into();
        self.tensor(DataType::Int64, &[values.len() as i64], bytes)
    }

    pub fn float(&mut self, value: &str) -> String {
        self.op_with("Cast", &[value], [whole("to", DataType::Float as i64)])
    }

    /// Applies an operator to a value and an operand, where there is one.
    pub fn maybe(&mut self, kind: &str, value: String, operand: Option<&str>) -> String {
        operand.map_or(value.clone(), |operand| self.op(kind, &[&value, operand]))
    }

    pub fn reshape(&mut self, value: &str, shape: &[i64]) -> String {
        let shape = self.wholes(shape);
        self.op("Reshape", &[value, &shape])
    }

    pub fn slice(&mut self, value: &str, axis: i64, [start, end]: [i64; 2]) -> String {
        let [start, end, axis] = [start, end, axis].map(|number| self.wholes(&[number]));
        self.op("Slice", &[value, &start, &end, &axis])
    }

    /// Gives a value another name, under which other nodes can read it.
    pub fn name(&mut self, value: &str, name: &str) {
        self.op("Identity", &[value]);
        let last = self.nodes.len() - 1;
        self.nodes[last].output[0] = name.into();
    }

    /// Makes a value one of the node's outputs, if it has that one.
    pub fn give(&mut self, slot: usize, value: &str) {
        if let Some(name) = self.node.output.get(slot).filter(|name| !name.is_empty()) {
            self.name(value, name);
        }
    }

    /// Makes the last value the node's first output.
    pub fn done(&mut self) -> TractResult<()> {
        let name = self.node.output.first().context("it has no output")?;
        let last = self.nodes.last_mut().context("it computes nothing")?;
        last.output[0].clone_from(name);
        Ok(())
    }
}
