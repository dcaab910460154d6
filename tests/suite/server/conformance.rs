//! The official conformance suite, against a server made from a fixture spec.

use std::path::Path;
use std::process::Command;

use cameleer_runtime::scenario::{Deployment, Era};

use crate::support;

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";

/// The suite fails on any failure that is not listed, and on any that is listed but passes.
#[tokio::test]
#[ignore = "needs Node.js 22 or later, and npm's registry"]
async fn every_scenario_passes_but_for_features_that_are_not_offered() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("conformance");
    support::succeed(
        Command::new("npm").args(["install", "--ignore-scripts", SUITE, "--prefix"]).arg(&folder),
    );
    let binary = support::build("conformance-mcp", &["tests/fixtures/server/conformance.yaml"]);
    for era in Era::ALL {
        let server = Deployment::new(&binary).listen();
        let excused = format!(
            "{}/tests/fixtures/server/excused-{}.yaml",
            env!("CARGO_MANIFEST_DIR"),
            era.version()
        );
        let mut suite = tokio::process::Command::new(folder.join("node_modules/.bin/conformance"));
        suite.current_dir(&folder).args(["server", "--suite", "all", "--url", &server.url().await]);
        let output = suite
            .args(["--spec-version", era.version(), "--expected-failures", &excused])
            .output()
            .await
            .unwrap();
        let report =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && report.contains("tools-call-simple-text: "), "{report}");
    }
}
