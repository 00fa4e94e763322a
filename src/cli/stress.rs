//! `driftloupe stress`.

use std::path::PathBuf;

use crate::Result;
use crate::analysis::StressOptions;
use crate::job::StressJob;
use crate::modality::image::Shift;
use crate::report::Gate;

use super::flags::{self, Deciding, choice};
use super::{jobs, summary, terminal};

#[derive(clap::Args)]
#[command(override_usage = "driftloupe stress <MODEL> <DATA>... [--reference <DATA>...] [OPTIONS]")]
pub struct Args {
    /// An .onnx file, with its companions beside it
    model: PathBuf,
    /// Images: folders, zips, files or arrays. Labels add accuracy, NLL, Brier score and ECE
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// What to test against, or its profile [default: other samples of the data]
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// Only these shifts. The list gives each one's unit of strength
    #[arg(long, value_delimiter = ',', value_parser = choice::<Shift>())]
    shift: Vec<Shift>,
    /// How many strengths each shift gets, evenly spaced up to a severe one
    #[arg(long, value_name = "N", default_value_t = StressOptions::default().steps)]
    steps: usize,
    /// These strengths instead
    #[arg(
        long,
        value_delimiter = ',',
        requires = "shift",
        conflicts_with = "steps"
    )]
    strength: Vec<f64>,
    /// The share of the samples that is perturbed
    #[arg(long, default_value_t = StressOptions::default().share)]
    share: f64,
    /// How many samples each point has at most
    #[arg(long, value_name = "N", default_value_t = StressOptions::default().samples)]
    samples: usize,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Gate> {
    let options = flags::options(&[&args.deciding]);
    let wanted = StressOptions {
        shifts: args.shift,
        steps: args.steps,
        strengths: args.strength,
        share: args.share,
        samples: args.samples,
    };
    let mut paths = jobs::paths(vec![args.model], args.data, &args.deciding.reading);
    paths.reference = args.reference;
    let stress = jobs::run(StressJob::new(options, wanted), &paths)?.output;
    terminal::print_result(&stress, args.deciding.json, |stress| {
        summary::decision(
            &stress.summary,
            &stress.shown,
            "points",
            &stress.notes,
            &stress.skipped,
        )
    })?;
    Ok(Gate::Pass)
}
