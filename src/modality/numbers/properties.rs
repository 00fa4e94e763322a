//! Plain measurements of a whole input, such as a signal, and the causes that they show.

use ndarray::{Array2, ArrayViewD};

use crate::evidence::{Evidence, Found, Scale, strongest};
use crate::modality::interface::{Content, Properties};
use crate::model::Input;
use crate::stats::planes::{average, mean, rms, step};
use crate::words::figures;

/// How many are named at most.
const NAMED: usize = 5;

/// The input is all that there is.
#[derive(Debug)]
pub struct Numbers;

impl Content for Numbers {
    fn properties(&self, input: &Input) -> Properties {
        match input {
            Input::Tensor(values) => measure(values.view()),
            Input::Tokens(_) => Vec::new(),
        }
    }
}

pub(super) fn measure(values: ArrayViewD<f32>) -> Properties {
    let width = values.shape().last().map_or(1, |&width| width.max(1));
    let rows = Array2::from_shape_vec(
        (values.len() / width, width),
        values.iter().copied().collect(),
    );
    let rows = rows.unwrap_or_default();
    let deviation = rms(&(&rows - mean(&rows)));
    vec![
        ("mean", mean(&rows)),
        ("deviation", deviation),
        (
            "least",
            rows.fold(f32::MAX, |least, &value| least.min(value)),
        ),
        (
            "greatest",
            rows.fold(f32::MIN, |most, &value| most.max(value)),
        ),
        ("roughness", rms(&step(rows.view(), 1)) / deviation),
        ("zeros", average(&rows, |value| f32::from(value == 0.0))),
    ]
}

pub(super) fn causes(evidence: &Evidence) -> Vec<Found> {
    let clues = evidence.clues();
    let looked_at = clues.len();
    let causes = strongest(clues, looked_at)
        .into_iter()
        .take(NAMED)
        .map(|clue| {
            let ([old, new], name) = (figures(clue.means), format!("The input's {}", clue.name));
            let summary = format!(
                "{name} is {}: {new} on average against {old}.",
                clue.word("lower", "higher")
            );
            clue.cause("input", summary, (&name, Scale::Linear), looked_at)
        });
    causes.collect()
}
