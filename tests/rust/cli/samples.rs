//! Every sample scored, in a target that is larger than its subset.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Desk;

/// Rows whose two columns go together, but for the first `strange` ones.
fn rows(seed: u64, count: usize, strange: usize) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let rows = (0..count).map(|row| {
        let (size, error) = (random.random::<f64>(), 0.1 * random.random::<f64>());
        let price = if row < strange {
            (size + 0.5) % 1.0
        } else {
            size
        };
        format!("{size:.4},{:.4},=site{}\n", price + error, row % 3)
    });
    format!("size,price,site\n{}", rows.collect::<String>())
}

#[test]
fn a_few_strange_rows_are_found_counted_and_listed_first() {
    let desk = Desk::new();
    desk.write("reference.csv", rows(0, 1_000, 0));
    desk.write("target.csv", rows(1, 8_000, 80));
    let command = "check target.csv -r reference.csv --group site --top 80 --samples";
    let report = desk.json(&format!("{command} all.csv"));
    assert_eq!(
        report["causes"][0]["property"], "unusual samples",
        "{}",
        report["verdict"]
    );
    let [low, high] = ["low", "high"].map(|end| report["affected"][end].as_f64().unwrap());
    assert!(
        0.003 < low && low < 0.01 && 0.01 < high && high < 0.02,
        "{low} {high}"
    );
    let top = report["samples"].as_array().unwrap();
    assert!(top.len() == 80 && top.iter().all(|it| it["position"].as_u64() < Some(80)));

    let table = String::from_utf8(desk.read("all.csv")).unwrap();
    let lines = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(
        (lines.len(), &lines[0][..3]),
        (8_001, &["name", "score", "group"][..])
    );
    assert!(top[0]["name"] == lines[1][0] && lines[1][2].starts_with("'=site"));
    assert!(lines[1..].is_sorted_by_key(|line| -line[1].parse::<f64>().unwrap()));
    desk.run(&format!("{command} again.csv --threads 1"));
    assert_eq!(desk.read("again.csv"), table.as_bytes());
}

#[test]
fn sound_rows_seldom_stand_out() {
    let desk = Desk::new();
    let alarms = (0..40).filter(|&seed| {
        desk.write("reference.csv", rows(2 * seed, 100, 0));
        desk.write("target.csv", rows(2 * seed + 1, 1_500, 0));
        desk.json("check target.csv -r reference.csv --subset 100")["verdict"]["drift"] != false
    });
    assert!(alarms.count() <= 5);
}

#[test]
fn images_are_scored_with_and_without_a_reference_and_a_profile_is_refused() {
    let desk = Desk::new();
    desk.succeed("profile fashion.onnx reference.zip -o reference.profile");
    for more in [
        "--subset 30",
        "-r reference.profile --subset 30",
        "-r reference.zip",
    ] {
        desk.run(&format!(
            "check fashion.onnx dusty-lens.zip {more} --samples all.csv"
        ));
        let table = String::from_utf8(desk.read("all.csv")).unwrap();
        assert_eq!(
            table
                .lines()
                .filter(|line| line.starts_with("dusty-lens.zip/"))
                .count(),
            100,
            "{more}"
        );
        desk.write("all.csv", "");
    }
    desk.refuse(
        "check fashion.onnx reference.profile --samples all.csv",
        "no sample has a score",
    );
}

#[test]
fn a_few_strange_rows_are_found_among_sites_that_differ() {
    let desk = Desk::new();
    let sited = |table: String| {
        let lines = table.lines().enumerate().map(|(row, line)| match row {
            0 => format!("level,{line}\n"),
            _ => format!("{},{line}\n", ((row - 1) % 3) as f64 + (row as f64).sin()),
        });
        lines.collect::<String>()
    };
    desk.write("reference.csv", sited(rows(0, 1_000, 0)));
    for (strange, drift) in [(0, false), (80, true)] {
        desk.write("target.csv", sited(rows(1, 8_000, strange)));
        let report = desk.json("check target.csv -r reference.csv --group site");
        assert!(report["notes"].to_string().contains("Each of 3 groups"));
        assert_eq!(report["verdict"]["drift"], drift);
        assert_eq!(report["causes"][0]["property"] == "unusual samples", drift);
    }
}

#[test]
fn the_worst_rows_are_the_first_of_all() {
    let desk = Desk::new();
    desk.write("reference.csv", rows(0, 200, 0));
    desk.write("target.csv", rows(1, 5_000, 0));
    let command = "check target.csv -r reference.csv --subset 50 --top 100";
    let [few, all] = ["", " --samples all.csv"].map(|more| desk.json(&format!("{command}{more}")));
    assert_eq!(few["samples"].as_array().unwrap().len(), 100);
    assert_eq!(few["samples"], all["samples"]);
}
