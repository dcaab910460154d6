//! Drives the server's real binary through an MCP client. These files are the same in every crate
//! that cameleer-gen writes.

mod client;
mod forms;
mod process;

pub use client::{Client, Era, Mode, Outcome, Transport};
pub use forms::{Answer, Form, Forms};
pub use process::{Deployment, Finished, Process};

/// How long anything may take. Only a hang reaches it.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(120);
