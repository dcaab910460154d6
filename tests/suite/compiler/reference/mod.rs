//! Camel's own behaviour and other people's routes, which are read from `../shared`.

mod corpus;
mod simple;

use std::path::PathBuf;

use serde_json::Value;

use super::folder::Folder;
use crate::support;

fn shared(path: &str) -> PathBuf {
    support::root().join("../shared").join(path)
}

/// The errors that `check --json` reports.
fn errors(folder: &Folder, arguments: &[&str]) -> Vec<Value> {
    let run = folder.run(&[&["check", "--json"], arguments].concat());
    let mut found: Vec<Value> =
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    found.retain(|diagnostic| diagnostic["severity"] == "error");
    assert_eq!(run.status, Some(i32::from(!found.is_empty())), "{run:?}");
    found
}
