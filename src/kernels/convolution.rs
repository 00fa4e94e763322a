//! Convolution and its adjoint: the choice of algorithm, and the checks that they all rely on.

use ndarray::{Array5, ArrayView5, s};

use super::depthwise::Depthwise;
use super::direct::Direct;
use super::panels::Panels;
use super::scatter::Scatter;
use super::vector::geometry;
use super::winograd::Winograd;
use super::{Affine, Finish, Span, Sums, Window};

/// The error that 16 bits may add to a layer: its root mean square over the channels, each in units
/// of its own deviation.
const TOLERATED: f64 = 2e-3;
/// So many rows of a dense layer show that error, and fewer than the least show no deviation.
const TRIED_ROWS: std::ops::Range<usize> = 16..32;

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

    fn panels(&mut self) -> Vec<&mut Panels> {
        match &mut self.algorithm {
            Algorithm::Direct(kernel) => kernel.groups.iter_mut().collect(),
            Algorithm::Scatter(kernel) => kernel.groups.iter_mut().collect(),
            Algorithm::Winograd(kernel) => kernel.groups.iter_mut().flatten().collect(),
            Algorithm::Depthwise(_) => Vec::new(),
        }
    }

    /// Multiplies in 16 bits from now on if that is faster, and says whether it does. With a `trial`
    /// input, it must also be exact enough on that.
    pub fn narrow(&mut self, trial: Option<&[f32]>) -> bool {
        if !self.panels().first().is_some_and(|it| it.narrowing_pays()) {
            return false;
        }
        let (from, to) = self.channels;
        let trial = trial.map(|input| match self.pointwise {
            true => {
                let rows = input.chunks(from);
                let step = rows.len().div_ceil(TRIED_ROWS.end).max(1);
                rows.step_by(step).flatten().copied().collect()
            }
            false => input.to_vec(),
        });
        if (trial.as_ref()).is_some_and(|input| self.written(input) < TRIED_ROWS.start * to) {
            return false;
        }
        let exact = trial.as_ref().map(|input| self.outputs(input));
        let swap = |panels: &mut Panels| std::mem::replace(panels, panels.narrowed());
        let floats = Vec::from_iter(self.panels().into_iter().map(swap));
        let holds = trial.zip(exact).is_none_or(|(input, (exact, sums))| {
            error(&self.outputs(&input).0, &exact, &sums) <= TOLERATED
        });
        if !holds {
            for (panels, floats) in self.panels().into_iter().zip(floats) {
                *panels = floats;
            }
        }
        holds
    }

    /// How many floats the output has.
    fn written(&self, input: &[f32]) -> usize {
        let (_, reads, writes) = self.sizes(input);
        input.len() / reads * writes
    }

    fn outputs(&self, input: &[f32]) -> (Vec<f32>, Sums) {
        let (identity, mut sums) = (
            Affine::identity(self.channels.1),
            Sums::new(self.channels.1),
        );
        let mut output = vec![0.0; self.written(input)];
        let finish = &mut Finish {
            sums: Some(&mut sums),
            ..Finish::plain(&identity)
        };
        self.run(input, &mut output, finish);
        (output, sums)
    }

    /// The window for this input, and the floats in one image before and after it.
    fn sizes(&self, input: &[f32]) -> (Window, usize, usize) {
        let (from, to) = self.channels;
        let window = if self.pointwise {
            Window::pointwise((input.len() / from).max(1))
        } else {
            self.window
        };
        match self.algorithm {
            Algorithm::Scatter(_) => (window, window.outputs() * from, window.inputs() * to),
            _ => (window, window.inputs() * from, window.outputs() * to),
        }
    }

    /// Overwrites `output` with the finished convolution of the images in `input`.
    pub fn run(&self, input: &[f32], output: &mut [f32], finish: &mut Finish) {
        let (window, reads, writes) = self.sizes(input);
        assert!(input.len().is_multiple_of(reads) && output.len() == input.len() / reads * writes);
        assert_eq!(finish.affine.channels(), self.channels.1);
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

/// As [`TOLERATED`] measures it. `sums` are those of `exact`.
fn error(found: &[f32], exact: &[f32], sums: &Sums) -> f64 {
    let mut squares = vec![0.0; exact.len() / sums.count()];
    let width = squares.len();
    for (found, exact) in found.chunks(width).zip(exact.chunks(width)) {
        for ((square, found), exact) in squares.iter_mut().zip(found).zip(exact) {
            *square += (found - exact) * (found - exact);
        }
    }
    let shares = squares.iter().zip(sums.moments());
    let shares = shares.map(|(&square, (_, variance))| f64::from(square) / (variance + 1e-40));
    (shares.sum::<f64>() / exact.len() as f64).sqrt()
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
