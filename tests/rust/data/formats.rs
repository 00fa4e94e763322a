//! Phone photos, deep images, Parquet and archives. `tests/fixtures/formats/make.py` writes the files.

use std::io::Write;

use driftloupe::data::{Body, Nature, Raw, When, captured};
use driftloupe::files::File;
use driftloupe::modality::{
    Config, Fit, Habit, Interpolation, Leads, Preparer, RecipeOptions, Scaling, kind_of,
};
use driftloupe::model::{Bare, Input, Port};
use jiff::civil::date;

use super::{TEXT, features, file, image_port, npy, open, pixels, raw, read_all, zip};

const TABLE: Port = Port::None(Bare::Numbers);

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/fixtures/formats/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn rows(file: File, port: &Port) -> Vec<Raw> {
    let name = file.name().to_owned();
    read_all(&open(vec![file], port).unwrap())
        .into_iter()
        .map(|row| row.expect(&name))
        .collect()
}

fn stored(name: &str) -> File {
    file(name, bytes(name))
}

/// For one image, whose own depth and size decide what the port and the options leave open.
fn prepared(
    name: &str,
    port: &Port,
    options: &RecipeOptions,
) -> driftloupe::Result<driftloupe::modality::Sample> {
    let examples = [Raw::new(name, Body::Encoded(bytes(name).into()))];
    let leads = Leads {
        examples: &examples,
        habit: Habit::Bare,
        saved: None,
    };
    Preparer::resolve(&Config::default(), port, options, leads)?.prepare(examples[0].clone())
}

#[test]
fn heic_and_avif_are_what_libheif_and_libavif_decode() {
    for name in [
        "plain.heic",
        "turned.heic",
        "tiled.heic",
        "deep.heic",
        "plain.avif",
        "turned.avif",
        "limited.avif",
    ] {
        let [ours, theirs] = [name.into(), format!("{name}.png")]
            .map(|name| prepared(&name, &Port::None(Bare::Images), &Default::default()).unwrap());
        let (ours, theirs) = (pixels(&ours), pixels(&theirs));
        assert_eq!(
            ours.dim(),
            if name.starts_with("turned") {
                (100, 70, 3)
            } else {
                (70, 100, 3)
            }
        );
        // The libraries smooth the colours as they enlarge them.
        let errors = Vec::from_iter(
            ours.iter()
                .zip(theirs)
                .map(|(a, b)| f64::from(a.abs_diff(*b))),
        );
        let mean = errors.iter().sum::<f64>() / errors.len() as f64;
        assert!(
            mean < 1.8 && errors.iter().all(|&error| error <= 10.0),
            "{name}: {mean}"
        );
    }
    assert_eq!(
        captured(&Body::Encoded(bytes("turned.heic").into())),
        Some(date(2026, 3, 1).at(10, 0, 0, 0))
    );
}

#[test]
fn a_truncated_phone_photo_is_refused() {
    let preparer = super::conventional(&image_port(3, Some((8, 8))));
    for name in ["plain.heic", "plain.avif"] {
        let whole = bytes(name);
        let error = preparer
            .prepare(raw(Body::Encoded(
                whole[..whole.len() - 100].to_vec().into(),
            )))
            .unwrap_err();
        assert!(error.cause.contains("truncated"), "{error}");
    }
}

#[test]
fn deep_images_reach_the_model_at_full_depth() {
    let options = RecipeOptions {
        fit: Some(Fit::Stretch),
        crop: Some(1.0),
        interpolation: Some(Interpolation::Bilinear),
        scaling: Some(Scaling::Unit),
        ..Default::default()
    };
    for name in [
        "counts.png",
        "counts.pgm",
        "counts.tif",
        "signed.tif",
        "degrees.tif",
        "bands.tif",
        "bands.planar.tif",
        "bands.pages.tif",
        "colours.ppm",
    ] {
        let expected = bytes(&format!("{}.npy", name.split('.').next().unwrap()));
        let expected: Vec<f32> = npyz::NpyFile::new(&expected[..])
            .unwrap()
            .into_vec()
            .unwrap();
        let Input::Tensor(input) = prepared(
            name,
            &image_port(expected.len() / 64, Some((8, 8))),
            &options,
        )
        .unwrap()
        .input
        else {
            panic!("{name} is no tensor");
        };
        for (ours, theirs) in input.iter().zip(expected) {
            assert!(
                (ours - theirs).abs() <= 2e-6 * theirs.abs().max(0.05),
                "{name}: {ours} and {theirs}"
            );
        }
    }
    let error = prepared("bands.tif", &image_port(3, Some((8, 8))), &options).unwrap_err();
    assert!(error.cause.contains("6 bands"), "{error}");
}

#[test]
fn one_table_reads_alike_in_every_format() {
    let formats = [
        "csv",
        "excel.csv",
        "json",
        "jsonl",
        "records.json",
        "split.json",
        "index.json",
        "table.json",
        "parquet",
        "polars.parquet",
        "v2.parquet",
        "spark.parquet",
    ];
    for format in formats {
        let table = stored(&format!("rows.{format}"));
        assert_eq!(
            kind_of(std::slice::from_ref(&table), &Default::default()),
            Some(Bare::Numbers),
            "{format}"
        );
        let rows = rows(table, &TABLE);
        assert_eq!(rows.len(), 30, "{format}");
        for (n, row) in rows.iter().enumerate() {
            let Body::Cells(columns, cells) = &row.body else {
                panic!("{format}: {row:?}")
            };
            let compared = Vec::from_iter(
                columns
                    .iter()
                    .zip(cells)
                    .filter_map(|((name, nature), cell)| Some((&**name, (*nature)?, cell))),
            );
            let [
                ("age", Nature::Number, age),
                ("member", Nature::Flag, member),
                ("plan", Nature::Category, plan),
            ] = compared[..]
            else {
                panic!("{format}: {compared:?}");
            };
            assert_eq!(
                age.number,
                (n % 7 != 3).then_some((n % 9) as f32 * 1.25 - 4.0),
                "{format}"
            );
            assert_eq!(member.number, Some(f32::from(n % 3 == 0)), "{format}");
            assert_eq!(
                plan.text,
                if n == 5 { "" } else { ["basic", "plus"][n % 2] },
                "{format}"
            );
            assert_eq!(
                row.origin.time,
                Some(date(2026, 3, n as i8 + 1).at(10, 0, 0, 0).into()),
                "{format}"
            );
        }
    }
}

#[test]
fn the_hubs_parquet_gives_images_texts_and_vectors() {
    for (name, kind) in [
        ("images", Bare::Images),
        ("texts", Bare::Texts),
        ("vectors", Bare::Numbers),
    ] {
        assert_eq!(
            kind_of(&[stored(&format!("{name}.parquet"))], &Default::default()),
            Some(kind)
        );
    }
    let port = image_port(3, Some((3, 4)));
    let data = open(vec![stored("images.parquet")], &port).unwrap();
    // Back and forth across its row groups.
    let mut reader = data.reader();
    for row in [6, 0, 4, 3, 2] {
        let sample = super::conventional(&port)
            .prepare(reader.read(row).unwrap())
            .unwrap();
        assert_eq!(
            (pixels(&sample)[(1, 1, 0)], sample.label),
            (10 * row as u8, Some((row % 2).to_string()))
        );
    }
    let texts = rows(stored("texts.parquet"), &TEXT);
    assert_eq!(
        (&texts[1].body, texts[1].label.as_deref()),
        (&Body::Text("what a bore".into()), Some("0"))
    );
    for port in [TABLE, features(8)] {
        let Body::Tensor(vector) = &rows(stored("vectors.parquet"), &port)[1].body else {
            panic!()
        };
        assert_eq!(
            Vec::from_iter(vector.iter().copied()),
            Vec::from_iter((8..16).map(|n| n as f32 / 10.0))
        );
    }
    let whole = bytes("texts.parquet");
    let error = open(vec![file("cut.parquet", &whole[..whole.len() / 2])], &TEXT)
        .err()
        .unwrap();
    assert!(
        error.subject == "cut.parquet" && error.cause.contains("cannot be read"),
        "{error}"
    );
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn tars_and_gzip_are_opened() {
    let long = format!("{}/b.txt", "deep".repeat(40));
    let plain = tar(&[
        (&long, b"second"),
        ("./a.txt", b"first"),
        ("._a.txt", b"clutter"),
    ]);
    for (name, content) in [
        ("s.tar", plain.clone()),
        ("s.tar.gz", gzip(&plain)),
        ("s.TGZ", gzip(&plain)),
    ] {
        let found = Vec::from_iter(
            rows(file(name, content), &TEXT)
                .into_iter()
                .map(|row| (row.name, row.body)),
        );
        assert_eq!(
            found,
            [
                (format!("{name}/a.txt"), Body::Text("first".into())),
                (format!("{name}/{long}"), Body::Text("second".into()))
            ]
        );
    }
    assert_eq!(
        rows(file("rows.csv.gz", gzip(&bytes("rows.csv"))), &TABLE).len(),
        30
    );
    assert_eq!(
        rows(
            file("s.zip", zip(&[("rows.parquet", &bytes("rows.parquet"))])),
            &TABLE
        )
        .len(),
        30
    );
    for (name, content) in [("s.tar", &plain[..1538]), ("s.tgz", &gzip(&plain)[..60])] {
        let error = open(vec![file(name, content)], &TEXT).err().unwrap();
        assert!(error.cause.contains("not a whole archive"), "{error}");
    }
}

#[test]
fn annotations_are_no_samples_and_splits_no_classes() {
    let layouts: [&[&str]; 4] = [
        &[
            "images/train/a.png",
            "images/val/b.png",
            "labels/train/a.txt",
            "labels/val/b.txt",
            "labels/val.cache",
            "data.yaml",
        ],
        &[
            "train/images/a.png",
            "valid/images/b.png",
            "train/labels/a.txt",
            "valid/labels/b.txt",
            "data.yaml",
        ],
        &[
            "train2017/a.png",
            "val2017/b.png",
            "annotations/instances_val2017.json",
            "annotations/panoptic/b.png",
        ],
        &[
            "train/a.png",
            "test/b.png",
            "train/_annotations.coco.json",
            "test/b.xml",
        ],
    ];
    let opened = |names: &[&str]| {
        open(
            names
                .iter()
                .map(|name| file(&format!("set/{name}"), bytes("counts.png")))
                .collect(),
            &image_port(3, None),
        )
        .unwrap()
    };
    for names in layouts {
        let data = opened(names);
        assert_eq!((data.len(), data.skipped().len()), (2, 0), "{names:?}");
        assert!(
            read_all(&data)
                .iter()
                .all(|row| row.as_ref().unwrap().label.is_none()),
            "{names:?}"
        );
    }
    let classes = read_all(&opened(&["bus/a.png", "train/b.png", "masks/c.png"]));
    let labels = Vec::from_iter(classes.into_iter().map(|row| row.unwrap().label.unwrap()));
    assert_eq!(labels, ["bus", "masks", "train"]);
}

#[test]
fn a_sidecar_gives_labels_groups_and_times() {
    for (name, content) in [
        (
            "metadata.csv",
            "File_Name;Label;Group;Date\nday\\a.png;cat;north;02.03.2026\n./day/b.png;dog;south;13.03.2026\n",
        ),
        (
            "metadata.jsonl",
            "{\"file_name\": \"day/a.png\", \"label\": \"cat\", \"group\": \"north\", \"timestamp\": 1772409600}\n\
             {\"file_name\": \"day/b.png\", \"label\": \"dog\", \"group\": \"south\", \"timestamp\": 1773360000}\n",
        ),
    ] {
        let files = vec![
            file("set/day/a.png", bytes("counts.png")),
            file("set/day/b.png", bytes("counts.png")),
            file(&format!("set/{name}"), content),
        ];
        let data = open(files, &image_port(3, None)).unwrap();
        assert!(data.is_timed() && data.skipped().is_empty(), "{name}");
        for (row, (label, group, day)) in read_all(&data)
            .into_iter()
            .zip([("cat", "north", 2), ("dog", "south", 13)])
        {
            let Raw {
                label: found,
                origin,
                ..
            } = row.unwrap();
            assert_eq!(
                (found.as_deref(), origin.groups, origin.time),
                (
                    Some(label),
                    vec![group.into()],
                    Some(date(2026, 3, day).at(0, 0, 0, 0).into())
                )
            );
        }
    }
}

#[test]
fn times_are_read_as_people_spell_them() {
    let afternoon = When::from(date(2026, 3, 14).at(16, 5, 0, 0));
    for text in [
        "2026-03-14T16:05:00Z",
        "2026-03-14 16:05:00.000+01:00",
        "2026/03/14 16:05",
        "14.03.2026 16:05",
        "14 Mar 2026, 4:05 pm",
        "Saturday, March 14th, 2026 16:05",
        "1773504300",
        "1773504300000",
    ] {
        assert_eq!(When::read(text).unwrap().0, afternoon.0, "{text}");
    }
    assert_eq!(
        When::read("3/14/26 4:05 PM"),
        Some(When([None, afternoon.0[0]], None))
    );
    assert_eq!(
        When::read("01/02/2026"),
        Some(When(
            [date(2026, 2, 1), date(2026, 1, 2)].map(|day| Some(day.into())),
            None
        ))
    );
    for text in [
        "12.5",
        "1.234.567",
        "10:05",
        "2026-13-01",
        "we may sell 20 of 2000",
        "192.168.0.1",
    ] {
        assert_eq!(When::read(text), None, "{text}");
    }
}

#[test]
fn numbers_are_read_as_numpy_pandas_and_excel_write_them() {
    for (name, content) in [
        (
            "a.txt",
            "1.000000000000000000e+00 5.000000000000000000e-01\n0.000000000000000000e+00 -2.000000000000000000e+00\n",
        ),
        ("a.txt", "# a b\n  1.0    0.5\n  0.0   -2.0 \n"),
        ("a.csv", "a,b\nTrue,0.5\nFALSE,-2\n"),
        ("a.csv", "born;a;b\n01.03.2026;1;0,5\n02.03.2026;0;-2\n"),
        (
            "a.csv",
            "timestamp,a,b\n1772409600,1,0.5\n1772409700,0,-2\n",
        ),
        ("a.json", r#"{"b":{"0":1,"1":0},"a":{"0":0.5,"1":-2.0}}"#),
        ("a.json", "[[1, 0.5], [0, -2]]"),
    ] {
        let values = rows(file(name, content), &features(2))
            .into_iter()
            .map(|row| match row.body {
                Body::Row(_, values) => values,
                other => panic!("{other:?}"),
            });
        assert_eq!(
            Vec::from_iter(values),
            [[1.0, 0.5], [0.0, -2.0]],
            "{content}"
        );
    }
    let archive = zip(&[
        ("x.npy", &npy("|u1", &[2, 2], &[1, 2, 3, 4])),
        ("y.npy", &npy("|S4", &[2], b"cat\0bird")),
    ]);
    assert_eq!(
        Vec::from_iter(
            rows(file("a.npz", archive), &features(2))
                .into_iter()
                .flat_map(|row| row.label)
        ),
        ["cat", "bird"]
    );
}

#[test]
fn a_topic_that_is_called_like_a_column_is_no_header() {
    let stories = [
        ("Rates rise for the third time", "business"),
        ("A quiet film about loud people", "review"),
        ("Late goal ends a long wait", "sport"),
    ];
    for header in ["id,headline,topic\n", ""] {
        for first in 0..3 {
            let stories = Vec::from_iter(stories.iter().cycle().skip(first).take(3));
            let lines: String = stories
                .iter()
                .enumerate()
                .map(|(id, (headline, topic))| format!("{id},{headline},{topic}\n"))
                .collect();
            let texts = rows(file("a.csv", format!("{header}{lines}")), &TEXT)
                .into_iter()
                .map(|row| row.body);
            assert_eq!(
                Vec::from_iter(texts),
                Vec::from_iter(
                    stories
                        .iter()
                        .map(|(headline, _)| Body::Text(headline.to_string()))
                )
            );
        }
    }
}

#[test]
fn times_of_several_zones_are_put_in_the_order_in_which_they_happened() {
    let ordered = |texts: &[&str]| {
        let times = texts.iter().enumerate().map(|(row, text)| {
            let When([time, _], offset) = When::read(&format!("2026-10-25 {text}")).unwrap();
            (time.unwrap(), offset, row)
        });
        let times = driftloupe::data::in_order(times.collect()).into_iter();
        Vec::from_iter(times.map(|(time, row)| format!("{row} {}", time.strftime("%R"))))
    };
    assert_eq!(
        ordered(&["5:10 AM -0500", "10:05Z", "19:00+09:00", "15:45 UTC+5:30"]),
        ["2 10:00", "1 10:05", "0 10:10", "3 10:15"]
    );
    assert_eq!(ordered(&["02:10+01", "02:50+02"]), ["1 02:50", "0 02:10"]);
}
