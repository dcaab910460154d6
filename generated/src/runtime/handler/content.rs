//! `CamelAiToolContent`: content blocks that a route writes as MCP's JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::reply::NO_RESULT;
use super::{Block, Body, Error, Reply, Result};
use crate::runtime::data::Data;

impl Reply {
    /// Adds one block or a list of them. Null adds nothing.
    pub fn with_content(mut self, blocks: &(impl Data + ?Sized)) -> Result<Self> {
        let json = blocks.to_text();
        if json.trim().is_empty() {
            return Ok(self);
        }
        let blocks = match serde_json::from_str(&json).map_err(|_| misfit("is not JSON"))? {
            Value::Array(blocks) => blocks,
            Value::Null => Vec::new(),
            one => vec![one],
        };
        for json in &blocks {
            self.blocks.push(block(json)?);
        }
        if !blocks.is_empty() && self.body.as_str() == NO_RESULT {
            self.body = Body::Text(String::new());
        }
        Ok(self)
    }
}

fn block(json: &Value) -> Result<Block> {
    Ok(match text(json, "type")?.as_str() {
        "text" => Block::Text(text(json, "text")?),
        "image" => Block::Image { mime_type: text(json, "mimeType")?, data: bytes(json, "data")? },
        "audio" => Block::Audio { mime_type: text(json, "mimeType")?, data: bytes(json, "data")? },
        "resource" => {
            let resource = &json["resource"];
            let (data, usual_type) = match text(resource, "text") {
                Ok(text) => (text.into_bytes(), "text/plain"),
                Err(_) => (bytes(resource, "blob")?, "application/octet-stream"),
            };
            let mime_type = resource["mimeType"].as_str().unwrap_or(usual_type).to_owned();
            Block::File { uri: text(resource, "uri")?, mime_type, data }
        }
        _ => return Err(misfit("has a block that is not text, image, audio or resource")),
    })
}

fn text(json: &Value, field: &str) -> Result<String> {
    let text = json[field].as_str().map(str::to_owned);
    text.ok_or_else(|| misfit(&format!("has a block without `{field}`")))
}

fn bytes(json: &Value, field: &str) -> Result<Vec<u8>> {
    let encoded: String = text(json, field)?.split_ascii_whitespace().collect();
    BASE64_STANDARD
        .decode(encoded)
        .map_err(|_| misfit(&format!("has `{field}` that is not base64")))
}

fn misfit(what: &str) -> Error {
    Error::failed(format!("CamelAiToolContent {what}"))
}
