//! `driftloupe check`.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;

use crate::evidence::Level;
use crate::job::CheckJob;
use crate::native::{Finished, looks, path_name};
use crate::report::Gate;
use crate::{Error, Result, export};

use super::flags::{self, Attributing, Observing, Reading, Testing, choice};
use super::output::{Kind, Output};
use super::{jobs, summary, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "driftloupe check <MODEL> <TARGET>... [--reference <DATA>...] [OPTIONS]\n       driftloupe check <TARGET> --reference <DATA>... [OPTIONS]"
)]
pub struct Args {
    /// An .onnx file with its companions beside it, then the target: folders, archives, images, texts,
    /// tables, arrays or a profile. With one path alone there is no model
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Data that is known to be good, or its profile
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// Exit with 1 only for drift of at least this level
    #[arg(long, value_name = "LEVEL", value_parser = choice::<Level>())]
    fail_on: Option<Level>,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
    /// Also write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show the most drifted samples themselves in the HTML report
    #[arg(long, requires = "html")]
    thumbnails: bool,
    /// Also write the report's numbers as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also write every sample of the target with its score as CSV, most drifted first
    #[arg(long, value_name = "FILE")]
    samples: Option<PathBuf>,
    /// How many of the most drifted samples the report lists [default: 24]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    testing: Testing,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    attributing: Attributing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> Result<Gate> {
    let mut options = flags::options(&[
        &args.testing,
        &args.observing,
        &args.attributing,
        &args.reading,
    ]);
    options.top = args.top.unwrap_or(options.top);
    let planned =
        |path: Option<PathBuf>, kind| path.map(|path| Output::new(&path, kind)).transpose();
    let (html, csv) = (
        planned(args.html, Kind::Html)?,
        planned(args.csv, Kind::Other)?,
    );
    let samples = planned(args.samples, Kind::Other)?;
    let (model, target) = jobs::model_and_data(args.paths)?;
    if let ([], [first, second]) = (&args.reference[..], &target[..]) {
        let (first, second) = (path_name(first), path_name(second));
        terminal::remark(&format!(
            "{first} and {second} are both the target. To compare them, put --reference between them."
        ));
    }
    let mut paths = jobs::paths(model, target, &args.reading);
    (paths.reference, paths.encoder) = (args.reference, args.observing.encoder);
    let Finished {
        output: mut report,
        worker,
    } = jobs::run(
        CheckJob::new(options, args.thumbnails)
            .watched(stderr().is_terminal())
            .listing(samples.as_ref().map_or(0, |_| usize::MAX)),
        &paths,
    )?;
    let scored = std::mem::take(&mut report.scored);

    // The verdict is printed first, so that a file that cannot be written does not cost it.
    terminal::print_result(&report, args.json, |report| {
        summary::report(report, args.top)
    })?;
    if let Some(html) = html {
        let looks = worker
            .filter(|_| args.thumbnails)
            .map(|worker| looks(&worker, &report));
        html.write(export::html(&report, &looks.unwrap_or_default()).as_bytes())?;
    }
    if let Some(csv) = csv {
        csv.write(export::csv(&report).as_bytes())?;
    }
    if let Some(samples) = samples {
        if scored.is_empty() {
            let remedy =
                "Give the target's samples themselves, and a reference or a model with BatchNorm";
            return Err(Error::new(
                samples.name(),
                "was not written, since no sample has a score",
                remedy,
            ));
        }
        samples.write(export::samples_csv(&scored).as_bytes())?;
    }
    if !report.verdict.answered && args.json {
        terminal::remark(&report.verdict.summary);
    }
    Ok(report.gate(args.fail_on))
}
