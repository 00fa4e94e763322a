//! The two operands of a product, as the kernels read them.

use ndarray::ArrayView3;

use super::buffer::Aligned;
use super::vector::geometry;

/// A right-hand matrix, cut into panels as wide as the tile, each stored row after row.
pub struct Panels {
    pub(super) values: Aligned,
    /// In words, which hold a float or two narrow numbers.
    pub(super) depth: usize,
    pub(super) columns: usize,
    /// The rows may well be sparse, so it pays to look.
    pub(super) skips_zeros: bool,
    /// Only a narrow matrix has them.
    pub(super) scales: Option<Scales>,
}

impl Panels {
    pub fn zeros(depth: usize, columns: usize) -> Self {
        let values = Aligned::zeros(depth * columns.next_multiple_of(geometry().0));
        Self {
            values,
            depth,
            columns,
            skips_zeros: false,
            scales: None,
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
                    let slots = &mut slots.unwrap_or_default()[..width];
                    let start = matrix as isize * strides[0] + row as isize * strides[1];
                    for (slot, column) in slots.iter_mut().zip(first..) {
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

    /// The length of a row that it takes.
    pub fn inputs(&self) -> usize {
        self.scales
            .as_ref()
            .map_or(self.depth, |it| it.inputs.len())
    }
}

/// What takes floats to whole numbers and their sums back.
pub struct Scales {
    /// For each value of a row. Rounding loses least where large inputs meet large weights, so
    /// these move half of each input's weight over to it.
    pub inputs: Vec<f32>,
    /// For each column, padded to whole vectors.
    pub outputs: Vec<f32>,
}

/// A left-hand matrix read in place: each row is `run` floats at each of `segments` from its start.
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub starts: &'a [usize],
    pub segments: &'a [usize],
    pub run: usize,
}
