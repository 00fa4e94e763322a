//! Convolution and its adjoint: the choice of algorithm, and the checks that they all rely on.

use ndarray::{Array5, ArrayView5, s};

use super::depthwise::Depthwise;
use super::direct::Direct;
use super::scatter::Scatter;
use super::vector::geometry;
use super::winograd::Winograd;
use super::{Finish, Span, Window};

/// Weights, packed for the algorithm that suits their window.
pub struct Convolution {
    algorithm: Algorithm,
    window: Window,
    channels: (usize, usize),
    /// Every pixel is treated alike and alone, so any number of them will do.
    pointwise: bool,
}

enum Algorithm {
    Direct(Direct),
    Winograd(Winograd),
    Depthwise(Depthwise),
    Scatter(Scatter),
}

impl Convolution {
    /// `weights` is groups × outputs × inputs × height × width, with any strides.
    pub fn new(weights: ArrayView5<f32>, window: Window) -> Self {
        let (groups, outputs, inputs, ..) = weights.dim();
        let channels = checked_channels(weights, &window);
        let alone = |span: Span| span == Span::pointwise(span.input);
        let algorithm = if groups > 1 && outputs == 1 && inputs == 1 {
            Algorithm::Depthwise(Depthwise::new(weights, [1, 1]))
        } else {
            let merged = merge_narrow_groups(weights);
            let weights = merged
                .as_ref()
                .map_or(weights.view(), |merged| merged.view());
            if Winograd::pays(weights, &window) {
                Algorithm::Winograd(Winograd::new(weights))
            } else {
                Algorithm::Direct(Direct::new(weights))
            }
        };
        Self {
            algorithm,
            window,
            channels,
            pointwise: alone(window.y) && alone(window.x),
        }
    }

    /// The adjoint of [`Self::new`] with the same arguments: it takes that one's outputs to its
    /// inputs. This is both the backward pass and the transposed convolution.
    pub fn adjoint(weights: ArrayView5<f32>, window: Window) -> Self {
        let (groups, outputs, inputs, ..) = weights.dim();
        let (to, from) = checked_channels(weights, &window);
        let swapped = weights.permuted_axes([0, 2, 1, 3, 4]);
        let flipped = swapped.slice(s![.., .., .., ..;-1, ..;-1]);
        let spread = [window.y.stride, window.x.stride];
        let mirrored = window
            .y
            .mirrored()
            .zip(window.x.mirrored())
            .map(|(y, x)| Window { y, x });
        let (algorithm, window) = match mirrored {
            Some(mirrored) if groups > 1 && outputs == 1 && inputs == 1 => (
                Algorithm::Depthwise(Depthwise::new(flipped, spread)),
                mirrored,
            ),
            // With few channels to write, a direct tile would be mostly padding.
            Some(mirrored) if spread == [1, 1] && (to > 4 || window.taps() == 1) => {
                return Self::new(flipped, mirrored);
            }
            _ => (Algorithm::Scatter(Scatter::new(weights)), window),
        };
        Self {
            algorithm,
            window,
            channels: (from, to),
            pointwise: false,
        }
    }

    /// Overwrites `output` with the finished convolution of the images in `input`.
    pub fn run(&self, input: &[f32], output: &mut [f32], finish: &mut Finish) {
        let (from, to) = self.channels;
        let window = if self.pointwise {
            Window::pointwise((input.len() / from).max(1))
        } else {
            self.window
        };
        let (reads, writes) = match self.algorithm {
            Algorithm::Scatter(_) => (window.outputs() * from, window.inputs() * to),
            _ => (window.inputs() * from, window.outputs() * to),
        };
        assert!(input.len().is_multiple_of(reads) && output.len() == input.len() / reads * writes);
        assert_eq!(finish.affine.channels(), to);
        for (index, (image, out)) in input
            .chunks(reads)
            .zip(output.chunks_mut(writes))
            .enumerate()
        {
            let done = &mut |start: usize, values: &mut [f32]| {
                finish.apply(index * writes + start, values)
            };
            match &self.algorithm {
                Algorithm::Direct(kernel) => kernel.run(&window, image, out, done),
                Algorithm::Winograd(kernel) => kernel.run(&window, image, out, done),
                Algorithm::Depthwise(kernel) => kernel.run(&window, image, out, done),
                Algorithm::Scatter(kernel) => kernel.run(&window, image, out, done),
            }
        }
    }
}

fn checked_channels(weights: ArrayView5<f32>, window: &Window) -> (usize, usize) {
    let (groups, outputs, inputs, height, width) = weights.dim();
    assert!(!weights.is_empty() && window.is_sound(groups * inputs.max(outputs)));
    assert_eq!((height, width), (window.y.taps, window.x.taps));
    (groups * inputs, groups * outputs)
}

/// Joins groups into block-diagonal ones that fill two vectors. The zeros cost less than idle lanes.
fn merge_narrow_groups(weights: ArrayView5<f32>) -> Option<Array5<f32>> {
    let (groups, outputs, inputs, height, width) = weights.dim();
    let join = (2..=2 * geometry().0 / outputs).rfind(|join| groups.is_multiple_of(*join))?;
    let mut merged = Array5::zeros((groups / join, outputs * join, inputs * join, height, width));
    for (group, block) in weights.outer_iter().enumerate() {
        let (o, i) = (group % join * outputs, group % join * inputs);
        merged
            .slice_mut(s![group / join, o..o + outputs, i..i + inputs, .., ..])
            .assign(&block);
    }
    Some(merged)
}
