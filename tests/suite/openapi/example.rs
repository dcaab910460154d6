//! The example in specs/, and the crate for the awkward fixtures, as their users would check them.

use super::fixture::SPECS;
use crate::support;

#[test]
fn the_librarys_scenarios_pass() {
    let folder = support::generate("openapi-library", &["specs/library.yaml"]);
    let output = support::succeed(support::cargo(&folder).args(["test", "--locked"]));
    assert!(String::from_utf8_lossy(&output.stdout).contains("5 passed"));
}

#[test]
fn awkward_names_and_prose_pass_clippy_and_rustfmt() {
    support::lint(&support::generate("openapi-depot-lint", &SPECS));
}
