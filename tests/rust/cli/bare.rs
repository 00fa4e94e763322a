//! Checks, profiles and timelines without a model.

use std::io::Cursor;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::Desk;
use crate::data::npy;

fn summary(report: &Value) -> &str {
    report["verdict"]["summary"].as_str().unwrap()
}

fn causes(report: &Value) -> Vec<&str> {
    report["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["summary"].as_str().unwrap())
        .collect()
}

/// Customers with an id and a date, some of whose ages are missing.
fn customers(seed: u64, count: usize, plans: &[&str], gaps: f64, rise: f64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let rows = (0..count).map(|row| {
        let age = format!("{:.1}", rise + 20.0 + 40.0 * random.random::<f64>());
        let (plan, member) = (
            plans[random.random_range(0..plans.len())],
            random.random_bool(0.3),
        );
        let age = if random.random_bool(gaps) { "" } else { &age };
        format!(
            "{},c{seed}-{row},2026-0{}-01,{age},{plan},{member},{:.2}\n",
            1000 * seed + row as u64,
            seed % 9 + 1,
            100.0 * random.random::<f64>()
        )
    });
    format!(
        "order,customer,date,age,plan,member,spend\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn images_are_checked_and_harm_is_left_open() {
    let desk = Desk::new();
    let report = desk.json("check shelves-at-dusk.zip --reference shelves-by-day.zip");
    assert_eq!(
        (
            &report["verdict"]["drift"],
            &report["verdict"]["harm"],
            &report["model"]["task"]
        ),
        (&true.into(), &Value::Null, &"none".into())
    );
    assert!(
        summary(&report).contains("darker")
            && summary(&report).contains("cannot be judged whether this does harm")
    );
    desk.succeed("profile shelves-by-day.zip -o day.profile");
    let saved = desk.json("check shelves-at-dusk.zip -r day.profile");
    assert_eq!(saved["verdict"], report["verdict"]);
    desk.refuse(
        "check shelves.onnx shelves-at-dusk.zip -r day.profile",
        "was made without a model",
    );
    desk.succeed("profile shelves.onnx shelves-by-day.zip -o model.profile");
    desk.refuse(
        "check shelves-at-dusk.zip -r model.profile",
        "was made with the model shelves.onnx",
    );
    desk.refuse(
        "check shelves-at-dusk.zip",
        "Give a reference, a model, or both",
    );
    desk.refuse(
        "check shelves.onnx -r shelves-by-day.zip",
        "no data follows it",
    );
}

#[test]
fn a_table_names_new_categories_and_gaps_and_leaves_ids_out() {
    let (desk, usual) = (Desk::new(), ["basic", "plus"]);
    desk.write("reference.csv", customers(1, 300, &usual, 0.05, 0.0));
    desk.succeed("profile reference.csv -o reference.profile");
    assert!(!String::from_utf8_lossy(&desk.read("reference.profile")).contains("basic"));
    for reference in ["reference.csv", "reference.profile"] {
        let check = |table: String| {
            desk.write("target.csv", table);
            desk.json(&format!("check target.csv -r {reference}"))
        };
        let alarms = (2..22).filter(|&seed| {
            check(customers(seed, 100, &usual, 0.05, 0.0))["verdict"]["drift"] != false
        });
        assert!(alarms.count() <= 3, "{reference}");
        for (table, cause) in [
            (
                customers(2, 200, &["basic", "plus", "trial"], 0.05, 0.0),
                "Column “plan” has a new category, “trial”, in ",
            ),
            (
                customers(2, 200, &["plus", "plus", "plus", "basic"], 0.05, 0.0),
                "Column “plan” is “plus” in 7",
            ),
            (
                customers(2, 200, &usual, 0.5, 0.0),
                "Column “age” has no number in ",
            ),
            (
                customers(2, 200, &usual, 0.05, 10.0),
                "Column “age” is higher: ",
            ),
        ] {
            let report = check(table);
            assert!(
                matches!(causes(&report)[..], [only] if only.starts_with(cause)),
                "{reference}: {:?}",
                causes(&report)
            );
        }
    }
}

#[test]
fn texts_and_embeddings_are_checked() {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(0));
    let words = [
        "the", "parcel", "came", "late", "early", "and", "was", "fine", "thanks", "again", "refund",
    ];
    for (name, shifted) in [("reference", false), ("same", false), ("shifted", true)] {
        let mut text = || {
            Vec::from_iter((0..8).map(|_| words[random.random_range(0..10 + usize::from(shifted))]))
                .join(" ")
                + "\n"
        };
        desk.write(
            format!("{name}.txt"),
            (0..150).map(|_| text()).collect::<String>(),
        );
        let values = (0..150 * 64)
            .map(|at| random.random::<f32>() + if shifted && at % 64 < 16 { 0.1 } else { 0.0 });
        desk.write(
            format!("{name}.npy"),
            npy(
                "<f4",
                &[150, 64],
                bytemuck::cast_slice(&Vec::from_iter(values)),
            ),
        );
    }
    for kind in ["txt", "npy"] {
        desk.succeed(&format!(
            "check same.{kind} -r reference.{kind} --alpha 0.01"
        ));
        desk.succeed(&format!("profile reference.{kind} -o {kind}.profile"));
        for reference in [format!("reference.{kind}"), format!("{kind}.profile")] {
            assert_eq!(
                desk.run(&format!("check shifted.{kind} -r {reference}"))
                    .code,
                1,
                "{reference}"
            );
        }
    }
    assert!(summary(&desk.json("check shifted.txt -r reference.txt")).contains("“refund”"));
}

#[test]
fn a_column_of_times_drives_the_timeline() {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(0));
    let mut log = |date: fn(usize) -> String| {
        let rows = (0..300).map(|row| {
            format!(
                "{},{}\n",
                date(row % 6 + 1),
                random.random::<f64>() + f64::from(row % 6 == 5)
            )
        });
        format!("timestamp,load\n{}", rows.collect::<String>())
    };
    desk.write(
        "log.csv",
        log(|day| format!("{:02}/03/2026 10:00", day + 10)),
    );
    for flags in ["--period day", "--window 50"] {
        let timeline = desk.json(&format!("timeline log.csv {flags}"));
        assert_eq!(timeline["first_alarm"], 5, "{timeline}");
        assert!(
            timeline["windows"][5]["name"]
                .as_str()
                .unwrap()
                .starts_with("2026-03-16")
        );
    }
    desk.write("log.csv", log(|day| format!("{day:02}/03/2026")));
    desk.refuse(
        "timeline log.csv --period day",
        "whether the day or the month comes first",
    );
}

#[test]
fn thermal_images_and_bands_are_reported_in_their_own_values() {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(0));
    for (name, gain) in [("reference", 1.0), ("flat", 0.5)] {
        for image in 0..30 {
            let counts = image::ImageBuffer::from_fn(16, 16, |_, _| {
                image::Luma([(7560.0 + 120.0 * gain * (random.random::<f32>() - 0.5)) as u16])
            });
            let mut png = Cursor::new(Vec::new());
            counts.write_to(&mut png, image::ImageFormat::Png).unwrap();
            desk.write(format!("{name}/{image}.png"), png.into_inner());
        }
        let bands = (0..30 * 16 * 16 * 6).map(|at| {
            (200.0 * random.random::<f32>() * if at % 6 == 5 { gain } else { 1.0 }) as u8
        });
        desk.write(
            format!("{name}.npy"),
            npy("|u1", &[30, 16, 16, 6], &Vec::from_iter(bands)),
        );
    }
    for model in ["", "fashion.onnx "] {
        let report = desk.json(&format!("check {model}flat -r reference"));
        assert!(
            causes(&report)
                .iter()
                .any(|cause| cause.contains("50% less contrast")
                    || cause.contains("49% less contrast")
                    || cause.contains("51% less contrast")),
            "{:?}",
            causes(&report)
        );
    }
    let report = desk.json("check flat.npy -r reference.npy");
    assert!(
        causes(&report)[0].starts_with("Band 6 of 6 is darker: mean level 4")
            || causes(&report)[0].starts_with("Band 6 of 6 is darker: mean level 50"),
        "{:?}",
        causes(&report)
    );
}

#[test]
fn a_video_is_refused_with_the_command_that_makes_frames() {
    let desk = Desk::new();
    desk.write("it's.mp4", "video");
    desk.refuse(
        "check it's.mp4 -r clean.zip",
        r"ffmpeg -i 'file:it'\''s.mp4' -vf fps=1",
    );
}

#[test]
fn the_video_of_a_fixed_camera_alarms_by_its_fault_and_says_when_it_has_none() {
    // A spot of light wanders over a tiled wall.
    let level = |y: usize, x: usize, time: f32| {
        let off = [
            x as f32 - 48.0 - 35.0 * (time / 25.0).sin(),
            y as f32 - 48.0 - 30.0 * (time / 17.0).cos(),
        ];
        (60 + (x / 7 * 37 + y / 5 * 53) % 110) as f32
            + 60.0 * (-(off[0].powi(2) + off[1].powi(2)) / 100.0).exp()
    };
    let desk = Desk::new();
    for (folder, frames, smeared_from) in [
        ("first", 0..150, 150),
        ("clean", 150..230, 230),
        ("smeared", 150..230, 190),
        ("later", 150..180, 0),
    ] {
        for frame in frames {
            let side = if frame < smeared_from { 1 } else { 7 };
            let pixels = (0..96 * 96).map(|at| {
                let around = (0..side * side)
                    .map(|near| level(at / 96 + near / side, at % 96 + near % side, frame as f32));
                (around.sum::<f32>() / (side * side) as f32) as u8
            });
            desk.write(
                format!("{folder}/{frame}.pgm"),
                Vec::from_iter(b"P5 96 96 255\n".iter().copied().chain(pixels)),
            );
        }
    }
    let said = |command| desk.json(command)["summary"].as_str().unwrap().to_owned();
    let clean = said("timeline clean -r first");
    assert!(clean.starts_with("No window shows a covered"), "{clean}");
    let smeared = said("timeline smeared -r first");
    let wanted = "Drift begins at 190.pgm and shows in 2 of 2 windows, including the latest. The picture has lost its edges";
    assert!(smeared.starts_with(wanted), "{smeared}");
    let report = desk.json("check later -r first");
    assert!(
        causes(&report)[0].contains("smeared"),
        "{}",
        summary(&report)
    );
}

#[test]
fn a_remark_on_both_sides_is_made_once() {
    let desk = Desk::new();
    for (seed, name) in [(0, "old.csv"), (1, "new.csv")] {
        desk.write(name, customers(seed, 100, &["basic", "plus"], 0.0, 0.0));
    }
    let notes = desk.json("check new.csv -r old.csv")["notes"].to_string();
    assert_eq!(notes.matches("were not compared").count(), 1, "{notes}");
}
