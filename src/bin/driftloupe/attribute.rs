//! `driftloupe attribute`.

use std::io::{self, Seek, Write};
use std::path::PathBuf;

use driftloupe::data::{Dataset, Input, Port, Raw};
use driftloupe::profile::{Choice, Observer, Plan, Setup};
use driftloupe::{Error, Result};
use ndarray::ArrayD;
use rayon::prelude::*;

use crate::flags::{self, Attributing, Reading};
use crate::output::{Kind, Output};
use crate::{Exit, input, observe, terminal};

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

pub fn run(args: Args) -> Result<Exit> {
    let options = flags::options(&[&args.attributing, &args.reading])?;
    let output = Output::new(&args.output, Kind::Other)?;
    let listing = (args.names.as_ref().map(|it| Output::new(it, Kind::Other))).transpose()?;
    let draft = input::model(&args.model, &args.data, &args.reading.companion)?;
    let data = input::samples(&args.data, &draft.port(), &options)?;
    let plan = Plan::light(&options).with_gradients(&options);
    let setup = Setup::new(
        draft,
        &options.recipe,
        plan.settings(),
        Choice::Target(&data),
    )?;
    if let Some(why) = setup.model.undifferentiable() {
        let cause = format!("gives no attributions: {}", why.trim_end_matches('.'));
        return Err(Error::new(
            &setup.name,
            cause,
            "`driftloupe check` works without them",
        ));
    }
    let recipe = setup.preparer.recipe().clone();
    let observer = Observer::new(setup, plan, None);

    let skip = |error: &Error| terminal::remark(&format!("Skipped {error}"));
    data.skipped().iter().for_each(skip);
    let tokens = longest_text(&observer, &data);
    let mut names = String::new();
    let shape = output.write_with(|file| {
        let failed = |error| output.failed(&error);
        let bar = terminal::progress("Samples", data.len());
        let (mut reader, mut shape) = (data.reader(), vec![0]);
        file.write_all(&header(&shape)).map_err(failed)?;
        // A few for each thread at a time keep the rows in order and the memory flat.
        let batch = 8 * rayon::current_num_threads();
        for start in (0..data.len()).step_by(batch) {
            let raws: Vec<_> = (start..data.len().min(start + batch))
                .map(|i| reader.read(i))
                .collect();
            let rows = raws.into_par_iter().map(|raw| attribute(&observer, raw?));
            for (index, row) in (start..).zip(rows.inspect(|_| bar.inc(1)).collect::<Vec<_>>()) {
                let Ok(values) = row.inspect_err(|error| bar.suspend(|| skip(error))) else {
                    continue;
                };
                shape = [&[shape[0] + 1], values.shape()].concat();
                shape[1] = tokens.unwrap_or(shape[1]);
                write_row(file, &values, shape[1..].iter().product()).map_err(failed)?;
                if listing.is_some() {
                    names += &(data.name(index).replace('\n', " ") + "\n");
                }
            }
        }
        if shape[0] == 0 {
            return Err(Error::new(
                "the data",
                "has no usable sample",
                "See the reasons above",
            ));
        }
        (file.rewind().and_then(|()| file.write_all(&header(&shape)))).map_err(failed)?;
        Ok(shape)
    })?;
    if let Some(listing) = listing {
        listing.write(names.as_bytes())?;
    }
    let (name, warning) = (output.name(), recipe.warning.as_deref().unwrap_or_default());
    terminal::print(&format!(
        "Saved attributions of shape {shape:?} to {name}.\nRecipe: {recipe}\n{warning}"
    ))?;
    Ok(Exit::Done)
}

fn attribute(observer: &Observer, raw: Raw) -> Result<ArrayD<f32>> {
    let name = raw.name.clone();
    let values = observe::guard(&name, || {
        let pass = observer.pass(&observer.setup().preparer.prepare(raw)?, true)?;
        let none = || Error::new(&name, "has no finite gradient", "Check its values");
        Ok(pass.attribution.ok_or_else(none)?.values)
    });
    values.map_err(|error| Error {
        subject: name,
        ..error
    })
}

/// The number of tokens that shorter texts are padded to.
fn longest_text(observer: &Observer, data: &Dataset) -> Option<usize> {
    let Port::Text { length } = observer.setup().port else {
        return None;
    };
    let mut reader = data.reader();
    let tokens = |index| match observe::sample(observer, &mut reader, index).ok()?.input {
        Input::Tokens(ids) => Some(ids.len()),
        Input::Tensor(_) => None,
    };
    length.or_else(|| (0..data.len()).filter_map(tokens).max())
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
