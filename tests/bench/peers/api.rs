//! A generated server beside rmcp-openapi and MCP Toolbox, on the same operation of one API.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::contender::{CALLERS, Callers, Contender, Schedule};
use super::table::{Goal, Row};
use super::{install, orders};
use crate::support::client::Era;
use crate::support::{Result, build};

pub async fn measure(schedule: Schedule) -> Result<Vec<Row>> {
    let url = format!("http://{}", serve_orders().await?);
    let generated = build::server("bench-api-mcp", &["tests/bench/peers/api.json"])?;
    let arguments = format!("api.json --base-url {url}");
    let rmcp_openapi =
        Contender::new("rmcp-openapi", install::rmcp_openapi()?, &arguments, |at| {
            at.map(|at| format!("--bind-address {} --port {}", at.ip(), at.port()))
                .unwrap_or_default()
        })?;
    let all = [
        Contender::generated(generated, &format!("cameleer.api.api.base-url={url}"))?,
        rmcp_openapi.with_file("api.json", include_str!("api.json"))?,
        Contender::toolbox(&include_str!("toolbox-api.yaml").replace("URL", &url))?,
    ];
    let busy =
        schedule.load(&all[..2], Callers::Http(Era::Modern, CALLERS), orders::ONE_ROW).await?;
    let alone = schedule.load(&all, Callers::Http(Era::Modern, 1), orders::ONE_ROW).await?;
    Ok(vec![
        busy.row("CPU per API call, HTTP, 2026-07-28, µs", Goal::OneIn(3), |it| it.cpu_micros),
        alone.row("API latency, one caller, p50, µs", Goal::OneIn(2), |it| it.p50_micros),
        alone.row("API latency, one caller, p99, µs", Goal::OneIn(2), |it| it.p99_micros),
    ])
}

/// Answers `/orders/ID`.
async fn serve_orders() -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let bodies: Arc<[Bytes]> =
        (0..=orders::ORDERS).map(|id| orders::order(id).to_string().into()).collect();
    let answer = service_fn(move |request: hyper::Request<_>| {
        let id = request.uri().path().strip_prefix("/orders/").and_then(|id| id.parse().ok());
        let body = id.and_then(|id: usize| bodies.get(id)).cloned().unwrap_or_default();
        let mut response = hyper::Response::new(Full::new(body));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        std::future::ready(Ok::<_, Infallible>(response))
    });
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let connection = http1::Builder::new();
            tokio::spawn(connection.serve_connection(TokioIo::new(stream), answer.clone()));
        }
    });
    Ok(address)
}
