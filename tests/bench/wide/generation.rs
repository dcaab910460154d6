//! Generating into an empty folder: the shop, and specs of many SQL routes.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{MILLIS, SCALES, heading, require, row};
use crate::support::{Result, build, median};

const SHOP_TOOLS: usize = 18;

/// Five routes, on a table of their own. Each copy gets its own name for `thingsN`.
const GROUP: &str = include_str!("group.yaml");
const ROUTES_A_GROUP: u64 = 5;
const TOOLS_A_GROUP: u64 = 4;
const TABLE: &str = "create table thingsN (id integer primary key, name text not null, \
                     status text not null, total numeric not null, note text);\n";

pub async fn run(generator: &Path) -> Result<()> {
    heading("Generation, ms", ["Routes", "Ten times as many"]);
    for (routes, rounds) in [(10, 11), (100, 5), (1000, 1)] {
        let [usual, tenfold] = SCALES.map(|scale| write_spec(routes * scale / ROUTES_A_GROUP));
        let label = format!("{routes} routes");
        row(&label, MILLIS, rounds, &mut [usual?, tenfold?], async |(folder, tools), _| {
            generate(generator, &folder.path().join("things.yaml"), *tools)
        })
        .await?;
    }
    let shop = build::workspace().join("specs/shop.yaml");
    let times =
        (0..11).map(|_| Ok(generate(generator, &shop, SHOP_TOOLS)?.div_duration_f64(MILLIS)));
    println!("| The shop | {:.1} | | |", median(times.collect::<Result<_>>()?));
    Ok(())
}

/// Gives its folder, and how many tools it has.
fn write_spec(groups: u64) -> Result<(TempDir, usize)> {
    let folder = tempfile::tempdir()?;
    let repeated = |text: &str| -> String {
        (0..groups).map(|group| text.replace("thingsN", &format!("things{group}"))).collect()
    };
    std::fs::write(folder.path().join("things.yaml"), repeated(GROUP))?;
    std::fs::write(folder.path().join("things.sql"), repeated(TABLE))?;
    let properties = "cameleer.datasource.db.migrations=things.sql";
    std::fs::write(folder.path().join("things.properties"), properties)?;
    Ok((folder, (groups * TOOLS_A_GROUP) as usize))
}

fn generate(generator: &Path, spec: &Path, tools: usize) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(generator);
    command.arg(spec).arg("-o").arg(folder.path().join("out"));
    let started = Instant::now();
    let output = command.output()?;
    let elapsed = started.elapsed();
    require(output.status.success(), &format!("success, not {output:?}"))?;
    let files = std::fs::read_dir(folder.path().join("out/src/tools"))?.count();
    require(files == tools + 1, "a file for each tool, and mod.rs").map(|()| elapsed)
}
