//! A generated server beside MCP Toolbox, on the same lookup in one PostgreSQL.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../suite/databases/server.rs"]
mod server;

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use self::server::{Engine, PASSWORD, Server};
use crate::peers::{self, CALLERS, Contender, Options, TOOLBOX_VERSION, orders};
use crate::support::client::Era;
use crate::support::report::{self, Goal, Row};
use crate::support::{Result, build};

const SPEC: &str = "tests/bench/peers/orders.yaml";
const URL: &str = "cameleer.datasource.orders.url";

const SETTINGS: &str = "cameleer.datasource.orders.engine=postgres
cameleer.redact=creditCard
cameleer.limits.rate=1000000000
";

pub async fn run(options: Options) -> Result<()> {
    let database = Server::new(Engine::Postgres);
    let rows: Value = (1..=orders::ORDERS).map(orders::order).collect();
    let tables = include_str!("peers/orders.sql").replace("real", "double precision");
    database.query(&format!(
        "{tables} insert into orders select * from json_populate_recordset(null::orders, '{rows}'); \
         analyze"
    ));
    let url = format!("{URL}={}", database.url("app"));

    let toolbox = peers::install_toolbox()?;
    std::fs::create_dir_all(build::folder())?;
    let properties = build::folder().join("postgres.properties");
    std::fs::write(&properties, SETTINGS)?;
    let inputs = [SPEC, &format!("--properties={}", properties.display())];
    let mut prepare = Command::new(build::generator()?);
    build::run(
        prepare.current_dir(build::workspace()).arg("prepare").args(inputs).args(["--prop", &url]),
    )?;
    let generated = build::server("bench-postgres-mcp", &inputs)?;

    let duration = Duration::from_secs(options.seconds);
    let arguments =
        |address| format!("--properties=url.properties {}", peers::generated_arguments(address));
    let ours = Contender::new(generated, arguments, duration)?;
    std::fs::write(ours.folder().join("url.properties"), url)?;
    let theirs = Contender::new(toolbox, peers::toolbox_arguments, duration)?;
    std::fs::write(theirs.folder().join("toolbox.yaml"), toolbox_file(database.port))?;
    let peer = format!("MCP Toolbox {TOOLBOX_VERSION}");
    report::compare(&peer, &measure(&ours).await?, &measure(&theirs).await?);
    Ok(())
}

/// The database's own CPU is not counted for either.
async fn measure(contender: &Contender) -> Result<Vec<Row>> {
    let figures = contender.over_http(Era::Modern, CALLERS, orders::ONE_ROW).await?;
    let measure = "CPU per PostgreSQL lookup, HTTP, 2026-07-28, µs";
    Ok(vec![Row { measure, value: figures.cpu_micros, goal: Goal::OneIn(3) }])
}

fn toolbox_file(port: u16) -> String {
    let lookup = include_str!("peers/toolbox.yaml").split("---").nth(1).unwrap_or_default();
    format!(
        "kind: source\nname: orders\ntype: postgres\nhost: 127.0.0.1\nport: \"{port}\"\n\
         database: app\nuser: app\npassword: \"{PASSWORD}\"\n---{}",
        lookup.replace("sqlite-sql", "postgres-sql").replace('?', "$1")
    )
}
