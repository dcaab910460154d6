//! The checks that every request passes, whichever path answers it, and the health probes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::{Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use tokio::sync::Mutex;

use super::endpoint::Endpoint;
use super::origin::Allowed;
use super::response::{JSON, Response, TEXT, response};
use crate::runtime::log;
use crate::runtime::mcp::content;
use crate::runtime::mcp::service::Service;
use crate::runtime::settings::units;

/// Anyone may probe, so the systems are asked no more often than this.
const READINESS_AGE: Duration = Duration::from_secs(1);

pub struct Router {
    pub path: String,
    service: Arc<Service>,
    allowed: Allowed,
    endpoint: Endpoint,
    readiness: Mutex<Option<(Instant, bool)>>,
}

impl Router {
    pub fn new(service: &Arc<Service>, listening: IpAddr) -> Result<Self, String> {
        let settings = service.engine.settings();
        let path = settings.require("camel.server.mcp-path")?;
        let path = format!("/{}", units::unquoted(&path).trim_matches('/'));
        let is_plain = path.parse::<http::Uri>().is_ok_and(|uri| uri.path() == path);
        if !is_plain || matches!(path.as_str(), "/healthz" | "/readyz") {
            return Err(format!("camel.server.mcp-path: `{path}` cannot be the endpoint's path"));
        }
        Ok(Self {
            path,
            service: Arc::clone(service),
            allowed: Allowed::new(settings, listening)?,
            endpoint: Endpoint::new(service)?,
            readiness: Mutex::default(),
        })
    }

    pub async fn respond(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        match path {
            "/healthz" => return response(StatusCode::OK, TEXT, "ok"),
            "/readyz" if Box::pin(self.is_ready()).await => {
                return response(StatusCode::OK, TEXT, "ready");
            }
            "/readyz" => return response(StatusCode::SERVICE_UNAVAILABLE, TEXT, "not ready"),
            _ => {}
        }
        if let Err(reason) = self.allowed.check(request.headers()) {
            return response(StatusCode::FORBIDDEN, TEXT, reason);
        }
        if path != self.path && path.strip_suffix('/') != Some(&self.path) {
            return response(
                StatusCode::NOT_FOUND,
                TEXT,
                format!("MCP is served at {}.", self.path),
            );
        }
        let (head, body) = request.into_parts();
        let limit = self.service.engine.settings().limits.request_size;
        match Limited::new(body, limit).collect().await {
            Ok(body) => self.endpoint.respond(head, body.to_bytes()).await,
            Err(error) if error.is::<LengthLimitError>() => {
                response(StatusCode::PAYLOAD_TOO_LARGE, JSON, content::too_large(None, limit))
            }
            Err(_) => response(StatusCode::BAD_REQUEST, TEXT, "The request's body is incomplete."),
        }
    }

    async fn is_ready(&self) -> bool {
        let mut last = self.readiness.lock().await;
        if let Some((_, is_ready)) = last.filter(|(time, _)| time.elapsed() < READINESS_AGE) {
            return is_ready;
        }
        let probed = self.service.engine.probe().await;
        let is_ready =
            probed.inspect_err(|fault| log::warn(format_args!("not ready: {fault}"))).is_ok();
        *last = Some((Instant::now(), is_ready));
        is_ready
    }
}
