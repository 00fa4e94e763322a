//! How few samples the verdict needs, and how often it is wrong. `docs/benchmarks.md` has the protocol.
//!
//!     cargo bench --bench sensitivity -- DATA [--set NAME]... [--row ROW]...

mod dependent;
mod power;
mod rows;
mod set;
#[path = "../support.rs"]
mod support;
mod tables;

use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use support::Result;

#[derive(Parser)]
struct Arguments {
    /// A folder for each set, with model.onnx, its companions, and labelled samples in data/
    data: PathBuf,
    /// Only these sets
    #[arg(long)]
    set: Vec<String>,
    /// Only these rows
    #[arg(long)]
    row: Vec<Row>,
    /// Take the samples for one flat folder whose names sort by class
    #[arg(long)]
    sorted: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// Samples needed by the verdict and by the best rival
    Power,
    /// The same on shifts that played no part in the design
    HeldOut,
    /// Samples needed with the model and without it, and false alarms without
    Bare,
    /// Samples needed by each named test
    Singles,
    /// False alarms, also against the set's wasm.profile if it has one
    Alarms,
    /// The level beside the loss of accuracy
    Level,
    /// How often the first cause is right
    Causes,
    /// Power against the samples in the set's shifted/
    Shifted,
    /// Alarms on bursts, video and a fixed camera
    Scenes,
    /// Alarms on the groups in the set's groups/
    Groups,
    /// False alarms on rows, against the rows themselves and against their profile
    Tables,
    /// Seconds for one large MMD test and for a whole check
    Speed,
}

fn main() -> Result<()> {
    let mut arguments = Arguments::parse();
    if arguments.row.is_empty() {
        arguments.row = Row::value_variants().into();
    }
    if arguments.set.is_empty() {
        for entry in std::fs::read_dir(&arguments.data)? {
            arguments
                .set
                .push(entry?.file_name().to_string_lossy().into());
        }
        arguments.set.sort();
    }
    for name in &arguments.set {
        let set = set::Set::open(&arguments.data.join(name), arguments.sorted, true)?;
        let images = set.clean.identity().recipe.image().is_some();
        for row in &arguments.row {
            let start = Instant::now();
            println!("## {name}: {row:?}");
            match row {
                Row::Power if images => power::against_rival(&set, &power::protocol(&set)?),
                Row::HeldOut if images => power::against_rival(&set, &power::held_out(&set)?),
                Row::Bare if images => {
                    let bare = set::Set::open(&set.folder, arguments.sorted, false)?;
                    power::without_model(&set, &bare)?;
                    rows::alarms(&bare)?
                }
                Row::Singles if images => power::singles(&set, &power::protocol(&set)?)?,
                Row::Level if images => rows::level(&set)?,
                Row::Causes if images => rows::causes(&set)?,
                Row::Scenes if images => dependent::scenes(&set)?,
                Row::Groups => dependent::groups(&set)?,
                Row::Tables if set.clean.identity().recipe.steps.traits().row => {
                    tables::alarms(&set)?
                }
                Row::Alarms => rows::alarms(&set)?,
                Row::Shifted => rows::shifted(&set)?,
                Row::Speed => rows::speed(&set),
                _ => println!("not run: the samples are of another kind"),
            }
            println!("({:.0?})\n", start.elapsed());
        }
    }
    Ok(())
}
