//! A drawn room in which people come and go, under a camera with noise.

use driftloupe::Options;
use driftloupe::data::Pixels;
use driftloupe::job::Camera;
use driftloupe::modality::RecipeOptions;
use driftloupe::modality::image::CameraFault::{self, *};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SIDE: usize = 96;

/// The level at a place and a time. People only come after the reference was taken.
fn room(y: usize, x: usize, channel: usize, seconds: f64) -> f32 {
    let people = [(11.0, 30.0), (17.0, 200.0), (29.0, 70.0)]
        .into_iter()
        .filter(|_| seconds > 6.0);
    let mut coats =
        people.filter(|(pace, _)| y > 25 && (x as f64 - (seconds * pace) % 200.0).abs() < 9.0);
    let wall = 60 + (x / 7 * 37 + y / 5 * 53) % 110 + 10 * channel;
    coats
        .next()
        .map_or(wall as f32, |(_, coat)| coat + 15.0 * channel as f32)
}

fn frame(seconds: f64, fault: Option<CameraFault>, random: &mut ChaCha8Rng) -> Pixels {
    Pixels::from_shape_fn((SIDE, SIDE, 3), |(y, x, channel)| {
        let level = room(y, x, channel, seconds);
        let level = match fault {
            None => level,
            Some(Covered) => 12.0,
            Some(Smeared) => {
                (0..49)
                    .map(|at| room(y + at / 7, x + at % 7, channel, seconds))
                    .sum::<f32>()
                    / 49.0
            }
            Some(Darker) => 0.55 * level,
            Some(Brighter) => 1.6 * level,
            Some(Coloured) => level * [1.25, 1.0, 0.75][channel],
        };
        (level + 8.0 * (random.random::<f32>() - 0.5)) as u8
    })
}

fn camera() -> Camera {
    let recipe = RecipeOptions {
        size: Some(vec![SIDE]),
        ..Default::default()
    };
    Camera::new(
        None,
        None,
        &Options {
            recipe,
            ..Options::default()
        },
    )
    .unwrap()
}

#[test]
fn ten_minutes_of_people_raise_no_alarm() {
    let (mut camera, mut random) = (camera(), ChaCha8Rng::seed_from_u64(0));
    for seconds in (0..1_200).map(|step| f64::from(step) / 2.0) {
        let sighting = camera
            .frame(frame(seconds, None, &mut random), seconds)
            .unwrap();
        assert_eq!(
            (sighting.alarm, sighting.change.is_some()),
            (None, seconds > 5.0),
            "at {seconds} s"
        );
    }
}

#[test]
fn a_fault_that_lasts_alarms_by_its_name_and_ends_when_it_is_mended() {
    for fault in [Covered, Smeared, Darker, Brighter, Coloured] {
        let (mut camera, mut random) = (camera(), ChaCha8Rng::seed_from_u64(0));
        for seconds in (0..50).map(|step| f64::from(step) / 2.0) {
            let shown =
                ((8.0..9.0).contains(&seconds) || (12.0..20.0).contains(&seconds)).then_some(fault);
            let alarm = camera
                .frame(frame(seconds, shown, &mut random), seconds)
                .unwrap()
                .alarm;
            assert_eq!(
                alarm,
                (14.0..21.0).contains(&seconds).then_some(fault),
                "at {seconds} s"
            );
        }
    }
}
