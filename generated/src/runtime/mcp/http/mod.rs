//! The Streamable HTTP transport.

mod address;
mod endpoint;
mod origin;
mod response;
mod router;
mod sessions;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::address::listen_address;
use self::router::Router;
use super::service::Service;
use crate::runtime::log;

/// For a request's head to arrive. Longer than clients keep an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Whether the settings would let `serve` start.
pub fn check(service: &Arc<Service>) -> Result<(), String> {
    let address = listen_address(service.engine.settings(), None)?;
    Router::new(service, address.ip()).map(drop)
}

/// Serves until the service stops, and then answers the requests that are running.
pub async fn serve(service: Arc<Service>, address: SocketAddr) -> Result<(), String> {
    let router = Arc::new(Router::new(&service, address.ip())?);
    let cannot_listen = |error| format!("cannot listen on {address}: {error}");
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;
    log::info(format_args!("listening on http://{bound}{}", router.path));

    let connections = TaskTracker::new();
    while let Some(accepted) = service.stopping.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => {
                connections.spawn(converse(
                    stream,
                    Arc::clone(&router),
                    service.stopping.child_token(),
                ));
            }
            Err(error) => {
                // Most likely out of file descriptors, until some connection ends.
                log::warn(format_args!("cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
        }
    }
    drop(listener);
    connections.close();
    connections.wait().await;
    Ok(())
}

async fn converse(stream: TcpStream, router: Arc<Router>, stopping: CancellationToken) {
    _ = stream.set_nodelay(true);
    // The event stream that a legacy client opens with GET never ends by itself.
    let is_listening = AtomicBool::new(false);
    let respond = service_fn(|request: http::Request<_>| {
        is_listening.store(request.method() == http::Method::GET, Ordering::Relaxed);
        async { Ok::<_, Infallible>(router.respond(request).await) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), respond));
    let is_stopping = stopping.run_until_cancelled(connection.as_mut()).await.is_none();
    if is_stopping && !is_listening.load(Ordering::Relaxed) {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
}
