//! The shop, the scenarios that any crate can have, and the SQLite driver.

mod diagnostics;
mod driver;
mod published;
mod scenarios;

use std::path::PathBuf;

use cameleer_runtime::scenario::{Outcome, difference};

use crate::support;

const DEPOT: (&str, &[&str]) =
    ("depot-mcp", &["tests/fixtures/shop/depot.yaml", "tests/fixtures/shop/courier.yaml"]);

fn depot() -> PathBuf {
    support::build(DEPOT.0, DEPOT.1)
}

#[track_caller]
fn assert_fits(outcome: &Outcome, expected: serde_json::Value) {
    assert!(!outcome.is_error, "{}", outcome.text());
    assert_eq!(difference("result", &expected, &outcome.json()), None, "in {}", outcome.text());
}
