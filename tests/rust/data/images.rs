use driftloupe::modality::image::Picture;
use driftloupe::model::Input;
use serde_json::Value;

use super::*;

fn prepare(content: Vec<u8>) -> Result<Sample> {
    conventional(&image_port(3, Some((24, 24)))).prepare(raw(Body::Encoded(content.into())))
}

#[test]
fn every_format_and_recipe_equals_pillow_and_timm() {
    let cases = String::from_utf8(fixture("cases.jsonl")).unwrap();
    assert!(cases.lines().count() > 30);
    for (number, line) in cases.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        let channels = case["pretrained_cfg"]["input_size"][0].as_u64().unwrap() as usize;
        let config = [("config.json", line.as_bytes())];
        let preparer = configured(&image_port(channels, None), &config, &Default::default());
        let content = fixture(case["file"].as_str().unwrap());
        let sample = preparer
            .unwrap()
            .prepare(raw(Body::Encoded(content.into())));
        let sample = sample.unwrap_or_else(|error| panic!("{line}: {error}"));

        let expected = image::load_from_memory(&fixture(&format!("expected/{number}.png")));
        let expected = expected.unwrap().into_bytes();
        assert_eq!(pixels(&sample).len(), expected.len(), "{line}");
        let errors: Vec<u8> = (pixels(&sample).iter().zip(&expected))
            .map(|(a, b)| a.abs_diff(*b))
            .collect();
        let mean = errors.iter().map(|&e| f64::from(e)).sum::<f64>() / errors.len() as f64;
        assert!(
            mean < 0.1 && errors.iter().all(|&e| e <= 2),
            "{line}: {mean}"
        );
    }
}

#[test]
fn exif_gives_the_upright_size_and_the_date_taken() {
    let captured = |name| {
        driftloupe::data::captured(&Body::Encoded(fixture(name).into()))
            .map(|time| time.to_string())
    };
    for (name, size) in [("turned-1.jpg", (61, 43)), ("turned-6.jpg", (43, 61))] {
        let sample = prepare(fixture(name)).unwrap();
        assert_eq!(captured(name).as_deref(), Some("2024-05-17T09:30:00"));
        assert_eq!(sample.content::<Picture>().unwrap().original, size);
    }
    assert_eq!(captured("plain.jpg"), None);
}

#[test]
fn unreadable_images_name_their_cause() {
    let cut = |name: &str| {
        let content = fixture(name);
        content[..content.len() - 150].to_vec()
    };
    let mut huge = fixture("plain.jpg");
    let frame = huge
        .windows(2)
        .position(|marker| marker == b"\xff\xc0")
        .unwrap();
    huge[frame + 5..frame + 9].copy_from_slice(&[0x9c, 0x40, 0x9c, 0x40]);
    for (content, cause) in [
        (Vec::new(), "empty"),
        (cut("plain.jpg"), "truncated"),
        (cut("progressive.jpg"), "truncated"),
        (cut("plain.png"), "truncated"),
        (
            huge,
            "40000×40000 pixels, where the limit is 250 megapixels",
        ),
        (b"Buy cat food".to_vec(), "not an image"),
        (b"\xff\x0a".to_vec(), "JPEG XL"),
    ] {
        let error = prepare(content).unwrap_err();
        assert!(error.cause.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_sliver_that_would_grow_without_bound_is_refused() {
    let sliver = raw(Body::Pixels(Pixels::zeros((200_000, 1, 1))));
    let error = conventional(&image_port(3, None))
        .prepare(sliver)
        .unwrap_err();
    assert!(error.cause.contains("100000 a side"), "{error}");
}

#[test]
fn pixels_are_scaled_in_the_models_order_and_layout() {
    let port = Port::Image(driftloupe::model::ImagePort {
        channels: 3,
        size: Some((1, 2)),
        channels_last: true,
        levels: driftloupe::model::Levels::Unknown,
        masked: false,
    });
    let options = RecipeOptions {
        mean: Some(vec![0.0, 0.2, 0.4]),
        std: Some(vec![0.5]),
        bgr: Some(true),
        ..Default::default()
    };
    let preparer = configured(&port, &[], &options).unwrap();
    let image = ndarray::array![[[255, 102, 0], [0, 51, 255]]];
    let sample = preparer.prepare(raw(Body::Pixels(image.clone()))).unwrap();
    let Input::Tensor(input) = sample.input else {
        panic!()
    };
    let expected = ndarray::array![[[0.0, 0.4, 1.2], [2.0, 0.0, -0.8]]].into_dyn();
    assert!(
        (&input - expected).iter().all(|error| error.abs() < 1e-6),
        "{input}"
    );

    // A ready tensor shows as the picture that it came from.
    assert_eq!(
        pixels(&preparer.prepare(raw(Body::Tensor(input))).unwrap()),
        image
    );
}

#[test]
fn the_hash_follows_the_content_and_not_the_container() {
    let decoded = image::load_from_memory(&fixture("plain.png"))
        .unwrap()
        .into_bytes();
    let array = Pixels::from_shape_vec((43, 61, 3), decoded).unwrap();
    let from_array = conventional(&image_port(3, Some((24, 24)))).prepare(raw(Body::Pixels(array)));
    let hash = |name: &str| prepare(fixture(name)).unwrap().hash;
    assert_eq!(from_array.unwrap().hash, hash("plain.png"));
    assert_eq!(hash("lzw.tif"), hash("plain.png"));
    assert_ne!(hash("plain.jpg"), hash("plain.png"));
}

#[test]
fn a_thumbnail_is_a_small_jpeg() {
    use base64::Engine;
    let preparer = conventional(&image_port(3, Some((600, 600))));
    let sample = preparer
        .prepare(raw(Body::Encoded(fixture("plain.png").into())))
        .unwrap();
    let url = preparer
        .recipe()
        .steps
        .draw(&sample, None)
        .thumbnail
        .unwrap();
    let jpeg = base64::prelude::BASE64_STANDARD
        .decode(url.strip_prefix("data:image/jpeg;base64,").unwrap());
    assert!((100..=256).contains(&image::load_from_memory(&jpeg.unwrap()).unwrap().width()));
}
