//! The peers, each installed once into the target folder.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Result, build};

const TOOLBOX: &str = "1.15.0";
const RMCP_OPENAPI: &str = "0.32.1";

/// The package's own binary, so that Python's start is not counted.
pub fn toolbox() -> Result<PathBuf> {
    let folder = build::folder().join(format!("toolbox-{TOOLBOX}"));
    let binary = folder.join("toolbox_server/bin/toolbox");
    if !binary.is_file() {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--target"]).arg(&folder);
        build::run(pip.arg(format!("toolbox-server=={TOOLBOX}")))?;
    }
    Ok(binary)
}

/// Cargo does nothing if it is there already.
pub fn rmcp_openapi() -> Result<PathBuf> {
    let folder = build::folder().join(format!("rmcp-openapi-{RMCP_OPENAPI}"));
    let mut cargo = build::cargo();
    cargo.args(["install", "--locked", &format!("rmcp-openapi-server@{RMCP_OPENAPI}"), "--root"]);
    build::run(cargo.arg(&folder).env_remove("CARGO_TARGET_DIR"))?;
    Ok(folder.join("bin/rmcp-openapi-server"))
}
