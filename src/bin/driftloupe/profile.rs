//! `driftloupe profile` and `driftloupe merge`.

use std::path::PathBuf;

use driftloupe::profile::{Choice, Keep, Plan, Profile, Setup, Shard};
use driftloupe::{Result, analysis};

use crate::flags::{self, Attributing, Observing, Reading};
use crate::output::{Kind, Output};
use crate::{Exit, input, observe, summary, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// An .onnx file, with its companions beside it
    model: PathBuf,
    /// Folders, zips, images, texts, tables or arrays
    #[arg(required = true)]
    data: Vec<PathBuf>,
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

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.observing, &args.attributing, &args.reading])?;
    let output = Output::new(&args.output, Kind::Profile)?;
    let draft = input::model(&args.model, &args.data, &args.reading.companion)?;
    let data = input::samples(&args.data, &draft.port(), &options)?;
    let keep = Keep {
        with_attributions: args.with_attributions,
        with_rows: args.with_rows,
        with_group_names: args.with_group_names,
    };
    let plan = Plan::profile(&options, keep);
    // Every shard judges the recipe on the whole set, so that they all choose the same.
    let setup = Setup::new(
        draft,
        &options.recipe,
        plan.settings(),
        Choice::Reference(&data),
    )?;
    let mut observer = observe::observer(setup, plan, args.observing.encoder.as_deref())?;
    observer.probe(true);

    let shard = args.shard.filter(|&(_, of)| of > 1);
    let shard = shard.map(|(number, of)| Shard::new(number, of, &data));
    let positions = (shard.as_ref()).map_or(0..data.len(), |it| it.positions(data.len()));
    let mut profile = observe::shard("Samples", &observer, &data, positions)?;
    observer.noise(&mut profile);
    save(&profile, shard, &output)
}

pub fn merge(args: MergeArgs) -> Result<Exit> {
    // A running total may be merged into itself.
    let output = Output::new(&args.output, Kind::Profile)?;
    save(&input::profiles(&args.parts)?, None, &output)
}

fn save(profile: &Profile, shard: Option<Shard>, output: &Output) -> Result<Exit> {
    let what = (shard.as_ref()).map_or("a profile".into(), Shard::to_string);
    output.write(&analysis::save(profile, shard)?)?;
    terminal::print(&summary::profile(profile, &what, output.name()))?;
    Ok(Exit::Done)
}
