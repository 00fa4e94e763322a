//! `driftloupe check`.

use std::path::PathBuf;

use driftloupe::data::Dataset;
use driftloupe::profile::{Observer, Plan, Setup, Side};
use driftloupe::report::{self, Level, Look, Report};
use driftloupe::{Result, analysis};

use crate::flags::{self, Attributing, Observing, Reading, Testing};
use crate::input;
use crate::output::{Kind, Output};
use crate::{Exit, observe, summary, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "driftloupe check <MODEL> <TARGET>... [--reference <DATA>...] [OPTIONS]"
)]
pub struct Args {
    /// An .onnx file, with its companions beside it
    model: PathBuf,
    /// Folders, zips, images, texts, tables, arrays or a profile
    #[arg(required = true)]
    target: Vec<PathBuf>,
    /// Data that the model is known to suit, or its profile
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// Exit with 1 only for drift of at least this level
    #[arg(long, value_name = "LEVEL")]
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
    #[command(flatten)]
    testing: Testing,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    attributing: Attributing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[
        &args.testing,
        &args.observing,
        &args.attributing,
        &args.reading,
    ])?;
    let output = |path: &Option<PathBuf>, kind| path.as_ref().map(|it| Output::new(it, kind));
    let html = output(&args.html, Kind::Html).transpose()?;
    let csv = output(&args.csv, Kind::Other).transpose()?;

    let draft = input::model(&args.model, &args.target, &args.reading.companion)?;
    let target = input::side(&args.target, &draft.port(), &options)?;
    let reference = input::reference(&args.reference, &draft.port(), &options)?;
    if let (None, [first, second]) = (&reference, &args.target[..]) {
        let [first, second] = [first, second].map(|it| input::name(it));
        terminal::remark(&format!(
            "{first} and {second} are both the target. To compare them, put --reference between them."
        ));
    }
    let (against, choice) = target.against(reference.as_ref());
    let mut plan = Plan::check(&options, against);
    if args.thumbnails {
        plan = plan.with_gradients(&options);
    }
    let setup = Setup::new(draft, &options.recipe, plan.settings(), choice)?;
    let mut observer = observe::observer(setup, plan, args.observing.encoder.as_deref())?;

    observer.probe(true);
    let reference = reference
        .map(|side| observe::side("Reference", &observer, side))
        .transpose()?;
    observer.probe(false);
    let (mut target, samples) = match target {
        Side::Saved { profile, .. } => (*profile, None),
        Side::Samples(data) => (observe::all("Target", &observer, &data)?, Some(data)),
    };
    observer.noise(&mut target);
    let report = analysis::check(&target, reference.as_ref(), &options)?;

    // The verdict is printed first, so that a file that cannot be written does not cost it.
    match args.json {
        true => terminal::print_json(&report)?,
        false => terminal::print(&summary::report(&report))?,
    }
    if let Some(html) = html {
        let samples = samples.filter(|_| args.thumbnails);
        let looks = samples.map_or_else(Vec::new, |data| looks(&observer, &data, &report));
        html.write(report::html(&report, &looks).as_bytes())?;
    }
    if let Some(csv) = csv {
        csv.write(report::csv(&report).as_bytes())?;
    }
    let verdict = &report.verdict;
    if !verdict.answered && args.json {
        terminal::remark(&verdict.summary);
    }
    Ok(match verdict.drift {
        _ if !verdict.answered => Exit::NoAnswer,
        Some(true) if verdict.level >= args.fail_on => Exit::Drift,
        _ if report.sides().any(|(_, side)| side.incomplete) => Exit::NoAnswer,
        _ => Exit::Done,
    })
}

fn looks(observer: &Observer, data: &Dataset, report: &Report) -> Vec<Look> {
    let mut positions: Vec<usize> = report.samples.iter().map(|it| it.id.position).collect();
    positions.sort_unstable();
    let mut reader = data.reader();
    let look = |position| {
        observer
            .look(&observe::sample(observer, &mut reader, position).ok()?)
            .ok()
    };
    positions.into_iter().filter_map(look).collect()
}
