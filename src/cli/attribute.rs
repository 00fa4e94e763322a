//! `driftloupe attribute`.

use std::io::{self, Seek, Write};
use std::path::PathBuf;

use crate::Skipped;
use crate::job::{AttributeJob, Attributed};
use crate::native::Finished;
use crate::report::Gate;
use crate::{Error, Result, native};
use ndarray::ArrayD;

use super::flags::{self, Attributing, Reading};
use super::output::{Kind, Output};
use super::{jobs, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// An .onnx file, with its companions beside it
    model: PathBuf,
    /// Folders, zips, images, texts, tables or arrays
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to save the float32 array, with a row for each usable sample in name order
    #[arg(long, short, value_name = "FILE.npy")]
    output: PathBuf,
    /// Also save the rows' names, one on each line
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    #[command(flatten)]
    attributing: Attributing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> Result<Gate> {
    let options = flags::options(&[&args.attributing, &args.reading]);
    let output = Output::new(&args.output, Kind::Other)?;
    let listing = args
        .names
        .map(|path| Output::new(&path, Kind::Other))
        .transpose()?;
    let paths = jobs::paths(vec![args.model], args.data, &args.reading);
    let unusable = || Error::new("the data", "has no usable sample", "See the reasons above");
    let Finished {
        output: count,
        worker,
    } = jobs::run(AttributeJob::new(options), &paths)?;
    let worker = worker.ok_or_else(unusable)?;

    let (tokens, mut names) = (worker.longest_text(), String::new());
    let shape = output.write_with(|file| {
        let failed = |error| output.failed(&error);
        let (bar, mut shape) = (terminal::Bar::default(), vec![0]);
        file.write_all(&header(&shape)).map_err(failed)?;
        native::attribute(&worker, count, &bar, |rows| {
            for Skipped { name, reason } in rows.skipped {
                bar.remark(&format!("Skipped {name}: {reason}"));
            }
            for Attributed { name, values } in rows.samples {
                shape = [&[shape[0] + 1], values.shape()].concat();
                shape[1] = tokens.unwrap_or(shape[1]);
                write_row(file, &values, shape[1..].iter().product()).map_err(failed)?;
                if listing.is_some() {
                    names += &(name.replace('\n', " ") + "\n");
                }
            }
            Ok(())
        })?;
        if shape[0] == 0 {
            return Err(unusable());
        }
        file.rewind().map_err(failed)?;
        file.write_all(&header(&shape)).map_err(failed)?;
        Ok(shape)
    })?;
    if let Some(listing) = listing {
        listing.write(names.as_bytes())?;
    }
    let recipe = &worker.observer().setup.identity.recipe;
    let (name, warning) = (output.name(), recipe.warning.as_deref().unwrap_or_default());
    terminal::print(&format!(
        "Saved attributions of shape {shape:?} to {name}.\nRecipe: {recipe}\n{warning}"
    ))?;
    Ok(Gate::Pass)
}

fn write_row(file: &mut impl Write, values: &ArrayD<f32>, length: usize) -> io::Result<()> {
    let mut bytes: Vec<u8> = values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    bytes.resize(4 * length, 0);
    file.write_all(&bytes)
}

/// Always of one length, so that it can be written again once the rows are counted.
fn header(shape: &[usize]) -> Vec<u8> {
    const TEXT: u8 = 246;
    let shape: String = shape.iter().map(|side| format!("{side}, ")).collect();
    let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
    let text = format!("{text:<0$}\n", usize::from(TEXT) - 1);
    [b"\x93NUMPY\x01\x00", &[TEXT, 0][..], text.as_bytes()].concat()
}
