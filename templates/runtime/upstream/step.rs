//! HTTP steps in routes.

use std::ops::RangeInclusive;

use super::result::{self, as_text, mime_type};
use super::{Request, Response};
use crate::runtime::data::{Json, Value};
use crate::runtime::handler::{Call, Error, Result};

pub struct Received {
    pub status: i64,
    pub reason: String,
    /// A map, by names in lower case.
    pub headers: Value,
    /// JSON, text or bytes by its content type, and null if it is empty.
    pub body: Value,
}

/// A status outside `accepted` is an exception.
pub async fn send(
    call: &mut Call,
    request: Request,
    accepted: RangeInclusive<u16>,
) -> Result<Received> {
    let api = request.0.api.name;
    let mut response = result::send(call, request).await?;
    let (status, body) = (response.status, take_body(&mut response));
    if !accepted.contains(&status.as_u16()) {
        return Err(Error::http_failure(
            format!("the API {api} answered {status}"),
            status.as_u16().into(),
            body,
        ));
    }
    let headers = response.headers.iter().filter_map(|(name, value)| {
        Some((name.to_string(), Value::Text(value.to_str().ok()?.to_owned())))
    });
    let reason = status.canonical_reason().unwrap_or_default().to_owned();
    Ok(Received {
        status: status.as_u16().into(),
        reason,
        headers: Value::Map(headers.collect()),
        body,
    })
}

fn take_body(response: &mut Response) -> Value {
    let (mime_type, data) = (mime_type(response), std::mem::take(&mut response.body));
    if data.is_empty() {
        return Value::Null;
    }
    match as_text(response, &mime_type, data) {
        Ok(text) if mime_type.ends_with("json") => {
            Json::parse(text).map_or_else(Value::Text, Value::Json)
        }
        Ok(text) => Value::Text(text),
        Err(bytes) => Value::Bytes(bytes),
    }
}
