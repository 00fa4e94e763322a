use super::Desk;
use crate::data::{npy, tokenizer};

#[test]
fn the_exit_code_follows_the_verdict() {
    let desk = Desk::new();
    desk.write(
        "two.npy",
        npy("|u1", &[2, 2, 2], &[0, 9, 99, 250, 200, 7, 7, 80]),
    );
    for (arguments, code, headline) in [
        ("clean.zip -r reference.zip", 0, "NO DRIFT FOUND"),
        ("clean.zip", 0, "CLOSE TO THE TRAINING DATA"),
        ("dusty-lens.zip -r reference.zip", 1, "DRIFT"),
        (
            "dusty-lens.zip -r reference.zip --fail-on moderate",
            1,
            "DRIFT",
        ),
        ("dusty-lens.zip -r reference.zip --fail-on high", 0, "DRIFT"),
        ("two.npy -r two.npy", 2, "NO ANSWER"),
    ] {
        let outcome = desk.run(&format!("check fashion.onnx {arguments}"));
        assert!(
            outcome.code == code && outcome.out.starts_with(headline),
            "{arguments}: {outcome:?}"
        );
    }
}

#[test]
fn neither_order_nor_threads_change_the_report() {
    let desk = Desk::new();
    let check = |rest: &str| {
        desk.json(&format!(
            "check fashion.onnx -r reference.zip --subset 60 --batch-size 7 {rest}"
        ))
    };
    let report = check("clean.zip dusty-lens.zip --threads 1");
    assert_eq!(report["target"]["used"], 200);
    assert_eq!(
        report,
        check("dusty-lens.zip clean.zip clean.zip --threads 5")
    );
    assert_ne!(
        report["tests"],
        check("clean.zip dusty-lens.zip --seed 1")["tests"]
    );
}

#[test]
fn a_hidden_file_that_is_named_is_refused_as_one() {
    let desk = Desk::new();
    desk.write(".today.zip", desk.read("clean.zip"));
    desk.refuse("check fashion.onnx .today.zip", "a hidden file");
}

#[test]
fn unreadable_files_are_named_and_the_rest_go_on() {
    let desk = Desk::new();
    desk.unzip("clean.zip", "data");
    desk.write("data/empty.png", "");
    desk.write("data/.cache/hidden.png", "");
    let target = &desk.json("check fashion.onnx data")["target"];
    assert_eq!(
        (&target["used"], &target["skipped_count"]),
        (&100.into(), &1.into())
    );
    assert_eq!(target["skipped"][0]["name"], "data/empty.png");

    let outcome = desk.run("check fashion.onnx data/empty.png");
    assert!(outcome.code == 2 && (outcome.out + &outcome.err).contains("is empty"));
}

#[test]
fn a_lost_file_or_a_lone_sample_never_exits_with_0() {
    let desk = Desk::new();
    desk.write("data/1.zip", desk.read("dusty-lens.zip"));
    desk.write("data/2.zip", &desk.read("clean.zip")[..999]);
    desk.write("one.npy", npy("|u1", &[2, 2], &[0, 9, 99, 250]));
    for (arguments, code) in [
        ("check fashion.onnx data -r reference.zip", 1),
        ("check fashion.onnx data -r reference.zip --fail-on high", 2),
        (
            "check fashion.onnx clean.zip data/2.zip -r reference.zip",
            2,
        ),
        ("check fashion.onnx clean.zip data/2.zip", 2),
        (
            "timeline fashion.onnx clean.zip data/2.zip -r reference.zip",
            2,
        ),
        ("check fashion.onnx one.npy", 2),
    ] {
        assert_eq!(desk.run(arguments).code, code, "{arguments}");
    }
}

#[test]
fn groups_reach_every_form_of_the_report() {
    let desk = Desk::new();
    desk.write("before/<a>.zip", desk.read("reference.zip"));
    desk.write("before/b.zip", desk.read("reference.zip"));
    desk.write("after/<a>.zip", desk.read("dusty-lens.zip"));
    desk.write("after/b.zip", desk.read("clean.zip"));
    let outcome =
        desk.run("check fashion.onnx after -r before --no-attributions --html r.html --csv r.csv");
    assert!(
        outcome.out.contains("1 of its 2 groups: “<a>.zip”")
            && outcome.out.contains("No drift found"),
        "{outcome:?}"
    );
    let [html, csv] = ["r.html", "r.csv"].map(|name| String::from_utf8(desk.read(name)).unwrap());
    assert!(html.contains("<td>&lt;a&gt;.zip</td>") && !html.contains("<a>"));
    assert!(csv.contains("groups,b.zip,drift,false"));
}

#[test]
fn metadata_alone_does_not_make_a_profile_foreign() {
    let desk = Desk::new();
    desk.succeed("profile fashion.onnx reference.zip -o reference.profile");
    // Field 14 of a model is an entry of its metadata, and field 6 its description.
    let remarks = b"\x72\x0b\x0a\x06author\x12\x01x\x32\x02v2";
    desk.write(
        "edited.onnx",
        [&desk.read("fashion.onnx")[..], remarks].concat(),
    );
    desk.succeed("check edited.onnx clean.zip -r reference.profile");
    desk.refuse(
        "check shoes.onnx clean.zip -r reference.profile",
        "another model",
    );
}

#[test]
fn flags_reach_the_report() {
    let desk = Desk::new();
    let flags = "--test ks:pca --test mmd:encoder --encoder shoes.onnx --svd 0.5 --layer-weight bn=0 --no-attributions";
    let report = desk.json(&format!(
        "check fashion.onnx dusty-lens.zip -r reference.zip {flags}"
    ));
    let tests: Vec<_> = report["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["name"])
        .collect();
    assert_eq!(tests, ["combined", "ks:pca", "mmd:encoder"]);
    assert_eq!(
        (&report["scores"]["keep"], &report["layers"][0]["weight"]),
        (&0.5.into(), &0.0.into())
    );
}

#[test]
fn wrong_arguments_name_their_cause() {
    let desk = Desk::new();
    for (arguments, cause) in [
        ("check none.onnx clean.zip", "none.onnx: does not exist"),
        ("check fashion.onnx none", "none: does not exist"),
        ("check clean.zip fashion.onnx", "Swap the two"),
        ("rank fashion.onnx shoes.onnx clean.zip", "target first"),
        ("check . clean.zip", "is a folder with no model.onnx"),
        (
            "check fashion.onnx fashion.onnx",
            "holds a model and no data",
        ),
        ("check fashion.onnx clean.zip --svd 2", "svd"),
        ("check fashion.onnx clean.zip --alpha 1e-9", "from 0.00001"),
        (
            "check fashion.onnx clean.zip --test t:pixels",
            "no test has this name",
        ),
        (
            "check fashion.onnx clean.zip --html none/report.html",
            "cannot be written",
        ),
        ("profile fashion.onnx clean.zip -o p --shard 0/2", "from 1"),
    ] {
        desk.refuse(arguments, cause);
    }
}

#[test]
fn likely_slips_are_pointed_out() {
    let desk = Desk::new();
    desk.write("my-config.json", desk.read("config.json"));
    for (arguments, remark) in [
        ("clean.zip reference.zip", "are both the target"),
        ("clean.zip --companion my-config.json", "was not read"),
    ] {
        let outcome = desk.succeed(&format!("check fashion.onnx {arguments}"));
        assert!(outcome.err.contains(remark), "{outcome:?}");
    }
    let quiet = desk.succeed("check fashion.onnx clean.zip --companion config.json");
    assert_eq!(quiet.err, "");
}

#[test]
fn every_path_after_the_reference_flag_is_reference() {
    let report = Desk::new().json("check fashion.onnx dusty-lens.zip -r reference.zip clean.zip");
    assert_eq!(report["target"]["used"], 100);
    assert_eq!(report["reference"]["used"], 300);
}

#[test]
fn a_small_alpha_needs_no_flag_that_a_command_lacks() {
    let stress = "stress fashion.onnx clean.zip --shift noise --strength 60 --alpha 0.0005";
    assert_eq!(Desk::new().json(stress)["curves"][0]["found_at"], 60.0);
}

#[test]
fn attributions_equal_pytorchs() {
    let desk = Desk::new();
    desk.copy("tests/fixtures/models/residual", "net");
    desk.succeed("attribute net net/input.npy -o out.npy --of logit --names names.txt");
    let ((shape, ours), (wanted, theirs)) = (
        desk.array("out.npy"),
        desk.array("net/gradient_x_input.npy"),
    );
    assert_eq!(shape, wanted);
    let largest = theirs
        .iter()
        .fold(0.0f32, |most, value| most.max(value.abs()));
    assert!(
        ours.iter()
            .zip(&theirs)
            .all(|(a, b)| (a - b).abs() < 1e-3 * largest)
    );
    assert_eq!(
        desk.read("names.txt"),
        b"net/input.npy[0]\nnet/input.npy[1]\n"
    );
}

#[test]
fn texts_are_padded_in_attributions_and_counted_when_cut() {
    let desk = Desk::new();
    desk.copy("tests/fixtures/models/text", "net");
    desk.write("net/tokenizer.json", tokenizer());
    desk.write("texts.csv", "id,text\n1,A fine film\n2,\n3,Dull\n");
    let outcome = desk.succeed("attribute net texts.csv -o out.npy");
    assert!(
        outcome.err.contains("texts.csv[1]: is an empty text"),
        "{outcome:?}"
    );
    let (shape, values) = desk.array("out.npy");
    assert_eq!(shape[..2], [2, 5]);
    let filled: Vec<bool> = values
        .chunks(shape[2] as usize)
        .map(|it| it.iter().any(|v| *v != 0.0))
        .collect();
    assert_eq!(filled[5..], [true, true, true, false, false]);

    let report = desk.json("check net texts.csv -r texts.csv --max-tokens 4");
    assert_eq!(report["target"]["truncated"], 1);
}

#[test]
fn a_reference_of_one_path_may_stand_anywhere() {
    let desk = Desk::new();
    let usual = desk.json("check fashion.onnx clean.zip -r reference.zip");
    for command in [
        "check fashion.onnx -r reference.zip clean.zip",
        "check --reference reference.zip fashion.onnx clean.zip",
    ] {
        assert_eq!(desk.json(command), usual, "{command}");
    }
    desk.refuse(
        "check fashion.onnx -r reference.zip weeks.zip clean.zip",
        "before --reference",
    );
}
