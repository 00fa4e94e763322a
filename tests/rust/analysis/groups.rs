//! Data that comes by day, camera or site.

use driftloupe::data::Pixels;
use driftloupe::evidence::Level;
use driftloupe::files::File;
use driftloupe::profile::{Keep, Profile};
use driftloupe::{Options, Report, analysis};
use rand_chacha::ChaCha8Rng;

use super::{
    CLEAN, FASHION, LABELLED, Lab, QUICK, ROWS, TABLES, array, gaussian_rows, mapped, normal,
    quick, random, saved, table,
};

/// A folder of 30 rows for each day. Each day has offsets of its own, and all have `shift`.
fn days(numbers: std::ops::Range<usize>, shift: f32, random: &mut ChaCha8Rng) -> Vec<File> {
    let day = |number| {
        let (offsets, mut rows) = (
            [(); 4].map(|()| 0.4 * normal(random)),
            gaussian_rows(30, random),
        );
        for row in &mut rows {
            *row = std::array::from_fn(|column| row[column] + offsets[column] + shift);
        }
        table(&format!("all/day-{number}/rows.csv"), &rows)
    };
    numbers.map(day).collect()
}

fn alarms(lab: &Lab, sides: impl Fn(&mut ChaCha8Rng) -> [Profile; 2]) -> usize {
    let reports = (0..40).map(|seed| {
        let [reference, target] = sides(&mut random(seed));
        lab.report(&target, Some(&reference))
    });
    reports
        .filter(|report| report.verdict.drift.unwrap())
        .count()
}

#[test]
fn other_days_are_no_drift_unless_they_all_moved() {
    let count = |lab: &Lab, target: std::ops::Range<usize>, shift| {
        alarms(lab, |random| {
            [
                lab.files(days(0..8, 0.0, random)),
                lab.files(days(target.clone(), shift, random)),
            ]
        })
    };
    assert!(count(&TABLES, 8..14, 0.0) <= 5);
    // The same names on both sides, for other days.
    assert!(count(&TABLES, 0..8, 0.0) <= 7);
    assert!(count(&TABLES, 8..14, 0.7) >= 36);
    let ungrouped = Lab::new(
        ROWS,
        Options {
            group: Some("none".into()),
            ..quick()
        },
    );
    assert!(count(&ungrouped, 8..14, 0.0) >= 30);
}

#[test]
fn a_profile_keeps_its_groups_without_their_names() {
    for with_rows in [false, true] {
        let lab = Lab::saving(
            ROWS,
            quick(),
            Keep {
                with_rows,
                ..Keep::default()
            },
        );
        let sides = |random: &mut _| {
            [
                saved(&lab.files(days(0..8, 0.0, random))),
                TABLES.files(days(8..14, 0.0, random)),
            ]
        };
        assert!(alarms(&TABLES, sides) <= 5);
    }
    for (with_rows, with_group_names) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let lab = Lab::saving(
            ROWS,
            quick(),
            Keep {
                with_rows,
                with_group_names,
                ..Keep::default()
            },
        );
        let bytes = analysis::save(&lab.files(days(0..3, 0.0, &mut random(0))), None).unwrap();
        assert_eq!(
            bytes.windows(4).any(|text| text == b"day-"),
            with_group_names
        );
    }
}

#[test]
fn one_day_far_outside_the_others_alarms() {
    let mut random = random(0);
    let reference = TABLES.files(days(0..8, 0.0, &mut random));
    let target = [
        days(8..13, 0.0, &mut random),
        days(13..14, 6.0, &mut random),
    ]
    .concat();
    let report = TABLES.report(&TABLES.files(target), Some(&reference));
    assert_eq!(
        (report.verdict.drift, &report.groups[0].name[..]),
        (Some(true), "day-13")
    );
}

#[test]
fn with_too_few_groups_the_report_says_how_they_compare() {
    let mut random = random(2);
    let reference = TABLES.files(days(0..6, 0.0, &mut random));
    for (shift, words) in [
        (
            0.0,
            "It is no further off than the reference's own 6 groups",
        ),
        (1.2, "It is further off"),
    ] {
        let report = TABLES.report(
            &TABLES.files(days(6..7, shift, &mut random)),
            Some(&reference),
        );
        assert!(
            report.verdict.summary.contains(words),
            "{}",
            report.verdict.summary
        );
    }
}

/// Each camera has a gain of its own.
fn cameras(images: &[Pixels], sizes: [usize; 4], dark: f32) -> Vec<File> {
    let (gains, mut rest) = ([1.0, 0.85, 0.7 * dark, 0.55], images);
    let cameras = ["east", "north", "south", "west"]
        .into_iter()
        .zip(gains)
        .zip(sizes);
    let cameras = cameras
        .filter(|(_, size)| *size > 0)
        .map(|((name, gain), size)| {
            let own = rest.split_off(..size).unwrap();
            array(
                &format!("site/{name}/frames.npy"),
                &mapped(own, |level| level * gain),
            )
        });
    cameras.collect()
}

fn by_camera(reference: &Profile, sizes: [usize; 4], dark: f32) -> Report {
    QUICK.report(
        &QUICK.files(cameras(&CLEAN[160..], sizes, dark)),
        Some(reference),
    )
}

#[test]
fn groups_on_both_sides_are_compared_like_with_like() {
    let reference = QUICK.files(cameras(&CLEAN, [40; 4], 1.0));
    for sizes in [[35; 4], [80, 20, 10, 10], [0, 0, 0, 50]] {
        assert_eq!(
            by_camera(&reference, sizes, 1.0).verdict.drift,
            Some(false),
            "{sizes:?}"
        );
    }
    let nameless =
        saved(&Lab::saving(FASHION, quick(), Keep::default()).files(cameras(&CLEAN, [40; 4], 1.0)));
    for reference in [&reference, &nameless] {
        let report = by_camera(reference, [35; 4], 0.1);
        let (worst, summary) = (&report.groups[0], &report.verdict.summary);
        assert_eq!(
            (&worst.name[..], worst.samples, worst.level),
            ("south", 35, Some(Level::High))
        );
        assert!(
            worst.summary.contains("darker") && summary.contains("1 of its 4 groups: “south”"),
            "{summary}"
        );
        assert!(
            report.groups[1..]
                .iter()
                .all(|group| group.drift == Some(false))
        );
        assert_eq!(report.verdict.level, Some(Level::High));
    }
}

#[test]
fn class_folders_are_no_groups_and_keep_a_new_mix_in_sight() {
    // Named as the model names its classes, and in a way that no reading matches.
    let spellings: [fn(&str) -> String; 2] =
        [|class| class.into(), |class| class.chars().rev().collect()];
    for spelling in spellings {
        let folders = |range: std::ops::Range<usize>, keep: fn(usize, &str) -> bool| {
            let files = range.filter(|&i| keep(i, &LABELLED[i].1)).map(|i| {
                array(
                    &format!("set/{}/{i}.npy", spelling(&LABELLED[i].1)),
                    &CLEAN[i..=i],
                )
            });
            QUICK.files(files.collect())
        };
        let shoes = folders(150..300, |_, class| {
            ["sandal", "sneaker", "ankle-boot"].contains(&class)
        });
        let report = QUICK.report(&shoes, Some(&folders(0..150, |_, _| true)));
        assert_eq!(
            (report.verdict.drift, &report.causes[0].property[..]),
            (Some(true), "class mix")
        );
    }
}

fn groups_of(model: &str, group: &str, files: Vec<File>) -> Vec<String> {
    let data = Lab::new(
        model,
        Options {
            group: Some(group.into()),
            ..quick()
        },
    )
    .open(files);
    (0..data.len())
        .map(|i| data.reader().read(i).unwrap().origin.groups.join("/"))
        .collect()
}

#[test]
fn groups_come_from_folders_columns_sidecars_names_and_exif() {
    use crate::data::file;
    let rows = file("rows.csv", "Site;a;b;c;d\n7;1;2;3;4\n8.0;1;2;3;5\n");
    assert_eq!(groups_of(ROWS, "site", vec![rows.clone()]), ["7", "8"]);
    let lab = Lab::new(
        ROWS,
        Options {
            group: Some("SITE".into()),
            ..quick()
        },
    );
    assert_eq!(
        lab.files(vec![rows.clone()])
            .observations()
            .next()
            .unwrap()
            .pixels[..3],
        [1.0, 2.0, 3.0]
    );
    let tables = vec![
        file("all/mon.csv", "a,b,c,d\n1,2,3,4\n5,6,7,8\n"),
        file("all/x/tue.csv", "a,b,c,d\n1,2,3,4\n"),
    ];
    assert_eq!(
        groups_of(ROWS, "folder", tables),
        ["mon.csv", "mon.csv", "x"]
    );

    let photo = crate::data::fixture("turned-1.jpg");
    let photos = || {
        vec![
            file("set/cam1_a.jpg", &photo),
            file("set/more/cam2_b.jpg", &photo),
        ]
    };
    assert_eq!(
        groups_of(FASHION, r"^(cam\d+)_", photos()),
        ["cam1", "cam2"]
    );
    assert_eq!(groups_of(FASHION, "day", photos()), ["2024-05-17"; 2]);
    assert_eq!(groups_of(FASHION, "none", photos()), [""; 2]);
    for sidecar in [
        file(
            "set/metadata.csv",
            "file_name,Day\ncam1_a.jpg,first\n./more/cam2_b.jpg,second\n",
        ),
        file(
            "set/metadata.jsonl",
            "{\"file_name\": \"cam1_a.jpg\", \"day\": \"first\"}\n{\"file_name\": \"more/cam2_b.jpg\", \"day\": \"second\"}\n",
        ),
    ] {
        assert_eq!(
            groups_of(FASHION, "day", [photos(), vec![sidecar]].concat()),
            ["first", "second"]
        );
    }
    let camera = std::fs::read(super::in_project("tests/fixtures/profiles/camera.jpg")).unwrap();
    assert_eq!(
        groups_of(FASHION, "camera", vec![file("a.jpg", camera)]),
        ["Maker Model 7 0042"]
    );
}

#[test]
fn a_choice_of_groups_that_finds_none_is_refused() {
    let lab = Lab::new(
        ROWS,
        Options {
            group: Some("sight".into()),
            ..quick()
        },
    );
    let profile = lab.files(days(0..2, 0.0, &mut random(0)));
    let error = analysis::check(&profile, Some(&profile), &lab.options).unwrap_err();
    assert!(
        error.cause.contains("sight gives no sample a group"),
        "{error}"
    );
    assert!(
        Options {
            group: Some("(".into()),
            ..quick()
        }
        .validate()
        .is_err()
    );
}

#[test]
fn a_sidecar_that_gives_no_group_is_refused() {
    let open = |sidecar: &'static str| {
        let files = vec![
            File::from_bytes("a.png", crate::data::fixture("plain.png")),
            File::from_bytes("metadata.csv", sidecar),
        ];
        let formats = driftloupe::modality::formats(&crate::data::image_port(3, None));
        let grouping = driftloupe::data::Grouping::new(Some("site")).unwrap();
        driftloupe::data::Dataset::open(files, formats, &Default::default(), grouping)
            .map(|data| data.len())
    };
    assert_eq!(open("File Name,Site\na.png,east\n"), Ok(1));
    for faulty in [
        "file_name,place\na.png,east\n",
        "file_name,site\nother/a.png,east\n",
    ] {
        assert_eq!(open(faulty).unwrap_err().subject, "metadata.csv");
    }
}
