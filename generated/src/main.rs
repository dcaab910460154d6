//! The server's command line. @generated

use shop_mcp as server;

fn main() -> std::process::ExitCode {
    server::runtime::cli::main(&server::SERVER)
}
