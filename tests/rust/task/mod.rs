//! What outputs are taken for, and what is made of them.

mod boxes;
mod claims;
mod recognition;

use driftloupe::files::{File, ModelFiles};
use driftloupe::model::Of;
use driftloupe::observe::{Draft, Precedent, Setup};
use driftloupe::profile::{Against, Plan};
use driftloupe::{Options, Result, TaskName};
use prost::Message;

use crate::model::graphs::proto;

fn setup(model: Vec<u8>, config: &str, task: Option<TaskName>) -> Result<Setup> {
    let files = ModelFiles {
        companions: vec![File::from_bytes("config.json", config.to_owned())],
        ..File::from_bytes("model.onnx", model).into()
    };
    let options = Options {
        task,
        of: Of::Probability,
        ..Options::default()
    };
    let plan = Plan::check(&options, Against::Samples);
    Setup::new(Draft::read(&files)?, &options, plan, Precedent::Convention)
}

fn program(shape: &[usize], program: &str) -> Vec<u8> {
    proto(shape, 17, program).encode_to_vec()
}
