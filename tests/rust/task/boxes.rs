//! Every layout of detector against onnxruntime with its maker's decoding. `tests/fixtures/tasks/make.py`
//! writes the cases.

use std::collections::BTreeMap;
use std::path::Path;

use driftloupe::model::{Input, Marks};
use ndarray::ArrayD;

use super::*;

type Objects = Vec<[f32; 6]>;

fn file(name: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/tasks")
            .join(name),
    )
    .unwrap()
}

#[test]
fn every_layout_is_recognised_and_gives_its_makers_objects() {
    let (inputs, layouts): (Vec<Vec<f32>>, BTreeMap<String, Vec<Objects>>) =
        serde_json::from_slice(&file("objects.jsonl")).unwrap();
    assert_eq!(layouts.len(), 12);
    for (name, all) in layouts {
        let setup = setup(file(&format!("{name}.onnx")), "{}", None).unwrap();
        assert_eq!(setup.identity.task(), TaskName::Boxes, "{name}");
        assert_eq!(setup.identity.undifferentiable, None, "{name}");
        assert!(all[3].is_empty() && all.concat().len() > 3, "{name}");
        for (blocks, mut expected) in inputs.iter().zip(all) {
            let image = ArrayD::from_shape_fn(vec![3, 32, 32], |at| {
                blocks[16 * at[0] + at[1] / 8 * 4 + at[2] / 8]
            });
            let pass = setup
                .model
                .as_ref()
                .unwrap()
                .run(&Input::Tensor(image))
                .unwrap();
            let Marks::Objects(found) = pass.marks else {
                panic!("{name} has no objects")
            };
            assert_eq!(
                (found.len(), pass.summary[0]),
                (expected.len(), expected.len() as f32),
                "{name}"
            );
            for object in found {
                let same = |row: &[f32; 6]| {
                    let placed = (0..4).all(|at| {
                        (32.0 * object.corners[at] - row[at].clamp(0.0, 32.0)).abs() < 0.01
                    });
                    placed
                        && (object.confidence - row[4]).abs() < 1e-3
                        && object.class == row[5] as usize
                };
                let twin = expected.iter().position(same);
                expected.remove(
                    twin.unwrap_or_else(|| panic!("{name}: {object:?} is not among {expected:?}")),
                );
            }
            assert!(
                pass.attribution
                    .unwrap()
                    .direction
                    .iter()
                    .any(|&slope| slope != 0.0),
                "{name}"
            );
        }
    }
}

#[test]
fn a_yolo_without_metadata_gets_a_letterbox_as_a_guess() {
    let recipe = setup(file("yolov8-bare.onnx"), "{}", None)
        .unwrap()
        .identity
        .recipe;
    assert!(recipe.guessed);
    assert!(
        recipe
            .to_string()
            .contains("mean 0, std 1, padding of level 114"),
        "{recipe}"
    );
}
