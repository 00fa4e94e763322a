//! Memory that starts on a cache line.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

const LINE: usize = 16;

#[derive(Default)]
pub struct Aligned {
    memory: Vec<f32>,
    start: usize,
    len: usize,
}

impl Aligned {
    pub fn zeros(len: usize) -> Self {
        let memory = vec![0.0; len + LINE];
        let start = (memory.as_ptr().addr() / size_of::<f32>()).wrapping_neg() % LINE;
        Self { memory, start, len }
    }
}

impl Deref for Aligned {
    type Target = [f32];
    fn deref(&self) -> &[f32] {
        &self.memory[self.start..][..self.len]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.memory[self.start..][..self.len]
    }
}

/// Lends `len` floats with stale contents. Each thread reuses its buffers, so they stay in cache.
pub fn with_scratch<T>(len: usize, work: impl FnOnce(&mut [f32]) -> T) -> T {
    thread_local!(static FREE: RefCell<Vec<Aligned>> = const { RefCell::new(Vec::new()) });
    let reused = FREE.with_borrow_mut(Vec::pop).filter(|b| b.len >= len);
    let mut buffer = reused.unwrap_or_else(|| Aligned::zeros(len));
    let result = work(&mut buffer[..len]);
    FREE.with_borrow_mut(|free| free.push(buffer));
    result
}
