//! Tables: frequencies, the columns that changed, and profiles that hold no rows.

use driftloupe::evidence::Level;
use driftloupe::files::File;
use driftloupe::profile::{Keep, Profile};
use driftloupe::task::classes::Classified;
use driftloupe::{Report, analysis};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use safetensors::SafeTensors;

use super::{
    Lab, ROWS, Row, TABLES, gaussian_rows, in_project, normal, quick, random, saved, table,
};

type Source = fn(&mut ChaCha8Rng) -> Row;

fn draw(source: Source, count: usize, random: &mut ChaCha8Rng) -> Vec<Row> {
    (0..count).map(|_| source(random)).collect()
}

fn observed(rows: &[Row]) -> Profile {
    TABLES.files(vec![table("rows.csv", rows)])
}

fn tallied(rows: &[Row]) -> Profile {
    static LAB: std::sync::LazyLock<Lab> =
        std::sync::LazyLock::new(|| Lab::saving(ROWS, quick(), Keep::default()));
    LAB.files(vec![table("rows.csv", rows)])
}

/// Against the rows themselves, and against their default profile.
fn both(target: &[Row], reference: &[Row]) -> [Report; 2] {
    [observed(reference), saved(&tallied(reference))]
        .map(|reference| TABLES.report(&observed(target), Some(&reference)))
}

fn flags(random: &mut ChaCha8Rng) -> Row {
    [(); 4].map(|()| f32::from(random.random_bool(0.2)))
}

fn counts(random: &mut ChaCha8Rng) -> Row {
    [(); 4].map(|()| (0..3).filter(|_| random.random_bool(0.3)).count() as f32)
}

#[test]
fn clean_tables_alarm_one_time_in_twenty() {
    let sources: [Source; 5] = [
        flags,
        counts,
        |random| [(); 4].map(|()| 6.0 * random.random_range(0..2u32) as f32 + 0.3 * normal(random)),
        |random| [normal(random); 4],
        |random| {
            [(); 4].map(|()| {
                if random.random_bool(0.001) {
                    999.0
                } else {
                    normal(random)
                }
            })
        },
    ];
    let mut alarms = [0; 2];
    for (source, seed) in sources
        .into_iter()
        .flat_map(|source| (0..40).map(move |seed| (source, seed)))
    {
        let mut random = random(seed);
        let reports = both(
            &draw(source, 60, &mut random),
            &draw(source, 200, &mut random),
        );
        for (count, report) in alarms.iter_mut().zip(reports) {
            *count += usize::from(report.verdict.drift.unwrap());
        }
    }
    assert!(
        alarms.iter().all(|count| (2..=17).contains(count)),
        "{alarms:?} of 200"
    );
}

#[test]
fn one_wild_cell_neither_alarms_nor_hides_a_move() {
    let check = |seed, shift: f32| {
        let mut random = random(seed);
        let [reference, mut target] = [500, 50].map(|count| {
            draw(
                |random| [(); 4].map(|()| normal(random)),
                count,
                &mut random,
            )
        });
        target.iter_mut().for_each(|row| row[0] += shift);
        target[7][0] = 999.0;
        TABLES.report(&observed(&target), Some(&observed(&reference)))
    };
    let alarms = (0..40).filter(|&seed| check(seed, 0.0).verdict.drift != Some(false));
    assert!(alarms.count() <= 5);
    let moved = check(0, 1.0);
    assert_eq!(moved.verdict.drift, Some(true));
    assert!(
        moved.samples[0].id.name.ends_with("[7]"),
        "{:?}",
        moved.samples[0]
    );
}

/// Like an age, a price, a flag and a count.
fn people(random: &mut ChaCha8Rng) -> Row {
    [
        (42.0 + 12.0 * normal(random)).round() / 10.0,
        (0.5 * normal(random)).exp(),
        flags(random)[0],
        counts(random)[0],
    ]
}

#[test]
fn exactly_the_column_that_changed_is_named_and_how() {
    type Change = fn(f32) -> f32;
    let changes: [(usize, Change, &str, bool); 6] = [
        (0, |age| age + 1.0, "“a” is higher", false),
        (0, |_| 4.5, "“a” is stuck at 4.5 in 100% of the rows", true),
        (0, |age| 4.2 + 3.0 * (age - 4.2), "“a” varies about", true),
        (1, |price| 100.0 * price, "as after a change of unit", true),
        (2, |flag| 1.0 - flag, "“c” is 1 in", false),
        (3, |count| (count + 1.0).min(3.0), "“d” is", false),
    ];
    for (seed, (column, change, words, broken)) in (0..).zip(changes) {
        let mut random = random(seed);
        let (reference, mut target) = (
            draw(people, 500, &mut random),
            draw(people, 200, &mut random),
        );
        target
            .iter_mut()
            .for_each(|row| row[column] = change(row[column]));
        for report in both(&target, &reference) {
            let named: Vec<_> = report
                .causes
                .iter()
                .filter(|it| it.property == "input")
                .map(|it| &it.summary)
                .collect();
            assert!(
                named.len() == 1 && named[0].contains(words),
                "{words}: {named:?}"
            );
            assert!(
                !broken || report.verdict.level > Some(Level::Low),
                "{words}"
            );
        }
    }
}

#[test]
fn a_column_in_another_unit_gets_no_estimate_of_accuracy() {
    let mut random = random(0);
    let rows = gaussian_rows(400, &mut random);
    let answers = observed(&rows);
    let mut answers: Vec<_> = answers
        .observations()
        .map(|it| (it.place.position, it.prediction()))
        .collect();
    answers.sort_unstable();
    let lines = rows
        .iter()
        .zip(answers)
        .map(|([a, b, c, d], (_, class))| format!("{a},{b},{c},{d},{class}\n"));
    let reference = TABLES.files(vec![File::from_bytes(
        "rows.csv",
        format!("a,b,c,d,label\n{}", lines.collect::<String>()),
    )]);
    for (factor, estimated) in [(1.0, true), (100.0, false), (0.01, false)] {
        let mut target = gaussian_rows(200, &mut random);
        target.iter_mut().for_each(|row| row[1] *= factor);
        let report = TABLES.report(&observed(&target), Some(&reference));
        assert_eq!(report.accuracy.is_some(), estimated, "{factor}");
        assert_eq!(
            report.not_run.iter().any(|it| it.what == "accuracy"),
            !estimated
        );
    }
}

#[test]
fn no_row_can_be_rebuilt_from_a_default_profile() {
    let mut random = random(0);
    let rows = gaussian_rows(300, &mut random);
    let nearest = |made: &[f32]| {
        let error = |row: &Row| {
            row.iter()
                .zip(made)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f32::max)
        };
        rows.iter().map(error).fold(f32::MAX, f32::min)
    };
    let rebuilt = |profile: &Profile| {
        profile
            .subset(300, 0)
            .iter()
            .filter(|it| nearest(&it.pixels) < 0.02)
            .count()
    };
    let kept = Lab::saving(
        ROWS,
        quick(),
        Keep {
            with_rows: true,
            ..Keep::default()
        },
    );
    assert_eq!(
        rebuilt(&saved(&kept.files(vec![table("rows.csv", &rows)]))),
        300
    );
    assert_eq!(rebuilt(&saved(&tallied(&rows))), 0);

    // No tensor has a row for each sample, whose first layer could be inverted.
    let bytes = analysis::save(&tallied(&rows), None).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    assert!(file.iter().all(|(_, tensor)| tensor.shape()[0] == 1));
    // Nor do the histograms tell which cells went together: other rows of the same cells give the same.
    let mut others = rows.clone();
    for column in 0..4 {
        let mut cells: Vec<f32> = rows.iter().map(|row| row[column]).collect();
        cells.shuffle(&mut random);
        others
            .iter_mut()
            .zip(cells)
            .for_each(|(row, cell)| row[column] = cell);
    }
    let [ours, theirs] = [&rows, &others].map(|rows| {
        serde_json::to_value(saved(&tallied(rows)).tally()).unwrap()["parts"][0]["columns"].take()
    });
    assert_eq!(ours, theirs);
    // The correlations are coarse, and a flag that one row has gets none.
    others.iter_mut().for_each(|row| row[3] = 0.0);
    others[0][3] = 1.0;
    let links = saved(&tallied(&others)).correlations();
    assert_eq!(
        Vec::from_iter(links.iter().map(Option::is_some)),
        [true, true, true, false, false, false]
    );
    assert!(
        links
            .iter()
            .flatten()
            .all(|it| (it.value * 20.0 - (it.value * 20.0).round()).abs() < 1e-4)
    );
    assert!(!String::from_utf8_lossy(&bytes).contains(r#"\"rows\":{"#));
    let error = analysis::save(&tallied(&rows[..5]), None).unwrap_err();
    assert!(error.remedy.contains("--with-rows"), "{error}");
}

#[test]
fn tallies_of_parts_merge_into_that_of_the_whole() {
    let rows = draw(people, 1_800, &mut random(0));
    let mut merged = saved(&tallied(&rows[1_200..]));
    for part in rows[..1_200].chunks(600) {
        merged.merge("part", saved(&tallied(part))).unwrap();
    }
    let whole = saved(&tallied(&rows));
    // Only the correlations, which were rounded in each part, may differ.
    let [ours, theirs] = [&merged, &whole].map(|profile| {
        let bytes = profile.save(None).unwrap();
        let (_, file) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
        let header = &file.metadata().as_ref().unwrap()["driftloupe"];
        let mut header: serde_json::Value = serde_json::from_str(header).unwrap();
        assert!(header["tally"]["links"].take().is_object());
        header
    });
    assert_eq!((ours, merged.sums()), (theirs, whole.sums()));
    for (ours, theirs) in merged.correlations().into_iter().zip(whole.correlations()) {
        assert!((ours.unwrap().value - theirs.unwrap().value).abs() < 0.11);
    }
}

/// The first two columns have this correlation. The others are a skewed one and a flag, tied to the first.
fn linked(correlation: f32, count: usize, random: &mut ChaCha8Rng) -> Vec<Row> {
    let row = |_| {
        let [x, y, z] = [(); 3].map(|()| normal(random));
        let second = correlation * x + (1.0 - correlation * correlation).sqrt() * y;
        [x, second, (0.2 * x + z).exp(), f32::from(z > 1.5)]
    };
    (0..count).map(row).collect()
}

#[test]
fn rank_correlations_are_spearmans() {
    // For normal columns it is 6/π · asin(ρ/2).
    let links = observed(&linked(0.8, 1_000, &mut random(0))).correlations();
    assert!((links[0].unwrap().value - 0.786).abs() < 0.03, "{links:?}");
}

#[test]
fn a_default_profile_shows_columns_that_go_together_differently() {
    let named = |report: &Report| report.causes.iter().any(|it| it.property == "correlation");
    let check =
        |target: &[Row], reference: &Profile| TABLES.report(&observed(target), Some(reference));
    let (mut found, mut false_alarms) = (0, 0);
    for seed in 0..30 {
        let mut random = random(seed);
        let reference = saved(&tallied(&linked(0.9, 400, &mut random)));
        found += usize::from(
            check(&linked(0.0, 150, &mut random), &reference)
                .verdict
                .drift
                .unwrap(),
        );
        false_alarms += usize::from(named(&check(&linked(0.9, 150, &mut random), &reference)));
    }
    assert_eq!((found, false_alarms), (30, 0));

    let mut random = random(0);
    let mut rows = linked(0.9, 1_200, &mut random);
    let report = check(&linked(-0.9, 300, &mut random), &saved(&tallied(&rows)));
    assert!(
        report.verdict.summary.contains("about -0.90, against 0.90"),
        "{}",
        report.verdict.summary
    );
    // Each shard of a sorted table has a weaker correlation than the whole.
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let shards = rows.chunks(200).map(|part| saved(&tallied(part)));
    let merged = shards.reduce(|mut all, part| all.merge("part", part).map(|()| all).unwrap());
    assert!(!named(&check(
        &linked(0.9, 1_000, &mut random),
        &merged.unwrap()
    )));
}

#[test]
fn saved_tables_of_every_format_give_calibrated_verdicts() {
    for version in [1, 2] {
        let name = format!("tests/fixtures/profiles/rows-version-{version}.profile");
        let reference =
            Profile::from_bytes(&name, &std::fs::read(in_project(&name)).unwrap()).unwrap();
        let drift = |rows: &[Row]| {
            TABLES
                .report(&observed(rows), Some(&reference))
                .verdict
                .drift
                .unwrap()
        };
        let alarms = (0..20)
            .filter(|&seed| drift(&draw(counts, 200, &mut random(seed))))
            .count();
        assert!(alarms <= 3, "format {version}: {alarms}");
        let mut shifted = draw(counts, 200, &mut random(0));
        shifted.iter_mut().for_each(|row| row[0] = 3.0 - row[0]);
        assert!(drift(&shifted), "format {version}");
    }
}

/// Ten similar rows for each customer.
fn customers(count: usize, random: &mut ChaCha8Rng) -> Vec<Row> {
    let centres = gaussian_rows(count, random).into_iter();
    let rows = centres.flat_map(|centre| [centre; 10]);
    Vec::from_iter(rows.map(|row| row.map(|cell| cell + 0.2 * normal(random))))
}

#[test]
fn runs_of_similar_rows_count_once_and_sorted_rows_each() {
    let report = |target: &[Row], reference: &[Row]| {
        TABLES.report(&observed(target), Some(&observed(reference)))
    };
    let mut alarms = [0; 2];
    for seed in 0..100 {
        let random = &mut random(seed);
        let reports = both(&customers(20, random), &customers(30, random));
        for (count, report) in alarms.iter_mut().zip(reports) {
            *count += usize::from(report.verdict.drift.unwrap());
        }
    }
    assert!(alarms.iter().all(|&count| count <= 12), "{alarms:?} of 100");
    let random = &mut random(0);
    let mut moved = customers(20, random);
    moved.iter_mut().for_each(|row| row[1] += 1.5);
    let drifts = both(&moved, &customers(30, random)).map(|it| it.verdict.drift);
    assert_eq!(drifts, [Some(true); 2]);
    let mut sorted = draw(|random| [normal(random); 4], 200, random);
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(report(&sorted, &moved).target.units, Some(200));
}
