//! Names that look like markup, formulas or terminal commands, which only Unix allows in files.
#![cfg(unix)]

use super::Desk;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("<img src=x onerror='a'>.png", "");
    desk.write("=1+1.png", "");
    desk.write("\x1b[2J.png", "");
    desk
}

fn check(desk: &Desk, flags: &str) -> String {
    let mut command = desk.command(&format!(
        "check fashion.onnx -r reference.zip {flags} dusty-lens.zip =1+1.png \x1b[2J.png"
    ));
    String::from_utf8(
        command
            .arg("<img src=x onerror='a'>.png")
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

#[test]
fn the_html_report_is_static_and_shows_samples_only_on_request() {
    let desk = desk();
    let printed = check(&desk, "--html plain.html");
    assert!(printed.contains("[2J.png") && !printed.contains('\x1b'));
    let html = String::from_utf8(desk.read("plain.html")).unwrap();
    assert!(
        html.contains("<h1>Drift: moderate</h1>")
            && html.contains("&lt;img src=x onerror=&#39;a&#39;&gt;.png")
    );
    for absent in ["<img", "<script", "href", "://", "NaN"] {
        assert!(!html.contains(absent), "{absent}");
    }
    check(&desk, "--html shown.html --thumbnails");
    let html = String::from_utf8(desk.read("shown.html")).unwrap();
    assert!(
        html.contains("<img src='data:image/jpeg") && html.contains("<img src='data:image/bmp")
    );
}

#[test]
fn the_csv_report_has_the_jsons_numbers_and_no_formulas() {
    let desk = desk();
    let report: serde_json::Value =
        serde_json::from_str(&check(&desk, "--json --csv report.csv")).unwrap();
    let bytes = desk.read("report.csv");
    let rows: Vec<[String; 4]> = csv::Reader::from_reader(&bytes[..])
        .deserialize()
        .map(Result::unwrap)
        .collect();
    let value = |key: [&str; 3]| &rows.iter().find(|row| row[..3] == key).unwrap()[3];
    assert_eq!(
        *value(["layers", "bn", "cosine"]),
        report["layers"][0]["cosine"].to_string()
    );
    assert!(value(["target", "'=1+1.png", "skipped.reason"]).contains("empty"));
}
