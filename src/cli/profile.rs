//! `driftloupe profile` and `driftloupe merge`.

use std::path::PathBuf;

use crate::job::{ProfileJob, SavedProfile};
use crate::native::Paths;
use crate::profile::{Keep, Shard};
use crate::report::Gate;
use crate::{Result, job};

use super::flags::{self, Attributing, Observing, Reading};
use super::output::{Kind, Output};
use super::{jobs, output, summary, terminal};

#[derive(clap::Args)]
#[command(override_usage = "driftloupe profile [MODEL] <DATA>... --output <FILE> [OPTIONS]")]
pub struct Args {
    /// An .onnx file with its companions beside it, then folders, archives, images, texts, tables or
    /// arrays. With one path alone there is no model
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to save the profile
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Observe only shard I of N, counted from 1. Give every shard the same data, then merge them
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(u32, u32)>,
    /// Keep attributions, which strengthen the test and show the outlines of samples
    #[arg(long)]
    with_attributions: bool,
    /// Keep the rows of a table, which strengthens the test. By default only histograms are kept
    #[arg(long)]
    with_rows: bool,
    /// Keep the names of groups
    #[arg(long)]
    with_group_names: bool,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    attributing: Attributing,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// All the shards of one profile, or profiles of different data, or a folder of either
    #[arg(required = true, value_name = "FILE")]
    parts: Vec<PathBuf>,
    /// Where to save the profile
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

fn shard(text: &str) -> std::result::Result<(u32, u32), &'static str> {
    let (number, of) = text.split_once('/').unwrap_or_default();
    let shard = number.parse().ok().zip(of.parse().ok());
    (shard.filter(|(number, of)| (1..=*of).contains(number)))
        .ok_or("write it as 1/4: shards count from 1 to N")
}

pub fn run(args: Args) -> Result<Gate> {
    let options = flags::options(&[&args.observing, &args.attributing, &args.reading]);
    let output = Output::new(&args.output, Kind::Profile)?;
    let keep = Keep {
        with_attributions: args.with_attributions,
        with_rows: args.with_rows,
        with_group_names: args.with_group_names,
    };
    let (model, data) = jobs::model_and_data(args.paths)?;
    let mut paths = jobs::paths(model, data, &args.reading);
    paths.encoder = args.observing.encoder;
    save(
        &jobs::run(ProfileJob::new(options, keep, args.shard), &paths)?.output,
        &output,
    )
}

pub fn merge(args: MergeArgs) -> Result<Gate> {
    // A running total may be merged into itself.
    let output = Output::new(&args.output, Kind::Profile)?;
    let mut paths = Paths::new(Vec::new(), Vec::new());
    paths.admit = output::protect;
    save(&job::merge(&paths.under(&args.parts)?)?, &output)
}

fn save(saved: &SavedProfile, output: &Output) -> Result<Gate> {
    let what = saved
        .shard
        .as_ref()
        .map_or("a profile".into(), Shard::to_string);
    output.write(&saved.bytes)?;
    terminal::print(&summary::profile(&saved.profile, &what, output.name()))?;
    Ok(Gate::Pass)
}
