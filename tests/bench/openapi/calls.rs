//! What one call to an API costs the server, with every guard on.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::process::Command;

use crate::support::Result;
use crate::support::client::Era;
use crate::support::load::{self, Workload};
use crate::support::process::{self, Process};

const CALLERS: usize = 32;
const DURATION: Duration = Duration::from_secs(4);

/// `library` is the server for `specs/library.yaml`.
pub async fn run(library: &Path) -> Result<()> {
    let (api, address, state) = (upstream().await?, process::free_address()?, tempfile::tempdir()?);
    let mut command = Command::new(library);
    command.args(["http", "--listen", &address.to_string(), "--state-dir"]).arg(state.path());
    command.env("CAMELEER_API_LIBRARY_BASE_URL", format!("http://{api}"));
    command.env("LIBRARY_STAFF_KEY", "benchmark-key").env("CAMELEER_LIMITS_RATE", "100000000");
    let mut server = Process::spawn(command)?;
    server.wait_until_listening(address).await?;
    let workload = Workload {
        tool: "searchBooks",
        arguments: |number| json!({"q": format!("book{number}")}),
        is_right: |number, texts| texts == [book(&format!("q=book{number}"))],
    };
    let clients = load::http_clients(address, Era::Modern, CALLERS).await?;
    let figures = load::measure(&server, clients, workload, DURATION).await?;
    println!(
        "An API call: {:.0} µs of CPU, {:.0} a second\n",
        figures.cpu_micros, figures.per_second
    );
    Ok(())
}

fn book(query: &str) -> String {
    format!(
        r#"{{"query":"{query}","id":7,"title":"Middlemarch","author":"George Eliot","format":"print","shelf":"A4","copies":3}}"#
    )
}

async fn upstream() -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let answer = service_fn(|request: hyper::Request<_>| async move {
        let body = book(request.uri().query().unwrap_or_default());
        let mut response = hyper::Response::new(Full::new(Bytes::from(body)));
        let json = hyper::header::HeaderValue::from_static("application/json");
        response.headers_mut().insert("content-type", json);
        Ok::<_, Infallible>(response)
    });
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), answer));
        }
    });
    Ok(address)
}
