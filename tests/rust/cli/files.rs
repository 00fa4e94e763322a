//! What the binary may read, and what it leaves when it is stopped.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use super::Desk;

#[test]
fn a_link_out_of_the_models_folder_is_not_followed() {
    let desk = Desk::new();
    desk.write("net/model.onnx", desk.read("fashion.onnx"));
    symlink("../config.json", desk.path("net/config.json")).unwrap();
    desk.refuse(
        "check net clean.zip",
        "net/config.json: leads out of the model's folder",
    );
    let named = desk.json("check net clean.zip --companion config.json");
    assert_eq!(named["recipe"]["origin"], "config.json");

    // As in Hugging Face's cache, where the model is a link too.
    fs::remove_file(desk.path("net/model.onnx")).unwrap();
    symlink("../fashion.onnx", desk.path("net/model.onnx")).unwrap();
    assert_eq!(desk.json("check net clean.zip")["recipe"], named["recipe"]);
}

#[test]
fn links_among_the_data_are_followed_and_broken_ones_named() {
    let desk = Desk::new();
    desk.write("data/.keep", "");
    for (from, name) in [
        ("../clean.zip", "linked.zip"),
        (".", "loop"),
        ("gone", "broken.png"),
    ] {
        symlink(from, desk.path("data").join(name)).unwrap();
    }
    let target = desk.json("check fashion.onnx data")["target"].take();
    assert_eq!(
        (&target["used"], &target["skipped"][0]["name"]),
        (&100.into(), &"data/broken.png".into())
    );
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_file_whole() {
    let desk = Desk::new();
    desk.write("out/earlier", "precious");
    // Past a cap on the size of files, a write fails as on a full disk, or its signal kills the process.
    for (prelude, code) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        for job in ["profile", "attribute"] {
            let script = format!(
                "{prelude} ulimit -c 0; ulimit -f 16; exec \"$0\" {job} fashion.onnx clean.zip -o out/earlier"
            );
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_driftloupe")]);
            let output = shell.current_dir(desk.path("")).output().unwrap();
            assert_eq!(output.status.code(), code, "{output:?}");
            assert_eq!(desk.read("out/earlier"), b"precious");
            assert_eq!(fs::read_dir(desk.path("out")).unwrap().count(), 1);
        }
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let desk = Desk::new();
    desk.write("net/model.onnx", desk.read("fashion.onnx"));
    desk.write("data/images.zip", desk.read("clean.zip"));
    desk.write("data/notes.csv", "precious");
    for arguments in [
        "profile fashion.onnx clean.zip -o ./clean.zip",
        "profile net clean.zip -o net/model.onnx",
        "profile net clean.zip --companion config.json -o config.json",
        "check fashion.onnx clean.zip --html fashion.onnx",
        "check fashion.onnx clean.zip --encoder shoes.onnx --csv shoes.onnx",
        "check fashion.onnx clean.zip --html report --csv ./report",
        "attribute fashion.onnx clean.zip -o out --names out",
        "check fashion.onnx clean.zip --csv config.json",
        "check fashion.onnx data --csv data/notes.csv",
        "check fashion.onnx clean.zip -r data --html data/images.zip",
        "profile fashion.onnx data -o data/images.zip",
    ] {
        desk.refuse(arguments, "also an input or another output");
    }
    assert_eq!(desk.read("data/notes.csv"), b"precious");
    for _ in 0..2 {
        desk.succeed("profile fashion.onnx data -o data/own.profile");
        desk.succeed("check fashion.onnx data --html data/report.html");
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_its_link() {
    let desk = Desk::new();
    desk.write("private", "old");
    fs::set_permissions(desk.path("private"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("private", desk.path("link")).unwrap();
    desk.succeed("profile fashion.onnx clean.zip -o link");
    let replaced = fs::metadata(desk.path("private")).unwrap();
    assert!(desk.path("link").is_symlink() && replaced.len() > 3);
    assert_eq!(replaced.permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let desk = Desk::new();
    let mut command = desk.command("check fashion.onnx dusty-lens.zip -r reference.zip --json");
    let output = command
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}
