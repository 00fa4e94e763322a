//! The same product for rows that are mostly zeros, as they are after a ReLU and in its gradient.
//!
//! Each row is first reduced to a list of its other values. They are summed in the dense kernel's
//! order, so which kernel runs never changes a result.

use pulp::{Simd, WithSimd};

use super::buffer::with_scratch;
use super::narrow::Steps;
use super::panels::{Panels, Rows};
use super::vector::{V, dispatch, geometry};

/// Vectors of columns that one row is multiplied into at a time.
const VECTORS: usize = 8;
/// Floats of weights that are worked on at a time, since they are read out of order from the cache.
const RESIDENT: usize = 8 * 1024;

/// How many leading columns are faster done here, judging by a few rows.
pub fn worthwhile_columns(panels: &Panels, rows: &Rows) -> usize {
    let lanes = geometry().0;
    let columns = panels.columns / (VECTORS * lanes) * (VECTORS * lanes);
    if columns == 0 || panels.depth < 32 || rows.starts.len() < 8 {
        return 0;
    }
    let sampled = [1, 3].map(|quarter| rows.starts[rows.starts.len() * quarter / 4]);
    let runs = sampled.iter().flat_map(|start| {
        rows.segments
            .iter()
            .map(move |segment| &rows.values[start + segment..][..rows.run])
    });
    let others: u32 = runs
        .map(|run| {
            run.iter()
                .map(|&value| u32::from(value != 0.0))
                .sum::<u32>()
        })
        .sum();
    let density = others as f32 / (sampled.len() * panels.depth) as f32;
    // In cycles for each value of a row. Listing costs the same whether or not it is zero.
    let dense = (columns / (2 * lanes)) as f32;
    if 1.5 + dense * (0.08 + 1.15 * density) < dense {
        columns
    } else {
        0
    }
}

/// # Safety
/// As for the dense product, and `columns` is what [`worthwhile_columns`] gave for these rows.
pub unsafe fn multiply<const NARROW: bool>(
    panels: &Panels,
    columns: usize,
    rows: &Rows,
    steps: Steps,
    out: *mut f32,
    stride: usize,
) {
    let (lanes, vectors) = geometry();
    let pieces = panels.depth.div_ceil(RESIDENT / (VECTORS * lanes));
    let piece = panels.depth.div_ceil(pieces);
    let mut ends = vec![0; rows.starts.len()];
    with_scratch(2 * rows.starts.len() * piece, |entries| {
        let entries = entries.as_chunks_mut().0;
        for first in (0..panels.depth).step_by(piece) {
            let mut count = 0;
            let last = panels.depth.min(first + piece);
            for (start, end) in rows.starts.iter().zip(&mut ends) {
                for segment in first / rows.run..last.div_ceil(rows.run) {
                    let (from, to) = (
                        first.max(segment * rows.run),
                        last.min((segment + 1) * rows.run),
                    );
                    let values = &rows.values
                        [start + rows.segments[segment] + from - segment * rows.run..][..to - from];
                    count += list(
                        values,
                        (from - first) * lanes * vectors,
                        lanes * vectors,
                        &mut entries[count..],
                    );
                }
                *end = count;
            }
            for column in (0..columns).step_by(VECTORS * lanes) {
                dispatch(Strip::<NARROW> {
                    entries: entries.as_ptr(),
                    ends: &ends,
                    weights: panels.values[column * panels.depth + first * lanes * vectors..]
                        .as_ptr(),
                    depth: panels.depth,
                    piece: last - first,
                    resume: first > 0,
                    steps: (last == panels.depth).then(|| steps.skip(column)),
                    out: out.wrapping_add(column),
                    stride,
                });
            }
        }
    });
}

/// A value, and as bits the byte offset of its row of weights.
type Entry = [f32; 2];

/// Writes the entries of the values that are not zero, without a branch, and counts them.
#[inline(never)]
fn list(values: &[f32], first: usize, step: usize, entries: &mut [Entry]) -> usize {
    assert!(values.len() <= entries.len());
    let (mut next, mut offset) = (entries.as_mut_ptr().cast::<[u32; 2]>(), 4 * first as u32);
    for value in values {
        // SAFETY: `next` moves at most once for each value.
        unsafe {
            next.write([value.to_bits(), offset]);
            next = next.add(usize::from(value.to_bits() << 1 != 0));
        }
        offset += 4 * step as u32;
    }
    (next.addr() - entries.as_ptr().addr()) / size_of::<Entry>()
}

/// All rows times [`VECTORS`] vectors of columns, which are whole panels.
struct Strip<'a, const NARROW: bool> {
    entries: *const Entry,
    ends: &'a [usize],
    weights: *const f32,
    depth: usize,
    /// The rows of weights that the entries refer to.
    piece: usize,
    /// The output holds the sums of earlier pieces.
    resume: bool,
    /// For the last piece.
    steps: Option<Steps>,
    out: *mut f32,
    stride: usize,
}

impl<const NARROW: bool> WithSimd for Strip<'_, NARROW> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (lanes, per_panel) = (V::<S>::LANES, V::<S>::TILE.1);
        let (mut entry, mut out) = (self.entries, self.out);
        // Reading the weights once in order lets the processor fetch them ahead.
        for panel in 0..VECTORS / per_panel {
            for at in (0..self.piece * per_panel * lanes).step_by(16) {
                // SAFETY: each panel holds this piece's rows.
                unsafe {
                    self.weights
                        .add(panel * self.depth * per_panel * lanes + at)
                        .read_volatile()
                };
            }
        }
        for (index, &end) in self.ends.iter().enumerate() {
            let mut sums = [V::splat(simd, 0.0); VECTORS];
            // SAFETY: `multiply` listed rows of this piece only, and its caller checked the output.
            unsafe {
                if self.resume {
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum = V::load(simd, out.add(j * lanes), lanes);
                    }
                }
                while entry != self.entries.add(end) {
                    let value = V::broadcast_in_order(simd, entry.cast());
                    let mut row = self
                        .weights
                        .byte_add(entry.cast::<u32>().add(1).read() as usize);
                    for panel in sums.chunks_mut(per_panel) {
                        for (j, sum) in panel.iter_mut().enumerate() {
                            *sum = value
                                .step::<NARROW>(V::load(simd, row.add(j * lanes), lanes), *sum);
                        }
                        row = row.wrapping_add(self.depth * per_panel * lanes);
                    }
                    entry = entry.add(1);
                }
                if let Some(steps) = self.steps {
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum = steps.restore::<S, NARROW>(simd, *sum, [index, j]);
                    }
                }
                for (j, sum) in sums.iter().enumerate() {
                    sum.store(out.add(j * lanes), lanes);
                }
            }
            out = out.wrapping_add(self.stride);
        }
    }
}
