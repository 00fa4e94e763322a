//! `driftloupe stress`.

use std::path::PathBuf;

use driftloupe::analysis::{self, StressOptions, StressPlan};
use driftloupe::data::Shift;
use driftloupe::profile::{Choice, Observer, Plan, Setup};
use driftloupe::report::{Stress, StressPoint, p_value, percent};
use driftloupe::{Options, Result};

use crate::flags::{self, Deciding};
use crate::summary::{headed, or_dash, remarks};
use crate::{Exit, input, observe, terminal};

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
    #[arg(long, value_delimiter = ',')]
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

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.deciding])?;
    let wanted = StressOptions {
        shifts: args.shift,
        steps: args.steps,
        strengths: args.strength,
        share: args.share,
        samples: args.samples,
    };
    let draft = input::model(&args.model, &args.data, &args.deciding.reading.companion)?;
    let data = input::samples(&args.data, &draft.port(), &options)?;
    let reference = input::reference(&args.reference, &draft.port(), &options)?;
    let choice = reference
        .as_ref()
        .map_or(Choice::Reference(&data), |it| it.choice());
    let plan = plan(&options, &wanted);
    let setup = Setup::new(draft, &options.recipe, plan.settings(), choice)?;
    let observer = Observer::new(setup, plan, None);
    let given = reference.is_some();
    let work = StressPlan::new(data.len(), observer.identity(), given, &options, &wanted)?;

    let reference = match reference {
        Some(side) => observe::side("Reference", &observer, side)?,
        None => observe::some("Reference", &observer, &data, &work.reference)?,
    };
    let mut clean = observe::some("Clean", &observer, &data, &work.target)?;
    clean.describe(&data);
    observer.noise(&mut clean);
    let points = work.perturbations.iter().enumerate().map(|(place, it)| {
        let stage = format!("Point {} of {}", place + 1, work.perturbations.len());
        let positions = work.target.iter().copied();
        let change = |sample| observer.perturb(sample, it);
        let perturbed = observe::changed(&stage, &observer, &data, positions, &change)?;
        analysis::stress_point(&reference, &clean, &perturbed, Some(*it), &options)
    });
    let points = points.collect::<Result<_>>()?;
    let stress = analysis::stress(&reference, &clean, points, &options)?;
    match args.deciding.json {
        true => terminal::print_json(&stress)?,
        false => terminal::print(&words(&stress))?,
    }
    Ok(Exit::Done)
}

/// FGSM alone needs the backward pass.
fn plan(options: &Options, stress: &StressOptions) -> Plan {
    match stress.shifts.is_empty() || stress.shifts.contains(&Shift::Fgsm) {
        true => Plan::light(options).with_gradients(options),
        false => Plan::light(options),
    }
}

fn words(stress: &Stress) -> String {
    let row = |name: String, point: &StressPoint| {
        let mut row = vec![
            name,
            or_dash(point.perturbation, |it| it.strength.to_string()),
            or_dash(point.drift.index, |it| format!("{it:.3}")),
            or_dash(point.drift.p_value, p_value),
            or_dash(point.drift.level, |it| it.to_string()),
            percent(point.confidence),
        ];
        if let Some(it) = point.quality {
            row.push(percent(it.accuracy));
            row.extend([it.nll, it.brier, it.ece].map(|it| format!("{it:.3}")));
        }
        row
    };
    let head = [
        "Shift",
        "strength",
        "index",
        "p-value",
        "level",
        "confidence",
        "accuracy",
        "NLL",
        "Brier",
        "ECE",
    ];
    let clean = row("none".into(), &stress.clean);
    let head = &head[..clean.len()];
    let rows = stress.curves.iter().flat_map(|curve| {
        let name = match curve.unit.as_str() {
            "" => curve.shift.to_string(),
            unit => format!("{} ({unit})", curve.shift),
        };
        let names = [name].into_iter().chain(std::iter::repeat(String::new()));
        names
            .zip(&curve.points)
            .map(|(name, point)| row(name, point))
    });
    terminal::wrap("", &stress.summary)
        + &headed(head, [clean].into_iter().chain(rows))
        + &remarks(&stress.notes, &stress.not_run, &stress.skipped)
}
