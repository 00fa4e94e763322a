//! `driftloupe timeline`.

use std::path::PathBuf;

use crate::Result;
use crate::evidence::Level;
use crate::job::{By, Period, TimelineJob, TimelineOptions};
use crate::report::Gate;

use super::flags::{self, Deciding, choice};
use super::{jobs, summary, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "driftloupe timeline [MODEL] <DATA>... [--reference <DATA>...] [OPTIONS]"
)]
pub struct Args {
    /// An .onnx file, which decides the alarms, then the stream: folders, archives, images, texts, tables
    /// or arrays. With one path alone there is no model
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to test against, or its profile [default: the stream's first windows]
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// Another model, so that each window names the best. May be repeated
    #[arg(long, value_name = "MODEL")]
    candidate: Vec<PathBuf>,
    /// What puts the samples in order and into windows [default: a column of times, or else name]
    #[arg(long, value_parser = choice::<By>())]
    by: Option<By>,
    /// Samples in each window [default: 20, or as many as make 100 windows]
    #[arg(long, value_name = "N")]
    window: Option<usize>,
    /// A window for each such period of the dates
    #[arg(long, value_parser = choice::<Period>())]
    period: Option<Period>,
    /// Exit with 1 only for an alarm of at least this level
    #[arg(long, value_name = "LEVEL", value_parser = choice::<Level>())]
    fail_on: Option<Level>,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Gate> {
    let options = flags::options(&[&args.deciding]);
    let windows = TimelineOptions {
        by: args.by,
        window: args.window,
        period: args.period,
    };
    let (model, data) = jobs::model_and_data(args.paths)?;
    let mut paths = jobs::paths(
        [model, args.candidate].concat(),
        data,
        &args.deciding.reading,
    );
    paths.reference = args.reference;
    let timeline = jobs::run(
        TimelineJob::new(options, windows, jobs::contenders(&paths)),
        &paths,
    )?
    .output;
    terminal::print_result(&timeline, args.deciding.json, |timeline| {
        summary::decision(
            &timeline.summary,
            &timeline.shown,
            "windows",
            &timeline.notes,
            &timeline.skipped,
        )
    })?;
    Ok(timeline.gate(args.fail_on))
}
