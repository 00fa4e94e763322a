//! Our plan of each model beside stock tract's, natively and on one thread. Ours also takes every
//! layer's moments; tract's only computes the output.
//!
//! Usage: cargo bench --bench tract -- FOLDER..., each with a `model.onnx` and a `tensors.npy`.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use driftloupe::model::{Input, Model, Onnx, Settings};
use ndarray::{ArrayD, Axis};
use tract_onnx::prelude::*;

fn compare(folder: &Path) -> Result<(), Box<dyn Error>> {
    let (model, tensors) = (
        std::fs::read(folder.join("model.onnx"))?,
        std::fs::read(folder.join("tensors.npy"))?,
    );
    let tensors = npyz::NpyFile::new(&tensors[..])?;
    let shape: Vec<usize> = tensors.shape().iter().map(|&size| size as usize).collect();
    let tensors = ArrayD::<f32>::from_shape_vec(&*shape, tensors.into_vec()?)?;
    let stock = tract_onnx::onnx()
        .model_for_read(&mut &model[..])?
        .into_optimized()?
        .into_runnable()?;
    let ours = Model::new(
        Onnx::read("model.onnx", model.into(), &|_| None)?,
        &shape[1..],
        Settings::default(),
        &mut |outputs| Ok(driftloupe::task::classes::reading(outputs)),
    )?;

    let mut times = [Vec::new(), Vec::new()];
    for sample in tensors.outer_iter().take(15) {
        let start = Instant::now();
        ours.run(&Input::Tensor(sample.to_owned()))?;
        times[0].push(start.elapsed());
        let start = Instant::now();
        stock.run(tvec![sample.insert_axis(Axis(0)).to_owned().into_tvalue()])?;
        times[1].push(start.elapsed());
    }
    let [ours, stock] = times.map(|mut times: Vec<Duration>| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    });
    println!(
        "{}: {ours:.2} ms against {stock:.2} ms, a lead of {:.2}",
        folder.display(),
        stock / ours
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folders = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench");
    folders
        .into_iter()
        .try_for_each(|folder| compare(Path::new(&folder)))
}
