//! A sparse linear map along one axis. Resizing, average pooling and sums are all such
//! maps, and so are their gradients.

use super::vector::dispatch;

#[derive(Debug, Clone, PartialEq)]
pub struct Resampling {
    inputs: usize,
    /// For each output, the inputs that it sums and their weights.
    terms: Vec<Vec<(usize, f32)>>,
}

impl Resampling {
    pub fn new(inputs: usize, terms: Vec<Vec<(usize, f32)>>) -> Self {
        Self { inputs, terms }
    }

    pub fn outputs(&self) -> usize {
        self.terms.len()
    }

    pub fn adjoint(&self) -> Self {
        let mut terms = vec![Vec::new(); self.inputs];
        for (output, sources) in self.terms.iter().enumerate() {
            for &(input, weight) in sources {
                terms[input].push((output, weight));
            }
        }
        Self::new(self.outputs(), terms)
    }

    /// Overwrites `output`. `inner` is the number of floats from one step of the axis to the next.
    pub fn apply(&self, inner: usize, input: &[f32], output: &mut [f32]) {
        let (reads, writes) = (self.inputs * inner, self.outputs() * inner);
        assert!(reads > 0 && writes > 0 && input.len() / reads == output.len() / writes);
        dispatch(
            #[inline(always)]
            || {
                for (input, output) in input
                    .chunks_exact(reads)
                    .zip(output.chunks_exact_mut(writes))
                {
                    for (terms, sums) in self.terms.iter().zip(output.chunks_exact_mut(inner)) {
                        sums.fill(0.0);
                        for &(at, weight) in terms {
                            for (sum, value) in sums.iter_mut().zip(&input[at * inner..][..inner]) {
                                *sum += weight * value;
                            }
                        }
                    }
                }
            },
        );
    }
}
