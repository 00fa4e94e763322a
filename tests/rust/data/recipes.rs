use driftloupe::modality::{Fit, Interpolation, Recipe, Scaling, Steps};
use serde_json::Value;

use super::*;

fn recipe(file: &str, json: Value, options: &RecipeOptions) -> Result<Recipe> {
    let json = json.to_string();
    Ok(
        configured(&image_port(3, None), &[(file, json.as_bytes())], options)?
            .recipe()
            .clone(),
    )
}

#[test]
fn processors_resize_as_their_classes_do() {
    for (json, resize, size, fit) in [
        (
            json!({"image_processor_type": "ViTImageProcessor", "size": 224}),
            224,
            224,
            Fit::Stretch,
        ),
        (
            json!({"feature_extractor_type": "ConvNextFeatureExtractor", "size": 224, "crop_pct": 0.875}),
            256,
            224,
            Fit::Cover,
        ),
        (
            json!({"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 384}}),
            384,
            384,
            Fit::Stretch,
        ),
        (
            json!({"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}}),
            256,
            224,
            Fit::Cover,
        ),
        (
            json!({"image_processor_type": "DeiTImageProcessor", "size": 256, "crop_size": 224}),
            256,
            224,
            Fit::Stretch,
        ),
        (
            json!({"size": 256, "crop_size": 224, "do_center_crop": false}),
            256,
            256,
            Fit::Stretch,
        ),
    ] {
        let recipe = recipe(
            "preprocessor_config.json",
            json.clone(),
            &Default::default(),
        )
        .unwrap();
        let steps = recipe.image().unwrap();
        assert_eq!(
            (steps.resize, steps.size, steps.fit),
            ([resize; 2], [size; 2], fit),
            "{json}"
        );
    }
}

#[test]
fn a_processors_factor_and_offset_become_a_mean_and_a_deviation() {
    for (json, white) in [
        (json!({"image_mean": 0.5, "image_std": 0.25}), 2.0),
        (
            json!({"do_rescale": false, "image_mean": [105, 105, 105], "image_std": [50, 50, 50]}),
            3.0,
        ),
        (
            json!({"do_normalize": false, "image_mean": 0.5, "image_std": 0.25}),
            1.0,
        ),
        (
            json!({"do_normalize": false, "rescale_factor": 3.0 / 255.0, "rescale_offset": true}),
            2.0,
        ),
    ] {
        let recipe = recipe(
            "preprocessor_config.json",
            json.clone(),
            &Default::default(),
        )
        .unwrap();
        let input = recipe
            .image()
            .unwrap()
            .input(&Pixels::from_elem((224, 224, 3), 255));
        assert!(
            (input[[0, 0, 0]] - white).abs() < 1e-5 && !recipe.guessed,
            "{json}"
        );
    }
}

#[test]
fn options_outrank_files_and_the_origin_says_so() {
    let timm = json!({"pretrained_cfg": {"input_size": [3, 224, 224], "crop_pct": 0.95, "mean": [0.5], "std": [0.5]}});
    let stated = recipe("config.json", timm.clone(), &Default::default()).unwrap();
    assert_eq!(
        (stated.origin.as_str(), stated.image().unwrap().resize),
        ("config.json", [235; 2])
    );

    let options = RecipeOptions {
        scaling: Some(Scaling::Unit),
        ..Default::default()
    };
    let edited = recipe("config.json", timm, &options).unwrap();
    assert_eq!(edited.origin, "the options and config.json");
    assert_eq!(
        stated.differences(&edited),
        ["mean 0.5 against 0", "std 0.5 against 1"]
    );

    let again = recipe("config.json", json!({}), &stated.steps.options()).unwrap();
    assert_eq!(again.steps, stated.steps);
    let bare = recipe("config.json", json!({}), &Default::default()).unwrap();
    assert!(bare.guessed && bare.origin == "convention");
}

#[test]
fn metadata_gives_a_recipe_and_classes() {
    let metadata = [
        ("imgsz", "[96, 128]"),
        ("task", "detect"),
        ("names", "{0: 'car', 1: \"men's room\"}"),
    ];
    let config = Config::read(
        &|_| None,
        &metadata.map(|(a, b)| (a.into(), b.into())).into(),
    )
    .unwrap();
    assert_eq!(config.classes(), ["car", "men's room"]);
    let preparer = driftloupe::modality::Preparer::resolve(
        &config,
        &image_port(3, None),
        &Default::default(),
        Default::default(),
    )
    .unwrap();
    let steps = preparer.recipe().image().unwrap();
    assert_eq!(
        (steps.size, steps.fit, steps.interpolation),
        ([96, 128], Fit::Contain, Interpolation::Linear)
    );
}

#[test]
fn classes_follow_their_indices() {
    let names: BTreeMap<_, _> = (0..12).map(|n| (n.to_string(), format!("c{n}"))).collect();
    let json = Bytes::from(json!({ "id2label": names }).to_string());
    let config = Config::read(
        &|name| (name == "config.json").then(|| json.clone()),
        &BTreeMap::new(),
    );
    assert_eq!(config.unwrap().classes()[9..], ["c9", "c10", "c11"]);
}

#[test]
fn a_wrong_value_is_an_error_and_never_a_default() {
    for (fields, cause) in [
        (json!({"mean": "grey"}), "\"grey\" as \"mean\""),
        (json!({"mean": [0.1, 0.2]}), "2 numbers"),
        (json!({"std": [0]}), "standard deviation"),
        (json!({"crop_pct": 87.5}), "87.5"),
        (json!({"interpolation": "smooth"}), "smooth"),
        (json!({"input_size": [3, 100000, 100000]}), "limit"),
    ] {
        let error = recipe(
            "config.json",
            json!({ "pretrained_cfg": fields }),
            &Default::default(),
        )
        .unwrap_err();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
    let options = RecipeOptions {
        size: Some(vec![32]),
        ..Default::default()
    };
    assert!(configured(&image_port(3, Some((64, 64))), &[], &options).is_err());
    assert_eq!(
        configured(&TEXT, &[], &Default::default())
            .err()
            .unwrap()
            .subject,
        "tokenizer.json"
    );
}

#[test]
fn recipes_differ_by_a_column_far_to_the_right() {
    let recipe = |last: &str| Recipe {
        origin: String::new(),
        guessed: false,
        warning: None,
        steps: Steps::Tensor(driftloupe::modality::numbers::NumberSteps {
            shape: vec![21],
            natures: Vec::new(),
            columns: (0..20)
                .map(|n| n.to_string())
                .chain([last.into()])
                .collect(),
        }),
    };
    assert_eq!(
        recipe("age").differences(&recipe("pay")),
        ["column age against pay"]
    );
    assert!(recipe("age").differences(&recipe("age")).is_empty());
}

#[test]
fn class_names_are_composed_as_labels_are() {
    let companion = |name: &str| (name == "labels.txt").then(|| "cafe\u{301}".into());
    let config = Config::read(&companion, &BTreeMap::new()).unwrap();
    assert_eq!(config.classes(), ["caf\u{e9}"]);
}

#[test]
fn class_names_are_read_as_python_writes_them() {
    let classes = |names: &str| {
        Config::read(&|_| None, &[("names".into(), names.into())].into())
            .unwrap()
            .classes()
    };
    assert_eq!(
        classes(r#"{0: 'a, b: {c}', 1: 'it\'s "so"', 2: 'Straße', 3: '猫', 4: 'x\xa0y',}"#),
        ["a, b: {c}", "it's \"so\"", "Straße", "猫", "x\u{a0}y"]
    );
    assert_eq!(classes("('None', 'True')"), ["None", "True"]);
    assert!(classes(&"[".repeat(10_000)).is_empty());
}
