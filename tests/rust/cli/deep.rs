//! Images of more than 8 bits.

use std::fs;
use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgb};
use prost::Message;

use super::Desk;
use crate::model::graphs::proto;

/// Saves each image of a sample again, in a folder with the same classes.
fn convert(
    desk: &Desk,
    zip: &str,
    to: &str,
    format: ImageFormat,
    change: impl Fn(GrayImage) -> DynamicImage,
) {
    desk.unzip(zip, "plain");
    for file in walkdir::WalkDir::new(desk.path("plain"))
        .into_iter()
        .map(Result::unwrap)
    {
        if let Ok(image) = image::open(file.path()) {
            let mut bytes = Cursor::new(Vec::new());
            change(image.into_luma8())
                .write_to(&mut bytes, format)
                .unwrap();
            let name = file.path().strip_prefix(desk.path("plain")).unwrap();
            let name = name.with_extension(format.extensions_str()[0]);
            desk.write(std::path::Path::new(to).join(name), bytes.into_inner());
        }
    }
    fs::remove_dir_all(desk.path("plain")).unwrap();
}

#[test]
fn the_model_tells_how_many_bits_a_sensor_fills() {
    let desk = Desk::new();
    for white in [1_023, 4_095, 65_535] {
        for set in ["reference", "clean"] {
            convert(
                &desk,
                &format!("{set}.zip"),
                &format!("{set}-{white}"),
                ImageFormat::Png,
                |image| {
                    let word = |x, y| Luma([(u32::from(image[(x, y)][0]) * white / 255) as u16]);
                    ImageBuffer::from_fn(28, 28, word).into()
                },
            );
        }
        let report = desk.json(&format!(
            "check fashion.onnx clean-{white} -r reference-{white}"
        ));
        assert_eq!(
            report["recipe"]["steps"]["white"],
            f64::from(white),
            "{}",
            report["recipe"]
        );
        assert!(report["accuracy"]["measured"].as_f64().unwrap() > 0.9);
    }
    desk.succeed("profile fashion.onnx reference-4095 -o saved");
    desk.succeed("check fashion.onnx clean-4095 -r saved");
    let stated = desk.json("check fashion.onnx clean-4095 -r reference-4095 --white 65535");
    assert_eq!(stated["recipe"]["steps"]["white"], 65_535.0);
}

#[test]
fn without_stored_statistics_only_nearly_black_images_are_brightened() {
    let desk = Desk::new();
    let program = "c = Conv(x, w:4x1x3x3); r = Relu(c); p = GlobalAveragePool(r); y = Flatten(p)";
    let model = proto(&[1, 1, 28, 28], 17, program);
    desk.write("model/plain.onnx", model.encode_to_vec());
    for (peak, white) in [(4_000, 4_095.0), (16_000, 65_535.0)] {
        convert(&desk, "clean.zip", "deep", ImageFormat::Png, |image| {
            let word = |x, y| Luma([(u32::from(image[(x, y)][0]) * peak / 255) as u16]);
            ImageBuffer::from_fn(28, 28, word).into()
        });
        let report = desk.json("check model/plain.onnx deep -r deep");
        assert_eq!(report["recipe"]["steps"]["white"], white);
    }
}

#[test]
fn pixels_that_turn_into_nan_are_drift() {
    let desk = Desk::new();
    for (name, black) in [("whole", 0.0), ("holed", f32::NAN)] {
        for set in ["reference", "clean"] {
            convert(
                &desk,
                &format!("{set}.zip"),
                &format!("{set}-{name}"),
                ImageFormat::Tiff,
                |image| {
                    let level = |level: u8| {
                        if level == 0 {
                            black
                        } else {
                            f32::from(level) / 255.0
                        }
                    };
                    ImageBuffer::from_fn(28, 28, |x, y| Rgb([level(image[(x, y)][0]); 3])).into()
                },
            );
        }
    }
    let report = desk.json("check fashion.onnx clean-holed -r reference-whole");
    assert_eq!(report["causes"][0]["property"], "missing pixels");
    assert_eq!(report["verdict"]["level"], "high");
    // Where a sensor always has such pixels, they are none.
    desk.succeed("profile fashion.onnx reference-holed -o saved");
    let outcome = desk.succeed("check fashion.onnx clean-holed -r saved");
    assert!(outcome.out.contains("NaN or infinite"), "{outcome:?}");
}
