//! Benchmarks, one a subcommand. They read `/proc`, so they run on Linux.

mod generation;
mod openapi;
mod peers;
mod soak;
mod state;
mod support;

use clap::Parser;

/// Run with `cargo run --release -p cameleer-bench -- NAME`.
#[derive(Parser)]
enum Benchmark {
    /// Generated servers beside their peers: the table of goals
    Peers(peers::Options),
    /// Minutes of mixed calls, some from clients that vanish
    Soak(soak::Options),
    /// The time to generate the shop
    Generation,
    /// The guards, with a thousand records and with a million
    State,
    /// Large OpenAPI descriptions: generation, build, start and search
    Openapi(openapi::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> support::Result<()> {
    match Benchmark::parse() {
        Benchmark::Peers(options) => peers::run(options).await,
        Benchmark::Soak(options) => soak::run(options).await,
        Benchmark::Generation => generation::run(),
        Benchmark::State => state::run().await,
        Benchmark::Openapi(options) => openapi::run(options).await,
    }
}
