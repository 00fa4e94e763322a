//! The matrix product behind every convolution, Gram matrix and permutation test.

use ndarray::{Array2, ArrayView2, Axis, s};
use pulp::{Simd, WithSimd};

use super::narrow::Steps;
use super::panels::{Panels, Rows};
use super::sparse;
use super::vector::{V, dispatch, geometry};

impl Panels {
    /// Multiplies `rows` by this matrix. Row `i` of the product starts at `out[i * stride]`.
    pub fn multiply(&self, rows: &Rows, out: &mut [f32], stride: usize) {
        let (Some(start), Some(segment)) = (rows.starts.iter().max(), rows.segments.iter().max())
        else {
            return;
        };
        assert!(rows.run > 0 && rows.segments.len().checked_mul(rows.run) == Some(self.inputs()));
        assert!(start.saturating_add(*segment).saturating_add(rows.run) <= rows.values.len());
        let last = (rows.starts.len() - 1).saturating_mul(stride);
        assert!(last.saturating_add(self.columns) <= out.len());
        // SAFETY: checked just above. Words are as many rows as these, and as deep as the panels.
        unsafe {
            match &self.scales {
                None => self.product::<false>(rows, Steps::NONE, out.as_mut_ptr(), stride),
                Some(scales) => scales.with_words(rows, |words, steps| {
                    let steps = Steps {
                        rows: steps.as_ptr(),
                        columns: scales.outputs.as_ptr(),
                    };
                    self.product::<true>(words, steps, out.as_mut_ptr(), stride)
                }),
            }
        }
    }

    /// # Safety
    /// `rows` and `out` pass the checks of [`Self::multiply`]. If `NARROW`, `steps` covers both.
    unsafe fn product<const NARROW: bool>(
        &self,
        rows: &Rows,
        steps: Steps,
        out: *mut f32,
        stride: usize,
    ) {
        let (lanes, vectors) = geometry();
        let done = if self.skips_zeros {
            sparse::worthwhile_columns(self, rows)
        } else {
            0
        };
        if done > 0 {
            unsafe { sparse::multiply::<NARROW>(self, done, rows, steps, out, stride) };
        }
        for first in (done..self.columns).step_by(lanes * vectors) {
            dispatch(Strip::<NARROW> {
                rows,
                panel: self.values[first * self.depth..].as_ptr(),
                width: (self.columns - first).min(lanes * vectors),
                steps: steps.skip(first),
                out: out.wrapping_add(first),
                stride,
            });
        }
    }

    /// How many rows to multiply at a time. Small matrices stay in cache anyway, so the product
    /// should too; large ones should be streamed from memory as few times as possible.
    pub fn block(&self) -> usize {
        let rows = if self.values.len() > 64 * 1024 {
            (128 * 1024 / self.depth).clamp(132, 252)
        } else {
            (8 * 1024 / (self.depth + self.columns)).clamp(24, 252)
        };
        rows / 12 * 12
    }
}

/// All rows times one panel. Only [`Panels::multiply`] makes one, after checking its bounds.
struct Strip<'a, const NARROW: bool> {
    rows: &'a Rows<'a>,
    panel: *const f32,
    width: usize,
    steps: Steps,
    out: *mut f32,
    stride: usize,
}

impl<const NARROW: bool> WithSimd for Strip<'_, NARROW> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.width.div_ceil(V::<S>::LANES) {
            4 if const { V::<S>::TILE.1 == 4 } => self.tiles::<S, 4>(simd),
            3 if const { V::<S>::TILE.1 == 4 } => self.tiles::<S, 3>(simd),
            2 => self.tiles::<S, 2>(simd),
            _ => self.tiles::<S, 1>(simd),
        }
    }
}

impl<const NARROW: bool> Strip<'_, NARROW> {
    #[inline(always)]
    fn tiles<S: Simd, const VECTORS: usize>(&self, simd: S) {
        let (count, mut row) = (self.rows.starts.len(), 0);
        if const { V::<S>::TILE.0 == 6 } {
            while row + 6 <= count {
                row += self.tile::<S, 6, VECTORS>(simd, row);
            }
        }
        while row + 4 <= count {
            row += self.tile::<S, 4, VECTORS>(simd, row);
        }
        if row + 2 <= count {
            row += self.tile::<S, 2, VECTORS>(simd, row);
        }
        if row < count {
            self.tile::<S, 1, VECTORS>(simd, row);
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        first: usize,
    ) -> usize {
        let (lanes, zero) = (V::<S>::LANES, V::splat(simd, 0.0));
        let mut sums = [[zero; VECTORS]; ROWS];
        // SAFETY: `multiply` checked the furthest row, segment and output. The panel holds `depth`
        // aligned rows of `VECTORS` vectors.
        unsafe {
            let mut rows = [self.rows.values.as_ptr(); ROWS];
            for (i, row) in rows.iter_mut().enumerate() {
                *row = row.add(*self.rows.starts.get_unchecked(first + i));
            }
            let mut panel = self.panel;
            for &segment in self.rows.segments {
                let (mut at, end) = (segment, segment + self.rows.run);
                loop {
                    let mut weights = [zero; VECTORS];
                    for (j, weight) in weights.iter_mut().enumerate() {
                        *weight = V::load(simd, panel.add(j * lanes), lanes);
                    }
                    for (row, sums) in rows.iter().zip(&mut sums) {
                        let value = V::broadcast_in_order(simd, row.add(at));
                        for (sum, weight) in sums.iter_mut().zip(weights) {
                            *sum = value.step::<NARROW>(weight, *sum);
                        }
                    }
                    panel = panel.add(VECTORS * lanes);
                    at += 1;
                    if at == end {
                        break;
                    }
                }
            }
            let last = self.width - (VECTORS - 1) * lanes;
            for (i, sums) in sums.iter().enumerate() {
                let out = self.out.add((first + i) * self.stride);
                for (j, sum) in sums.iter().enumerate() {
                    let sum = self.steps.restore::<S, NARROW>(simd, *sum, [first + i, j]);
                    sum.store(
                        out.add(j * lanes),
                        if j + 1 < VECTORS { lanes } else { last },
                    );
                }
            }
        }
        ROWS
    }
}

/// Long sums are taken in pieces, which keeps a panel in cache and limits rounding.
const DEPTH: usize = 512;

/// `a · b`, for any strides.
pub fn matmul(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    assert_eq!(a.ncols(), b.nrows());
    let mut product: Option<Array2<f32>> = None;
    let shape = (a.nrows(), b.ncols());
    for (a, b) in a
        .axis_chunks_iter(Axis(1), DEPTH)
        .zip(b.axis_chunks_iter(Axis(0), DEPTH))
    {
        let (a, panels) = (a.as_standard_layout(), Panels::new(b.insert_axis(Axis(0))));
        let values = a.as_slice().expect("the layout is standard");
        let starts: Vec<usize> = (0..shape.0).map(|row| row * panels.depth).collect();
        let mut part = vec![0.0; shape.0 * shape.1];
        let block = panels.block();
        for (starts, out) in starts
            .chunks(block)
            .zip(part.chunks_mut(block * shape.1.max(1)))
        {
            let rows = Rows {
                values,
                starts,
                segments: &[0],
                run: panels.depth,
            };
            panels.multiply(&rows, out, shape.1);
        }
        let part = Array2::from_shape_vec(shape, part).expect("the length is the shape's");
        product = Some(match product {
            Some(sum) => sum + part,
            None => part,
        });
    }
    product.unwrap_or_else(|| Array2::zeros(shape))
}

/// `a · aᵀ`. Only the blocks on and below the diagonal are computed.
pub fn gram(a: ArrayView2<f32>) -> Array2<f32> {
    const BLOCK: usize = 64;
    const MIRRORED: usize = 16;
    let (a, size) = (a.as_standard_layout(), a.nrows());
    let values = a.as_slice().expect("the layout is standard");
    let starts: Vec<usize> = (0..size).map(|row| row * a.ncols()).collect();
    let mut product = Array2::zeros((size, size));
    let mut part = Array2::zeros((size, BLOCK));
    for (piece, columns) in a.axis_chunks_iter(Axis(1), DEPTH).enumerate() {
        for first in (0..size).step_by(BLOCK) {
            let end = size.min(first + BLOCK);
            let panels = Panels::new(columns.slice(s![first..end, ..]).t().insert_axis(Axis(0)));
            let out = part.as_slice_mut().expect("the layout is standard");
            for (starts, out) in starts[first..]
                .chunks(BLOCK)
                .zip(out.chunks_mut(BLOCK * BLOCK))
            {
                let rows = Rows {
                    values,
                    starts,
                    segments: &[piece * DEPTH],
                    run: panels.depth,
                };
                panels.multiply(&rows, out, BLOCK);
            }
            let mut block = product.slice_mut(s![first.., first..end]);
            block += &part.slice(s![..size - first, ..end - first]);
        }
    }
    // A few columns at a time, so that the rows that they become stay in cache.
    let values = product.as_slice_mut().expect("the layout is standard");
    for first in (0..size).step_by(MIRRORED) {
        for row in first..size {
            for column in first..row.min(first + MIRRORED) {
                values[column * size + row] = values[row * size + column];
            }
        }
    }
    product
}
