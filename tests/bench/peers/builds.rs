//! How long people wait for the compiler.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use tempfile::TempDir;

use super::contender::{Callers, Contender};
use super::orders;
use super::table::{Goal, Row};
use crate::support::client::{Client, Era};
use crate::support::process::Process;
use crate::support::{Result, build, median};

const EDITS: usize = 5;
const EDITED: &str = r#""deliveredOn": ${header.order[delivered]},"#;

/// From saving a changed route to its new answer, through `cameleer-gen run`.
pub async fn edit_to_restart() -> Result<Row> {
    let (generator, specs) = (build::generator()?, build::workspace().join("specs"));
    let project = build::folder().join("edited-shop");
    fs::create_dir_all(&project)?;
    let (spec, original) =
        (project.join("shop.yaml"), fs::read_to_string(specs.join("shop.yaml"))?);
    let state = tempfile::tempdir()?;
    let run = |command: &[&str]| {
        let mut run = Command::new(&generator);
        run.env("XDG_CACHE_HOME", build::folder().join("cache")).arg("run").arg(&spec);
        run.arg("--properties").arg(specs.join("shop.properties"));
        run.args(["--", "--state-dir"]).arg(state.path()).args(command);
        run
    };
    fs::write(&spec, &original)?;
    build::run(&mut run(&["check"]))?;

    let mut times = Vec::new();
    for edit in 0..EDITS {
        fs::write(&spec, original.replace(EDITED, &format!(r#"{EDITED} "edit": {edit},"#)))?;
        let mut server = Process::spawn(run(&["stdio"]).into())?;
        let call = json!({"name": "track_shipment", "arguments": {"orderId": 1007}});
        let result =
            Client::stdio(&mut server, Era::Modern).await?.request("tools/call", call).await?;
        times.push(server.started.elapsed().as_secs_f64());
        if result["structuredContent"]["edit"] != edit {
            return Err(format!("the answer does not show edit {edit}: {result}").into());
        }
    }
    let measure = "From editing a route to the restarted shop, s";
    Ok(Row { measure, ours: median(times), goal: Goal::AtMost(5.0), peer: None })
}

/// Each into an empty target folder, with its dependencies downloaded already.
pub async fn first_release() -> Result<Row> {
    let (_shop, ours) = release(&build::workspace().join("generated"))?;
    let (bare, theirs) = release(&build::workspace().join("tests/bench/bare"))?;
    let bare = Contender::new("bare", bare.path().join("release/bare"), "orders.db", |address| {
        address.map(|address| address.to_string()).unwrap_or_default()
    })?;
    orders::create(bare.folder())?;
    bare.load(Callers::Http(Era::Modern, 1), orders::ONE_ROW, Default::default()).await?;
    let peer = Some(("Bare rmcp and rusqlite", theirs));
    Ok(Row { measure: "First release build of the shop, s", ours, goal: Goal::AtMost(1.5), peer })
}

/// The target folder, and the seconds that it took.
fn release(package: &Path) -> Result<(TempDir, f64)> {
    let target = TempDir::new_in(build::folder())?;
    let cargo = |arguments: &[&str]| {
        let mut cargo = build::cargo();
        build::run(
            cargo.current_dir(package).env("CARGO_TARGET_DIR", target.path()).args(arguments),
        )
    };
    cargo(&["fetch", "--locked"])?;
    let started = Instant::now();
    cargo(&["build", "--release", "--locked"])?;
    Ok((target, started.elapsed().as_secs_f64()))
}
