//! Chooses the layers that multiply in 16 bits, by trying each on a made-up sample.
//!
//! The sample depends on the model alone, so every worker and every job makes the same choice.

use ndarray::{Array3, Zip};
use tract_onnx::tract_core::internal::*;
use tract_onnx::tract_core::plan::eval;
use xxhash_rust::xxh3::xxh3_64;

use super::feed::Entry;
use super::graph::floats;
use super::operators::{Filter, Stage, own};
use super::{Input, Levels, Port};

const TOKENS: usize = 32;
/// Ordinary words of a usual vocabulary, and else of a tiny one.
const VOCABULARIES: [std::ops::Range<u64>; 2] = [2_000..5_000, 1..8];

/// `forward` is a part of `whole`.
pub fn narrow([forward, whole]: [&Arc<TypedSimplePlan>; 2], entry: &Entry, port: &Port) {
    let mut count = 0;
    for input in trials(entry, port) {
        // Where the model fails on the sample, the layers from there on stay in floats.
        if try_layers(forward, entry, &input, &mut count).is_ok() {
            break;
        }
    }
    // Nothing is measured in the backward pass, and rounding there changes no ReLU.
    let backward = (whole.order_without_consts().iter())
        .filter(|id| count > 0 && !forward.order_without_consts().contains(id));
    for filter in backward.filter_map(|&id| filter(whole.model().node(id))) {
        filter.narrow(None).ok();
    }
}

fn filter(node: &TypedNode) -> Option<&Filter> {
    own::<Stage>(node)?.filter.as_ref()
}

fn try_layers(
    plan: &Arc<TypedSimplePlan>,
    entry: &Entry,
    input: &Input,
    count: &mut usize,
) -> TractResult<()> {
    let values = entry.values(input)?;
    plan.spawn()?
        .run_plan_with_eval(values, |context, state, node, inputs| {
            if let Some(filter) = filter(node) {
                *count += usize::from(filter.narrow(Some(floats(&inputs[0])?))?);
            }
            eval(context, state, node, inputs)
        })
        .map(drop)
}

/// None for rows and signals, since nothing tells the scale of their numbers.
fn trials(entry: &Entry, port: &Port) -> Vec<Input> {
    match (port, entry.shape.as_deref()) {
        (Port::Image(image), Some(&[a, b, c])) => {
            let (middle, spread) = match image.levels {
                Levels::Unknown => (0.0, 2.0),
                Levels::ScaledInside | Levels::Whole => (127.5, 127.0),
            };
            vec![Input::Tensor(
                (patches([a, b, c]) * spread + middle).into_dyn(),
            )]
        }
        (Port::Text { .. }, shape) => {
            let length = shape.map_or(TOKENS, |shape| shape[0].min(TOKENS)) as u64;
            let text = |ids: std::ops::Range<u64>| {
                let id = |at: u64| ids.start + xxh3_64(&at.to_le_bytes()) % (ids.end - ids.start);
                Input::Tokens(Vec::from_iter((0..length).map(|at| id(at) as u32)).into())
            };
            VOCABULARIES.map(text).into()
        }
        _ => Vec::new(),
    }
}

/// Values between −1 and 1 with detail at every size, as photos have. Only large patches have colours.
fn patches(shape: [usize; 3]) -> Array3<f32> {
    const DOUBLINGS: [usize; 4] = [0, 2, 4, 6];
    let mut image = Array3::zeros(shape);
    for doublings in DOUBLINGS {
        let cell = |axis: usize, at: usize| match shape[axis] {
            5.. => at >> doublings,
            _ => at * usize::from(doublings > 4),
        };
        Zip::indexed(&mut image).for_each(|(a, b, c), value| {
            let key = [doublings, cell(0, a), cell(1, b), cell(2, c)].map(|it| it as u16);
            let level = f32::from(xxh3_64(bytemuck::bytes_of(&key)) as i16) / 32_768.0;
            *value += level / DOUBLINGS.len() as f32;
        });
    }
    image
}
