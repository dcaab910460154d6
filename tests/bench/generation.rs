//! The time that a release cameleer-gen takes to write the shop.

use std::process::Command;
use std::time::Instant;

use crate::support::{Result, build, median};

const RUNS: usize = 21;

pub fn run() -> Result<()> {
    let generator = build::generator()?;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(&generator);
        command.current_dir(build::workspace()).args(["specs/shop.yaml", "-o"]);
        command.arg(folder.path().join("shop"));
        let start = Instant::now();
        let output = command.output()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        if !output.status.success() || !folder.path().join("shop/src/lib.rs").is_file() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
    }
    println!(
        "Generating the shop into an empty folder: {:.1} ms (median of {RUNS})",
        median(times)
    );
    Ok(())
}
