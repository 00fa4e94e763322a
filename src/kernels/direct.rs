//! Convolution as a matrix product whose rows are read straight from the padded image.

use ndarray::{ArrayView4, ArrayView5};

use super::Window;
use super::panels::{Panels, Rows};
use super::window::{Done, Padded};

pub struct Direct {
    pub(super) groups: Vec<Panels>,
    /// Input channels in a group.
    inputs: usize,
}

impl Direct {
    pub fn new(weights: ArrayView5<f32>) -> Self {
        let (_, outputs, inputs, height, width) = weights.dim();
        let pack = |group: ArrayView4<f32>| {
            let by_tap = group.permuted_axes([2, 3, 1, 0]);
            let stack = by_tap.to_shape((height * width, inputs, outputs));
            Panels::new(stack.expect("the size is the same").view()).skipping_zeros()
        };
        Self {
            groups: weights.outer_iter().map(pack).collect(),
            inputs,
        }
    }

    pub fn run(&self, window: &Window, image: &[f32], out: &mut [f32], done: Done) {
        let Window { y, x } = window;
        let (height, width) = (y.reach(y.output), x.reach(x.output));
        if y.pad == 0 && x.pad == 0 && height <= y.input && width <= x.input {
            return self.run_padded(window, image, x.input, out, done);
        }
        Padded::with_zeros(image, self.inputs * self.groups.len(), window).with_rows(
            0..height,
            width,
            0,
            |padded| self.run_padded(window, padded, width, out, done),
        );
    }

    fn run_padded(
        &self,
        window: &Window,
        image: &[f32],
        width: usize,
        out: &mut [f32],
        done: Done,
    ) {
        let Window { y, x } = window;
        let (channels, columns) = (self.inputs * self.groups.len(), self.groups[0].columns);
        let outputs = columns * self.groups.len();
        // Neighbouring taps are one run of memory unless something lies between them.
        let joined = if x.dilation == 1 && self.groups.len() == 1 {
            x.taps
        } else {
            1
        };
        let segments: Vec<usize> = window
            .offsets(width)
            .step_by(joined)
            .map(|pixels| pixels * channels)
            .collect();
        let (mut row, mut column) = (0, 0);
        let block = self.groups[0].block();
        let mut starts = Vec::with_capacity(block);
        for (index, out) in out.chunks_mut(block * outputs).enumerate() {
            starts.clear();
            starts.extend((0..out.len() / outputs).map(|_| {
                let corner = (row * y.stride * width + column * x.stride) * channels;
                (row, column) = match column + 1 == x.output {
                    true => (row + 1, 0),
                    false => (row, column + 1),
                };
                corner
            }));
            for (group, panels) in self.groups.iter().enumerate() {
                let values = &image[group * self.inputs..];
                let rows = Rows {
                    values,
                    starts: &starts,
                    segments: &segments,
                    run: joined * self.inputs,
                };
                panels.multiply(&rows, &mut out[group * columns..], outputs);
            }
            done(index * block * outputs, out);
        }
    }
}
