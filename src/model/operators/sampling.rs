//! The gradient of `GridSample`, by which deformable attention reads a feature map.

use tract_onnx::tract_core::internal::*;

use super::{Operator, produce};
use crate::model::graph::floats;

/// For bilinear sampling with zeros around the map. Takes the map, the grid and the output's gradient,
/// with channels first.
pub struct SamplingGradient {
    pub align_corners: bool,
    /// At the map (0) or at the grid (1).
    pub slot: usize,
}

impl Operator for SamplingGradient {
    const NAME: &str = "SamplingGradient";

    fn shapes(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TVec<TDim>>> {
        Ok(tvec![inputs[self.slot].shape.to_tvec()])
    }

    fn run(&self, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let (&[batch, channels, height, width], &[_, rows, columns, 2]) =
            (inputs[0].shape(), inputs[1].shape())
        else {
            bail!("only images can be sampled");
        };
        let (map, grid, gradient) = (
            floats(&inputs[0])?,
            floats(&inputs[1])?,
            floats(&inputs[2])?,
        );
        let (points, sides) = (rows * columns, [width, height]);
        let reach = sides.map(|side| (side as f32 - f32::from(self.align_corners)) / 2.0);
        produce(inputs[self.slot].shape(), |result| {
            result.fill(0.0);
            for point in 0..batch * points {
                let at = [0, 1].map(|axis| {
                    grid[2 * point + axis] * reach[axis] + (sides[axis] as f32 - 1.0) / 2.0
                });
                for corner in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
                    let [x, y] = [0, 1].map(|axis| at[axis].floor() + corner[axis]);
                    if !((0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y)) {
                        continue;
                    }
                    let weights = [1.0 - (at[0] - x).abs(), 1.0 - (at[1] - y).abs()];
                    let mut along = 0.0;
                    for plane in (0..channels).map(|channel| point / points * channels + channel) {
                        let source = (plane * height + y as usize) * width + x as usize;
                        let slope = gradient[plane * points + point % points];
                        match self.slot {
                            0 => result[source] += slope * weights[0] * weights[1],
                            _ => along += slope * map[source],
                        }
                    }
                    for axis in (0..2).filter(|_| self.slot == 1) {
                        result[2 * point + axis] +=
                            along * (2.0 * corner[axis] - 1.0) * weights[1 - axis] * reach[axis];
                    }
                }
            }
            Ok(())
        })
    }
}
