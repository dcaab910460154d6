//! The server's command line. @generated

use library_golden as server;

fn main() -> std::process::ExitCode {
    server::runtime::cli::main(&server::SERVER)
}
