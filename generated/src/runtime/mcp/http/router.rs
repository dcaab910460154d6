//! The checks that every request passes, whichever path answers it, and the health probes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{Request, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use tokio::sync::Mutex;

use super::auth::{Auth, OpenJwt};
use super::endpoint::Endpoint;
use super::origin::Allowed;
use super::response::{JSON, Response, TEXT, response};
use crate::runtime::approvals::{self, Approvals};
use crate::runtime::log;
use crate::runtime::mcp::content;
use crate::runtime::mcp::service::Service;
use crate::runtime::settings::units;

/// Anyone may probe, so the systems are asked no more often than this.
const READINESS_AGE: Duration = Duration::from_secs(1);

pub struct Router {
    pub path: String,
    pub client_timeout: Duration,
    pub approvals: Option<Approvals>,
    service: Arc<Service>,
    auth: Auth,
    allowed: Allowed,
    endpoint: Endpoint,
    readiness: Mutex<Option<(Instant, bool)>>,
}

impl Router {
    pub fn new(
        service: &Arc<Service>,
        listening: IpAddr,
        jwt: Option<OpenJwt>,
    ) -> Result<Self, String> {
        let settings = service.engine.settings();
        let path = settings.require("camel.server.mcp-path")?;
        let path = format!("/{}", units::unquoted(&path).trim_matches('/'));
        let is_plain = path.parse::<http::Uri>().is_ok_and(|uri| uri.path() == path);
        if !is_plain
            || approvals::is_own(&path)
            || matches!(path.as_str(), "/healthz" | "/readyz" | "/metrics")
        {
            return Err(format!("camel.server.mcp-path: `{path}` cannot be the endpoint's path"));
        }
        Ok(Self {
            path,
            client_timeout: settings.parse("cameleer.limits.client-timeout", units::duration)?,
            approvals: Approvals::open(&service.engine)?,
            service: Arc::clone(service),
            auth: Auth::new(settings, jwt)?,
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
        if let Some(approvals) = self.approvals.as_ref().filter(|_| approvals::is_own(path)) {
            return Box::pin(self.for_approvers(approvals, request)).await;
        }
        if let Err(reason) = self.allowed.check(request.headers()) {
            return response(StatusCode::FORBIDDEN, TEXT, reason);
        }
        if let Some(metadata) = self.auth.metadata_at(path) {
            return response(StatusCode::OK, JSON, metadata.to_owned());
        }
        let is_metrics = path == "/metrics";
        if !is_metrics && path != self.path && path.strip_suffix('/') != Some(&self.path) {
            return response(
                StatusCode::NOT_FOUND,
                TEXT,
                format!("MCP is served at {}.", self.path),
            );
        }
        let (mut head, body) = request.into_parts();
        let caller = match self.auth.caller(&mut head.headers).await {
            Ok(caller) => caller,
            Err(denial) => return self.auth.refusal(&denial),
        };
        if is_metrics {
            let metrics = Box::pin(self.service.metrics.render(&self.service.engine)).await;
            return response(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", metrics);
        }
        match self.read(body).await {
            Ok(body) => self.endpoint.respond(caller, head, body).await,
            Err(refusal) => *refusal,
        }
    }

    /// The page has keys of its own, and accepts forms from no origin but its own.
    async fn for_approvers(&self, approvals: &Approvals, request: Request<Incoming>) -> Response {
        if let Err(reason) = self.allowed.check_host(request.headers()) {
            return response(StatusCode::FORBIDDEN, TEXT, reason);
        }
        let (head, body) = request.into_parts();
        match self.read(body).await {
            Ok(body) => approvals.respond(&head, &body).await.map(|it| Full::from(it).boxed()),
            Err(refusal) => *refusal,
        }
    }

    async fn read(&self, body: Incoming) -> Result<Bytes, Box<Response>> {
        let limit = self.service.engine.settings().limits.request_size;
        let reading = Limited::new(body, limit).collect();
        Err(Box::new(match tokio::time::timeout(self.client_timeout, reading).await {
            Ok(Ok(body)) => return Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                response(StatusCode::PAYLOAD_TOO_LARGE, JSON, content::too_large(None, limit))
            }
            Ok(Err(_)) => {
                response(StatusCode::BAD_REQUEST, TEXT, "The request's body is incomplete.")
            }
            Err(_) => {
                let reason = "The request took too long (cameleer.limits.client-timeout).";
                response(StatusCode::REQUEST_TIMEOUT, TEXT, reason)
            }
        }))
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
