//! The real binary, on the sample model and data.

mod bare;
mod check;
mod decisions;
mod deep;
mod files;
mod profiles;
mod recipes;
mod repair;
mod reports;
mod samples;
mod tasks;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A folder to work in, with a copy of the samples.
pub struct Desk(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.copy("www/public/samples", "");
        desk
    }

    /// Copies the files in one of the project's folders.
    pub fn copy(&self, from: &str, to: &str) {
        for entry in fs::read_dir(in_project(from)).unwrap().map(Result::unwrap) {
            self.write(
                Path::new(to).join(entry.file_name()),
                fs::read(entry.path()).unwrap(),
            );
        }
    }

    pub fn unzip(&self, zip: &str, to: &str) {
        let mut archive = zip::ZipArchive::new(fs::File::open(self.path(zip)).unwrap()).unwrap();
        archive.extract(self.path(to)).unwrap();
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// The arguments are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_driftloupe"));
        command
            .args(arguments.split(' '))
            .current_dir(self.path(""));
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn succeed(&self, arguments: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{arguments}: {outcome:?}");
        outcome
    }

    /// Expects exit code 2, and `cause` in the message.
    pub fn refuse(&self, arguments: &str, cause: &str) {
        let outcome = self.run(arguments);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{arguments}: {outcome:?}"
        );
    }

    pub fn json(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("{arguments} --json"));
        serde_json::from_str(&outcome.out).unwrap_or_else(|_| panic!("{arguments}: {outcome:?}"))
    }

    pub fn array(&self, name: &str) -> (Vec<u64>, Vec<f32>) {
        let bytes = self.read(name);
        let array = npyz::NpyFile::new(&bytes[..]).unwrap();
        (array.shape().to_vec(), array.into_vec().unwrap())
    }
}
