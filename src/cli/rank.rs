//! `driftloupe rank`.

use std::path::PathBuf;

use crate::job::RankJob;
use crate::native::{is_model, path_name};
use crate::report::{Gate, Purpose};
use crate::{Error, Result};

use super::flags::{self, Deciding};
use super::{jobs, summary, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a zip, a table or an array. Its labels decide, if it has any
    target: PathBuf,
    /// .onnx files, each with its companions beside it
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// What the model is wanted for
    #[arg(long = "for", value_name = "USE", default_value = "answers", value_parser = flags::choice::<Purpose>())]
    purpose: Purpose,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Gate> {
    let options = flags::options(&[&args.deciding]);
    if args.target.is_file() && is_model(&args.target) {
        let cause = "is a model, where the target belongs";
        return Err(Error::new(
            path_name(&args.target),
            cause,
            "Give the target first, then the models",
        ));
    }
    let paths = jobs::paths(args.models, vec![args.target], &args.deciding.reading);
    let ranking = jobs::run(
        RankJob::new(options, jobs::contenders(&paths)).aiming(args.purpose),
        &paths,
    )?
    .output;
    terminal::print_result(&ranking, args.deciding.json, |ranking| {
        summary::decision(
            &ranking.summary,
            &ranking.shown,
            "models",
            &ranking.notes,
            &ranking.skipped,
        )
    })?;
    // An order that lacks a model may lack the best one. Those that failed are listed first.
    let failed = paths.models.len() - ranking.models.len();
    for model in ranking.skipped.iter().take(failed) {
        terminal::remark(&format!("error: {}: {}", model.name, model.reason));
    }
    Ok(if failed == 0 {
        Gate::Pass
    } else {
        Gate::NoAnswer
    })
}
