//! The outside of a generated server: protocol, transports, settings and command line.

mod callers;
mod cli;
mod conformance;
mod differential;
mod http;
mod jwt;
mod lifecycle;
mod operations;
mod protocol;
mod settings;
mod wire;

use cameleer_runtime::scenario::{Deployment, Finished};

use crate::support;

fn desk() -> Deployment {
    Deployment::new(support::build("desk-mcp", &["tests/fixtures/server/desk.yaml"]))
        .env("CAMEL_SERVER_MCP_AUTH", "none")
}

/// What a command that succeeded printed.
#[track_caller]
fn printed(finished: Finished) -> String {
    assert_eq!(finished.code, Some(0), "{finished:?}");
    finished.stdout
}

#[track_caller]
fn assert_fails(finished: &Finished, cause: &str) {
    assert!(
        finished.code == Some(1) && finished.stderr.contains(cause),
        "no `{cause}`: {finished:?}"
    );
}
