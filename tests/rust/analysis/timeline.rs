//! Windows, alarms and the monitor.

use driftloupe::Result;
use driftloupe::analysis::{Tested, TimelinePlan, Watch, alarm_share};
use driftloupe::data::{Body, Pixels, Raw};
use driftloupe::files::File;
use driftloupe::job::{By, Monitor, Period, TimelineOptions};
use driftloupe::observation::Pooled;
use driftloupe::report::{Timeline, WindowState};
use proptest::prelude::*;
use rand::seq::SliceRandom;

use super::{CLEAN, FASHION, LAB, LABELLED, QUICK, array, mapped, model_files, noisy, random};
use crate::data::fixture;

fn cut(
    files: Vec<File>,
    by: By,
    window: Option<usize>,
    period: Option<Period>,
) -> Result<TimelinePlan> {
    let data = crate::data::open(files, &LAB.observer.setup.port)?;
    driftloupe::job::cut(
        &data,
        &LAB.observer,
        &TimelineOptions {
            by: Some(by),
            window,
            period,
        },
        0,
    )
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
    #![proptest_config(crate::seeded(40, 1))]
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
fn months_and_trees_of_dates_are_in_order_of_time() {
    let windows = |names: &[&str]| {
        let plan = cut(
            images(names.iter().map(|it| format!("all/{it}/1.png"))),
            By::Folder,
            None,
            None,
        );
        plan.unwrap()
            .windows
            .into_iter()
            .map(|it| it.name)
            .collect::<Vec<_>>()
    };
    for names in [
        &["Jan", "Feb", "Mar", "Apr", "May", "Sept", "Dec"][..],
        &["december 2023", "January 2024", "february 2024"],
        &["mon", "tue", "wed", "thu"],
        &["2023/12/31", "2024/1/9", "2024/1/10", "2024/02/01"],
        &["2024/Jan/30", "2024/Feb/01"],
        &["2024/05/09", "2024/05/10"],
        &["april", "fog", "sun"],
    ] {
        assert_eq!(windows(names), names);
    }
    let by_name = cut(
        images(["s/Apr/1.png", "s/Feb/1.png", "s/Jan/1.png"]),
        By::Name,
        Some(1),
        None,
    );
    assert_eq!(
        outline(by_name.unwrap()),
        ["Jan/1.png [2]", "Feb/1.png [1]", "Apr/1.png [0]"]
    );
}

fn timeline(files: Vec<File>, reference: &[Pixels]) -> Timeline {
    let (data, lab) = (QUICK.open(files), &*QUICK);
    let plan = driftloupe::job::cut(&data, &lab.observer, &TimelineOptions::default(), 0).unwrap();
    let reference = (!reference.is_empty()).then(|| lab.profile(reference));
    let mut watch = Watch::new(reference, Some(&plan), &lab.options).unwrap();
    let windows = plan.windows.iter().map(|window| {
        let (mut profile, mut reader) = (lab.observer.profile(), data.reader());
        for &position in &window.positions {
            let sample = reader
                .read(position)
                .and_then(|raw| lab.observer.setup.preparer.prepare(raw));
            lab.add(position, sample, &mut profile);
        }
        lab.add_noise(&mut profile);
        watch.add(&window.name, &profile).unwrap()
    });
    let windows = windows.collect();
    watch.timeline(&plan, windows, &[])
}

fn states(timeline: &Timeline) -> String {
    let letters = timeline
        .windows
        .iter()
        .map(|it| format!("{:?}", it.state).remove(0));
    letters.collect()
}

#[test]
fn class_folders_are_mingled_by_the_names_of_their_files_or_at_random() {
    let stream = |name: fn(usize, &str) -> String| {
        let files = (150..290).map(|i| {
            let image = if i < 250 {
                CLEAN[i].clone()
            } else {
                noisy(&CLEAN[i..=i], 30.0).remove(0)
            };
            array(&format!("set/{}.npy", name(i, &LABELLED[i].1)), &[image])
        });
        timeline(files.collect(), &CLEAN[..150])
    };
    let numbered = stream(|i, class| format!("{class}/{i}"));
    assert_eq!(states(&numbered), "QQQQQAA");
    let unordered = stream(|i, class| format!("{class}/{class}-{i}"));
    assert!(
        unordered.notes[0].contains("no order in time"),
        "{:?}",
        unordered.notes
    );
    assert!(
        !unordered.summary.contains("begins"),
        "{}",
        unordered.summary
    );
}

#[test]
fn a_window_that_has_drifted_does_not_serve_as_the_reference() {
    let foggy = |images: &[Pixels]| mapped(images, |level| 0.5 * level + 100.0);
    let second = [&CLEAN[..20], &foggy(&CLEAN[20..40]), &CLEAN[40..180]].concat();
    assert_eq!(
        states(&timeline(vec![array("stream.npy", &second)], &[])),
        "RAQQQQQQQ"
    );
    let first = [&foggy(&CLEAN[..40]), &CLEAN[40..180]].concat();
    assert_eq!(
        states(&timeline(vec![array("stream.npy", &first)], &[])),
        "AARRQQQQQ"
    );
}

#[test]
fn a_window_of_unusable_or_mostly_frozen_frames_alarms() {
    let mut frames = CLEAN[150..210].to_vec();
    (40..60)
        .filter(|i| i % 10 < 7)
        .for_each(|i| frames[i] = CLEAN[0].clone());
    let empty = (0..20).map(|i| File::from_bytes(format!("b{i}.png"), ""));
    let found = timeline(
        empty.chain([array("a.npy", &frames)]).collect(),
        &CLEAN[1..150],
    );
    assert_eq!(states(&found), "QQAA");
    assert!(
        found.windows[3]
            .cause
            .as_ref()
            .unwrap()
            .contains("could not be used")
    );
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
        [
            "2024-02-29 08:00:00 to 2024-02-29 09:00:00 [2, 3]",
            "2024-03-03 23:59:59 to 2024-03-04 00:00:00 [0, 1]"
        ]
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
        let pooled = Pooled::new(&LAB.observer.setup.identity, reference, window);
        Tested::new(&pooled, threshold, &LAB.options).map(|it| it.p_value)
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
    let mut monitor = Monitor::new(
        Some(&model_files(FASHION)),
        reference,
        Some(20),
        &LAB.options,
    )
    .unwrap();
    let findings = stream.iter().enumerate().filter_map(|(number, image)| {
        let frame = Raw::new(number.to_string(), Body::Pixels(image.clone()));
        let finding = monitor.push(frame).unwrap()?;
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
