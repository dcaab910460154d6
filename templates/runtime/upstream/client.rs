//! One HTTP exchange, with no retry and no redirect.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use reqwest::Url;

use crate::runtime::handler::Error;
use crate::runtime::log;

/// Shorter than a call's usual timeout, so that a host that is down is known not to have been reached.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

pub struct Failure {
    pub error: Error,
    pub stage: Stage,
}

#[derive(PartialEq)]
pub enum Stage {
    /// The API has seen nothing.
    Connecting,
    Exchanging,
    TooLarge,
}

pub struct Client {
    api: &'static str,
    max_size: usize,
    /// By whether the host is this machine, and whether it speaks TLS. Each is built on first use,
    /// since reading the system's roots would slow every start.
    pools: [[OnceLock<Result<reqwest::Client, String>>; 2]; 2],
}

impl Client {
    pub fn new(api: &'static str, max_size: usize) -> Self {
        Self { api, max_size, pools: Default::default() }
    }

    pub async fn once(&self, outgoing: Outgoing) -> Result<Response, Failure> {
        let (is_local, is_tls) = (is_loopback(&outgoing.url), outgoing.url.scheme() == "https");
        let pool = &self.pools[usize::from(is_local)][usize::from(is_tls)];
        let pool = pool.get_or_init(|| build(is_local, is_tls).map_err(cause));
        let pool = pool.as_ref().map_err(|cause| self.failure(Stage::Connecting, cause))?;
        let mut request = reqwest::Request::new(outgoing.method, outgoing.url);
        *request.headers_mut() = outgoing.headers;
        *request.body_mut() = outgoing.body.map(Into::into);

        let failed = |error: reqwest::Error| {
            let unsent = error.is_connect() || error.is_builder();
            self.failure(if unsent { Stage::Connecting } else { Stage::Exchanging }, &cause(error))
        };
        let mut incoming = pool.execute(request).await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = incoming.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > self.max_size {
                return Err(self.failure(Stage::TooLarge, "a reply is past the limit"));
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(incoming.headers_mut());
        Ok(Response { status: incoming.status(), headers, body })
    }

    /// The cause may name hosts, so it goes to the log alone.
    fn failure(&self, stage: Stage, cause: &str) -> Failure {
        let (api, max_size) = (self.api, self.max_size);
        log::warn(format!("API {api}: {cause}"));
        let message = match stage {
            Stage::Connecting => format!("The API {api} cannot be reached."),
            Stage::Exchanging => {
                format!("The connection to the API {api} broke before it had answered.")
            }
            Stage::TooLarge => format!(
                "The API's reply is larger than {max_size} bytes (cameleer.limits.upstream-size). \
                 Ask for less, with a filter or a smaller page."
            ),
        };
        Failure { error: Error::Unavailable(message), stage }
    }
}

fn build(is_local: bool, is_tls: bool) -> reqwest::Result<reqwest::Client> {
    // An error means that the program has chosen a provider already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder()
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT);
    let builder = if is_local { builder.no_proxy() } else { builder };
    if is_tls { builder } else { builder.tls_certs_only([]) }.build()
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Without the URL, whose query may hold a key.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
