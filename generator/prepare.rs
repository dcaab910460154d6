//! The `prepare` command.

use crate::compile::{Inputs, compile};
use crate::context::Context;

/// Gives what was done, or why it was not.
pub fn prepare(inputs: &Inputs) -> (Context, Result<String, String>) {
    (compile(inputs).0, Err("no data source is on PostgreSQL or MySQL".to_owned()))
}
