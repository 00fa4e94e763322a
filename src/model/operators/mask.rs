//! Keeps attention from padding, and from later tokens.

use tract_onnx::tract_core::internal::*;

use super::{Operator, modify};

/// Takes scores as batch × heads × queries × keys. A second input has each text's length, or a flag for
/// each key, or one for each query and key.
pub struct Mask {
    pub causal: bool,
    /// Added to the scores that are masked.
    pub fill: f32,
}

impl Operator for Mask {
    const NAME: &str = "Mask";

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let &[batch, heads, queries, keys @ (1..)] = inputs[0].shape() else {
            bail!("attention has scores of shape {:?}", inputs[0].shape());
        };
        modify(inputs, |scores, rest| {
            let mask = rest.first().map(|mask| mask.cast_to::<i64>()).transpose()?;
            let shape = mask.as_ref().map_or(&[][..], |mask| mask.shape());
            let shapes = [&[][..], &[batch], &[batch, keys], &[batch, queries, keys]];
            ensure!(
                shapes.contains(&shape),
                "attention has a mask of shape {shape:?}"
            );
            let flags = match &mask {
                Some(mask) => mask.try_as_plain_ram()?.as_slice::<i64>()?,
                None => &[],
            };
            for (row, scores) in scores.chunks_mut(keys).enumerate() {
                let (text, query) = (row / queries / heads, row % queries);
                let mut open = if self.causal { query + 1 } else { keys };
                let flags = match shape.len() {
                    0 => &[][..],
                    1 => {
                        open = open.min(flags[text].max(0) as usize);
                        &[]
                    }
                    2 => &flags[text * keys..],
                    _ => &flags[(text * queries + query) * keys..],
                };
                let (seen, hidden) = scores.split_at_mut(open.min(keys));
                hidden.iter_mut().for_each(|score| *score += self.fill);
                for (score, &flag) in seen.iter_mut().zip(flags) {
                    *score += if flag > 0 { 0.0 } else { self.fill };
                }
            }
            Ok(())
        })
    }
}
