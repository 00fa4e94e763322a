//! A repair, and the reasons for declining one.

use std::fs;
use std::path::Path;

use driftloupe::model::Trial;
use driftloupe::task::classes::{Outlook, outlook};

use super::Desk;

/// The labelled reference in `clear/`, without its labels in `flat/`, and fogged in `fog/`.
fn fog(desk: &Desk) {
    desk.unzip("reference.zip", "clear");
    for class in fs::read_dir(desk.path("clear"))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = class.file_name().into_string().unwrap();
        for file in fs::read_dir(class.path()).unwrap().map(Result::unwrap) {
            desk.write(
                Path::new("flat").join(file.file_name()),
                fs::read(file.path()).unwrap(),
            );
            let mut image = image::open(file.path()).unwrap().into_luma8();
            image.iter_mut().for_each(|level| *level = 70 + *level / 2);
            let path = desk.path("fog").join(&name).join(file.file_name());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            image.save(path).unwrap();
        }
    }
}

#[test]
fn a_fogged_target_gets_its_accuracy_back_with_the_saved_file() {
    let desk = Desk::new();
    fog(&desk);
    let repair = desk.json("repair fashion.onnx fog -r reference.zip -o new.onnx");
    let [before, after] = [0, 1].map(|at| repair["measured"][at].as_f64().unwrap());
    assert!(after > before + 0.3, "{}", repair["summary"]);
    for (at, truth) in [before, after].into_iter().enumerate() {
        let [low, high] = ["low", "high"].map(|end| repair["likely"][at][end].as_f64().unwrap());
        assert!(
            low <= truth && truth <= high && high - low < 0.45,
            "{truth}: {}",
            repair["likely"]
        );
    }
    let ranking = desk.json("rank fog fashion.onnx new.onnx");
    assert_eq!(
        (&ranking["rule"], &ranking["models"][0]["name"]),
        (&"accuracy".into(), &"new.onnx".into())
    );
    assert!((ranking["models"][0]["accuracy"].as_f64().unwrap() - after).abs() < 0.006);
    let alone = desk.json("check new.onnx fog");
    for (layer, checked) in repair["layers"]
        .as_array()
        .unwrap()
        .iter()
        .zip(alone["layers"].as_array().unwrap())
    {
        assert!(
            (layer["after"].as_f64().unwrap() - checked["cosine"].as_f64().unwrap()).abs() < 1e-4,
            "{layer}"
        );
    }
    desk.succeed("repair fashion.onnx fog -r reference.zip -o again.onnx --threads 1");
    assert_eq!(desk.read("again.onnx"), desk.read("new.onnx"));
    desk.refuse("repair fashion.onnx fog -o fashion.onnx", "would be lost");
}

#[test]
fn a_repair_that_would_not_help_is_declined_with_its_reason() {
    let desk = Desk::new();
    fog(&desk);
    desk.copy("tests/fixtures/models/folded", "folded");
    fs::remove_file(desk.path("folded/model.safetensors")).unwrap();
    for (arguments, reason) in [
        (
            "fashion.onnx clean.zip -r reference.zip",
            "No drift was found",
        ),
        ("fashion.onnx flat", "too slight"),
        ("fashion.onnx clean.zip", "would not help"),
        (
            "fashion.onnx dusty-lens.zip --subset 10",
            "need 16 independent samples",
        ),
        ("fashion.onnx clear/trouser", "only some of the classes"),
        ("shelves.onnx dusty-lens.zip", "no surer"),
        (
            "folded/model.onnx dusty-lens.zip",
            "no BatchNorm statistics",
        ),
    ] {
        desk.refuse(&format!("repair {arguments} -o new.onnx --json"), reason);
        assert!(!desk.path("new.onnx").exists(), "{arguments}");
    }
}

#[test]
fn a_reference_tells_a_full_mix_from_a_narrow_one_where_confidence_cannot() {
    let trial = |confidence, agreement, variety| Trial {
        confidence,
        classes: [5.6, 6.2, 6.4],
        agreement,
        variety,
    };
    let (reference, narrow_reference) = (
        trial([0.9; 3], 0.95, 100.0),
        trial([0.9, 0.9, 0.7], 0.5, 80.0),
    );
    let [full, narrow] = [99.0, 90.0].map(|variety| trial([0.72, 0.74, 0.78], 0.6, variety));
    assert_eq!(outlook(&full, 0.69, Some(&reference)), Outlook::Good);
    assert_eq!(outlook(&narrow, 0.69, Some(&reference)), Outlook::Narrow);
    assert_eq!(
        outlook(&narrow, 0.69, Some(&narrow_reference)),
        Outlook::Narrow
    );
    assert_eq!(outlook(&full, 0.69, None), Outlook::Narrow);
    // A clear rise of the confidence needs no reference.
    assert_eq!(outlook(&full, 0.55, None), Outlook::Good);
}

#[test]
fn answers_that_collapse_under_a_quarter_turn_are_not_taken_for_a_narrow_mix() {
    let desk = Desk::new();
    fog(&desk);
    for file in fs::read_dir(desk.path("flat")).unwrap() {
        let path = file.unwrap().path();
        image::open(&path).unwrap().rotate270().save(&path).unwrap();
    }
    let report = desk.json("check fashion.onnx flat -r reference.zip");
    let low = report["accuracy"]["low"].as_f64().unwrap();
    assert!(low < 0.2, "{}", report["accuracy"]);
}

#[test]
fn labels_choose_the_model_to_fine_tune() {
    let desk = Desk::new();
    fog(&desk);
    let ranked = |target| {
        desk.json(&format!(
            "rank {target} shoes.onnx fashion.onnx --for fine-tuning"
        ))
    };
    let (labelled, unlabelled) = (ranked("reference.zip"), ranked("flat"));
    assert_eq!([&labelled["rule"], &unlabelled["rule"]], ["logme", "index"]);
    assert_eq!(
        [
            &labelled["models"][0]["name"],
            &unlabelled["models"][0]["name"]
        ],
        ["fashion.onnx"; 2]
    );
}

#[test]
fn a_dim_target_of_one_class_is_not_taken_for_a_collapse() {
    let desk = Desk::new();
    desk.unzip("reference.zip", "clear");
    for file in fs::read_dir(desk.path("clear/sneaker"))
        .unwrap()
        .map(Result::unwrap)
    {
        for tenths in [4, 5] {
            let mut image = image::open(file.path()).unwrap().into_luma8();
            image
                .iter_mut()
                .for_each(|level| *level = *level / 10 * tenths);
            let name = format!("{tenths}-{}", file.file_name().display());
            desk.write(Path::new("dim").join(&name), "");
            image.save(desk.path("dim").join(name)).unwrap();
        }
    }
    let report = desk.json("check fashion.onnx dim -r reference.zip");
    assert!(report["target"]["used"].as_u64() >= Some(32) && report["verdict"]["drift"] == true);
    let high = report["accuracy"]["high"].as_f64();
    assert!(high.is_none_or(|high| high > 0.9), "{}", report["accuracy"]);
}
