//! Products in 16-bit whole numbers, of which x86 multiplies twice as many at a time as of floats.
//!
//! Each row and each column is scaled to a fixed length and rounded. No sum can exceed the product
//! of the two lengths, so 32 bits hold it exactly. Value `k` shares a word with value `k + depth / 2`.

use pulp::{Simd, WithSimd};

use super::buffer::with_scratch;
use super::panels::{Panels, Rows, Scales};
use super::vector::{ROUND, V, dispatch, each_vector, geometry, opaque};

/// Elsewhere, whole numbers are no faster than floats. A browser cannot tell where it runs.
const HELPS: bool = cfg!(any(target_arch = "wasm32", target_arch = "x86_64"));
const ROW_LENGTH: f32 = 32_000.0;
const COLUMN_LENGTH: f32 = 65_000.0;
/// Rounding lengthens a row or a column by at most half of this number's root.
const DEEPEST: usize = 1 << 20;
/// Keeps the scale of a row of zeros finite.
const LEAST_SQUARE: f32 = 1e-32;

/// Rounds two floats of at most 32,767 into one word.
#[inline(always)]
fn pairing() -> impl Fn(f32, f32) -> f32 + Copy {
    let (round, mask) = opaque((ROUND, 0xffff));
    move |low, high| f32::from_bits((low + round).to_bits() & mask | (high + round).to_bits() << 16)
}

impl Panels {
    /// Whether the product saves clearly more cycles on a row than scaling it costs.
    pub fn narrowing_pays(&self) -> bool {
        let (depth, columns) = (self.depth, self.columns);
        HELPS
            && self.scales.is_none()
            && depth <= DEEPEST
            && depth * columns > 16 * depth + 4 * columns + 600
    }

    /// The same matrix in 16 bits.
    pub fn narrowed(&self) -> Self {
        assert!(self.scales.is_none() && self.depth <= DEEPEST);
        dispatch(Narrowing(self))
    }
}

struct Narrowing<'a>(&'a Panels);

impl Narrowing<'_> {
    /// For each vector of columns: its panel's first column, its own place in a row, and that row's length.
    fn strips(&self) -> Vec<[usize; 3]> {
        let (lanes, vectors) = geometry();
        let padded = self.0.columns.next_multiple_of(lanes);
        let strips = (0..padded).step_by(lanes).map(|column| {
            let first = column - column % (lanes * vectors);
            [first, column - first, (padded - first).min(lanes * vectors)]
        });
        strips.collect()
    }

    #[inline(always)]
    fn weights<S: Simd>(&self, simd: S, [first, at, width]: [usize; 3], row: usize) -> V<S> {
        V::read(
            simd,
            &self.0.values[first * self.0.depth + row * width + at..],
        )
    }

    /// For each row, the root of its length, once all columns have the same.
    #[inline(always)]
    fn balance<S: Simd>(&self, simd: S) -> Vec<f32> {
        let mut sums = vec![V::splat(simd, 0.0); self.0.depth];
        for strip in self.strips() {
            let mut squares = V::splat(simd, LEAST_SQUARE);
            for row in 0..self.0.depth {
                let weights = self.weights(simd, strip, row);
                squares = weights.mul_add(weights, squares);
            }
            let shares = squares.each(|square| 1.0 / square);
            for (row, sum) in sums.iter_mut().enumerate() {
                let weights = self.weights(simd, strip, row);
                *sum = (weights * weights).mul_add(shares, *sum);
            }
        }
        let mut roots = vec![0.0; sums.len()];
        for (root, sum) in roots.iter_mut().zip(sums) {
            *root = sum.sum().sqrt().sqrt();
        }
        roots
    }
}

impl WithSimd for Narrowing<'_> {
    type Output = Panels;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Panels {
        let (inputs, depth, half) = (self.balance(simd), self.0.depth, self.0.depth.div_ceil(2));
        let inverse = inputs.iter().map(|&x| if x == 0.0 { 0.0 } else { 1.0 / x });
        // Past an odd depth, any row will do with a factor of 0.
        let inverse = Vec::from_iter(inverse.chain([0.0]));
        let (mut narrow, mut outputs) = (Panels::zeros(half, self.0.columns), Vec::new());
        let pair = pairing();
        for strip @ [first, at, width] in self.strips() {
            let [mut squares, mut peaks] = [V::splat(simd, LEAST_SQUARE); 2];
            for (row, &factor) in inverse[..depth].iter().enumerate() {
                let weights = self.weights(simd, strip, row).times(factor);
                squares = weights.mul_add(weights, squares);
                peaks = peaks.at_least(weights * weights);
            }
            // A column gets its length, unless its largest weight would then pass 16 bits.
            let steps = (squares.each(|sum| sum.sqrt() / COLUMN_LENGTH))
                .at_least(peaks.each(|peak| peak.sqrt() / ROW_LENGTH));
            let factors = steps.each(|step| 1.0 / step);
            let words = &mut narrow.values[first * half + at..];
            for row in 0..half {
                let low = self.weights(simd, strip, row).times(inverse[row]);
                let high = self.weights(simd, strip, (row + half).min(depth - 1));
                let high = high.times(inverse[row + half]);
                ((low * factors).with(high * factors, pair)).write(&mut words[row * width..]);
            }
            outputs.resize(first + at + V::<S>::LANES, 0.0);
            steps.write(&mut outputs[first + at..]);
        }
        narrow.skips_zeros = self.0.skips_zeros;
        narrow.scales = Some(Scales { inputs, outputs });
        narrow
    }
}

impl Scales {
    /// Lends these rows as words, and the step between whole numbers in each.
    pub fn with_words(&self, rows: &Rows, work: impl FnOnce(&Rows, &[f32])) {
        let (count, half) = (rows.starts.len(), self.inputs.len().div_ceil(2));
        // Rows that lie a power of two apart would share the same few cache sets.
        let stride = half + if half.is_multiple_of(128) { 16 } else { 0 };
        let batch = (2 * 1024 / (2 * half)).clamp(1, 16);
        with_scratch(count * (stride + 1) + batch * 2 * half, |scratch| {
            let (words, rest) = scratch.split_at_mut(count * stride);
            let (floats, steps) = rest.split_at_mut(batch * 2 * half);
            let parts = words
                .chunks_mut(batch * stride)
                .zip(steps.chunks_mut(batch));
            for (starts, (words, steps)) in rows.starts.chunks(batch).zip(parts) {
                dispatch(Gather {
                    rows: &Rows { starts, ..*rows },
                    balance: &self.inputs,
                    floats,
                    squares: steps,
                });
                dispatch(
                    #[inline(always)]
                    || round(floats, half, words, stride, steps),
                );
            }
            let rows = Rows {
                values: words,
                starts: &Vec::from_iter((0..count).map(|row| row * stride)),
                segments: &[0],
                run: half,
            };
            work(&rows, steps);
        });
    }
}

/// Copies balanced rows, each padded to an even length, and sums their squares.
struct Gather<'a> {
    rows: &'a Rows<'a>,
    balance: &'a [f32],
    floats: &'a mut [f32],
    squares: &'a mut [f32],
}

impl WithSimd for Gather<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Rows { values, run, .. } = *self.rows;
        let (lanes, depth) = (V::<S>::LANES, self.balance.len());
        assert_eq!(self.rows.segments.len() * run, depth);
        let copies = self.floats.chunks_exact_mut(depth.next_multiple_of(2));
        for ((start, copy), square) in self.rows.starts.iter().zip(copies).zip(self.squares) {
            copy[copy.len() - 1] = 0.0;
            let [mut even, mut odd] = [V::splat(simd, 0.0); 2];
            for (index, segment) in self.rows.segments.iter().enumerate() {
                let from = values[start + segment..][..run].as_ptr();
                // SAFETY: all three have `run` floats from here on.
                unsafe {
                    let by = self.balance.as_ptr().add(index * run);
                    let to = copy.as_mut_ptr().add(index * run);
                    let add = {
                        #[inline(always)]
                        |at: usize, count: usize, sum: V<S>| {
                            let x = V::load(simd, from.add(at), count)
                                * V::load(simd, by.add(at), count);
                            x.store(to.add(at), count);
                            x.mul_add(x, sum)
                        }
                    };
                    let mut at = 0;
                    while at + 2 * lanes <= run {
                        (even, odd) = (add(at, lanes, even), add(at + lanes, lanes, odd));
                        at += 2 * lanes;
                    }
                    each_vector::<S>(
                        run - at,
                        #[inline(always)]
                        |more, count| even = add(at + more, count, even),
                    );
                }
            }
            *square = (even + odd).sum();
        }
    }
}

/// `steps` comes with each row's squared length.
#[inline(always)]
fn round(floats: &[f32], half: usize, words: &mut [f32], stride: usize, steps: &mut [f32]) {
    for step in steps.iter_mut() {
        *step = (*step + LEAST_SQUARE).sqrt() * (1.0 / ROW_LENGTH);
    }
    let pair = pairing();
    let rows = floats
        .chunks_exact(2 * half)
        .zip(words.chunks_exact_mut(stride));
    for ((floats, words), step) in rows.zip(steps) {
        let (factor, (low, high)) = (1.0 / *step, floats.split_at(half));
        for ((word, low), high) in words.iter_mut().zip(low).zip(high) {
            *word = pair(low * factor, high * factor);
        }
    }
}

/// How a product's sums become floats. The pointers are null where they are floats already.
#[derive(Clone, Copy)]
pub struct Steps {
    pub rows: *const f32,
    pub columns: *const f32,
}

impl Steps {
    pub const NONE: Self = Self {
        rows: std::ptr::null(),
        columns: std::ptr::null(),
    };

    /// For the columns from `first` on.
    pub fn skip(self, first: usize) -> Self {
        Self {
            columns: self.columns.wrapping_add(first),
            ..self
        }
    }

    /// # Safety
    /// If `NARROW`, that row and that vector of columns have their steps.
    #[inline(always)]
    pub unsafe fn restore<S: Simd, const NARROW: bool>(
        self,
        simd: S,
        sums: V<S>,
        [row, vector]: [usize; 2],
    ) -> V<S> {
        if !NARROW {
            return sums;
        }
        let lanes = V::<S>::LANES;
        unsafe {
            let columns = V::load(simd, self.columns.add(vector * lanes), lanes);
            (sums.counted() * columns).times(*self.rows.add(row))
        }
    }
}
