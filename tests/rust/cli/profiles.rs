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
        ("merge saved other -o both", "seed"),
        ("attribute fashion.onnx saved -o out.npy", "is a profile"),
    ] {
        desk.refuse(arguments, cause);
    }
}
