//! The server's command line. @generated

use plain_golden as server;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    server::runtime::cli::main(&server::SERVER)
}
