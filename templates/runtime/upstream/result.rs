//! Makes a tool's result of an API's response.

use super::api::Upstream;
use super::{Request, Response, select};
use crate::runtime::data::Json;
use crate::runtime::handler::{Block, BoxFuture, Call, Reply, Result};

/// How much of an error's body is shown, in bytes.
const ERROR_LENGTH: usize = 4000;
/// Headers without which a list cannot be read to its end.
const PAGING: &[&str] = &["link", "x-total-count", "x-next-page"];
/// What is worth telling of a response that has no body.
const IN_PLACE_OF_A_BODY: &[&str] = &["location", "etag", "last-modified", "allow"];

/// Sends the request. `fields` are the dotted paths to keep of a JSON response.
pub fn reply_to<'a>(
    call: &'a mut Call,
    request: Request,
    fields: Option<&'a [String]>,
) -> BoxFuture<'a, Result<Reply>> {
    Box::pin(async move {
        let (api, security) = (request.0.api, request.0.security);
        let response = send(call, request).await?;
        // 303 is how a write that has been carried out points to its outcome.
        if response.status.is_success() || matches!(response.status.as_u16(), 303 | 304) {
            return Ok(success(response, api.name, fields.unwrap_or_default()));
        }
        let mut text = failure(&response);
        if matches!(response.status.as_u16(), 401 | 403) {
            let advice = call.backend::<Upstream>(api)?.credentials.advice(security);
            text.extend(advice.map(|advice| format!("\n{advice}")));
        }
        Ok(Reply::refusal(text))
    })
}

/// As `Request::send`, and logs it if the API refuses the credentials.
pub(super) async fn send(call: &mut Call, request: Request) -> Result<Response> {
    let (api, security) = (request.0.api, request.0.security);
    let response = request.send(call).await?;
    if response.status == 401 {
        call.backend::<Upstream>(api)?.credentials.report_refusal(security);
    }
    Ok(response)
}

fn success(mut response: Response, api: &str, fields: &[String]) -> Reply {
    let (mime_type, data) = (mime_type(&response), std::mem::take(&mut response.body));
    let mut reply = if data.is_empty() {
        let headers = headers(&response, IN_PLACE_OF_A_BODY);
        Reply::text(format!("The API answered {}.{headers}", response.status))
    } else {
        match as_text(&response, &mime_type, data) {
            Ok(text) if mime_type.is_empty() || mime_type.ends_with("json") => {
                match Json::parse(text) {
                    Ok(json) => select::reply(select::compact(json), fields),
                    Err(text) => Reply::text(text),
                }
            }
            Ok(text) => Reply::text(text),
            Err(data) => file(api, mime_type, data),
        }
    };
    if reply.body.as_str().contains(char::REPLACEMENT_CHARACTER) {
        reply
            .blocks
            .push(Block::Text("Bytes that are not UTF-8 are shown as \u{fffd}.".to_owned()));
    }
    let paging = headers(&response, PAGING);
    if !paging.is_empty() {
        reply.blocks.push(Block::Text(paging.trim_start().to_owned()));
    }
    reply
}

pub(super) fn failure(response: &Response) -> String {
    let (status, size) = (response.status, response.body.len());
    let headers = headers(response, &["retry-after", "location"]);
    let body = match as_text(response, "", response.body.clone()) {
        Ok(text) => Json::parse(text)
            .map_or_else(|text| text, |json| select::unescaped(&select::compact(json))),
        Err(_) => format!("({size} bytes that are not text)"),
    };
    let mut shown = body.trim();
    let mut ending = String::new();
    if shown.len() > ERROR_LENGTH {
        // Half a card number or secret would escape redaction, so the cut is at punctuation.
        let start = &shown[..shown.floor_char_boundary(ERROR_LENGTH)];
        shown = &start[..start.rfind([',', '"', '<', '\n']).unwrap_or_default()];
        ending = format!(" [cut: the reply has {size} bytes]");
    }
    format!("The API answered {status}.{headers}\n{shown}{ending}").trim_end().to_owned()
}

/// In lower case, without parameters, and empty if there is none.
pub(super) fn mime_type(response: &Response) -> String {
    let written = response.header("content-type").unwrap_or_default();
    written.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// Gives the bytes back, unless they are text.
pub(super) fn as_text(
    response: &Response,
    mime_type: &str,
    data: Vec<u8>,
) -> Result<String, Vec<u8>> {
    const TEXTUAL: [&str; 9] =
        ["json", "jsonl", "json-seq", "xml", "yaml", "javascript", "urlencoded", "sql", "sdp"];
    let written = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let is_text = mime_type.is_empty()
        || mime_type.starts_with("text/")
        || TEXTUAL.iter().any(|ending| mime_type.ends_with(ending));
    if !is_text {
        return Err(data);
    }
    if written.contains("iso-8859-1") {
        return Ok(data.into_iter().map(char::from).collect());
    }
    let text = match String::from_utf8(data) {
        Ok(text) => text,
        Err(error) if mime_type.is_empty() => return Err(error.into_bytes()),
        // As a file, it would escape redaction.
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    };
    // Read as UTF-8, UTF-16 has a NUL beside each digit, which would hide a card number from redaction.
    let text = if text.contains('\0') { text.replace('\0', "") } else { text };
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn file(api: &str, mime_type: String, data: Vec<u8>) -> Reply {
    let mime_type =
        if mime_type.is_empty() { "application/octet-stream".into() } else { mime_type };
    let mut reply =
        Reply::text(format!("The API answered with {} bytes of {mime_type}.", data.len()));
    reply.blocks.push(match mime_type.split('/').next() {
        Some("image") => Block::Image { mime_type, data },
        Some("audio") => Block::Audio { mime_type, data },
        _ => Block::File {
            uri: format!("api:///{}/reply", super::encode::strictly(api)),
            mime_type,
            data,
        },
    });
    reply
}

/// Each that is present, on a line of its own.
fn headers(response: &Response, names: &[&str]) -> String {
    names.iter().filter_map(|name| Some(format!("\n{name}: {}", response.header(name)?))).collect()
}
