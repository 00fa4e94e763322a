//! The matrix product behind every convolution, Gram matrix and permutation test.

use ndarray::{Array2, ArrayView2, ArrayView3, Axis, s};
use pulp::{Simd, WithSimd};

use super::buffer::Aligned;
use super::sparse;
use super::vector::{V, dispatch, geometry};

/// A right-hand matrix, cut into panels as wide as the tile, each stored row after row.
pub struct Panels {
    pub(super) values: Aligned,
    pub(super) depth: usize,
    pub(super) columns: usize,
    /// The rows may well be sparse, so it pays to look.
    skips_zeros: bool,
}

impl Panels {
    pub fn zeros(depth: usize, columns: usize) -> Self {
        let values = Aligned::zeros(depth * columns.next_multiple_of(geometry().0));
        Self {
            values,
            depth,
            columns,
            skips_zeros: false,
        }
    }

    /// For rows that are a layer's input or gradient.
    pub fn skipping_zeros(self) -> Self {
        Self {
            skips_zeros: true,
            ..self
        }
    }

    /// The matrices of `stack`, one below the other.
    pub fn new(stack: ArrayView3<f32>) -> Self {
        let (count, rows, columns) = stack.dim();
        let mut panels = Self::zeros(count * rows, columns);
        let (lanes, vectors) = geometry();
        let (origin, strides) = (stack.as_ptr(), stack.strides());
        let mut rest = &mut panels.values[..];
        for first in (0..columns).step_by(lanes * vectors) {
            let width = (columns - first).min(lanes * vectors);
            for matrix in 0..count {
                for row in 0..rows {
                    let slots = rest.split_off_mut(..width.next_multiple_of(lanes));
                    let start = matrix as isize * strides[0] + row as isize * strides[1];
                    for (slot, column) in slots.into_iter().flatten().zip(first..first + width) {
                        // SAFETY: all three indices are inside the view.
                        let value = unsafe { *origin.offset(start + column as isize * strides[2]) };
                        // Denormal products are many times slower on some processors.
                        *slot = if value.abs() < 1e-30 { 0.0 } else { value };
                    }
                }
            }
        }
        panels
    }

    /// Multiplies `rows` by this matrix. Row `i` of the product starts at `out[i * stride]`.
    pub fn multiply(&self, rows: &Rows, out: &mut [f32], stride: usize) {
        let (Some(start), Some(segment)) = (rows.starts.iter().max(), rows.segments.iter().max())
        else {
            return;
        };
        assert!(rows.run > 0 && rows.segments.len().checked_mul(rows.run) == Some(self.depth));
        assert!(start.saturating_add(*segment).saturating_add(rows.run) <= rows.values.len());
        let last = (rows.starts.len() - 1).saturating_mul(stride);
        assert!(last.saturating_add(self.columns) <= out.len());
        let (lanes, vectors) = geometry();
        let done = if self.skips_zeros {
            sparse::worthwhile_columns(self, rows)
        } else {
            0
        };
        if done > 0 {
            // SAFETY: checked just above.
            unsafe { sparse::multiply(self, done, rows, out.as_mut_ptr(), stride) };
        }
        for first in (done..self.columns).step_by(lanes * vectors) {
            dispatch(Strip {
                rows,
                panel: self.values[first * self.depth..].as_ptr(),
                width: (self.columns - first).min(lanes * vectors),
                out: out[first..].as_mut_ptr(),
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

/// A left-hand matrix read in place: each row is `run` floats at each of `segments` from its start.
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub starts: &'a [usize],
    pub segments: &'a [usize],
    pub run: usize,
}

/// All rows times one panel. Only [`Panels::multiply`] makes one, after checking its bounds.
struct Strip<'a> {
    rows: &'a Rows<'a>,
    panel: *const f32,
    width: usize,
    out: *mut f32,
    stride: usize,
}

impl WithSimd for Strip<'_> {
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

impl Strip<'_> {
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
                        *weight = V::load_in_order(simd, panel.add(j * lanes));
                    }
                    for (row, sums) in rows.iter().zip(&mut sums) {
                        let value = V::broadcast_in_order(simd, row.add(at));
                        for (sum, weight) in sums.iter_mut().zip(weights) {
                            *sum = value.mul_add(weight, *sum);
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
    for row in 0..size {
        for column in 0..row {
            product[[column, row]] = product[[row, column]];
        }
    }
    product
}
