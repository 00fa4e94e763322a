//! The `driftloupe` command.

use std::process::ExitCode;

/// glibc's allocator returns each image's memory to the system, which is a third of a check without a model.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    driftloupe::cli::main(&Vec::from_iter(std::env::args_os())).into()
}
