//! A damaged model gives finite numbers or a named error.

use std::cell::Cell;

use driftloupe::model::{Input, Model, Of, Onnx, PANICKED, Settings};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use prost::Message;
use tract_onnx::pb::{GraphProto, ModelProto, TensorProto};

use super::cases::{fixture, inputs, read};
use super::graphs::{noise, proto};
use super::operators::{IMAGE, ON_IMAGES};

const FIXTURES: &[&str] = &["residual", "mobile", "dense", "text", "int8"];

fn original(name: &str) -> (Vec<u8>, Input) {
    let folder = fixture(name);
    let sample = inputs(&folder, &read(&folder).unwrap().port()).remove(0);
    (std::fs::read(folder.join("model.onnx")).unwrap(), sample)
}

/// Whether it ran. A panic is caught natively but fatal in WebAssembly, so it fails here.
fn survives(bytes: Vec<u8>, sample: &Input) -> Result<bool, TestCaseError> {
    let shape = match sample {
        Input::Tensor(tensor) => tensor.shape(),
        Input::Tokens(_) => &[],
    };
    let settings = Settings {
        attribution: Some(Of::Probability),
        ..Settings::default()
    };
    let onnx = Onnx::read("m.onnx", bytes.into(), &|_| None);
    let pass = onnx.and_then(|onnx| {
        Model::new(onnx, shape, settings, &mut |outputs| {
            Ok(driftloupe::task::classes::reading(outputs))
        })?
        .run(sample)
    });
    match &pass {
        Ok(pass) => prop_assert!((pass.summary.iter().sum::<f32>() - 1.0).abs() < 1e-3),
        Err(error) => {
            prop_assert!(error.subject.starts_with("m.onnx") && !error.cause.is_empty());
            prop_assert!(!error.cause.contains(PANICKED), "{error}");
        }
    }
    Ok(pass.is_ok())
}

/// Refusing every mutant would pass too, so some must run and some must not.
fn mutants<S: Strategy>(strategy: S, mutant: impl Fn(S::Value) -> (Vec<u8>, Input)) {
    let config = crate::seeded(256, 2);
    let (cases, ran) = (config.cases, Cell::new(0));
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        let (bytes, sample) = mutant(value);
        ran.set(ran.get() + u32::from(survives(bytes, &sample)?));
        Ok(())
    });
    outcome.unwrap();
    assert!(
        (cases / 20..cases).contains(&ran.get()),
        "{ran:?} of {cases} ran"
    );
}

/// A change that leaves the file readable, so that it reaches the graph's checks.
#[derive(Debug, Clone)]
struct Edit {
    kind: u8,
    places: [Index; 3],
    number: i64,
}

impl Edit {
    fn any() -> impl Strategy<Value = Self> {
        (0u8..10, any::<[Index; 3]>(), -6i64..9).prop_map(|(kind, places, number)| Self {
            kind,
            places,
            number,
        })
    }

    fn list<T>(&self, list: &mut Vec<T>, new: T) {
        match self.places[2].index(list.len() + 2) {
            at if at < list.len() => list[at] = new,
            at if at == list.len() => list.push(new),
            _ => drop(list.pop()),
        }
    }

    fn tensor(&self, tensor: &mut TensorProto) {
        let raw = tensor.raw_data.as_chunks_mut().0;
        if tensor.data_type == 7 && !raw.is_empty() {
            *self.places[2].get_mut(raw) = self.number.to_le_bytes();
        } else if !tensor.int64_data.is_empty() {
            self.list(&mut tensor.int64_data, self.number);
            tensor.dims = vec![tensor.int64_data.len() as i64];
        } else if self.number < 0 {
            tensor.dims = vec![tensor.dims.iter().product()];
        } else {
            self.list(&mut tensor.dims, 1);
        }
    }

    fn apply(&self, graph: &mut GraphProto) {
        let [first, second, _] = self.places;
        let other = second.get(&graph.node).clone();
        let node = first.get_mut(&mut graph.node);
        let value = other.input.last().or(other.output.first());
        let value = value.cloned().unwrap_or_default();
        match self.kind {
            0 => node.op_type = other.op_type,
            1 => self.list(&mut node.input, value),
            2 => self.list(&mut node.input, String::new()),
            3 => self.list(&mut node.output, value),
            4 | 5 if !graph.initializer.is_empty() => {
                self.tensor(first.get_mut(&mut graph.initializer));
            }
            _ if !node.attribute.is_empty() => {
                let attribute = second.get_mut(&mut node.attribute);
                attribute.i = self.number;
                self.list(&mut attribute.ints, self.number);
                attribute.t.iter_mut().for_each(|it| self.tensor(it));
            }
            _ => node.attribute = other.attribute,
        }
    }
}

#[test]
fn the_originals_run() {
    for name in FIXTURES {
        let (bytes, sample) = original(name);
        assert!(survives(bytes, &sample).unwrap(), "{name}");
    }
}

/// The graph is at the start of the file, so that is where bytes are changed.
#[test]
fn changed_bytes() {
    let changes = prop::collection::vec((0usize..6000, 0u8..12), 1..3);
    mutants((select(FIXTURES), changes), |(name, changes)| {
        let (mut bytes, sample) = original(name);
        for (at, value) in changes {
            let at = at % bytes.len();
            bytes[at] = value;
        }
        (bytes, sample)
    });
}

#[test]
fn an_edited_model() {
    mutants((select(FIXTURES), Edit::any()), |(name, edit)| {
        let (bytes, sample) = original(name);
        let mut model = ModelProto::decode(&bytes[..]).unwrap();
        edit.apply(model.graph.as_mut().unwrap());
        (model.encode_to_vec(), sample)
    });
}

#[test]
fn an_edited_operator() {
    mutants((select(ON_IMAGES), Edit::any()), |(program, edit)| {
        let mut model = proto(&[&[1], IMAGE].concat(), 17, program);
        edit.apply(model.graph.as_mut().unwrap());
        (model.encode_to_vec(), Input::Tensor(noise(IMAGE, 0)))
    });
}
