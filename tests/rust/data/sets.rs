use driftloupe::files::{Source, sort};

use super::*;

fn names(data: &Dataset) -> Vec<String> {
    (0..data.len()).map(|index| data.name(index)).collect()
}

fn port() -> Port {
    image_port(3, None)
}

#[test]
fn files_come_in_name_order_with_their_folders_as_classes() {
    let given = [
        "d/dog/10.jpg",
        "d/.DS_Store",
        "d/cat/1.jpg",
        "d/dog/Thumbs.db",
        "d/dog/9.jpg",
        "d/notes.txt",
    ];
    let data = open(given.map(|name| file(name, "x")).into(), &port()).unwrap();
    assert_eq!(names(&data), ["d/cat/1.jpg", "d/dog/9.jpg", "d/dog/10.jpg"]);
    let labels: Vec<_> = read_all(&data)
        .into_iter()
        .map(|raw| raw.unwrap().label.unwrap())
        .collect();
    assert_eq!(labels, ["cat", "dog", "dog"]);
    assert!(matches!(data.skipped(), [error] if error.subject == "d/notes.txt"));

    let flat = open(vec![file("d/1.jpg", "x"), file("d/2.jpg", "x")], &port()).unwrap();
    assert_eq!(flat.reader().read(0).unwrap().label, None);
}

#[test]
fn zips_open_as_desktop_archivers_write_them() {
    let inner = zip(&[("c.jpg", b"three")]);
    let outer = zip(&[
        ("p\\cafe\u{301}.jpg", b"one"),
        ("__MACOSX/p/._a.jpg", b""),
        ("q.zip", &inner),
    ]);
    let data = open(vec![file("all.zip", outer)], &port()).unwrap();
    assert_eq!(names(&data), ["all.zip/p/café.jpg", "all.zip/q.zip/c.jpg"]);
    assert_eq!(
        data.reader().read(1).unwrap().body,
        Body::Encoded("three".into())
    );
}

#[test]
fn zips_past_a_limit_are_refused() {
    let deep = (0..4).fold(zip(&[("a.jpg", b"x")]), |inner, _| {
        zip(&[("in.zip", &inner)])
    });
    let mut bomb = zip(&[("a.jpg", b"x")]);
    let directory = bomb.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    bomb[directory + 24..][..4].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    for (content, cause) in [
        (deep, "limit of 3 archives"),
        (bomb, "200 times"),
        (b"PK".to_vec(), "not a whole zip"),
    ] {
        let error = open(vec![file("a.zip", content)], &port()).err().unwrap();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    struct Untouchable;
    impl Source for Untouchable {
        fn read(&self, _: u64, _: usize) -> std::io::Result<Bytes> {
            panic!("the file was read")
        }
    }
    let data = open(vec![File::new("a.jpg", 1 << 40, Untouchable)], &port()).unwrap();
    assert!(
        data.reader()
            .read(0)
            .unwrap_err()
            .cause
            .contains("limit is 500 MB")
    );
}

#[test]
fn a_drop_is_sorted_by_what_its_files_are() {
    let profile = [
        &40u64.to_le_bytes()[..],
        br#"{"__metadata__":{"driftloupe":""}}"#,
    ]
    .concat();
    let sorted = sort(vec![
        file("repo/onnx/model.onnx", "graph"),
        file("repo/onnx/model.onnx_data", "weights"),
        file("repo/config.json", "{}"),
        file("repo/vocab.txt", "a"),
        file("photos/a.jpg", "x"),
        file("photos/.DS_Store", "x"),
        file("monday", profile),
        file("old.json", r#"{"version": 1, "verdict": {"drift": true}}"#),
    ])
    .unwrap();
    let named = |files: &[File]| files.iter().map(File::name).collect::<Vec<_>>().join(" ");
    assert_eq!(
        [&sorted.data, &sorted.profiles, &sorted.reports].map(|it| named(it)),
        ["photos/a.jpg", "monday", "old.json"]
    );
    let [model] = &sorted.models[..] else {
        panic!()
    };
    assert_eq!(
        model
            .find("model.onnx_data")
            .unwrap()
            .unwrap()
            .read(99)
            .unwrap(),
        "weights"
    );
    assert_eq!(
        model
            .find("config.json")
            .unwrap()
            .unwrap()
            .read(99)
            .unwrap(),
        "{}"
    );
    assert!(model.find("../../photos/a.jpg").is_none());
}

#[test]
fn a_zipped_model_keeps_its_companions() {
    let packed = zip(&[("m/model.onnx", b"graph"), ("m/config.json", b"{}")]);
    let sorted = sort(vec![file("m.zip", packed)]).unwrap();
    assert_eq!(
        sorted.models[0]
            .find("config.json")
            .unwrap()
            .unwrap()
            .read(99)
            .unwrap(),
        "{}"
    );
    assert!(sorted.data.is_empty());
}
