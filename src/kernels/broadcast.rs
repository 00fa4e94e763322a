//! Arithmetic between tensors whose axes of length 1 stretch, a contiguous run at a time.

use super::vector::dispatch;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    /// The right operand alone.
    Copy,
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// Values in reading order, and a shape of the output's rank.
pub type Operand<'a, T> = (&'a [T], &'a [usize]);

/// The part of an operand that a run of the output reads.
enum Run<'a, T> {
    Each(&'a [T]),
    All(T),
}

struct Walk<'a, T> {
    values: &'a [T],
    /// The output's outer axes, last first, each with this operand's stride.
    outer: Vec<(usize, usize)>,
    varies: bool,
    len: usize,
}

/// How many trailing axes every operand either follows throughout or not at all.
fn inner_axes(shape: &[usize], operands: &[&[usize]]) -> usize {
    let uniform = |operand: &&[usize], from: usize| {
        operand[from..] == shape[from..] || operand[from..].iter().all(|&size| size == 1)
    };
    (1..=shape.len())
        .take_while(|count| {
            operands
                .iter()
                .all(|operand| uniform(operand, shape.len() - count))
        })
        .count()
}

impl<'a, T: Copy> Walk<'a, T> {
    fn new((values, own): Operand<'a, T>, shape: &[usize], inner: usize) -> Self {
        assert!(
            own.len() == shape.len()
                && own
                    .iter()
                    .zip(shape)
                    .all(|(own, size)| own == size || *own == 1)
        );
        let split = shape.len() - inner;
        let stride = |axis: usize| {
            if own[axis] == 1 {
                0
            } else {
                own[axis + 1..].iter().product()
            }
        };
        Self {
            values,
            outer: (0..split)
                .rev()
                .filter(|&axis| shape[axis] > 1)
                .map(|axis| (shape[axis], stride(axis)))
                .filter(|_| own[..split].iter().any(|&size| size > 1))
                .collect(),
            varies: own[split..] == shape[split..],
            len: shape[split..].iter().product(),
        }
    }

    #[inline(always)]
    fn run(&self, mut index: usize) -> Run<'a, T> {
        let mut start = 0;
        for &(size, stride) in &self.outer {
            start += index % size * stride;
            index /= size;
        }
        if self.varies {
            Run::Each(&self.values[start..][..self.len])
        } else {
            Run::All(self.values[start])
        }
    }
}

impl Arithmetic {
    /// `left = left ∘ right`, where `left` has this shape.
    pub fn apply(self, left: &mut [f32], shape: &[usize], right: Operand<f32>) {
        let walk = &Walk::new(right, shape, inner_axes(shape, &[right.1]));
        match self {
            Self::Copy => combine(left, walk, |_, b| b),
            Self::Add => combine(left, walk, |a, b| a + b),
            Self::Subtract => combine(left, walk, |a, b| a - b),
            Self::Multiply => combine(left, walk, |a, b| a * b),
            Self::Divide => combine(left, walk, |a, b| a / b),
        }
    }
}

fn combine(left: &mut [f32], right: &Walk<f32>, function: impl Fn(f32, f32) -> f32) {
    dispatch(
        #[inline(always)]
        move || {
            for (index, left) in left.chunks_mut(right.len.max(1)).enumerate() {
                match right.run(index) {
                    Run::Each(right) => left
                        .iter_mut()
                        .zip(right)
                        .for_each(|(a, &b)| *a = function(*a, b)),
                    Run::All(b) => left.iter_mut().for_each(|a| *a = function(*a, b)),
                }
            }
        },
    );
}

/// Overwrites `values` with `other` wherever `condition` equals `when`.
pub fn replace_where(
    values: &mut [f32],
    shape: &[usize],
    condition: Operand<bool>,
    when: bool,
    other: Operand<f32>,
) {
    let inner = inner_axes(shape, &[condition.1, other.1]);
    let (condition, other) = (
        Walk::new(condition, shape, inner),
        Walk::new(other, shape, inner),
    );
    let pick = |value: &mut f32, holds: bool, other: f32| {
        *value = if holds == when { other } else { *value }
    };
    for (index, values) in values.chunks_mut(other.len.max(1)).enumerate() {
        match (condition.run(index), other.run(index)) {
            (Run::All(holds), _) if holds != when => {}
            (Run::All(_), Run::All(other)) => values.fill(other),
            (Run::All(_), Run::Each(other)) => values.copy_from_slice(other),
            (Run::Each(holds), Run::All(other)) => values
                .iter_mut()
                .zip(holds)
                .for_each(|(value, &holds)| pick(value, holds, other)),
            (Run::Each(holds), Run::Each(others)) => {
                values
                    .iter_mut()
                    .zip(holds)
                    .zip(others)
                    .for_each(|((value, &holds), &other)| pick(value, holds, other));
            }
        }
    }
}
