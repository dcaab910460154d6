//! A generated server beside MCP Toolbox, on the same SQLite statements.

pub mod orders;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::client::{Client, Era};
use crate::support::load::{self, Figures, Workload};
use crate::support::process::{self, Process};
use crate::support::report::{self, Goal, Row};
use crate::support::{Result, build, median};

pub const TOOLBOX_VERSION: &str = "1.15.0";
pub const CALLERS: usize = 32;
const STARTS: usize = 15;

#[derive(clap::Args)]
pub struct Options {
    /// How long each load lasts
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..=60))]
    pub seconds: u64,
}

/// A server, in a folder with a database of its own.
pub struct Contender {
    binary: PathBuf,
    /// Its arguments for HTTP at this address, or else for stdio.
    arguments: fn(Option<SocketAddr>) -> String,
    folder: TempDir,
    duration: Duration,
}

pub async fn run(options: Options) -> Result<()> {
    let duration = Duration::from_secs(options.seconds);
    let toolbox = install_toolbox()?;
    let generated = build::server("bench-orders-mcp", &["tests/bench/peers/orders.yaml"])?;
    let ours = Contender::new(generated, generated_arguments, duration)?.measure().await?;
    let theirs = Contender::new(toolbox, toolbox_arguments, duration)?.measure().await?;
    report::compare(&format!("MCP Toolbox {TOOLBOX_VERSION}"), &ours, &theirs);
    println!();
    crate::generation::run()
}

pub fn generated_arguments(address: Option<SocketAddr>) -> String {
    let transport =
        address.map_or("stdio".to_owned(), |address| format!("http --listen {address}"));
    format!("--state-dir state {transport}")
}

pub fn toolbox_arguments(address: Option<SocketAddr>) -> String {
    let transport =
        address.map_or("--stdio".to_owned(), |at| format!("-a {} -p {}", at.ip(), at.port()));
    format!(
        "--config toolbox.yaml --disable-version-check --disable-reload --log-level ERROR {transport}"
    )
}

/// The package's own binary, so that Python's start is not counted.
pub fn install_toolbox() -> Result<PathBuf> {
    let folder = build::folder().join(format!("toolbox-{TOOLBOX_VERSION}"));
    let binary = folder.join("toolbox_server/bin/toolbox");
    if !binary.is_file() {
        let mut pip = std::process::Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--target"]).arg(&folder);
        build::run(pip.arg(format!("toolbox-server=={TOOLBOX_VERSION}")))?;
    }
    Ok(binary)
}

impl Contender {
    pub fn new(
        binary: PathBuf,
        arguments: fn(Option<SocketAddr>) -> String,
        duration: Duration,
    ) -> Result<Self> {
        // Not the system's temporary folder, which may be in memory, where a sync is free.
        let folder = TempDir::new_in(build::folder())?;
        orders::create(folder.path())?;
        std::fs::write(folder.path().join("toolbox.yaml"), include_str!("toolbox.yaml"))?;
        Ok(Self { binary, arguments, folder, duration })
    }

    async fn measure(&self) -> Result<Vec<Row>> {
        eprintln!("Measuring {}", self.binary.display());
        let modern = self.over_http(Era::Modern, CALLERS, orders::ONE_ROW).await?;
        let legacy = self.over_http(Era::Legacy, CALLERS, orders::ONE_ROW).await?;
        let stdio = self.over_stdio(Era::Legacy, orders::ONE_ROW).await?;
        let alone = self.over_http(Era::Modern, 1, orders::ONE_ROW).await?;
        let many_rows = self.over_http(Era::Modern, 4, orders::MANY_ROWS).await?;
        let (start_millis, idle_mib) = self.starts().await?;
        let writes = self.over_http(Era::Modern, CALLERS, orders::WRITE).await?;
        let stored = orders::count_notes(self.folder())?;
        if stored != writes.calls_made {
            return Err(format!("{} writes left {stored} rows", writes.calls_made).into());
        }
        let rows = [
            ("CPU per call, HTTP, 2026-07-28, µs", modern.cpu_micros, Goal::OneIn(5)),
            ("CPU per call, HTTP, 2025-11-25, µs", legacy.cpu_micros, Goal::OneIn(3)),
            ("CPU per call, stdio, µs", stdio.cpu_micros, Goal::OneIn(3)),
            ("CPU for 1,000 rows, µs", many_rows.cpu_micros, Goal::OneIn(5)),
            ("Latency, one caller, p50, µs", alone.p50_micros, Goal::OneIn(2)),
            ("Latency, one caller, p99, µs", alone.p99_micros, Goal::OneIn(2)),
            ("Start to first `tools/list`, ms", start_millis, Goal::OneIn(8)),
            ("Idle memory, MiB", idle_mib, Goal::OneIn(5)),
            ("Durable writes a second", writes.per_second, Goal::AtLeastEqual),
        ];
        Ok(rows.map(|(measure, value, goal)| Row { measure, value, goal }).into())
    }

    pub async fn over_http(&self, era: Era, callers: usize, workload: Workload) -> Result<Figures> {
        let (server, address) = self.listen().await?;
        let clients = load::http_clients(address, era, callers).await?;
        load::measure(&server, clients, workload, self.duration).await
    }

    async fn over_stdio(&self, era: Era, workload: Workload) -> Result<Figures> {
        let mut server = self.spawn(None)?;
        let client = Client::stdio(&mut server, era).await?;
        load::measure(&server, vec![client], workload, self.duration).await
    }

    /// The median time to a first list of tools, and the memory after it.
    async fn starts(&self) -> Result<(f64, f64)> {
        let (mut times, mut sizes) = (Vec::new(), Vec::new());
        for _ in 0..STARTS {
            let (mut server, address) = self.listen().await?;
            let list =
                Client::http(address, Era::Modern).await?.request("tools/list", json!({})).await?;
            times.push(server.started.elapsed().as_secs_f64() * 1e3);
            if list["tools"].as_array().map(Vec::len) != Some(3) {
                return Err(format!("a wrong list of tools: {list}").into());
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
            sizes.push(server.resident_mib()?);
            server.child.kill().await?;
        }
        Ok((median(times), median(sizes)))
    }

    async fn listen(&self) -> Result<(Process, SocketAddr)> {
        let address = process::free_address()?;
        let mut server = self.spawn(Some(address))?;
        server.wait_until_listening(address).await?;
        Ok((server, address))
    }

    fn spawn(&self, address: Option<SocketAddr>) -> Result<Process> {
        let mut command = Command::new(&self.binary);
        command.current_dir(self.folder()).env_clear().args((self.arguments)(address).split(' '));
        Process::spawn(command)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}
