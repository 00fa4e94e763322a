use std::fs;

use super::Desk;
use crate::data::npy;

/// The sample model was trained on pixels from 0 to 1. This makes a set of ready tensors from 0 to `white`.
fn tensors(desk: &Desk, white: f32) {
    desk.unzip("dusty-lens.zip", "images");
    let files = fs::read_dir(desk.path("images")).unwrap().take(20);
    let levels = files.flat_map(|entry| {
        image::open(entry.unwrap().path())
            .unwrap()
            .into_luma8()
            .into_raw()
    });
    let bytes: Vec<u8> = levels
        .flat_map(|level| (f32::from(level) / 255.0 * white).to_le_bytes())
        .collect();
    desk.write("tensors.npy", npy("<f4", &[20, 1, 28, 28], &bytes));
}

#[test]
fn a_scaling_that_contradicts_the_statistics_is_called_out() {
    let desk = Desk::new();
    let called_out = |rest: &str| {
        let notes = desk.json(&format!("check fashion.onnx {rest}"))["notes"].to_string();
        notes.contains("Likely preprocessing error: pixels scaled from 0 to 1")
    };
    assert!(called_out("clean.zip --scaling bytes") && called_out("clean.zip --scaling signed"));
    assert!(
        !called_out("clean.zip") && !called_out("dusty-lens.zip") && !called_out("adversarial.zip")
    );
    for (white, wrong) in [(255.0, true), (1.0, false)] {
        tensors(&desk, white);
        assert_eq!(called_out("tensors.npy"), wrong);
    }
}

#[test]
fn without_a_configuration_the_statistics_choose_and_a_profile_passes_the_choice_on() {
    let desk = Desk::new();
    // This model's statistics are those of standard normal inputs, which the convention does not give here.
    desk.copy("tests/fixtures/models/residual", "net");
    let faint: Vec<u8> = (0..8 * 20 * 18 * 3u32)
        .map(|n| (n.wrapping_mul(2_654_435_761) >> 31) as u8)
        .collect();
    desk.write("faint.npy", npy("|u1", &[8, 20, 18, 3], &faint));
    let recipe = desk.json("check net faint.npy -r faint.npy")["recipe"].take();
    assert_eq!(recipe["origin"], "a guess by the stored statistics");
    assert!((recipe["steps"]["std"][0].as_f64().unwrap() * 255.0 - 1.0).abs() < 1e-4);

    desk.succeed("profile net faint.npy -o saved");
    assert_eq!(desk.json("check net clean.zip -r saved")["recipe"], recipe);

    fs::remove_file(desk.path("config.json")).unwrap();
    let recipe = desk.json("check fashion.onnx dusty-lens.zip")["recipe"].take();
    assert_eq!(
        (&recipe["origin"], &recipe["steps"]["std"][0]),
        (&"convention".into(), &1.0.into())
    );
}
