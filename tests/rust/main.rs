//! All native integration tests, linked once.

mod analysis;
mod cli;
mod data;
mod layering;
mod model;
mod task;

use proptest::test_runner::{Config, RngSeed};

/// So many cases from this seed, unless `PROPTEST_CASES` or `PROPTEST_RNG_SEED` say otherwise.
fn seeded(cases: u32, seed: u64) -> Config {
    let asked = |name| {
        std::env::var(name)
            .ok()
            .map(|value| value.parse::<u64>().expect(name))
    };
    Config {
        cases: asked("PROPTEST_CASES").map_or(cases, |cases| cases as u32),
        rng_seed: RngSeed::Fixed(asked("PROPTEST_RNG_SEED").unwrap_or(seed)),
        failure_persistence: None,
        ..Config::default()
    }
}
