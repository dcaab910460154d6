//! The server's command line. @generated

use library_golden as server;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    server::runtime::cli::main(&server::SERVER)
}
