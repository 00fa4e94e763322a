//! Recipes against the libraries that state them. `tests/fixtures/recipes/make.py` writes the cases.

use driftloupe::modality::{Leads, Transparency};
use driftloupe::model::{Input, Tokens};
use serde_json::Value;

use super::*;

fn cases(name: &str) -> Vec<Value> {
    let lines = String::from_utf8(fixture(&format!("../recipes/{name}.jsonl"))).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn field<T: serde::de::DeserializeOwned>(case: &Value, name: &str) -> T {
    serde_json::from_value(case[name].clone()).unwrap()
}

/// With the sample itself as the one example.
fn prepared(
    port: &Port,
    files: &[(&str, Vec<u8>)],
    metadata: &BTreeMap<String, String>,
    body: Body,
) -> (Preparer, Input) {
    let companion = |name: &str| Some(files.iter().find(|file| file.0 == name)?.1.clone().into());
    let (config, examples) = (Config::read(&companion, metadata).unwrap(), [raw(body)]);
    let preparer = Preparer::resolve(
        &config,
        port,
        &Default::default(),
        Leads::from(&examples[..]),
    )
    .unwrap();
    let input = preparer.prepare(examples[0].clone()).unwrap().input;
    (preparer, input)
}

fn image(file: &str, config: &Value, metadata: &BTreeMap<String, String>) -> (Preparer, Input) {
    let files = Vec::from_iter(
        config
            .is_object()
            .then(|| (file, config.to_string().into_bytes())),
    );
    prepared(
        &image_port(3, None),
        &files,
        metadata,
        Body::Encoded(fixture("alpha.png").into()),
    )
}

#[test]
fn images_equal_those_of_transformers_and_opencv() {
    let cases = cases("images");
    assert!(cases.len() > 25);
    let failures = cases.iter().filter_map(|case| {
        let metadata = field::<Option<_>>(case, "metadata").unwrap_or_default();
        let (preparer, Input::Tensor(input)) =
            image("preprocessor_config.json", &case["config"], &metadata)
        else {
            unreachable!()
        };
        let errors = input
            .iter()
            .step_by(5)
            .zip(field::<Vec<f32>>(case, "values"));
        let error = errors.map(|(a, b)| (a - b).abs()).sum::<f32>() / (input.len() / 5) as f32;
        // These two resize in two steps, or by another filter than any of Pillow's.
        let rough = ["Owlv2", "Donut"]
            .iter()
            .any(|name| case["config"].to_string().contains(name));
        let right = input.shape() == field::<Vec<usize>>(case, "shape")
            && error < if rough { 0.06 } else { 0.008 };
        (!right || preparer.recipe().guessed).then(|| {
            format!(
                "{}: {} is off by {error}",
                case["config"],
                preparer.recipe()
            )
        })
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_processor_is_found_in_either_file_and_an_unknown_one_is_a_guess() {
    let recipe = |file, config| image(file, &config, &BTreeMap::new()).0.recipe().clone();
    let processor = |name| json!({"image_processor_type": name, "size": 16, "image_mean": 0.5, "image_std": 0.5});
    let nested = recipe(
        "processor_config.json",
        json!({"image_processor": processor("CLIPImageProcessor")}),
    );
    assert_eq!(
        (&*nested.origin, nested.guessed),
        ("processor_config.json", false)
    );
    assert_eq!(nested.image().unwrap().transparency, Transparency::White);

    let unknown = recipe("preprocessor_config.json", processor("NovelImageProcessor"));
    assert!(unknown.guessed && unknown.origin.starts_with("a guess"));
    assert!(unknown.warning.unwrap().contains("NovelImageProcessor"));
}

#[test]
fn free_text_in_metadata_is_read_or_passed_over() {
    let size = |text: &str| {
        let metadata = [
            ("input_size", text),
            ("mean", "see the paper"),
            ("interpolation", "good"),
        ];
        let metadata = metadata
            .map(|(key, value)| (key.into(), value.into()))
            .into();
        image("", &Value::Null, &metadata)
            .0
            .recipe()
            .image()
            .unwrap()
            .size
    };
    assert_eq!(size("24x32"), [24, 32]);
    assert_eq!(size("any"), [43, 61]);
}

#[test]
fn tokens_equal_those_of_transformers() {
    let cases = cases("texts");
    assert!(cases.len() > 10);
    for case in cases {
        let files = [
            ("tokenizer.json", fixture("../recipes/tokenizer.json")),
            (
                "tokenizer_config.json",
                case["config"].to_string().into_bytes(),
            ),
        ];
        let body = match &field::<Vec<String>>(&case, "texts")[..] {
            [first, second] => Body::Pair([first.clone(), second.clone()]),
            texts => Body::Text(texts[0].clone()),
        };
        let tokens = |port: &Port| match prepared(port, &files, &BTreeMap::new(), body.clone()).1 {
            Input::Tokens(tokens) => tokens,
            Input::Tensor(_) => unreachable!(),
        };
        let Tokens {
            ids, mut segments, ..
        } = tokens(&TEXT);
        segments.resize(ids.len(), 0);
        assert_eq!(
            (ids, segments),
            (field(&case, "ids"), field(&case, "segments")),
            "{case}"
        );
        assert_eq!(tokens(&Port::Text { length: Some(11) }).padding, 2);
    }
}

#[test]
fn pairs_are_found_by_their_names_or_given() {
    let first = |name: &str, content: &str, text: Option<&str>, pair: Option<&str>| {
        let columns = Columns {
            text_column: text.map(String::from),
            pair_column: pair.map(String::from),
            ..Columns::default()
        };
        let data = open_columns(vec![file(name, content)], &TEXT, &columns).unwrap();
        read_all(&data).remove(0).unwrap().body
    };
    let (pair, single) = (
        Body::Pair(["a b".into(), "c d".into()]),
        Body::Text("a b".into()),
    );
    for (name, content) in [
        ("a.csv", "Export\n\nid;Passage;QUERY\n1;c d;a b\n"),
        ("a.tsv", "premise\thypothesis\tlabel\na b\tc d\t1\n"),
        ("a.jsonl", r#"{"text": "a b", "text_pair": "c d"}"#),
        ("a.json", r#"[["a b", "c d"]]"#),
    ] {
        assert_eq!(first(name, content, None, None), pair, "{content}");
    }
    let table = "query,passage,note\na b,x,c d\n";
    assert_eq!(first("a.csv", table, None, Some("note")), pair);
    assert_eq!(first("a.csv", table, None, Some("None")), single);
    assert_eq!(first("a.csv", table, Some("query"), None), single);
}

#[test]
fn mixed_shapes_are_padded_only_for_a_model_that_takes_a_mask() {
    let file = json!({"image_processor_type": "DetrImageProcessor", "size": {"shortest_edge": 20, "longest_edge": 40}});
    let companion = |name: &str| {
        (name == "preprocessor_config.json").then(|| file.to_string().into_bytes().into())
    };
    let config = Config::read(&companion, &BTreeMap::new()).unwrap();
    let recipe = |masked, sizes: &[(usize, usize)]| {
        let Port::Image(port) = image_port(3, None) else {
            unreachable!()
        };
        let grey =
            |(height, width)| format!("P5 {width} {height} 255\n{}", "a".repeat(height * width));
        let examples = Vec::from_iter(
            sizes
                .iter()
                .map(|&size| raw(Body::Encoded(grey(size).into_bytes().into()))),
        );
        let (port, leads) = (
            Port::Image(ImagePort { masked, ..port }),
            Leads::from(&examples[..]),
        );
        let preparer = Preparer::resolve(&config, &port, &Default::default(), leads).unwrap();
        let (recipe, steps) = (preparer.recipe(), preparer.recipe().image().unwrap());
        (
            steps.size,
            steps.padding.is_some(),
            recipe.warning.is_some(),
        )
    };
    let mixed = [(10, 20), (15, 10), (10, 15)];
    assert_eq!(recipe(true, &mixed), ([30, 40], true, false));
    assert_eq!(recipe(false, &mixed), ([20, 30], false, true));
    assert_eq!(
        recipe(false, &[(10, 15), (20, 30)]),
        ([20, 30], false, false)
    );
}
