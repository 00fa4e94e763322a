//! Windows, alarms and the monitor.

use driftloupe::Result;
use driftloupe::analysis::{
    By, Monitor, Period, Pooled, TimelineOptions, TimelinePlan, alarm_share, alarm_test,
};
use driftloupe::data::{Body, Dataset, File, Pixels};
use driftloupe::report::WindowState;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::seq::SliceRandom;

use super::{CLEAN, LAB, noisy, random};
use crate::data::fixture;

fn cut(
    files: Vec<File>,
    by: By,
    window: Option<usize>,
    period: Option<Period>,
) -> Result<TimelinePlan> {
    let data = Dataset::open(files, &LAB.observer.setup().port, &Default::default())?;
    TimelinePlan::new(&data, &TimelineOptions { by, window, period })
}

fn images<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Vec<File> {
    let image = fixture("plain.png");
    names
        .into_iter()
        .map(|name| File::from_bytes(name.as_ref(), image.clone()))
        .collect()
}

fn outline(plan: TimelinePlan) -> Vec<String> {
    plan.windows
        .iter()
        .map(|it| format!("{} {:?}", it.name, it.positions))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..Default::default() })]
    #[test]
    fn equal_windows_hold_every_sample_once(count in 1usize..90, size in 1usize..50) {
        let files = images((0..count).map(|it| format!("camera/{it}.png")));
        let windows = cut(files, By::Name, Some(size), None).unwrap().windows;
        let positions = windows.iter().flat_map(|it| it.positions.clone());
        prop_assert!(positions.eq(0..count));
        for window in &windows {
            prop_assert_eq!(&window.name, &format!("{}.png", window.positions[0]));
            prop_assert!(2 * window.positions.len() >= size.min(count) && window.positions.len() < 2 * size);
        }
    }
}

#[test]
fn folders_are_those_where_the_names_first_differ() {
    let names = [
        "all/day 10/cat/1.png",
        "all/day 9/cat/1.png",
        "all/day 9/dog/1.png",
    ];
    let plan = cut(images(names), By::Folder, None, None).unwrap();
    assert_eq!(outline(plan), ["day 9 [0, 1]", "day 10 [2]"]);
    let error = cut(images(["all/1.png", "all/2.png"]), By::Folder, None, None).unwrap_err();
    assert!(error.cause.contains("no subfolder"), "{error}");
}

#[test]
fn dates_order_the_photos_and_cut_them_by_the_calendar() {
    let photo = fixture("turned-1.jpg");
    let at = photo
        .windows(19)
        .position(|it| it == b"2024:05:17 09:30:00")
        .unwrap();
    // A Monday, the Sunday before it, a leap day of that week, and the same day's next hour.
    let dates = [
        "2024:03:04 00:00:00",
        "2024:03:03 23:59:59",
        "2024:02:29 08:00:00",
        "2024:02:29 09:00:00",
    ];
    let dated = dates.iter().zip('a'..).map(|(date, name)| {
        let bytes = [&photo[..at], date.as_bytes(), &photo[at + 19..]].concat();
        File::from_bytes(format!("{name}.jpg"), bytes)
    });
    let files: Vec<File> = dated.chain(images(["undated.png"])).collect();
    let by = |period| cut(files.clone(), By::Date, Some(2), period).unwrap();
    assert_eq!(by(None).skipped[0].name, "undated.png");
    assert_eq!(
        outline(by(None)),
        ["2024-02-29 08:00:00 [2, 3]", "2024-03-03 23:59:59 [0, 1]"]
    );
    assert_eq!(
        outline(by(Some(Period::Week))),
        ["week with 2024-02-29 [1, 2, 3]", "week with 2024-03-04 [0]"]
    );
    assert_eq!(
        outline(by(Some(Period::Month))),
        ["2024-02 [2, 3]", "2024-03 [0, 1]"]
    );
    assert_eq!(
        [Period::Day, Period::Hour].map(|it| by(Some(it)).windows.len()),
        [3, 4]
    );
    assert!(cut(images(["a.png"]), By::Date, None, None).is_err());
}

#[test]
fn the_shares_of_alpha_add_up_to_half_of_it_at_most() {
    let spent = |count, windows| {
        (0..count)
            .map(|it| alarm_share(0.05, it, windows))
            .sum::<f64>()
    };
    assert!((spent(70, Some(70)) - 0.025).abs() < 1e-12);
    assert!((0.0249..=0.025).contains(&spent(1_000_000, None)));
}

#[test]
fn a_window_can_alarm_at_a_threshold_beyond_any_number_of_permutations() {
    let clean = LAB.profile(&CLEAN[..140]);
    let damaged = LAB.profile(&noisy(&CLEAN[140..160], 15.0));
    let [mut clean, damaged] = [&clean, &damaged].map(|it| it.observations().collect::<Vec<_>>());
    let test = |reference: &[_], window: &[_], threshold| {
        let pooled = Pooled::new(LAB.observer.identity(), reference, window);
        alarm_test(&pooled, threshold, &LAB.options).map(|it| it.0)
    };
    assert!(test(&clean[..120], &damaged, 1e-8).unwrap() <= 1e-8);
    assert_eq!(test(&clean[..120], &damaged[..1], 1e-3), None);
    for seed in 0..10 {
        clean.shuffle(&mut random(seed));
        assert!(test(&clean[..120], &clean[120..], 1e-8).unwrap() > 1e-4);
    }
}

fn watch(reference: &[Pixels], stream: &[Pixels]) -> Vec<WindowState> {
    let reference = (!reference.is_empty()).then(|| LAB.profile(reference));
    let mut monitor = Monitor::new(&LAB.observer, reference, 20, &LAB.options).unwrap();
    let findings = stream.iter().enumerate().filter_map(|(number, image)| {
        let sample = LAB
            .sample(number.to_string(), Body::Pixels(image.clone()))
            .unwrap();
        let finding = monitor.push(&LAB.observer, sample).unwrap()?;
        assert_eq!(finding.name, (number - 19).to_string());
        Some(finding.state)
    });
    findings.collect()
}

#[test]
fn the_monitor_alarms_while_drift_lasts() {
    use WindowState::{Alarm, Quiet, Reference};
    let stream = [
        &CLEAN[100..120],
        &noisy(&CLEAN[120..140], 15.0),
        &CLEAN[140..165],
    ]
    .concat();
    assert_eq!(watch(&CLEAN[..100], &stream), [Quiet, Alarm, Quiet]);
    let states = watch(&[], &[&CLEAN[..100], &stream].concat());
    assert_eq!(
        states,
        [&[Reference; 5][..], &[Quiet, Alarm, Quiet]].concat()
    );
}

#[test]
fn a_dead_or_frozen_camera_alarms() {
    let stream = [
        vec![CLEAN[0].mapv(|_| 255); 20],
        vec![CLEAN[150].clone(); 20],
    ]
    .concat();
    assert_eq!(watch(&CLEAN[..100], &stream), [WindowState::Alarm; 2]);
}
