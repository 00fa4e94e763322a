use driftloupe::profile::Profile;

use super::Desk;

#[test]
fn merged_shards_equal_the_whole() {
    let desk = Desk::new();
    desk.write("notes.txt", "not an image");
    let profile = "profile fashion.onnx reference.zip notes.txt --subset 50 --batch-size 16 --with-attributions";
    desk.succeed(&format!("{profile} -o whole"));
    for part in 1..=3 {
        desk.succeed(&format!("{profile} --shard {part}/3 -o {part}"));
    }
    desk.succeed("merge 3 1 2 -o merged");
    assert!(desk.read("merged") == desk.read("whole"));
}

#[test]
fn only_all_shards_each_once_make_a_profile() {
    let desk = Desk::new();
    for (data, shard, name) in [
        ("clean.zip", "1/3", "a1"),
        ("clean.zip", "2/3", "a2"),
        ("clean.zip", "3/3", "a3"),
        ("clean.zip", "2/3", "again"),
        ("clean.zip", "2/2", "half"),
        ("clean.zip", "1/4000000000", "sliver"),
        ("clean.zip", "1/1", "whole"),
        ("dusty-lens.zip", "3/3", "b3"),
    ] {
        desk.succeed(&format!(
            "profile fashion.onnx {data} --shard {shard} -o {name}"
        ));
    }
    for (parts, cause) in [
        ("a1 a3", "a1: is shard 1/3, and shard 2/3 is missing"),
        ("a2 a2", "a2: is shard 2/3, and shards 1/3, 3/3 are missing"),
        ("sliver", "11/4000000000 and 3999999989 more are missing"),
        ("a1 a2 a3 again", "again: is shard 2/3, and so is a2"),
        ("a1 half", "half: is shard 2/2, but a1 is shard 1/3"),
        ("a1 a2 b3", "b3: is a shard of other data than a1"),
        (
            "a1 a2 a3 whole",
            "whole: is a whole profile, but a1 is shard",
        ),
    ] {
        desk.refuse(&format!("merge {parts} -o merged"), cause);
    }
    assert!(!desk.path("merged").exists());
    desk.refuse("check fashion.onnx clean.zip -r a1 -r a2", "3/3 is missing");
    let lone = Profile::from_bytes("a1", &desk.read("a1")).unwrap_err();
    assert_eq!(lone.remedy, "Give all 3 shards together");
    let report = desk.json("check fashion.onnx dusty-lens.zip -r a1 -r a2 -r a3");
    assert_eq!(report["reference"]["used"], 100);
}

#[test]
fn shards_match_wherever_their_data_lies() {
    let desk = Desk::new();
    desk.unzip("clean.zip", "mounted/elsewhere");
    desk.succeed("profile fashion.onnx clean.zip --shard 1/2 -o 1");
    desk.succeed("profile fashion.onnx mounted/elsewhere --shard 2/2 -o 2");
    assert!(
        desk.succeed("merge 1 2 -o merged")
            .out
            .contains("100 samples")
    );
}

#[test]
fn profiles_of_different_data_add_up_and_a_copy_is_refused() {
    let desk = Desk::new();
    desk.succeed("profile fashion.onnx clean.zip -o total");
    desk.write("copy", desk.read("total"));
    desk.refuse("merge total copy -o both", "total: is a copy of copy");
    for (data, sum) in [("reference.zip", "300"), ("dusty-lens.zip", "400")] {
        desk.succeed(&format!("profile fashion.onnx {data} -o next"));
        let merged = desk.succeed("merge total next -o total");
        assert!(merged.out.contains(&format!("{sum} samples")), "{merged:?}");
    }
}

#[test]
fn a_check_against_a_profile_equals_one_against_its_samples() {
    let desk = Desk::new();
    for (saving, checking) in [("", " --no-attributions"), (" --with-attributions", "")] {
        desk.succeed(&format!(
            "profile fashion.onnx reference.zip -o saved{saving}"
        ));
        let saved = desk.json("check fashion.onnx dusty-lens.zip -r saved");
        let direct = desk.json(&format!(
            "check fashion.onnx dusty-lens.zip -r reference.zip{checking}"
        ));
        for part in ["scores", "tests", "views", "causes"] {
            assert_eq!(saved[part], direct[part], "{part}{saving}");
        }
    }
    desk.succeed("profile fashion.onnx dusty-lens.zip -o target");
    assert_eq!(desk.run("check fashion.onnx target -r saved").code, 1);
}

#[test]
fn a_profile_that_does_not_match_is_refused() {
    let desk = Desk::new();
    desk.succeed("profile fashion.onnx clean.zip -o saved");
    desk.succeed("profile fashion.onnx clean.zip -o other --seed 1");
    desk.write("cut", &desk.read("saved")[..5000]);
    for (arguments, cause) in [
        ("check shoes.onnx clean.zip -r saved", "another model"),
        (
            "check fashion.onnx clean.zip -r saved --mean 0.5",
            "mean 0 against 0.5",
        ),
        ("check fashion.onnx clean.zip -r cut", "cut: "),
        (
            "merge saved clean.zip -o both",
            "clean.zip: this file is no profile",
        ),
        ("merge saved other -o both", "seed"),
        ("attribute fashion.onnx saved -o out.npy", "is a profile"),
    ] {
        desk.refuse(arguments, cause);
    }
}

#[test]
fn profiles_that_share_samples_are_not_merged() {
    let desk = Desk::new();
    desk.unzip("clean.zip", "both/monday");
    desk.unzip("dusty-lens.zip", "both/tuesday");
    desk.succeed("profile fashion.onnx both -o week");
    desk.succeed("profile fashion.onnx both/tuesday -o day");
    desk.refuse("merge week day -o all", "would count twice");
    // Rows of a few flags repeat by nature.
    for (name, step) in [("a", 3), ("b", 7)] {
        let rows = (0..200)
            .map(|row| row * step % 64)
            .map(|it| format!("{},{}\n", it / 8, it % 8));
        desk.write(
            format!("{name}.csv"),
            format!("x,y\n{}", String::from_iter(rows)),
        );
        desk.succeed(&format!("profile {name}.csv --with-rows -o {name}"));
    }
    desk.succeed("merge a b -o all");
}
