//! One HTTP exchange, with no retry and no redirect, on a connection that is kept for the next.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::USER_AGENT;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use url::Url;

use super::link::{Fault, Link};
use crate::runtime::handler::{Error, causes};
use crate::runtime::log;

const AGENT: HeaderValue =
    HeaderValue::from_static(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")));

const MAX_IDLE: Duration = Duration::from_secs(90);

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
    /// The one that was used last is last.
    idle: Mutex<VecDeque<Link>>,
}

impl Client {
    pub fn new(api: &'static str, max_size: usize) -> Self {
        Self { api, max_size, idle: Mutex::default() }
    }

    pub async fn once(&self, outgoing: &Outgoing) -> Result<Response, Failure> {
        let (mut link, response) = self.send(outgoing).await?;
        let (head, mut incoming) = response.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = incoming.frame().await {
            let frame = frame.map_err(|error| self.failure(Stage::Exchanging, error.into()))?;
            let chunk = frame.into_data().unwrap_or_default();
            if body.len() + chunk.len() > self.max_size {
                return Err(self.failure(Stage::TooLarge, "a reply is past the limit".into()));
            }
            body.extend_from_slice(&chunk);
        }
        link.last_used = Instant::now();
        self.idle().push_back(link);
        Ok(Response { status: head.status, headers: head.headers, body })
    }

    async fn send(&self, outgoing: &Outgoing) -> Result<(Link, http::Response<Incoming>), Failure> {
        let unsent = |fault| self.failure(Stage::Connecting, fault);
        loop {
            let (was_idle, mut link) = match self.take_idle(&outgoing.url) {
                Some(link) => (true, link),
                None => (false, Box::pin(Link::open(&outgoing.url)).await.map_err(unsent)?),
            };
            let mut request = Request::new(Full::new(outgoing.body.clone().unwrap_or_default()));
            *request.method_mut() = outgoing.method.clone();
            *request.headers_mut() = outgoing.headers.clone();
            request.headers_mut().entry(USER_AGENT).or_insert(AGENT);
            link.address(&mut request, &outgoing.url).map_err(unsent)?;
            let mut error = match link.sender.try_send_request(request).await {
                Ok(response) => return Ok((link, response)),
                Err(error) => error,
            };
            // hyper gives a request back only if none of it was written.
            match (error.take_message(), error.into_error()) {
                (Some(_), _) if was_idle => {}
                (Some(_), error) => return Err(unsent(error.into())),
                (None, error) => return Err(self.failure(Stage::Exchanging, error.into())),
            }
        }
    }

    fn take_idle(&self, url: &Url) -> Option<Link> {
        let mut idle = self.idle();
        while idle.pop_front_if(|link| link.last_used.elapsed() > MAX_IDLE).is_some() {}
        let Some(place) = idle.iter().rposition(|link| link.can_send_to(url)) else {
            idle.retain(|link| !link.sender.is_closed());
            return None;
        };
        idle.remove(place)
    }

    fn idle(&self) -> MutexGuard<'_, VecDeque<Link>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The cause may name hosts, so it goes to the log alone.
    fn failure(&self, stage: Stage, fault: Fault) -> Failure {
        let (api, max_size) = (self.api, self.max_size);
        log::warn(format_args!("API {api}: {}", causes(&*fault)));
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
