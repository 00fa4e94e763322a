//! Writes small ONNX files from text such as `a = Conv(x, w:4x3x3x3) pads=1,1,1,1`.
//!
//! An operand is a value's name, `name:AxB` for seeded weights, `name:+AxB` for positive ones, `[1 2]`
//! for whole numbers, `[1.0 2.0]` for floats, a bare number for a scalar, or `_` for none. The input
//! is `x`, and the last value is the output.

use ndarray::ArrayD;
use prost::Message;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tract_onnx::pb::attribute_proto::AttributeType;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension};
use tract_onnx::pb::*;

pub fn noise(shape: &[usize], seed: u64) -> ArrayD<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    ArrayD::from_shape_simple_fn(shape, || random.random_range(-1.0..1.0))
}

fn operand(text: &str, graph: &mut GraphProto) -> String {
    let mut tensor = TensorProto {
        name: format!("c{}", graph.initializer.len()),
        data_type: DataType::Float as i32,
        ..Default::default()
    };
    if let Some((name, shape)) = text.split_once(':') {
        let sizes: Vec<usize> = shape
            .trim_start_matches('+')
            .split('x')
            .map(|size| size.parse().unwrap())
            .collect();
        let values = noise(&sizes, graph.initializer.len() as u64).into_iter();
        tensor.float_data = values
            .map(|value| {
                if shape.starts_with('+') {
                    1.0 + value / 2.0
                } else {
                    value
                }
            })
            .collect();
        (tensor.name, tensor.dims) = (
            name.to_owned(),
            sizes.iter().map(|&size| size as i64).collect(),
        );
    } else if text.starts_with(|first: char| first == '[' || first == '-' || first.is_ascii_digit())
    {
        let items: Vec<&str> = text.trim_matches(['[', ']']).split_whitespace().collect();
        tensor
            .dims
            .extend(text.starts_with('[').then_some(items.len() as i64));
        if text.contains('.') || items.is_empty() {
            tensor.float_data = items.iter().map(|item| item.parse().unwrap()).collect();
        } else {
            (tensor.data_type, tensor.int64_data) = (
                DataType::Int64 as i32,
                items.iter().map(|item| item.parse().unwrap()).collect(),
            );
        }
    } else {
        return text.trim_matches('_').to_owned();
    }
    graph.initializer.push(tensor.clone());
    tensor.name
}

fn attribute(text: &str) -> AttributeProto {
    let (name, value) = text.split_once('=').unwrap();
    let mut attribute = AttributeProto {
        name: name.to_owned(),
        ..Default::default()
    };
    let kind = if let Ok(whole) = value.parse() {
        attribute.i = whole;
        AttributeType::Int
    } else if let Ok(real) = value.parse() {
        attribute.f = real;
        AttributeType::Float
    } else if let Ok(list) = value.split_terminator(',').map(str::parse).collect() {
        attribute.ints = list;
        AttributeType::Ints
    } else {
        attribute.s = value.into();
        AttributeType::String
    };
    AttributeProto {
        r#type: kind as i32,
        ..attribute
    }
}

/// `shape` includes the batch axis.
pub fn proto(shape: &[usize], opset: i64, program: &str) -> ModelProto {
    let mut graph = GraphProto::default();
    for line in program.split(';') {
        let (outputs, call) = line.split_once(" = ").unwrap();
        let (kind, rest) = call.split_once('(').unwrap();
        let (operands, attributes) = rest.split_once(')').unwrap();
        let node = NodeProto {
            op_type: kind.to_owned(),
            input: operands
                .split(", ")
                .map(|text| operand(text, &mut graph))
                .collect(),
            output: outputs.split_whitespace().map(str::to_owned).collect(),
            attribute: attributes.split_whitespace().map(attribute).collect(),
            ..Default::default()
        };
        graph.output = vec![ValueInfoProto {
            name: node.output[0].clone(),
            ..Default::default()
        }];
        graph.node.push(node);
    }
    let dim = shape.iter().map(|&size| Dimension {
        value: Some(dimension::Value::DimValue(size as i64)),
        ..Default::default()
    });
    let tensor = type_proto::Tensor {
        elem_type: DataType::Float as i32,
        shape: Some(TensorShapeProto { dim: dim.collect() }),
    };
    let kind = TypeProto {
        value: Some(type_proto::Value::TensorType(tensor)),
        ..Default::default()
    };
    graph.input.push(ValueInfoProto {
        name: "x".to_owned(),
        r#type: Some(kind),
        ..Default::default()
    });
    let opset_import = vec![OperatorSetIdProto {
        version: opset,
        ..Default::default()
    }];
    ModelProto {
        ir_version: 8,
        opset_import,
        graph: Some(graph),
        ..Default::default()
    }
}

pub fn load(
    proto: &ModelProto,
    shape: &[usize],
    settings: driftloupe::model::Settings,
) -> driftloupe::Result<driftloupe::model::Model> {
    let onnx = driftloupe::model::Onnx::read("test.onnx", proto.encode_to_vec().into(), &|_| None)?;
    driftloupe::model::Model::new(onnx, shape, settings, &mut |outputs| {
        Ok(driftloupe::task::classes::reading(outputs))
    })
}
