//! What follows a convolution: moments, scale and offset, residual and activation, done on each
//! block of output while it is still in cache.

use pulp::{Simd, WithSimd};

use super::Activation;
use super::vector::{V, dispatch, each_vector};

/// `x · scale + offset`, by channel.
#[derive(Debug, Clone, PartialEq)]
pub struct Affine {
    pub scale: Vec<f32>,
    pub offset: Vec<f32>,
}

impl Affine {
    pub fn identity(channels: usize) -> Self {
        Self {
            scale: vec![1.0; channels],
            offset: vec![0.0; channels],
        }
    }

    pub fn channels(&self) -> usize {
        self.scale.len()
    }

    /// This map, followed by `next`.
    pub fn then(&self, next: &Self) -> Self {
        let each = || 0..self.channels();
        let offset = |c: usize| {
            f64::from(self.offset[c]) * f64::from(next.scale[c]) + f64::from(next.offset[c])
        };
        Self {
            scale: each().map(|c| self.scale[c] * next.scale[c]).collect(),
            offset: each().map(|c| offset(c) as f32).collect(),
        }
    }
}

/// Running sums of each channel and its squares. They are taken about the channel's first value, so
/// that the variance of a nearly constant channel survives `f32`.
pub struct Sums {
    count: usize,
    pivot: Vec<f32>,
    plain: Vec<f32>,
    squares: Vec<f32>,
}

impl Sums {
    pub fn new(channels: usize) -> Self {
        let zeros = vec![0.0; channels];
        Self {
            count: 0,
            pivot: zeros.clone(),
            plain: zeros.clone(),
            squares: zeros,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Each channel's mean and variance.
    pub fn moments(&self) -> impl Iterator<Item = (f64, f64)> {
        let share = 1.0 / self.count as f64;
        let sums = self.pivot.iter().zip(&self.plain).zip(&self.squares);
        sums.map(move |((&pivot, &plain), &squares)| {
            let shift = f64::from(plain) * share;
            let variance = f64::from(squares) * share - shift * shift;
            (
                f64::from(pivot) + shift,
                if variance < 0.0 { 0.0 } else { variance },
            )
        })
    }
}

/// `activation(affine(x) + residual)`, with the sums of `x` on the side.
pub struct Finish<'a> {
    pub affine: &'a Affine,
    /// Shaped like the whole output.
    pub residual: Option<&'a [f32]>,
    pub activation: Activation,
    pub sums: Option<&'a mut Sums>,
}

impl<'a> Finish<'a> {
    /// The affine map alone.
    pub fn plain(affine: &'a Affine) -> Self {
        Self {
            affine,
            residual: None,
            activation: Activation::NONE,
            sums: None,
        }
    }

    /// Finishes whole pixels in place. `values[0]` is element `start` of the output.
    pub fn apply(&mut self, start: usize, values: &mut [f32]) {
        let channels = self.affine.channels();
        assert!(channels > 0 && values.len().is_multiple_of(channels));
        assert_eq!(self.affine.offset.len(), channels);
        assert!(
            self.sums
                .as_ref()
                .is_none_or(|sums| sums.pivot.len() == channels)
        );
        // A block is walked one vector of channels at a time, so it must fit the first-level cache.
        let block = (6 * 1024 / channels).clamp(8, 96) * channels;
        for (index, values) in values.chunks_mut(block).enumerate() {
            if let Some(sums) = &mut self.sums {
                if sums.count == 0 {
                    sums.pivot.copy_from_slice(&values[..channels]);
                }
                sums.count += values.len() / channels;
            }
            let (bounds, curve) = match self.activation {
                Activation::Clamp { low, high } => ((low, high), None),
                curve => ((f32::NEG_INFINITY, f32::INFINITY), Some(curve)),
            };
            dispatch(Block {
                residual: self
                    .residual
                    .map(|all| &all[start + index * block..][..values.len()]),
                values,
                affine: self.affine,
                bounds,
                sums: self.sums.as_deref_mut(),
            });
            if let Some(curve) = curve {
                curve.apply(values);
            }
        }
    }
}

struct Block<'a> {
    values: &'a mut [f32],
    affine: &'a Affine,
    residual: Option<&'a [f32]>,
    bounds: (f32, f32),
    sums: Option<&'a mut Sums>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match (self.sums.is_some(), self.residual.is_some()) {
            (true, true) => self.run::<S, true, true>(simd),
            (true, false) => self.run::<S, true, false>(simd),
            (false, true) => self.run::<S, false, true>(simd),
            (false, false) => self.run::<S, false, false>(simd),
        }
    }
}

impl Block<'_> {
    #[inline(always)]
    fn run<S: Simd, const SUMS: bool, const RESIDUAL: bool>(self, simd: S) {
        let (channels, len) = (self.affine.channels(), self.values.len());
        let (values, residual) = (
            self.values.as_mut_ptr(),
            self.residual.unwrap_or_default().as_ptr(),
        );
        let (low, high) = (V::splat(simd, self.bounds.0), V::splat(simd, self.bounds.1));
        let [pivots, plains, squares] = self.sums.map_or([std::ptr::null_mut(); 3], |sums| {
            [&mut sums.pivot, &mut sums.plain, &mut sums.squares].map(|v| v.as_mut_ptr())
        });
        each_vector::<S>(
            channels,
            #[inline(always)]
            // SAFETY: `apply` checked that every per-channel array has `channels` entries, and that
            // the values and the residual are the same whole number of pixels.
            |channel, count| unsafe {
                let scale = V::load(simd, self.affine.scale.as_ptr().add(channel), count);
                let offset = V::load(simd, self.affine.offset.as_ptr().add(channel), count);
                let zero = V::splat(simd, 0.0);
                let pivot = if SUMS {
                    V::load(simd, pivots.add(channel), count)
                } else {
                    zero
                };
                let (mut plain, mut square, mut at) = (zero, zero, channel);
                while at < len {
                    let x = V::load(simd, values.add(at), count);
                    if SUMS {
                        let distance = x - pivot;
                        plain = plain + distance;
                        square = distance.mul_add(distance, square);
                    }
                    let mut y = x.mul_add(scale, offset);
                    if RESIDUAL {
                        y = y + V::load(simd, residual.add(at), count);
                    }
                    y.at_least(low).at_most(high).store(values.add(at), count);
                    at += channels;
                }
                if SUMS {
                    for (total, part) in
                        [(plains.add(channel), plain), (squares.add(channel), square)]
                    {
                        (V::load(simd, total, count) + part).store(total, count);
                    }
                }
            },
        );
    }
}
