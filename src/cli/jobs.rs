//! Runs a job on the paths of the command line.

use std::path::PathBuf;

use crate::files::Kind;
use crate::job::{Contender, Job};
use crate::native::{Finished, Paths, is_model, path_name};
use crate::{Error, Result, native};

use super::flags::Reading;
use super::{output, terminal};

pub fn paths(models: Vec<PathBuf>, target: Vec<PathBuf>, reading: &Reading) -> Paths {
    let mut paths = Paths::new(models, target);
    paths.companions.clone_from(&reading.companion);
    paths.admit = output::protect;
    paths
}

/// The model, if the first of these paths stands for one, and the data. A lone path is data, and so
/// is a file that only data can be.
pub fn model_and_data(mut paths: Vec<PathBuf>) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let is_data = |path: &PathBuf| {
        matches!(
            Kind::named(&path_name(path)),
            Kind::Image
                | Kind::Npy
                | Kind::Npz
                | Kind::Text
                | Kind::Table
                | Kind::Json
                | Kind::Parquet
        )
    };
    match &paths[..] {
        [model] if is_model(model) => Err(Error::new(
            path_name(model),
            "is a model, and no data follows it",
            "Give the target after it, and before --reference",
        )),
        [_] => Ok((Vec::new(), paths)),
        all if all.first().is_some_and(is_data) && !all.iter().any(|path| is_model(path)) => {
            Ok((Vec::new(), paths))
        }
        _ => {
            let data = paths.split_off(1);
            Ok((paths, data))
        }
    }
}

pub fn contenders(paths: &Paths) -> Vec<Contender> {
    let contender = |path: &PathBuf| Contender {
        name: path.to_string_lossy().into(),
        recipe: None,
    };
    paths.models.iter().map(contender).collect()
}

pub fn run<J: Job>(job: J, paths: &Paths) -> Result<Finished<J::Output>> {
    let finished = native::run(job, |model| paths.files(model), &terminal::Bar::default());
    for remark in paths.unread_companions() {
        terminal::remark(&remark);
    }
    finished.map_err(|error| swapped(paths, &error).unwrap_or(error))
}

/// The likely cause of a fault in the model, where the data is one.
fn swapped(paths: &Paths, error: &Error) -> Option<Error> {
    let model = paths.models.first().filter(|path| !is_model(path))?;
    let data = paths.target.iter().find(|path| is_model(path))?;
    let cause = format!(
        "stands in the model's place, and {} in the data's",
        path_name(data)
    );
    error
        .subject
        .contains(&path_name(model))
        .then(|| Error::new(path_name(model), cause, "Swap the two"))
}
