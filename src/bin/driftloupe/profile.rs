//! `driftloupe profile` and `driftloupe merge`.

use std::path::PathBuf;

use driftloupe::profile::{Choice, Contents, Plan, Profile, Setup};
use driftloupe::{Error, Result};

use crate::flags::{self, Attributing, Observing, Reading};
use crate::output::Output;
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
    /// Observe only part I of N, counted from 1. Give every part the same data, then merge them
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(u32, u32)>,
    /// Keep attributions, which strengthen the test and show the outlines of samples
    #[arg(long)]
    with_attributions: bool,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    attributing: Attributing,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// Profiles of one model, recipe and set of options, or a folder of them
    #[arg(required = true, value_name = "FILE")]
    parts: Vec<PathBuf>,
    /// Where to save the profile
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

fn shard(text: &str) -> std::result::Result<(u32, u32), &'static str> {
    let (part, parts) = text.split_once('/').unwrap_or_default();
    let shard = part.parse().ok().zip(parts.parse().ok());
    (shard.filter(|(part, parts)| (1..=*parts).contains(part)))
        .ok_or("write it as 1/4: shards count from 1 to N")
}

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.observing, &args.attributing, &args.reading])?;
    let output = Output::new(&args.output, args.data.iter().chain([&args.model]))?;
    let draft = input::model(&args.model, &args.reading.companion)?;
    let data = input::samples(&args.data, &draft.port(), &options)?;
    let plan = Plan::profile(&options, args.with_attributions);
    // Every shard judges the recipe on the whole set, so that they all choose the same.
    let setup = Setup::new(
        draft,
        &options.recipe,
        plan.settings(),
        Choice::Reference(&data),
    )?;
    let mut observer = observe::observer(setup, plan, args.observing.encoder.as_deref())?;
    observer.probe(true);

    let (part, parts) = args.shard.unwrap_or((1, 1));
    let edge = |part: u32| (data.len() as u64 * u64::from(part) / u64::from(parts)) as usize;
    let mut profile = observe::shard("Samples", &observer, &data, edge(part - 1)..edge(part))?;
    if let (0, 1, [first, ..]) = (profile.used(), parts, &profile.skipped().0[..]) {
        let cause = format!("{} No other sample can be used either", first.reason);
        return Err(Error::new(&first.name, cause, "Nothing was saved"));
    }
    observer.noise(&mut profile);
    save(&profile, &output)
}

pub fn merge(args: MergeArgs) -> Result<Exit> {
    // A running total may be merged into itself.
    let output = Output::new(&args.output, [])?;
    save(&input::profiles(&args.parts)?, &output)
}

fn save(profile: &Profile, output: &Output) -> Result<Exit> {
    let contents = match profile.plan().attributed {
        true => Contents::WithAttributions,
        false => Contents::Saved,
    };
    output.write(&profile.to_bytes(contents)?)?;
    terminal::print(&summary::profile(profile, output.name()))?;
    Ok(Exit::Done)
}
