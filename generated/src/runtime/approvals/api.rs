//! `/approvals/api`, for chat buttons and scripts. It takes a bearer key and never the cookie, so no
//! other site can make a browser use it.

use http::header::AUTHORIZATION;
use http::request::Parts;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::chain::Checked;
use super::{Approvals, Refusal, Response, SHOWN, header_text, response, skipped, verdict};
use crate::runtime::engine::{Reviewed, Undecided};
use crate::runtime::state::rfc3339;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Decision {
    reason: Option<String>,
}

pub async fn respond(approvals: &Approvals, head: &Parts, path: &[&str], body: &[u8]) -> Response {
    let (status, answer) = match answer(approvals, head, path, body).await {
        Ok(answer) => (StatusCode::OK, answer),
        Err(Refusal(status, why)) => (status, json!({ "error": why })),
    };
    response(status, "application/json", answer.to_string())
}

async fn answer(
    Approvals { engine, approvers, chain, .. }: &Approvals,
    head: &Parts,
    path: &[&str],
    body: &[u8],
) -> Result<Value, Refusal> {
    let credentials = header_text(&head.headers, AUTHORIZATION).and_then(|it| it.split_once(' '));
    let (_, key) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(
        Refusal::new(StatusCode::UNAUTHORIZED, "Send an approver's key as a bearer token."),
    )?;
    let approver = approvers.with_key(key).await?;
    match (&head.method, path) {
        (&Method::GET, []) => {
            let overview = engine.overview(skipped(head), SHOWN).await;
            let overview = overview.map_err(Undecided::Unavailable)?;
            Ok(json!({
                "waitingCount": overview.waiting_count,
                "waiting": Vec::from_iter(overview.waiting.iter().map(call)),
                "decided": Vec::from_iter(overview.decided.iter().map(call)),
                "audit": chain.state(engine).await.map(audit),
            }))
        }
        (&Method::GET, [handle]) => Ok(call(&engine.review(handle).await?)),
        (&Method::POST, [handle, action]) => {
            let verdict = verdict(action, decision(body)?.reason.unwrap_or_default())?;
            Ok(call(&engine.decide_as(&approver.name, handle, verdict).await?))
        }
        _ => Err(Refusal::nothing_here()),
    }
}

fn decision(body: &[u8]) -> Result<Decision, Refusal> {
    if body.trim_ascii().is_empty() {
        return Ok(Decision::default());
    }
    let why = r#"The body must be empty, or JSON like {"reason": "Not justified"}."#;
    serde_json::from_slice(body).map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, why))
}

fn call(call: &Reviewed) -> Value {
    json!({
        "handle": call.handle,
        "tool": call.tool,
        "caller": call.caller,
        "arguments": call.arguments,
        "status": call.standing,
        "approver": call.approver,
        "reason": call.reason,
        "requested": rfc3339(call.requested),
        "expires": call.expires.map(rfc3339),
        "ended": call.ended.map(rfc3339),
    })
}

fn audit(Checked { finding, time }: Checked) -> Value {
    let (Ok(text) | Err(text)) = &finding;
    json!({ "verified": finding.is_ok(), "finding": text, "checked": rfc3339(time) })
}
