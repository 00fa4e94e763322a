//! Whether a share has risen.

use statrs::function::factorial::ln_binomial;

/// So many of so many.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share {
    pub count: usize,
    pub of: usize,
}

impl Share {
    pub fn value(self) -> f64 {
        self.count as f64 / self.of.max(1) as f64
    }

    /// Fisher's exact one-sided p-value for a rise from `before`. It is 1 where there is no rise.
    pub fn rise_from(self, before: Self) -> f64 {
        if self.value() <= before.value() {
            return 1.0;
        }
        let [count, old, n, m] =
            [self.count, before.count, self.of, before.of].map(|number| number as u64);
        let (hits, all) = (count + old, ln_binomial(n + m, count + old));
        let mut tail = 0.0;
        // The terms fall from the first on.
        for new in count..=hits.min(n) {
            let term = (ln_binomial(n, new) + ln_binomial(m, hits - new) - all).exp();
            tail += term;
            if term <= 1e-12 * tail {
                break;
            }
        }
        tail.clamp(f64::MIN_POSITIVE, 1.0)
    }
}
