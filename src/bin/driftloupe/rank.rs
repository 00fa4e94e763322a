//! `driftloupe rank`.

use std::path::{Path, PathBuf};

use driftloupe::analysis::{self, Candidate};
use driftloupe::data::Dataset;
use driftloupe::profile::{Choice, Observer, Plan, Setup};
use driftloupe::report::{Ranking, percent};
use driftloupe::{Error, Options, Result};

use crate::flags::{self, Deciding, Reading};
use crate::summary::{headed, or_dash, remarks};
use crate::{Exit, input, observe, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a zip, a table or an array. It needs no labels
    target: PathBuf,
    /// .onnx files, each with its companions beside it
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    #[command(flatten)]
    deciding: Deciding,
}

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.deciding])?;
    if args.target.is_file() && input::is_model(&args.target) {
        let cause = "is a model, where the target belongs";
        let remedy = "Give the target first, then the models";
        return Err(Error::new(input::name(&args.target), cause, remedy));
    }
    let (mut candidates, mut failed) = (Vec::new(), Vec::new());
    for path in &args.models {
        let name = path.to_string_lossy();
        let candidate = observe::guard(&name, || {
            let target = std::slice::from_ref(&args.target);
            let (observer, data) = load(path, target, &args.deciding.reading, &options)?;
            let positions = analysis::rank_positions(data.len(), &options);
            let mut profile = observe::some(&name, &observer, &data, &positions)?;
            profile.describe(&data);
            observer.noise(&mut profile);
            Candidate::new(&name, &profile, &options)
        });
        match candidate {
            Ok(candidate) => candidates.push(candidate),
            Err(error) => failed.push(error),
        }
    }
    let ranking = analysis::rank(&candidates, &failed)?;
    match args.deciding.json {
        true => terminal::print_json(&ranking)?,
        false => terminal::print(&words(&ranking))?,
    }
    // An order that lacks a model may lack the best one.
    failed
        .iter()
        .for_each(|error| terminal::remark(&format!("error: {error}")));
    Ok(if failed.is_empty() {
        Exit::Done
    } else {
        Exit::NoAnswer
    })
}

/// One of several models, with its own recipe and its own reading of the data.
pub fn load(
    model: &Path,
    data: &[PathBuf],
    reading: &Reading,
    options: &Options,
) -> Result<(Observer, Dataset)> {
    let draft = input::model(model, data, &reading.companion)?;
    let data = input::samples(data, &draft.port(), options)?;
    let plan = Plan::light(options);
    let setup = Setup::new(
        draft,
        &options.recipe,
        plan.settings(),
        Choice::Target(&data),
    )?;
    Ok((Observer::new(setup, plan, None), data))
}

fn words(ranking: &Ranking) -> String {
    let head = [
        "Model",
        "agreement",
        "index",
        "confidence",
        "sparsity",
        "LEEP",
        "accuracy",
    ];
    let labelled = ranking
        .models
        .iter()
        .any(|it| it.leep.or(it.accuracy).is_some());
    let head = &head[..if labelled { 7 } else { 5 }];
    let rows = ranking.models.iter().map(|it| {
        let cells = [
            it.name.clone(),
            or_dash(it.agreement, percent),
            or_dash(it.index, |it| format!("{it:.3}")),
            percent(it.confidence),
            percent(it.sparsity),
            or_dash(it.leep, |it| format!("{it:.3}")),
            or_dash(it.accuracy, percent),
        ];
        cells[..head.len()].into()
    });
    terminal::wrap("", &ranking.summary)
        + &headed(head, rows)
        + &remarks(&ranking.notes, &ranking.not_run, &ranking.skipped)
}
