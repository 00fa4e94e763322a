use driftloupe::modality::image::{Perturbation, Shift};
use ndarray::{ArrayD, array, s};

use strum::VariantArray;

use super::*;

fn apply(image: &Pixels, shift: Shift, strength: f64) -> Pixels {
    let (height, width, channels) = image.dim();
    let options = RecipeOptions {
        crop: Some(1.0),
        ..Default::default()
    };
    let preparer = configured(&image_port(channels, Some((height, width))), &[], &options).unwrap();
    let sample = preparer.prepare(raw(Body::Pixels(image.clone()))).unwrap();
    let gradient = ArrayD::from_shape_fn(preparer.recipe().steps.shape(), |at| at[2] as f32 - 1.0);
    let perturbation = Perturbation {
        shift,
        strength,
        share: 1.0,
        seed: 0,
    };
    let changed = perturbation
        .apply(sample, preparer.recipe().image().unwrap(), Some(&gradient))
        .unwrap();
    let steps = preparer.recipe().image().unwrap();
    assert_eq!(
        changed.input,
        driftloupe::model::Input::Tensor(steps.input(pixels(&changed)))
    );
    pixels(&changed).clone()
}

#[test]
fn each_shift_does_what_its_strength_says() {
    let image = array![[10, 20, 30], [40, 50, 60], [70, 80, 90]].insert_axis(ndarray::Axis(2));
    for (shift, strength, top_row) in [
        (Shift::Rotation, 90.0, [30, 60, 90]),
        (Shift::Flip, 1.0, [70, 80, 90]),
        (Shift::Brightness, 230.0, [240, 250, 255]),
        (Shift::Darkness, 0.2, [8, 16, 24]),
        (Shift::Contrast, 0.5, [30, 35, 40]),
        (Shift::Cutout, 1.0, [0, 0, 0]),
        (Shift::Fgsm, 2.0, [12, 20, 28]),
    ] {
        assert_eq!(
            apply(&image, shift, strength).slice(s![0, .., 0]).to_vec(),
            top_row,
            "{shift:?}"
        );
    }
}

#[test]
fn noise_and_blur_have_the_deviation_that_was_asked_for() {
    let noisy = apply(&Pixels::from_elem((64, 64, 1), 128), Shift::Noise, 10.0);
    assert!((noisy.mapv(f64::from).std(0.0) - 10.0).abs() < 0.4);

    let line = Pixels::from_shape_fn((4, 21, 1), |(_, x, _)| if x == 10 { 255 } else { 0 });
    let spread = apply(&line, Shift::Blur, 2.0)
        .slice(s![0, .., 0])
        .mapv(f64::from);
    let variance: f64 = (spread.iter().zip(-10..))
        .map(|(v, x)| v * f64::from(x * x))
        .sum();
    assert!(((variance / spread.sum()).sqrt() - 2.0).abs() < 0.05);
}

#[test]
fn every_shift_changes_an_image_reproducibly_and_not_at_zero() {
    let image = Pixels::from_shape_fn((16, 20, 3), |(y, x, c)| (y * 9 + x * x % 70 + c * 20) as u8);
    let preparer = conventional(&image_port(3, Some((16, 20))));
    for &shift in Shift::VARIANTS {
        let severe = shift.severe(preparer.recipe().image().unwrap());
        assert_eq!(apply(&image, shift, 0.0), image, "{shift:?}");
        assert_ne!(apply(&image, shift, severe), image, "{shift:?}");
        assert_eq!(
            apply(&image, shift, severe),
            apply(&image, shift, severe),
            "{shift:?}"
        );
    }
}

#[test]
fn a_share_picks_that_many_and_keeps_those_of_a_smaller_one() {
    let preparer = conventional(&image_port(1, Some((1, 2))));
    let sample =
        |n: u16| preparer.prepare(raw(Body::Pixels(array![[[n as u8], [(n >> 8) as u8]]])));
    let samples: Vec<Sample> = (0..2000).map(|n| sample(n).unwrap()).collect();
    let at = |share| Perturbation {
        shift: Shift::Noise,
        strength: 1.0,
        share,
        seed: 3,
    };
    let few: Vec<_> = samples.iter().filter(|it| at(0.2).changes(it)).collect();
    assert!((340..460).contains(&few.len()), "{}", few.len());
    assert!(few.iter().all(|it| at(0.5).changes(it)));
    assert!(at(1.5).validate().is_err());
}
