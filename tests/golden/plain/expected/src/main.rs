//! The server's command line. @generated

use plain_golden as server;

fn main() -> std::process::ExitCode {
    server::runtime::cli::main(&server::SERVER)
}
