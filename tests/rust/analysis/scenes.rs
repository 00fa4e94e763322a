//! Images that depend on each other, and independent ones that only seem to.

use driftloupe::data::Pixels;
use driftloupe::stats::draw::shuffled;
use driftloupe::{
    analysis::{Comparison, Setting},
    observation::{Observation, Pooled},
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::{CLEAN, LABELLED, QUICK, mapped, noisy, normal, random};

fn bursts(scenes: &[usize], random: &mut ChaCha8Rng) -> Vec<Pixels> {
    bursts_of(6, scenes, random)
}

/// Each scene so many times, moved by up to a pixel.
pub fn bursts_of(length: usize, scenes: &[usize], random: &mut ChaCha8Rng) -> Vec<Pixels> {
    let frames = scenes
        .iter()
        .flat_map(|&scene| vec![scene; length])
        .map(|scene| {
            let [down, right] = [(); 2].map(|()| random.random_range(27..30u32) as usize);
            Pixels::from_shape_fn((28, 28, 1), |(y, x, _)| {
                CLEAN[scene][((y + down) % 28, (x + right) % 28, 0)]
            })
        });
    frames.collect()
}

#[test]
fn moving_bursts_alarm_no_more_than_single_images() {
    let alarms = (0..30).filter(|&seed| {
        let (scenes, mut random) = (shuffled(300, 24, seed), random(seed.into()));
        let report = QUICK.check(
            &bursts(&scenes[..12], &mut random),
            &bursts(&scenes[12..], &mut random),
        );
        assert!(
            report.target.tested == 72 && report.target.units <= Some(15),
            "{:?}",
            report.target
        );
        report.verdict.drift.unwrap()
    });
    assert!(alarms.count() <= 4);
}

#[test]
fn drift_in_bursts_is_found() {
    let (scenes, mut random) = (shuffled(300, 40, 0), random(0));
    let darker = mapped(&bursts(&scenes[..15], &mut random), |level| 0.7 * level);
    let report = QUICK.check(&darker, &bursts(&scenes[15..], &mut random));
    assert_eq!(
        (report.verdict.drift, &report.causes[0].property[..]),
        (Some(true), "brightness")
    );
}

#[test]
fn two_scenes_against_two_are_too_few_to_show_drift() {
    let video = |scenes: &[usize]| {
        noisy(
            &scenes
                .iter()
                .flat_map(|&it| vec![CLEAN[it].clone(); 20])
                .collect::<Vec<_>>(),
            3.0,
        )
    };
    let verdict = QUICK.check(&video(&[0, 1]), &video(&[2, 3])).verdict;
    assert!(
        !verdict.answered
            && verdict
                .summary
                .starts_with("Too few scenes to test: 2 against 2"),
        "{verdict:?}"
    );
}

#[test]
fn independent_images_stay_apart_however_they_drift_or_are_sorted() {
    let mut by_class = LABELLED.clone();
    by_class.sort_by(|a, b| a.1.cmp(&b.1));
    for images in [
        CLEAN.to_vec(),
        by_class.into_iter().map(|it| it.0).collect(),
        mapped(&CLEAN, |level| level * 0.1),
        noisy(&CLEAN, 60.0),
        noisy(&mapped(&CLEAN, |_| 128.0), 40.0),
        [&CLEAN[..200], &noisy(&CLEAN[200..], 10.0)].concat(),
    ] {
        assert!(QUICK.check(&images, &[]).target.units >= Some(297));
    }
}

/// Washers under a fixed camera, placed to a twentieth of a pixel.
fn washers(count: usize, cracked: f64, random: &mut ChaCha8Rng) -> Vec<Pixels> {
    let parts = (0..count).map(|_| {
        let (offset, crack) = (13.5 + 0.05 * normal(random), random.random_bool(cracked));
        Pixels::from_shape_fn((28, 28, 1), |(y, x, _)| {
            let radius = (y as f32 - offset).hypot(x as f32 - offset);
            let ring = (11.0 - radius).clamp(0.0, 1.0) * (radius - 4.0).clamp(0.0, 1.0);
            let light = if crack && y == 14 && x > 14 {
                20.0
            } else {
                140.0
            };
            (40.0 + ring * light + 2.0 * normal(random)) as u8
        })
    });
    parts.collect()
}

#[test]
fn a_fixed_camera_shows_cracked_parts_and_passes_clean_ones() {
    let mut random = random(1);
    let good = washers(100, 0.0, &mut random);
    for (cracked, drift) in [(0.0, false), (0.5, true)] {
        assert_eq!(
            QUICK
                .check(&washers(60, cracked, &mut random), &good)
                .verdict
                .drift,
            Some(drift)
        );
    }
}

#[test]
fn bursts_are_found_in_a_profile_that_kept_no_order() {
    let alarms = (0..30).filter(|&seed| {
        let (scenes, mut random) = (shuffled(300, 40, seed), random(seed.into()));
        let [old, new] = [&scenes[..20], &scenes[20..]]
            .map(|scenes| QUICK.profile(&bursts(scenes, &mut random)));
        let unordered: Vec<_> = old
            .observations()
            .map(|sample| Observation {
                place: Default::default(),
                ..sample.clone()
            })
            .collect();
        let pooled = Pooled::new(
            old.identity(),
            &Vec::from_iter(&unordered),
            &Vec::from_iter(new.observations()),
        );
        Comparison::new(pooled, &[], Setting::new(&QUICK.options))
            .drift()
            .unwrap()
    });
    assert!(alarms.count() <= 4);
}
