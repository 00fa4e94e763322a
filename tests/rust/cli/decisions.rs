//! `stress`, `rank` and `timeline`, and the accuracy in `check`.

use serde_json::{Value, json};

use super::Desk;

fn each(list: &Value, pointer: &str) -> Vec<Value> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|it| it.pointer(pointer).unwrap().clone())
        .collect()
}

#[test]
fn a_labelled_reference_or_its_profile_gives_the_accuracy() {
    let desk = Desk::new();
    desk.succeed("profile fashion.onnx reference.zip -o saved.profile");
    let accuracy = |reference: &str| {
        desk.json(&format!("check fashion.onnx dusty-lens.zip -r {reference}"))["accuracy"].clone()
    };
    let found = accuracy("reference.zip");
    // By the labels that the samples' script withholds, it is 78%.
    assert!(
        found["low"].as_f64() < Some(0.78) && found["high"].as_f64() > Some(0.78),
        "{found}"
    );
    assert!(found["estimate"].as_f64() < found["reference"].as_f64() && found["line"].is_object());
    assert_eq!(accuracy("saved.profile"), found);

    let report = desk.json("check fashion.onnx clean.zip -r weeks.zip");
    assert!(report["accuracy"].is_null());
    assert!(
        report["not_run"]
            .to_string()
            .contains("are not the model's 10 classes"),
        "{}",
        report["not_run"]
    );
}

#[test]
fn stress_shows_rising_drift_and_falling_quality() {
    let desk = Desk::new();
    let command = "stress fashion.onnx reference.zip --shift noise,fgsm --steps 2 --samples 50";
    let stress = desk.json(command);
    assert!(stress["clean"]["drift"]["p_value"].as_f64() > Some(0.05));
    for curve in stress["curves"].as_array().unwrap() {
        for (pointer, rises) in [
            ("/drift/index", true),
            ("/quality/nll", true),
            ("/quality/accuracy", false),
        ] {
            let [start, end] = [&stress["clean"], &curve["points"][1]]
                .map(|it| it.pointer(pointer).unwrap().as_f64());
            assert_eq!(end > start, rises, "{pointer} of {curve}");
        }
        assert_eq!(
            curve["found_at"],
            curve["points"][0]["perturbation"]["strength"]
        );
    }
    assert_eq!(stress["curves"].as_array().unwrap().len(), 2);
    assert_eq!(desk.json(&format!("{command} --threads 1")), stress);
    assert!(desk.succeed(command).out.contains("60 levels"));
}

#[test]
fn stress_on_no_sample_changes_nothing_and_needs_no_labels() {
    let stress = Desk::new().json("stress fashion.onnx winter-stock.zip -r clean.zip --shift blur --strength 2 --share 0 --samples 20");
    assert_eq!(
        stress["curves"][0]["points"][0]["drift"],
        stress["clean"]["drift"]
    );
    assert!(stress["clean"]["quality"].is_null() && stress["not_run"][0]["what"] == "quality");
}

#[test]
fn stress_refuses_what_it_cannot_do() {
    let desk = Desk::new();
    desk.refuse(
        "stress fashion.onnx clean.zip --shift colour",
        "grey images",
    );
    desk.refuse(
        "stress fashion.onnx clean.zip --shift cutout --strength 3",
        "out of range",
    );
    desk.refuse("stress fashion.onnx clean.zip --share 50", "out of range");
    desk.refuse("stress fashion.onnx clean.zip --steps 0", "out of range");
    desk.write("one.png", crate::data::fixture("plain.png"));
    desk.refuse("stress fashion.onnx one.png", "too few");
}

#[test]
fn rank_finds_the_model_that_was_trained_on_the_targets_classes() {
    let desk = Desk::new();
    let ranking =
        desk.json("rank winter-stock.zip summer.onnx office.onnx ./winter.onnx shoes.onnx");
    assert_eq!(
        (&ranking["models"][0]["name"], &ranking["rule"]),
        (&json!("./winter.onnx"), &json!("agreement"))
    );
    assert!(
        each(&ranking["models"], "/index")
            .iter()
            .all(Value::is_number)
    );
    assert_eq!(
        desk.json("rank winter-stock.zip shoes.onnx ./winter.onnx office.onnx summer.onnx"),
        ranking
    );

    let models =
        &desk.json("rank clean.zip shoes.onnx fashion.onnx summer.onnx winter.onnx")["models"];
    assert_eq!(models[0]["name"], "fashion.onnx");
    for measure in ["leep", "accuracy"] {
        assert!(
            models[0][measure].as_f64() > models[1][measure].as_f64()
                && models[1][measure].is_number(),
            "{models}"
        );
    }
}

#[test]
fn rank_names_a_broken_model_and_orders_the_rest() {
    let desk = Desk::new();
    desk.write("broken.onnx", "");
    let outcome = desk.run("rank winter-stock.zip summer.onnx broken.onnx winter.onnx");
    assert!(
        outcome.code == 2 && outcome.err.contains("broken.onnx"),
        "{outcome:?}"
    );
    assert!(outcome.out.starts_with("winter.onnx suits"), "{outcome:?}");
}

#[test]
fn timeline_finds_the_week_in_which_the_lens_got_dusty() {
    let desk = Desk::new();
    for reference in [" -r reference.zip", ""] {
        let command = format!("timeline fashion.onnx weeks.zip --by folder{reference}");
        let timeline = desk.json(&command);
        assert!(
            (7..=8).contains(&timeline["first_alarm"].as_u64().unwrap()),
            "{timeline}"
        );
        assert_eq!(timeline["windows"][11]["name"], "week-12");
        assert_eq!(
            timeline["windows"][11]["accuracy"]["estimate"].is_number(),
            !reference.is_empty()
        );
        assert_eq!(
            timeline["windows"][0]["state"] == "reference",
            reference.is_empty()
        );
        assert_eq!(desk.run(&command).code, 1);
    }
}

#[test]
fn timeline_names_the_best_model_for_each_window() {
    let desk = Desk::new();
    desk.unzip("winter-stock.zip", "stream/1");
    desk.unzip("reference.zip", "all");
    std::fs::create_dir(desk.path("stream/2")).unwrap();
    for class in ["t-shirt", "dress", "sandal", "bag"] {
        std::fs::rename(
            desk.path(format!("all/{class}")),
            desk.path(format!("stream/2/{class}")),
        )
        .unwrap();
    }
    let timeline = desk.json(
        "timeline office.onnx stream --by folder --candidate summer.onnx --candidate winter.onnx",
    );
    assert_eq!(
        each(&timeline["windows"], "/best"),
        ["winter.onnx", "summer.onnx"]
    );
}

#[test]
fn a_timeline_that_tested_nothing_gives_no_answer() {
    let desk = Desk::new();
    let outcome = desk.run("timeline fashion.onnx winter-stock.zip --window 100");
    assert!(
        outcome.code == 2 && outcome.out.contains("too short"),
        "{outcome:?}"
    );
    let outcome = desk.run("timeline fashion.onnx winter-stock.zip -r reference.zip --window 1");
    assert!(
        outcome.code == 2 && outcome.out.contains("larger windows"),
        "{outcome:?}"
    );
    desk.refuse(
        "timeline fashion.onnx weeks.zip --by date",
        "no sample has a date",
    );
    desk.refuse("timeline fashion.onnx weeks.zip --window 0", "out of range");
}

#[test]
fn the_interval_of_an_attack_reaches_down_to_its_accuracy() {
    let desk = Desk::new();
    let low = |set: &str| {
        let report = desk.json(&format!("check fashion.onnx {set}.zip -r reference.zip"));
        report["accuracy"]["low"].as_f64().unwrap()
    };
    // By Fashion-MNIST's labels, the model gets 47% of these right.
    assert!(low("adversarial") < 0.47);
    assert!(low("dusty-lens") > 0.6 && low("clean") > 0.8);
}
