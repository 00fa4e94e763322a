//! The command line: flags to a job, and its result to the terminal.

mod attribute;
mod check;
mod flags;
mod jobs;
mod output;
mod profile;
mod rank;
mod repair;
mod stress;
mod summary;
mod terminal;
mod timeline;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::guard;
use crate::native::{MAX_THREADS, is_model};
use crate::report::Gate;
use crate::{Error, Result};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

pub use output::save;
pub use terminal::Bar;

/// Finds out whether data, and what an ONNX model makes of it, has drifted, how much, where and why
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
}

const EXIT_CODES: &str = "Exit codes: 1 for drift, 2 where no answer could be given, else 0.";

#[derive(Subcommand)]
enum Command {
    /// Tell whether a target has drifted from a reference, or from the model's stored statistics
    #[command(after_help = EXIT_CODES)]
    Check(check::Args),
    /// Save what is observed of some data, to check against later
    Profile(profile::Args),
    /// Join shards, or the profiles of different data, into one profile
    Merge(profile::MergeArgs),
    /// Save gradient × input for each sample as a NumPy array
    Attribute(attribute::Args),
    /// Give a model the BatchNorm statistics of a target, where that would help
    #[command(after_help = "Exit code: 2 where it is declined. No file is written then.")]
    Repair(repair::Args),
    /// Perturb images at rising strength, and see when the model fails and when the test notices
    Stress(stress::Args),
    /// Put several models in order of how well they suit a target, or would for fine-tuning
    Rank(rank::Args),
    /// Follow a stream window by window, with alarms that are rarely false
    #[command(after_help = EXIT_CODES)]
    Timeline(timeline::Args),
}

fn run(cli: Cli) -> Result<Gate> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, usize::from))
        .build_global()
        .map_err(|error| Error::new("--threads", error.to_string(), "Give a smaller number"))?;
    match cli.command {
        Command::Check(args) => check::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Merge(args) => profile::merge(args),
        Command::Attribute(args) => attribute::run(args),
        Command::Repair(args) => repair::run(args),
        Command::Stress(args) => stress::run(args),
        Command::Rank(args) => rank::run(args),
        Command::Timeline(args) => timeline::run(args),
    }
}

/// `--reference` takes every path after it, so that a shell's `good/*` stays together. Where that
/// leaves no target, the paths can be told apart only if each argument has just one.
fn parse(arguments: &[OsString]) -> std::result::Result<Cli, clap::Error> {
    // How many paths stand by themselves, and whether the first is a model.
    let paths = |matches: &ArgMatches| {
        let mut paths = matches
            .subcommand()?
            .1
            .try_get_many::<PathBuf>("paths")
            .ok()??;
        Some((paths.len(), is_model(paths.next()?)))
    };
    let loose = Cli::command().try_get_matches_from(arguments);
    let lacks_target = match &loose {
        Ok(matches) => paths(matches) == Some((1, true)),
        Err(error) => error.kind() == ErrorKind::MissingRequiredArgument,
    };
    let one_path = |arg: Arg| match arg.get_id().as_str() {
        "reference" | "paths" => arg.num_args(1),
        _ if arg.is_positional() => arg.num_args(1).action(ArgAction::Set),
        _ => arg,
    };
    let strict = lacks_target.then(|| {
        Cli::command()
            .mut_subcommands(|command| command.mut_args(one_path))
            .try_get_matches_from(arguments)
    });
    let strict = strict
        .and_then(|strict| strict.ok())
        .filter(|strict| matches!(paths(strict), None | Some((1, false) | (2, true))));
    Cli::from_arg_matches(&strict.map_or(loose, Ok)?)
}

/// Takes the program's name and its arguments, and gives the exit code. It sets the process's thread
/// pool and panic hook, so a process calls it once.
pub fn main(arguments: &[OsString]) -> u8 {
    let cli = match parse(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            // With the stream closed there is nowhere left to complain.
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    // Every panic is caught and told as an error, so the default message would repeat it.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let gate = guard("driftloupe", || run(cli)).unwrap_or_else(|error| {
        terminal::remark(&format!("error: {error}"));
        Gate::NoAnswer
    });
    match gate {
        Gate::Pass => 0,
        Gate::Drift => 1,
        Gate::NoAnswer => 2,
    }
}
