//! `driftloupe timeline`.

use std::path::{Path, PathBuf};

use driftloupe::analysis::{Candidate, TimelineOptions, TimelinePlan, Watch, WindowPlan};
use driftloupe::data::Dataset;
use driftloupe::profile::{Choice, Observer, Plan, Profile, Setup};
use driftloupe::report::{Level, Timeline, WindowState, p_value, percent};
use driftloupe::{Error, Options, Result};

use crate::flags::{self, Deciding};
use crate::summary::{headed, or_dash, remarks};
use crate::{Exit, input, observe, rank, terminal};

#[derive(clap::Args)]
#[command(
    override_usage = "driftloupe timeline <MODEL> <DATA>... [--reference <DATA>...] [OPTIONS]"
)]
pub struct Args {
    /// An .onnx file, with its companions beside it. It decides the alarms
    model: PathBuf,
    /// The stream: folders, zips, images, texts, tables or arrays
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// What to test against, or its profile [default: the stream's first windows]
    #[arg(long, short, value_name = "DATA", num_args = 1..)]
    reference: Vec<PathBuf>,
    /// Another model, so that each window names the best. May be repeated
    #[arg(long, value_name = "MODEL")]
    candidate: Vec<PathBuf>,
    #[command(flatten)]
    windows: TimelineOptions,
    /// Exit with 1 only for an alarm of at least this level
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Level>,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.deciding])?;
    let draft = input::model(&args.model, &args.data, &args.deciding.reading.companion)?;
    let data = input::samples(&args.data, &draft.port(), &options)?;
    let reference = input::reference(&args.reference, &draft.port(), &options)?;
    let choice = reference
        .as_ref()
        .map_or(Choice::Target(&data), |it| it.choice());
    let plan = Plan::light(&options);
    let setup = Setup::new(draft, &options.recipe, plan.settings(), choice)?;
    let observer = Observer::new(setup, plan, None);
    let work = TimelinePlan::new(&data, &observer, &args.windows, options.seed)?;

    let reference = reference.map(|side| observe::side("Reference", &observer, side));
    let mut watch = Watch::new(reference.transpose()?, Some(&work), &options)?;
    let (mut windows, mut own) = (Vec::new(), Vec::new());
    for window in profiles(&observer, &data, &work) {
        let (window, profile) = window?;
        windows.push(watch.add(&window.name, &profile)?);
        if !args.candidate.is_empty() {
            own.push(candidate(&args.model, &profile, &options));
        }
    }
    drop(observer);
    let mut models = vec![(args.model.to_string_lossy().into(), own)];
    for path in &args.candidate {
        let name = path.to_string_lossy().into_owned();
        let (observer, theirs) = rank::load(path, &args.data, &args.deciding.reading, &options)?;
        if theirs.len() != data.len() {
            let cause = "takes another kind of sample than the first model";
            return Err(Error::new(name, cause, "Give models of one kind"));
        }
        let candidates = profiles(&observer, &theirs, &work)
            .map(|window| Ok(candidate(path, &window?.1, &options)));
        models.push((name, candidates.collect::<Result<_>>()?));
    }

    let timeline = watch.timeline(&work, windows, &models);
    match args.deciding.json {
        true => terminal::print_json(&timeline)?,
        false => terminal::print(&words(&timeline))?,
    }
    let mut alarms = timeline
        .windows
        .iter()
        .filter(|it| it.state == WindowState::Alarm);
    Ok(match timeline.answered {
        false => Exit::NoAnswer,
        true if alarms.any(|it| it.drift.level >= args.fail_on) => Exit::Drift,
        true if timeline.incomplete => Exit::NoAnswer,
        true => Exit::Done,
    })
}

/// One window at a time, each with the model's noise.
fn profiles<'a>(
    observer: &'a Observer,
    data: &'a Dataset,
    work: &'a TimelinePlan,
) -> impl Iterator<Item = Result<(&'a WindowPlan, Profile)>> {
    let mut start = observer.profile();
    observer.noise(&mut start);
    work.windows.iter().enumerate().map(move |(place, window)| {
        let stage = format!("Window {} of {}", place + 1, work.windows.len());
        let mut profile = observe::some(&stage, observer, data, &window.positions)?;
        profile.merge(&stage, start.clone())?;
        Ok((window, profile))
    })
}

/// A model that can use no sample of a window is no candidate for it.
fn candidate(model: &Path, window: &Profile, options: &Options) -> Option<Candidate> {
    Candidate::new(&model.to_string_lossy(), window, options).ok()
}

fn words(timeline: &Timeline) -> String {
    let accuracy = timeline.windows.iter().any(|it| it.accuracy.is_some());
    let several = timeline.models.len() > 1;
    let mut head = vec!["Window", "samples", "index", "p-value", "finding"];
    head.extend(accuracy.then_some("likely accuracy"));
    head.extend(several.then_some("best model"));
    let rows = timeline.windows.iter().map(|it| {
        let mut row = vec![
            it.name.clone(),
            it.drift.samples.to_string(),
            or_dash(it.drift.index, |it| format!("{it:.3}")),
            or_dash(it.drift.p_value, p_value),
            match it.state {
                WindowState::Reference => "reference".into(),
                WindowState::Untested => "not tested".into(),
                WindowState::Quiet => "quiet".into(),
                WindowState::Alarm => {
                    format!("ALARM: {}", or_dash(it.drift.level, |it| it.to_string()))
                }
            },
        ];
        row.extend(accuracy.then(|| or_dash(it.accuracy.as_ref(), |it| it.range())));
        row.extend(several.then(|| or_dash(it.best.clone(), |it| it)));
        row
    });
    let threshold = timeline.windows.iter().find_map(|it| it.threshold).map(|it| {
        format!(
            "\nA window alarms at a p-value of {} or less, so that at most {} of clean streams do.\n",
            p_value(it),
            percent(timeline.alpha)
        )
    });
    terminal::wrap("", &timeline.summary)
        + &headed(&head, rows)
        + &threshold.unwrap_or_default()
        + &remarks(&timeline.notes, &timeline.not_run, &timeline.skipped)
}
