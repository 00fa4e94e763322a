//! A broken feed: repeats, unusable samples, gaps and lost files.

use driftloupe::Report;
use driftloupe::data::Pixels;
use driftloupe::evidence::Level;
use driftloupe::files::File;

use super::{
    CLEAN, FASHION, Lab, QUICK, TABLES, array, gaussian_rows, mapped, noisy, quick, random, table,
};

fn black(count: usize) -> Vec<Pixels> {
    vec![Pixels::zeros((28, 28, 1)); count]
}

#[test]
fn a_dead_or_frozen_camera_alarms() {
    let frozen = vec![CLEAN[200].clone(); 20];
    for (target, reference) in [
        (black(30), 100),
        (black(30), 8),
        (noisy(&black(30), 2.0), 8),
        ([&CLEAN[200..260], &black(30)].concat(), 100),
        ([&CLEAN[200..260], &noisy(&black(30), 2.0)].concat(), 100),
        (black(30), 0),
        (noisy(&frozen, 3.0), 100),
        (frozen, 100),
    ] {
        let verdict = QUICK.check(&target, &CLEAN[..reference]).verdict;
        assert_eq!(
            verdict.drift,
            Some(true),
            "{} against {reference}: {verdict:?}",
            target.len()
        );
    }
}

#[test]
fn a_repeated_sample_is_found_in_a_set_larger_than_the_subset() {
    let lab = Lab::new(
        FASHION,
        driftloupe::Options {
            subset: 50,
            ..quick()
        },
    );
    let report = lab.check(&[&CLEAN[100..], &black(200)].concat(), &CLEAN[..100]);
    assert_eq!(
        (report.verdict.level, &report.causes[0].property[..]),
        (Some(Level::High), "repeated sample")
    );
}

#[test]
fn a_camera_is_called_dead_or_frozen_only_where_it_was() {
    let summary = |target: &[Pixels]| QUICK.check(target, &CLEAN[..100]).verdict.summary;
    let copies = vec![CLEAN[100].clone(); 30];
    assert!(summary(&[&CLEAN[200..230], &black(30)].concat()).contains("dead camera"));
    assert!(summary(&[&CLEAN[200..230], &copies].concat()).contains("frozen camera"));
    let scattered: Vec<Pixels> = CLEAN[200..230]
        .iter()
        .flat_map(|it| [it.clone(), CLEAN[100].clone()])
        .collect();
    let scattered = summary(&scattered);
    assert!(
        scattered.starts_with("One image makes up 50%") && !scattered.contains("camera"),
        "{scattered}"
    );
    let one_copy = summary(&mapped(
        &[&CLEAN[200..220], &CLEAN[200..201]].concat(),
        |level| level + 100.0,
    ));
    assert!(
        one_copy.contains("drifted")
            && !one_copy.contains("camera")
            && !one_copy.contains("One image"),
        "{one_copy}"
    );

    let mut random = random(0);
    let (reference, mut rows) = (
        gaussian_rows(200, &mut random),
        gaussian_rows(200, &mut random),
    );
    rows[100..].fill([0.0; 4]);
    let [old, new] = [reference, rows].map(|rows| TABLES.files(vec![table("rows.csv", &rows)]));
    let rows = TABLES.report(&new, Some(&old)).verdict.summary;
    assert!(
        rows.starts_with("One row makes up 50%") && !rows.contains("camera"),
        "{rows}"
    );
}

#[test]
fn a_placeholder_on_both_sides_is_no_drift_and_hides_none() {
    let with_placeholders = |images: &[Pixels]| -> Vec<Pixels> {
        images
            .chunks(2)
            .flat_map(|pair| [pair, &black(1)].concat())
            .collect()
    };
    let reference = with_placeholders(&CLEAN[..100]);
    for (target, drift) in [
        (CLEAN[100..160].to_vec(), false),
        (noisy(&CLEAN[100..160], 10.0), true),
    ] {
        assert_eq!(
            QUICK
                .check(&with_placeholders(&target), &reference)
                .verdict
                .drift,
            Some(drift)
        );
    }
}

fn with_files(name: &str, count: usize, images: &[Pixels]) -> driftloupe::profile::Profile {
    let broken = (0..count).map(|i| File::from_bytes(format!("{i}{name}"), "nothing"));
    QUICK.files(broken.chain([array("images.npy", images)]).collect())
}

#[test]
fn unusable_samples_are_tested_against_the_references() {
    let check = |name: &str, [old, new]: [usize; 2]| {
        QUICK.report(
            &with_files(name, new, &CLEAN[100..140]),
            Some(&with_files(name, old, &CLEAN[..40])),
        )
    };
    let broken = check(".png", [0, 160]).verdict;
    assert_eq!(broken.level, Some(Level::High));
    assert!(
        broken
            .summary
            .starts_with("80% of the target's samples could not be used"),
        "{broken:?}"
    );
    assert_eq!(check(".png", [4, 5]).verdict.drift, Some(false));
    let both = check(".png", [160, 160]);
    assert!(!both.verdict.answered && both.verdict.drift.is_none() && both.target.incomplete);
    for annotation in [".txt", ".xml", ".json"] {
        assert_eq!(
            check(annotation, [0, 160]).verdict.drift,
            Some(false),
            "{annotation}"
        );
    }
}

fn with_gaps(every: [usize; 2], seed: u64) -> Report {
    let mut random = random(seed);
    let [old, new] = every.map(|every| {
        let mut rows = gaussian_rows(300, &mut random);
        rows.iter_mut()
            .skip(1)
            .step_by(every)
            .for_each(|row| row[1] = f32::NAN);
        TABLES.files(vec![table("rows.csv", &rows)])
    });
    TABLES.report(&new, Some(&old))
}

#[test]
fn a_column_with_new_gaps_leads_the_report() {
    let summary = with_gaps([300, 3], 0).verdict.summary;
    assert!(
        summary.starts_with("Column “b” has no number in 33% of the rows, against 0.3%"),
        "{summary}"
    );
    let alarms = (0..40).filter(|&seed| with_gaps([3, 3], seed).verdict.drift != Some(false));
    assert!(alarms.count() <= 5);
}

#[test]
fn a_lost_table_is_never_no_drift() {
    let mut random = random(0);
    let reference = TABLES.files(vec![table("rows.csv", &gaussian_rows(200, &mut random))]);
    let monday = table("mon.csv", &gaussian_rows(100, &mut random));
    let check = |name: &str| {
        let other = File::from_bytes(name, &b"city,a,b,c,d\nZ\xfcrich,1,2,3,4\n"[..]);
        TABLES
            .report(&TABLES.files(vec![monday.clone(), other]), Some(&reference))
            .verdict
    };
    let lost = check("tue.csv");
    assert!(
        !lost.answered && lost.summary.starts_with("All samples in tue.csv"),
        "{lost:?}"
    );
    assert_eq!(check("README.txt").drift, Some(false));
}
