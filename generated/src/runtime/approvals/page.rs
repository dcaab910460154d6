//! What the page does with each request. Only a POST changes anything.

use http::header::{HOST, HeaderName, HeaderValue, LOCATION, ORIGIN, SET_COOKIE};
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};

use super::approvers::same;
use super::session::Session;
use super::view::View;
use super::{
    Approvals, Refusal, Response, SHOWN, field, header_text, query_field, response, skipped,
    verdict,
};
use crate::runtime::engine::Undecided;

const HTML: &str = "text/html; charset=utf-8";
const FETCH_SITE: HeaderName = HeaderName::from_static("sec-fetch-site");

pub async fn respond(approvals: &Approvals, head: &Parts, path: &[&str], body: &[u8]) -> Response {
    let view = View { base: approvals.base(), server: &approvals.server_title, session: None };
    let session = match approvals.session(&head.headers).await {
        Ok(session) => session,
        Err(Refusal(status, why)) => return response(status, HTML, view.refusal(&why)),
    };
    let is_post = head.method == Method::POST;
    let answer = match (&session, path) {
        _ if is_post && !is_from_own_page(approvals, &head.headers) => {
            Err(Refusal::new(StatusCode::FORBIDDEN, "This form came from another site."))
        }
        (_, ["sign-in"]) if is_post => Ok(sign_in(approvals, view, &head.headers, body).await),
        (_, ["sign-in" | "sign-out"]) if !is_post => Ok(redirect(view.base, None)),
        (None, _) => {
            let note = is_post.then_some("You were signed out, so nothing was decided.");
            let handle = path.first().copied().unwrap_or_default();
            Ok(response(StatusCode::UNAUTHORIZED, HTML, view.sign_in(handle, note)))
        }
        (Some(session), _) if is_post => act(approvals, session, &head.headers, path, body).await,
        (session, _) => {
            show(approvals, View { session: session.as_ref(), ..view }, head, path).await
        }
    };
    answer.unwrap_or_else(|Refusal(status, why)| {
        response(status, HTML, View { session: session.as_ref(), ..view }.refusal(&why))
    })
}

/// Browsers say where a form was, in one of two headers. What sends neither is no browser.
fn is_from_own_page(approvals: &Approvals, headers: &HeaderMap) -> bool {
    match (header_text(headers, FETCH_SITE), header_text(headers, ORIGIN)) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let host = origin.split_once("://").map(|(_, host)| host);
            host.is_some() && host == header_text(headers, HOST)
                || approvals.url.as_ref().is_some_and(|url| url.origin == origin)
        }
        (None, None) => true,
    }
}

async fn sign_in(
    approvals: &Approvals,
    view: View<'_>,
    headers: &HeaderMap,
    form: &[u8],
) -> Response {
    let handle = field(form, "handle");
    let signed_in = async {
        approvals.sign_in(approvals.approvers.with_key(&field(form, "key")).await?, headers).await
    };
    match signed_in.await {
        Ok(cookie) => {
            let is_handle = handle.starts_with("approval-")
                && handle.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
            let rest = if is_handle { format!("/{handle}") } else { String::new() };
            redirect(&format!("{}{rest}", view.base), Some(cookie))
        }
        Err(Refusal(status, why)) => response(status, HTML, view.sign_in(&handle, Some(&why))),
    }
}

async fn show(
    Approvals { engine, chain, .. }: &Approvals,
    view: View<'_>,
    head: &Parts,
    path: &[&str],
) -> Result<Response, Refusal> {
    let page = match (&head.method, path) {
        (&Method::GET | &Method::HEAD, []) => {
            let skip = skipped(head);
            let overview = engine.overview(skip, SHOWN).await.map_err(Undecided::Unavailable)?;
            let handle = query_field(head, "decided");
            let news = overview.decided.iter().find(|call| call.handle == handle);
            view.overview(&overview, skip, news, chain.state(engine).await)
        }
        (&Method::GET | &Method::HEAD, [handle]) => view.call(&engine.review(handle).await?),
        _ => return Err(Refusal::nothing_here()),
    };
    Ok(response(StatusCode::OK, HTML, page))
}

async fn act(
    approvals: &Approvals,
    session: &Session<'_>,
    headers: &HeaderMap,
    path: &[&str],
    form: &[u8],
) -> Result<Response, Refusal> {
    if !same(&field(form, "token"), &session.form_token) {
        let why = "This form is from an earlier sign-in, so nothing was decided.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, why));
    }
    match path {
        ["sign-out"] => {
            Ok(redirect(approvals.base(), Some(approvals.sign_out(session, headers).await?)))
        }
        [handle, action] => {
            let verdict = verdict(action, field(form, "reason"))?;
            let call = approvals.engine.decide_as(session.name, handle, verdict).await?;
            Ok(redirect(&format!("{}?decided={}", approvals.base(), call.handle), None))
        }
        _ => Err(Refusal::nothing_here()),
    }
}

fn redirect(location: &str, cookie: Option<String>) -> Response {
    let mut redirect = response(StatusCode::SEE_OTHER, HTML, String::new());
    let cookie = cookie.map(|cookie| (SET_COOKIE, cookie));
    for (name, value) in cookie.into_iter().chain([(LOCATION, location.to_owned())]) {
        redirect.headers_mut().extend(HeaderValue::try_from(value).map(|value| (name, value)));
    }
    redirect
}
