//! The threshold at which one window alarms.
//!
//! Each window has its own share of α, and the shares add up to α at most. That bounds the chance
//! of any false alarm however the windows depend on each other, as they do through their one
//! reference.

/// The bound holds on average over references, and a user has only one. The rest of α is a reserve
/// for a reference that happens to lack the stream's rarer samples.
const SPENT: f64 = 0.5;
/// An endless stream spends half of what it may on this many windows.
const HALF_LIFE: f64 = 50.0;

/// The share of α for the test with this number, from 0, among `windows` or among endlessly many.
pub fn alarm_share(alpha: f64, number: usize, windows: Option<usize>) -> f64 {
    let age = HALF_LIFE + number as f64;
    let endless = HALF_LIFE / (age * (age + 1.0));
    SPENT * alpha * windows.map_or(endless, |count| 1.0 / count.max(1) as f64)
}
