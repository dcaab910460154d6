//! Servers generated from OpenAPI. The large descriptions are read from `../shared`.

mod large;

use crate::support::{Result, build};

#[derive(clap::Args)]
pub struct Options {
    /// Measure only this
    #[arg(value_enum)]
    only: Option<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Netbox,
    Kubernetes,
}

pub async fn run(options: Options) -> Result<()> {
    let is_wanted = |part| options.only.is_none_or(|only| only == part);
    // Builds the dependencies before a build is timed.
    build::server("bench-api-mcp", &["tests/bench/peers/api.json"])?;
    if is_wanted(Part::Netbox) {
        large::run("netbox", "yaml").await?;
    }
    if is_wanted(Part::Kubernetes) {
        large::run("kubernetes", "json").await?;
    }
    Ok(())
}
