//! Exports the kernels' checks to `tests/web/kernels.test.ts`. A failed check traps.

mod twins;

#[allow(
    unsafe_code,
    reason = "a plain export spares this module a bindings step"
)]
#[unsafe(no_mangle)]
pub extern "C" fn check_kernels(seed: u32) -> usize {
    for check in twins::CHECKS {
        check(seed.into());
    }
    twins::CHECKS.len()
}
