//! `driftloupe repair`.

use std::path::PathBuf;

use crate::Result;
use crate::job::{RepairJob, Repaired};
use crate::native::Finished;
use crate::report::Gate;

use super::flags::{self, Deciding};
use super::output::{Kind, Output};
use super::{jobs, summary, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// An .onnx file with its companions beside it
    model: PathBuf,
    /// Samples of every class, as the model now meets them. They need no labels
    #[arg(required = true)]
    target: Vec<PathBuf>,
    /// Data that is known to be good, or its profile. With labels, it gives the likely accuracy
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// The .onnx file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Gate> {
    let output = Output::new(&args.output, Kind::Other)?;
    let mut paths = jobs::paths(vec![args.model], args.target, &args.deciding.reading);
    paths.reference = args.reference;
    let Finished {
        output: Repaired { repair, statistics },
        worker,
    } = jobs::run(RepairJob::new(flags::options(&[&args.deciding])), &paths)?;
    if let Some((statistics, worker)) = statistics.zip(worker) {
        output.write(&worker.repaired(&statistics)?)?;
    }
    terminal::print_result(&repair, args.deciding.json, |repair| {
        summary::repair(repair, output.name())
    })?;
    if !repair.offered && args.deciding.json {
        terminal::remark(&repair.summary);
    }
    Ok(if repair.offered {
        Gate::Pass
    } else {
        Gate::NoAnswer
    })
}
