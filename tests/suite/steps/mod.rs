//! Steps that reach beyond SQL: HTTP, API operations and beans, and the steps that loop and catch.

mod mistakes;
mod outages;
mod requests;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::{self, root};

const NAME: &str = "steps-desk";
const SPEC: &str = "tests/fixtures/steps/desk.yaml";

/// The crate with its bean written, and its binary.
static DESK: LazyLock<(PathBuf, PathBuf)> = LazyLock::new(|| {
    let folder = support::generate(NAME, &[SPEC]);
    fs::copy(root().join("tests/fixtures/steps/slug.rs"), folder.join("src/beans/slug.rs"))
        .unwrap();
    // The bean's dependency joins the lock file, as it does on its owner's first build.
    support::succeed(support::cargo(&folder).args(["update", "--workspace"]));
    let binary = support::compile(&folder, NAME);
    (folder, binary)
});

#[test]
fn the_scenarios_pass_and_the_crate_is_clean() {
    let output = support::succeed(support::cargo(&DESK.0).args(["test", "--locked"]));
    assert!(String::from_utf8_lossy(&output.stdout).contains("10 passed"));
    support::lint(&DESK.0);
}

#[test]
fn a_bean_and_its_dependency_survive_regeneration() {
    let folder = tempfile::tempdir().unwrap();
    let generate = |flag: &str| {
        support::succeed(support::generator().args([SPEC, flag, "-o"]).arg(folder.path()))
    };
    generate("--strict");
    let bean = folder.path().join("src/beans/later_do_it.rs");
    fs::write(&bean, "// mine").unwrap();
    generate("--check");
    generate("--force");
    assert_eq!(fs::read_to_string(bean).unwrap(), "// mine");
    assert!(
        fs::read_to_string(folder.path().join("Cargo.toml"))
            .unwrap()
            .contains("\nheck = \"0.5\"\n")
    );
}
