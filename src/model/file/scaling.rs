//! Whether a graph scales its pixels itself, as Keras models often do.

use tract_onnx::pb::GraphProto;

use crate::model::spell::Surroundings;

/// Steps on values from 0 to 1 are far smaller, and those on levels far larger.
const MANY_LEVELS: f32 = 30.0;

/// Whether the first arithmetic on an input only makes sense on levels from 0 to 255.
pub fn expects_levels(graph: &GraphProto, input: &str) -> bool {
    let (around, mut value) = (Surroundings::of(graph), input);
    for node in &graph.node {
        let Some(slot) = node.input.iter().position(|name| name == value) else {
            continue;
        };
        let other = node.input.get(usize::from(slot == 0));
        match (
            &*node.op_type,
            other.and_then(|name| around.number(name)),
            slot,
        ) {
            ("Shape", ..) => {}
            ("Mul", Some(factor), _) => return factor > 0.0 && factor * MANY_LEVELS < 1.0,
            ("Div" | "Sub", Some(number), 0) => return number > MANY_LEVELS,
            ("Add", Some(term), _) => return term < -MANY_LEVELS,
            (
                "Cast" | "Identity" | "Transpose" | "Reshape" | "Unsqueeze" | "Gather" | "Slice"
                | "Resize",
                _,
                0,
            ) => {
                value = node.output.first().map_or(value, String::as_str);
            }
            _ => return false,
        }
    }
    false
}
