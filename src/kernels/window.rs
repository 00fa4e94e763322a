//! The geometry of a sliding window, and the padding that lets kernels ignore borders.

use std::ops::Range;

use super::buffer::with_scratch;

/// A window along one axis: tap `t` of output `o` lies on input `o·stride + t·dilation − pad`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub input: usize,
    pub output: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    pub pad: usize,
}

impl Span {
    /// Each of `len` positions on its own.
    pub fn pointwise(len: usize) -> Self {
        Self {
            input: len,
            output: len,
            taps: 1,
            stride: 1,
            dilation: 1,
            pad: 0,
        }
    }

    /// The input under a tap, or `None` where it is padding.
    #[inline(always)]
    pub fn source(&self, output: usize, tap: usize) -> Option<usize> {
        (output * self.stride + tap * self.dilation)
            .checked_sub(self.pad)
            .filter(|&at| at < self.input)
    }

    /// The padded inputs that `outputs` neighbouring outputs read.
    pub fn reach(&self, outputs: usize) -> usize {
        (outputs - 1) * self.stride + (self.taps - 1) * self.dilation + 1
    }

    /// The unit-stride window that computes this one's adjoint from flipped weights, once the
    /// input is spread `stride` apart.
    pub(super) fn mirrored(&self) -> Option<Self> {
        Some(Self {
            input: self.output,
            output: self.input,
            stride: 1,
            pad: (self.reach(1) - 1).checked_sub(self.pad)?,
            ..*self
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub y: Span,
    pub x: Span,
}

impl Window {
    pub fn pointwise(positions: usize) -> Self {
        Self {
            y: Span::pointwise(1),
            x: Span::pointwise(positions),
        }
    }

    pub fn inputs(&self) -> usize {
        self.y.input * self.x.input
    }

    pub fn outputs(&self) -> usize {
        self.y.output * self.x.output
    }

    pub(super) fn taps(&self) -> usize {
        self.y.taps * self.x.taps
    }

    /// The pixels from the first tap to each tap, in a padded image of this width.
    pub(super) fn offsets(&self, width: usize) -> impl Iterator<Item = usize> {
        let Self { y, x } = *self;
        (0..self.taps())
            .map(move |tap| tap / x.taps * y.dilation * width + tap % x.taps * x.dilation)
    }

    /// No size is zero, and no index into a padded image of this many channels can overflow.
    pub fn is_sound(&self, channels: usize) -> bool {
        let extent = |s: &Span| {
            let sizes = [s.input, s.output, s.taps, s.stride, s.dilation];
            let reach =
                (s.output as f64 + 8.0) * s.stride as f64 + s.taps as f64 * s.dilation as f64;
            (!sizes.contains(&0)).then_some(reach + s.pad as f64 + s.input as f64)
        };
        let floats = extent(&self.y)
            .zip(extent(&self.x))
            .map(|(y, x)| y * x * channels as f64);
        channels > 0 && floats.is_some_and(|floats| floats < isize::MAX as f64)
    }
}

/// An image as a window sees it: in padded coordinates, its pixels `spread` apart.
pub struct Padded<'a> {
    pub image: &'a [f32],
    pub channels: usize,
    pub window: &'a Window,
    pub spread: [usize; 2],
    pub fill: f32,
}

impl<'a> Padded<'a> {
    pub fn with_zeros(image: &'a [f32], channels: usize, window: &'a Window) -> Self {
        Self {
            image,
            channels,
            window,
            spread: [1, 1],
            fill: 0.0,
        }
    }

    /// Lends a copy of these padded rows, each `width` pixels long, with `slack` floats after them.
    pub fn with_rows(
        &self,
        rows: Range<usize>,
        width: usize,
        slack: usize,
        work: impl FnOnce(&[f32]),
    ) {
        let len = rows.len() * width * self.channels;
        with_scratch(len + slack, |copy| {
            for (y, row) in rows.zip(copy.chunks_exact_mut(width * self.channels)) {
                self.copy_row(y, row);
            }
            work(copy);
        });
    }

    fn copy_row(&self, padded_y: usize, row: &mut [f32]) {
        let (Window { y, x }, channels) = (self.window, self.channels);
        let source = padded_y
            .checked_sub(y.pad)
            .filter(|at| at % self.spread[0] == 0 && at / self.spread[0] < y.input);
        let Some(at) = source else {
            return row.fill(self.fill);
        };
        let source = &self.image[at / self.spread[0] * x.input * channels..][..x.input * channels];
        let (left, rest) = row.split_at_mut((x.pad * channels).min(row.len()));
        left.fill(self.fill);
        if self.spread[1] == 1 {
            let (middle, right) = rest.split_at_mut(source.len().min(rest.len()));
            middle.copy_from_slice(&source[..middle.len()]);
            right.fill(self.fill);
        } else {
            rest.fill(self.fill);
            let slots = rest.chunks_exact_mut(channels).step_by(self.spread[1]);
            for (slot, pixel) in slots.zip(source.chunks_exact(channels)) {
                slot.copy_from_slice(pixel);
            }
        }
    }
}

/// Takes each run of output pixels once it is complete, with the index of its first element.
pub(super) type Done<'a> = &'a mut dyn FnMut(usize, &mut [f32]);
