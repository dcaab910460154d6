//! The `cameleer-gen` program.

mod cli;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Deeply nested specs are walked by recursion. Only the pages that are touched cost memory.
const STACK_SIZE: usize = 512 << 20;

fn main() -> ExitCode {
    let command = cli::parse();
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| cli::execute(command));
    let outcome = match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => Err(format!("cannot start: {error}")),
    };
    outcome.map_or_else(|message| cli::fail(&message), |()| ExitCode::SUCCESS)
}
