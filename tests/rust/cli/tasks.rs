//! Models that are no classifiers, and models as they ship, through every command.

use prost::Message;

use super::*;
use crate::model::graphs::{noise, proto};

const DUSK: &str = "shelves.onnx shelves-at-dusk.zip";

fn model(desk: &Desk, name: &str, shape: &[usize], program: &str) {
    desk.write(name, proto(shape, 17, program).encode_to_vec());
}

fn table(desk: &Desk, name: &str, shift: f32, seed: u64) {
    let rows = noise(&[200, 2], seed);
    let lines = rows
        .rows()
        .into_iter()
        .map(|row| format!("{},{}\n", row[0] + shift, row[1]));
    desk.write(name, format!("a,b\n{}", lines.collect::<String>()));
}

fn summary(report: &Value) -> &str {
    report["verdict"]["summary"].as_str().unwrap()
}

#[test]
fn a_detector_that_mixes_up_objects_says_so_against_samples_and_their_profile() {
    let desk = Desk::new();
    desk.succeed("profile shelves.onnx shelves-by-day.zip -o day.profile");
    for reference in ["shelves-by-day.zip", "day.profile"] {
        let report = desk.json(&format!("check {DUSK} -r {reference}"));
        assert_eq!(
            (&report["model"]["task"], &report["verdict"]["level"]),
            (&"boxes".into(), &"high".into())
        );
        assert!(
            summary(&report).contains("darker")
                && summary(&report).contains("“shirt” from 23% to 65%"),
            "{}",
            summary(&report)
        );
        assert_eq!(report["verdict"]["harm"]["accuracy_loss"], Value::Null);
    }
    desk.refuse(
        &format!("check {DUSK} -r day.profile --task embedding"),
        "was made with the task boxes",
    );
    let alone = desk.json(&format!("check {DUSK}"));
    assert_eq!(alone["predictions"][1]["reference"], Value::Null);
    assert_eq!(alone["predictions"][1]["name"], "Objects per image");
}

#[test]
fn a_detector_goes_through_the_stress_test_and_the_timeline() {
    let desk = Desk::new();
    let stress =
        desk.json("stress shelves.onnx shelves-by-day.zip --shift darkness --strength 0.5,0.97");
    assert!(
        stress["summary"]
            .as_str()
            .unwrap()
            .contains("objects per image from"),
        "{}",
        stress["summary"]
    );
    let objects = |point: &Value| point["followed"]["measure"]["value"].as_f64().unwrap();
    assert!(objects(&stress["curves"][0]["points"][1]) < objects(&stress["clean"]) / 2.0);
    let timeline = desk.json(&format!(
        "timeline {DUSK} -r shelves-by-day.zip --window 30"
    ));
    assert_eq!(timeline["first_alarm"], 0);
}

#[test]
fn numbers_and_labels_of_rows_keep_their_terms_in_a_profile_without_rows() {
    let desk = Desk::new();
    table(&desk, "old.csv", 0.0, 1);
    table(&desk, "same.csv", 0.0, 2);
    table(&desk, "new.csv", 0.8, 3);
    model(
        &desk,
        "own/price.onnx",
        &[1, 2],
        "s = Slice(x, [0], [1], [1]); m = Mul(s, 10.0); y = Add(m, 50.0)",
    );
    model(
        &desk,
        "own/tags.onnx",
        &[1, 2],
        "m = Mul(x, 30.0); y = Sigmoid(m)",
    );
    for (name, words) in [
        ("price", "higher numbers: mean prediction from 50"),
        ("tags", "“label 0” from"),
    ] {
        desk.succeed(&format!(
            "profile own/{name}.onnx old.csv -o {name}.profile"
        ));
        for reference in ["old.csv".into(), format!("{name}.profile")] {
            let check =
                |target| desk.run(&format!("check own/{name}.onnx {target} -r {reference}"));
            let (same, new) = (check("same.csv"), check("new.csv"));
            let text = new.out.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!((same.code, new.code), (0, 1), "{same:?}");
            assert!(
                text.contains(words) && !text.contains("classes") && !text.contains(" sure"),
                "{text}"
            );
        }
    }
}

#[test]
fn an_embedding_has_no_classes_no_confidence_and_no_ranking() {
    let desk = Desk::new();
    for name in ["own/a.onnx", "own/b.onnx"] {
        model(
            &desk,
            name,
            &[1, 1, 28, 28],
            "c = Conv(x, w:4x1x7x7) strides=7,7; r = Relu(c); y = Flatten(r)",
        );
    }
    let report = desk.json("check own/a.onnx dusty-lens.zip -r reference.zip");
    assert_eq!(report["model"]["task"], "embedding");
    assert!(
        summary(&report).contains("embedding has moved"),
        "{}",
        summary(&report)
    );
    assert_eq!(
        (
            &report["samples"][0]["prediction"],
            &report["samples"][0]["confidence"]
        ),
        (&"".into(), &Value::Null)
    );
    assert_eq!(report["verdict"]["harm"]["class_shift"], Value::Null);
    assert_eq!(
        desk.json("rank clean.zip own/a.onnx own/b.onnx")["rule"],
        "unranked"
    );
    let stress = desk.json("stress own/a.onnx clean.zip --shift noise --steps 1");
    assert!(
        stress["summary"]
            .as_str()
            .unwrap()
            .contains("cosine to the clean embedding from 1.0"),
        "{}",
        stress["summary"]
    );
}

#[test]
fn profiles_of_format_1_give_what_still_holds() {
    let desk = Desk::new();
    desk.copy("tests/fixtures/profiles", "old");
    let report =
        desk.json("check shelves.onnx shelves-by-day.zip -r old/shelves-version-1.profile");
    assert!(report["scores"]["wasserstein"].as_f64().unwrap() < 1e-6);
    assert_eq!(report["recipe"]["steps"]["padding"], Value::Null);
    let notes = report["notes"].to_string();
    assert!(
        notes.contains("The recipe was taken over") && notes.contains("predictions were not"),
        "{notes}"
    );
    let report = desk.json(&format!("check {DUSK} -r old/shelves-version-1.profile"));
    assert!(
        summary(&report).contains("darker") && !summary(&report).contains("harm"),
        "{}",
        summary(&report)
    );
    desk.refuse(
        &format!("check {DUSK} -r old/shelves-version-1.profile --mean 0.5 --std 0.5"),
        "another recipe: mean",
    );

    let report = desk
        .json("check old/rows.onnx old/counts.csv -r old/rows-version-1.profile --task numbers");
    assert_eq!(report["verdict"]["drift"], false);
    assert!(report["predictions"][0]["reference"]["value"].is_number());
}

#[test]
fn a_hub_folder_gives_its_companions_from_one_level_up() {
    let desk = Desk::new();
    desk.write("hub/config.json", desk.read("config.json"));
    for name in [
        "hub/onnx/model.onnx",
        "hub/onnx/model_fp16.onnx",
        "hub/other/model.onnx",
    ] {
        desk.write(name, desk.read("fashion.onnx"));
    }
    let origin =
        |model: &str| desk.json(&format!("check {model} clean.zip"))["recipe"]["origin"].clone();
    assert_eq!(
        [
            origin("hub"),
            origin("hub/onnx"),
            origin("hub/onnx/model_fp16.onnx")
        ],
        ["config.json"; 3]
    );
    assert_ne!(origin("hub/other"), "config.json");
}

#[test]
fn a_model_without_a_channel_axis_takes_images_and_still_takes_arrays() {
    let desk = Desk::new();
    model(
        &desk,
        "own/flat.onnx",
        &[1, 28, 28],
        "f = Flatten(x); logits = MatMul(f, w:784x10)",
    );
    desk.succeed("profile own/flat.onnx reference.zip -o flat.profile");
    for reference in ["reference.zip", "flat.profile"] {
        assert!(
            summary(&desk.json(&format!(
                "check own/flat.onnx dusty-lens.zip -r {reference}"
            )))
            .contains("images")
        );
    }
    let values = noise(&[9, 28, 28], 0).into_raw_vec_and_offset().0;
    desk.write(
        "a.npy",
        crate::data::npy("<f4", &[9, 28, 28], bytemuck::cast_slice(&values)),
    );
    assert_eq!(
        desk.json("check own/flat.onnx a.npy -r a.npy")["recipe"]["steps"]["kind"],
        "tensor"
    );
}
